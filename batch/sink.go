package batch

import (
	"math/bits"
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

// A bufferPool lends buffers by powers of two, so that a short line does not hold the buffer of a long one, and none has to grow.
// It keeps none above 4 MiB.
type bufferPool struct{ byPower [23]sync.Pool }

func (p *bufferPool) get(size int) *[]byte {
	if power := bits.Len(uint(size - 1)); power < len(p.byPower) {
		if buffer, ok := p.byPower[power].Get().(*[]byte); ok {
			return buffer
		}
		size = 1 << power
	}
	return new(make([]byte, 0, size))
}

func (p *bufferPool) put(buffer *[]byte) {
	if buffer == nil {
		return
	}
	if power := bits.Len(uint(cap(*buffer))) - 1; power < len(p.byPower) {
		*buffer = (*buffer)[:0]
		p.byPower[power].Put(buffer)
	}
}
