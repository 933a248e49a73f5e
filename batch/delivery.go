package batch

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/render"
	"github.com/sheaf/sheaf/store"
)

// A selection says which results of a job are wanted, in which order and shape.
type selection struct {
	job.Destination
	statuses []job.Ending // none means all
	skipGaps bool         // in seq order, pass over pending items where it would wait for them
	reshape  *render.Plan // derives the content anew from the stored html
}

func (s *selection) wants(r *job.Result) bool {
	return (!s.OnlyChanged || r.Change != job.Unchanged) && (len(s.statuses) == 0 || slices.Contains(s.statuses, r.Status))
}

// A delivery copies committed results to a sink, each once. The database is its source; results that come
// straight from their commit only save it the reading.
type delivery struct {
	selection
	store   *store.Store
	sink    Sink     // may be nil
	liner   LineSink // sink, if it is one
	observe func(*job.Result)
	buffers bufferPool
	readers []reader // one for each core

	commit  int64 // in commit order, the last that was passed
	seq     int64 // in seq order, the next to pass
	reach   int   // in seq order, how far to look ahead
	passed  int64
	written bool // some result has gone to the sink
}

type reader struct {
	codec    store.Codec
	renderer *render.Renderer
}

func newDelivery(db *store.Store, sink Sink, wanted selection) *delivery {
	d := &delivery{selection: wanted, store: db, sink: sink, readers: make([]reader, job.Cores())}
	d.liner, _ = sink.(LineSink)
	return d
}

// preparer gives the function by which converters make results ready ahead of their commit, if that is of any use.
func (d *delivery) preparer() func(*job.Result) *[]byte {
	if d.Ordered {
		return nil
	}
	return d.prepare
}

// prepare moves what the sink needs of a result into a buffer of the pool, so that the buffers in which its content lay
// can be used again. For a LineSink that is its line. It gives nil for a result that is not wanted.
func (d *delivery) prepare(r *job.Result) *[]byte {
	if d.sink == nil || !d.wants(r) {
		keepOnlyData(r)
		return nil
	}
	size := int(r.Content.Size())
	buffer := d.buffers.get(size + size/8 + 1024)
	if d.liner != nil {
		*buffer = d.liner.AppendLine(*buffer, r)
		keepOnlyData(r)
		return buffer
	}
	for _, part := range r.Content.Parts() {
		if start := len(*buffer); *part.Bytes != nil {
			*buffer = append(*buffer, *part.Bytes...)
			*part.Bytes = slices.Clip((*buffer)[start:])
		}
	}
	return buffer
}

// keepOnlyData lets go of the content but for the extracted fields, which an observer reads.
func keepOnlyData(r *job.Result) { r.Content = job.Content{Data: bytes.Clone(r.Content.Data)} }

// follow passes on a run's results until commits is closed. While there are earlier ones to write again,
// it takes turns between those and letting commits through, so that fetching goes on.
// After an error it stops the run, and only drains.
func (d *delivery) follow(ctx context.Context, j job.Job, commits <-chan committed, r *run) (err error) {
	for behind := true; ; {
		var group committed
		open := true
		if behind && err == nil && ctx.Err() == nil {
			select {
			case group, open = <-commits:
			default:
			}
		} else {
			group, open = <-commits
		}
		if !open {
			return err
		}
		if group.works != nil {
			j = group.job
		}
		if err == nil {
			if behind, err = d.advance(&j, group.works); err == nil && len(commits) == 0 {
				err = d.flush()
			}
			if err != nil {
				r.failFrom(err)
			}
		}
		r.written(group.works...)
	}
}

// advance passes on works if they are next, or else one page from the database. It reports whether there may be more.
func (d *delivery) advance(j *job.Job, works []*work) (more bool, err error) {
	if len(works) == 0 || works[0].record.Commit != d.commit+1 || d.Ordered {
		more, err = d.passPage(j)
		// The job may not run ahead of a slow reader, so as many results go out as have just come in.
		for target := d.passed + int64(len(works)) - 1; more && err == nil && d.passed < target; {
			more, err = d.passPage(j)
		}
		return more, err
	}
	for _, w := range works {
		if err := d.pass(&w.record, w.prepared); err != nil {
			return false, err
		}
	}
	return false, nil
}

