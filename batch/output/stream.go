package output

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"
	"github.com/klauspost/pgzip"

	"github.com/sheaf/sheaf/batch/job"
)

// syncEvery is how much is written between two hints to the disk.
const syncEvery = 8 << 20

// A stream is buffered lines on their way to stdout or a file.
type stream struct {
	buffer     *bufio.Writer
	compressor io.WriteCloser // nil if there is none
	file       *os.File       // nil unless it is a regular file
	rewrite    rewrite
	unsynced   int
}

func newStream(w io.Writer) *stream { return &stream{buffer: bufio.NewWriterSize(w, 128<<10)} }

func newFileStream(file *os.File, compression string) (s *stream, err error) {
	info, err := file.Stat()
	if err != nil {
		return nil, writeError(err)
	}
	s = newStream(nil)
	if s.rewrite.file = file; info.Mode().IsRegular() {
		s.file, s.rewrite.size = file, info.Size()
	}
	switch compression {
	case ".gz":
		s.compressor = pgzip.NewWriter(&s.rewrite)
	case ".zst":
		// Each core holds some ten windows in memory.
		s.compressor, err = zstd.NewWriter(&s.rewrite, zstd.WithZeroFrames(true), zstd.WithConcurrentBlocks(true), zstd.WithWindowSize(1<<20),
			zstd.WithEncoderConcurrency(min(job.Cores(), 8)))
		if err != nil {
			return nil, err
		}
	}
	if s.buffer.Reset(&s.rewrite); s.compressor != nil {
		s.buffer.Reset(s.compressor)
	}
	return s, nil
}

// WriteLine writes one encoded result. Short of a crash in mid-write, a reader never sees part of one.
func (s *stream) WriteLine(line []byte) error {
	if len(line) > s.buffer.Available() {
		if err := s.Flush(); err != nil {
			return err
		}
	}
	if s.unsynced += len(line); s.unsynced >= syncEvery && s.file != nil {
		s.unsynced = 0
		startSync(s.file)
	}
	_, err := s.buffer.Write(line)
	return writeError(err)
}

// Flush passes on what is buffered.
func (s *stream) Flush() error { return writeError(s.buffer.Flush()) }

// Spare says that the work was cut short. A file in which nothing has changed yet then stays as it is.
func (s *stream) Spare() { s.rewrite.spared.Store(true) }

// Close flushes, and syncs a file to disk.
func (s *stream) Close() error {
	err := s.buffer.Flush()
	if s.compressor != nil {
		err = errors.Join(err, s.compressor.Close())
	}
	if err == nil {
		err = s.rewrite.finish()
	}
	if err == nil && s.file != nil {
		if err = s.file.Sync(); err == nil {
			syncDir(filepath.Dir(s.file.Name()))
			err = s.checkStillThere()
		}
	}
	return writeError(err)
}

func (s *stream) checkStillThere() error {
	written, err := s.file.Stat()
	if err != nil {
		return err
	}
	if named, err := os.Stat(s.file.Name()); err != nil || !os.SameFile(written, named) {
		return fmt.Errorf("%s was moved or deleted while it was being written", s.file.Name())
	}
	return nil
}

func writeError(err error) error {
	if err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	return nil
}
