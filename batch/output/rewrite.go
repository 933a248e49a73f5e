package output

import (
	"bytes"
	"io"
	"os"
	"slices"
	"sync/atomic"
)

// A rewrite writes a file anew, and leaves what the file holds in place until there is something else to put there.
// So a run that fails before its first result costs no earlier output, and a resume cannot shorten a file whose
// results a damaged database no longer has.
type rewrite struct {
	file       *os.File
	same, size int64 // of what it held, how much has been found the same; once they are equal, writes go through
	held       []byte
	spared     atomic.Bool // a compressor may be writing when it is set
}

func (r *rewrite) Write(p []byte) (int, error) {
	if r.same < r.size {
		if r.spared.Load() {
			return len(p), nil
		}
		r.held = slices.Grow(r.held[:0], len(p))[:len(p)]
		if _, err := io.ReadFull(r.file, r.held); err == nil && bytes.Equal(r.held, p) {
			r.same += int64(len(p))
			return len(p), nil
		}
		if err := r.dropRest(); err != nil {
			return 0, err
		}
	}
	return r.file.Write(p)
}

// finish drops what is left of the earlier content, unless that is to be spared.
func (r *rewrite) finish() error {
	if r.same >= r.size || r.spared.Load() {
		return nil
	}
	return r.dropRest()
}

// dropRest ends the file after what has been found the same.
func (r *rewrite) dropRest() error {
	r.size, r.held = r.same, nil
	if _, err := r.file.Seek(r.same, io.SeekStart); err != nil {
		return err
	}
	return r.file.Truncate(r.same)
}