// catchUp passes on all that j has. It gives up when ctx ends, unless little is left.
func (d *delivery) catchUp(ctx context.Context, j *job.Job) error {
	const little = 2 * mostPipedItems
	for ctx.Err() == nil || j.Progress.Completed()-d.passed <= little {
		if more, err := d.passPage(j); err != nil {
			return err
		} else if !more {
			break
		}
	}
	return d.flush()
}

// complete reports whether every result of a finished job has been passed.
func (d *delivery) complete(j *job.Job) bool {
	return j.Status.Finished() && d.passed == j.Progress.Total
}

// isBehind reports whether the sink has had less than an earlier output of j, or of another job, may hold.
func (d *delivery) isBehind(j *job.Job) bool {
	return d.passed < j.Progress.Completed() || !d.written && !d.complete(j)
}

// checkCount fails if j is finished and has not given a result for each item, which would pass for the whole.
func (d *delivery) checkCount(j *job.Job) error {
	if !j.Status.Finished() || d.complete(j) {
		return nil
	}
	if now, err := d.store.Job(j.No); err != nil {
		return err
	} else if now.Round != j.Round {
		return j.Refuse("was retried while its results were being read")
	}
	return d.store.Damaged(fmt.Sprintf("job %s has %d of its %d results", j.ID, d.passed, j.Progress.Total))
}

func (d *delivery) passPage(j *job.Job) (more bool, err error) {
	var page []store.Record
	switch {
	case d.sink == nil && d.observe == nil:
	case d.skipGaps:
		page, err = d.store.ResultsFrom(j, d.seq)
	case d.Ordered:
		// Most looks find the next item still pending, so a page starts small and grows while it is full.
		page, err = d.store.Listing(j, d.seq, d.reach+1)
		if pending := slices.IndexFunc(page, func(r store.Record) bool { return r.Status == "" }); pending >= 0 {
			page = page[:pending]
		}
		d.reach = 2 * len(page)
	case d.commit < j.LastCommit:
		page, err = d.store.ResultsAfter(j, d.commit, j.LastCommit)
	}
	if err != nil || len(page) == 0 {
		return false, err
	}
	buffers, err := d.preparePage(page)
	for i := 0; i < len(page) && err == nil; i++ {
		err = d.pass(&page[i], buffers[i])
		d.buffers.put(buffers[i])
	}
	return err == nil, err
}

// preparePage unpacks and prepares a page of results on all cores.
func (d *delivery) preparePage(page []store.Record) ([]*[]byte, error) {
	buffers := make([]*[]byte, len(page))
	var group errgroup.Group
	for first := range min(len(d.readers), len(page)) {
		group.Go(func() error {
			for i := first; i < len(page); i += len(d.readers) {
				if err := d.unpack(&d.readers[first], &page[i]); err != nil {
					return err
				}
				buffers[i] = d.prepare(&page[i].Result)
			}
			return nil
		})
	}
	return buffers, group.Wait()
}

func (d *delivery) unpack(with *reader, record *store.Record) error {
	if !d.wants(&record.Result) && d.observe == nil {
		return nil
	}
	err := with.codec.Unpack(record)
	if err == nil && d.reshape != nil {
		with.reshape(&record.Result, d.reshape)
	}
	return err
}

func (d *delivery) pass(record *store.Record, prepared *[]byte) (err error) {
	switch {
	case prepared == nil:
	case d.liner != nil:
		err = d.liner.WriteLine(*prepared)
	default:
		err = d.sink.Write(&record.Result)
	}
	if err != nil {
		return err
	}
	if d.observe != nil {
		d.observe(&record.Result)
	}
	d.written = d.written || prepared != nil
	d.commit, d.seq, d.passed = record.Commit, record.Seq+1, d.passed+1
	return nil
}

func (d *delivery) flush() error {
	if d.sink == nil {
		return nil
	}
	return d.sink.Flush()
}

// close lets a sink that can keep its earlier content do so, if the work was cut short.
func (d *delivery) close(cutShort bool) error {
	if sink, ok := d.sink.(interface{ Spare() }); ok && cutShort {
		sink.Spare()
	}
	if d.sink == nil {
		return nil
	}
	return d.sink.Close()
}
