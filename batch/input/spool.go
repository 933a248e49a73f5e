package input

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/sheaf/sheaf/batch/job"
)

// spoolMemory is how much of a list stays in memory: some 10,000 URLs.
const spoolMemory = 1 << 20

// A spool holds items in order: the older in a temporary file, the latest in memory.
type spool struct {
	file     *os.File
	fileSize int64
	tail     []byte
}

// texts lists the string fields of a record. meta stands in for the item's bytes.
func texts(item *job.Item, meta *string) [7]*string {
	return [...]*string{&item.URL, &item.Host, &item.ExternalID, meta, &item.Overrides, &item.Problem, &item.Place.Source}
}

// A record is its length, three numbers, the lengths of its texts, and the texts.
func (s *spool) add(item job.Item) error {
	meta, discovered := string(item.Meta), 0
	if item.Discovered {
		discovered = 1
	}
	start, record := len(s.tail), s.tail
	record = append(record, 0, 0, 0, 0, byte(item.Policy), byte(discovered))
	record = binary.AppendUvarint(record, uint64(item.Place.Line))
	fields := texts(&item, &meta)
	for _, field := range fields {
		record = binary.AppendUvarint(record, uint64(len(*field)))
	}
	for _, field := range fields {
		record = append(record, *field...)
	}
	binary.LittleEndian.PutUint32(record[start:], uint32(len(record)-start-4))
	if s.tail = record; len(s.tail) < spoolMemory {
		return nil
	}
	if err := s.flush(); err != nil {
		return fmt.Errorf("cannot keep the list in the temporary folder: %w", err)
	}
	return nil
}

func (s *spool) flush() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "sheaf-list-"); err != nil {
			return err
		}
		// Where an open file can be unlinked, not even a crash leaves it behind.
		os.Remove(s.file.Name())
	}
	n, err := s.file.Write(s.tail)
	s.fileSize, s.tail = s.fileSize+int64(n), s.tail[:0]
	return err
}

func (s *spool) close() {
	if s.file != nil {
		s.file.Close()
		os.Remove(s.file.Name())
	}
}

func (s *spool) all() iter.Seq2[job.Item, error] {
	return func(yield func(job.Item, error) bool) {
		var all io.Reader = bytes.NewReader(s.tail)
		if s.file != nil {
			all = io.MultiReader(io.NewSectionReader(s.file, 0, s.fileSize), all)
		}
		reader := bufio.NewReaderSize(all, 64<<10)
		record := make([]byte, 4)
		for {
			_, err := io.ReadFull(reader, record[:4])
			if errors.Is(err, io.EOF) {
				return
			}
			if err == nil {
				size := int(binary.LittleEndian.Uint32(record[:4]))
				record = slices.Grow(record[:0], size)[:size]
				_, err = io.ReadFull(reader, record)
			}
			if err != nil {
				yield(job.Item{}, fmt.Errorf("cannot read the list back from the temporary folder: %w", err))
				return
			}
			if !yield(decodeRecord(record), nil) {
				return
			}
		}
	}
}

func decodeRecord(record []byte) (item job.Item) {
	item.Policy, item.Discovered, record = job.Policy(record[0]), record[1] == 1, record[2:]
	number := func() int {
		value, n := binary.Uvarint(record)
		record = record[n:]
		return int(value)
	}
	item.Place.Line = number()
	var meta string
	fields := texts(&item, &meta)
	var lengths [len(fields)]int
	for i := range lengths {
		lengths[i] = number()
	}
	rest := string(record)
	for i, field := range fields {
		*field, rest = rest[:lengths[i]], rest[lengths[i]:]
	}
	if meta != "" {
		item.Meta = []byte(meta)
	}
	return item
}
