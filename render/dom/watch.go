package dom

import (
	"errors"
	"io"
	"runtime/metrics"
	"time"
)

// A watchedReader stops the parser of a page whose cost no census could foresee, once the heap has grown far past
// what the page should take. The parser tells nothing of its tree until it ends, but it does come back for input.
type watchedReader struct {
	r       io.Reader
	allowed uint64
	since   time.Time
	before  uint64 // the heap at the first look
}

const (
	// An ordinary page is parsed sooner than this, and so never depends on what else the process does.
	unwatchedTime = 50 * time.Millisecond
	// heapSlack is above the garbage and the other pages of a busy process.
	heapSlack = 160 << 20
	// A kilobyte can make 130,000 nodes.
	watchedChunk = 1 << 10
)

var errHeapGrew = errors.New("the tree outgrew its page")

func newWatchedReader(r io.Reader, expectedBytes int) *watchedReader {
	return &watchedReader{r: r, allowed: uint64(expectedBytes) + heapSlack, since: time.Now()}
}

func (w *watchedReader) Read(p []byte) (int, error) {
	if time.Since(w.since) > unwatchedTime {
		sample := [...]metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(sample[:])
		heap := sample[0].Value.Uint64()
		if w.before == 0 || heap < w.before {
			w.before = heap
		} else if heap-w.before > w.allowed {
			return 0, errHeapGrew
		}
	}
	return w.r.Read(p[:min(len(p), watchedChunk)])
}
