package batch

import (
	"context"
	"time"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/fetcher"
	"github.com/sheaf/sheaf/render"
	"github.com/sheaf/sheaf/store"
)

// mostUnwritten bounds the converted bytes of one run that wait for their commit or for the sink.
// It lets the cores go on converting while the database makes a checkpoint.
const mostUnwritten = 32 << 20

// Converting takes up to ten times a page's size, so the pages at hand are bounded however many cores there are:
// one of the default max_page_bytes, and some usual ones beside it.
const (
	mostConverting = 48 << 20
	usualPage      = 4 << 20
)

// A converter turns ended items into records. It is one worker of the pool, with its own buffers.
type converter struct {
	engine   *engine
	decoder  fetcher.Decoder
	renderer *render.Renderer
	codec    store.Codec
	room     int64 // taken from the engine's, for the page at hand
}

// convert passes w on to its run's committer, or back to the loop.
func (c *converter) convert(w *work) {
	r := w.run
	defer c.finishPage()
	done, err := c.tryRecord(w)
	if err != nil {
		w.response.Release()
		c.engine.post(func(now time.Time) {
			r.fail(err)
			r.committed(now, []*work{w}, nil)
		})
	}
	if !done {
		return
	}
	record := &w.record
	size := record.PackedSize() + len(record.Meta)
	if r.prepare == nil {
		keepOnlyData(&record.Result)
	} else if w.prepared = r.prepare(&record.Result); w.prepared != nil {
		size += len(*w.prepared)
	}
	w.response.Release()
	w.attempt = nil
	w.weight = min(int64(size), mostUnwritten)
	_ = r.room.Acquire(context.Background(), w.weight) // fails only with its context
	r.toCommit <- w
}

// tryRecord is makeRecord, but a panic costs the item only.
func (c *converter) tryRecord(w *work) (done bool, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			*c = converter{engine: c.engine, room: c.room} // its buffers hold half a page
			r := &w.record
			r.Status, r.Failure, r.Content, r.Credits, r.Change = job.ItemFailed, panicFailure(cause), job.Content{}, 0, ""
			w.record = store.Record{Result: r.Result, Release: r.Release}
			done, err = true, nil
		}
	}()
	return c.makeRecord(w)
}

func panicFailure(cause any) *job.Failure {
	return job.Fail(job.CodeExtractFailed, "the page set off a fault in sheaf: %.200v", cause)
}

// decode gives the page once there is room to convert it. The size of a compressed page shows only as it is decoded,
// so one that turns out large starts again, with room for the largest.
func (c *converter) decode(response *fetcher.Response, limit job.Size) (fetcher.Page, *job.Failure, error) {
	c.holdRoom(usualPage)
	page, failure, err := c.decoder.Decode(response, min(limit, usualPage))
	if failure != nil && failure.Code == job.CodeTooLarge && limit > usualPage {
		c.decoder = fetcher.Decoder{} // it may wait for long
		c.holdRoom(0)
		c.holdRoom(int64(limit))
		page, failure, err = c.decoder.Decode(response, limit)
	}
	c.holdRoom(int64(len(page.Bytes)))
	return page, failure, err
}

// finishPage gives the page's room back. After a large one it drops its buffers too, as every worker could come to hold such.
func (c *converter) finishPage() {
	large := c.room > usualPage
	if c.holdRoom(0); large {
		*c = converter{engine: c.engine}
	}
}

// holdRoom takes or gives back room, so as to hold size. It waits only while it holds none.
func (c *converter) holdRoom(size int64) {
	if size = min(size, mostConverting); c.room == 0 && size > 0 {
		_ = c.engine.room.Acquire(context.Background(), size) // fails only with its context
		c.room = size
	} else if size < c.room {
		c.engine.room.Release(c.room - size)
		c.room = size
	}
}
