package batch

import (
	"sync"

	"github.com/sheaf/sheaf/batch/job"
)

// A Sink takes a job's results. Package output has one for each form of file.
type Sink interface {
	// Write takes one result, whose content is valid only during the call.
	Write(*job.Result) error
	// Flush passes on what has been written, when no more is ready.
	Flush() error
	// Close makes all that was written durable.
	Close() error
}

// A LineSink is a Sink whose results can be encoded ahead of their turn, on all cores.
type LineSink interface {
	Sink
	// AppendLine encodes a result. It is called from several goroutines.
	AppendLine(dst []byte, r *job.Result) []byte
	WriteLine(line []byte) error
}

// SinkFunc makes a Sink of a function.
type SinkFunc func(*job.Result) error

// Write calls f.
func (f SinkFunc) Write(r *job.Result) error { return f(r) }

// Flush does nothing.
func (SinkFunc) Flush() error { return nil }

// Close does nothing.
func (SinkFunc) Close() error { return nil }

// A linePool lends buffers for lines. Large and small ones are kept apart, so that a thousand short lines
// do not each hold the buffer of a long one.
type linePool struct{ bySize [3]sync.Pool }

func sizeClass(size int) int {
	switch {
	case size <= 8<<10:
		return 0
	case size <= 256<<10:
		return 1
	}
	return 2
}

func (p *linePool) get(size int) *[]byte {
	if line, ok := p.bySize[sizeClass(size)].Get().(*[]byte); ok {
		return line
	}
	line := make([]byte, 0, size)
	return &line
}

func (p *linePool) put(line *[]byte) {
	if line != nil && cap(*line) <= 4<<20 {
		*line = (*line)[:0]
		p.bySize[sizeClass(cap(*line))].Put(line)
	}
}
