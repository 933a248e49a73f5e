package batch

import (
	"time"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/store"
)

// A commit waits this long for more results to join it, unless it is already this large.
// Below a few milliseconds the transactions themselves become the cost.
const (
	commitWindow = 4 * time.Millisecond
	commitItems  = 256
	commitBytes  = 2 << 20
)

// A committed is one transaction's results, with the job as it left it.
type committed struct {
	job   job.Job
	works []*work
}

// commitAll stores the run's records in groups, and passes each group on. It returns when toCommit is closed.
func (r *run) commitAll(progress job.Progress, out chan<- committed) {
	defer close(out)
	window := time.NewTimer(commitWindow)
	defer window.Stop()
	broken, contentBytes := false, progress.ContentBytes
	for first := range r.toCommit {
		window.Reset(commitWindow)
		group := r.gather(first, min(commitItems, int(progress.Remaining())), window.C)

		var kept []*work
		var records []*store.Record
		full := false
		for _, w := range group {
			limit := int64(r.settings.MaxBytes)
			if tooBig := limit > 0 && contentBytes+w.record.ContentBytes > limit; tooBig || broken {
				full = full || tooBig
				r.written(w)
				continue
			}
			contentBytes += w.record.ContentBytes
			kept, records = append(kept, w), append(records, &w.record)
		}
		var stored *job.Job
		var err error
		if len(records) > 0 {
			stored = new(job.Job)
			if *stored, err = r.engine.store.Commit(r.no, records); err != nil {
				stored, broken = nil, true
				r.written(kept...)
			}
		}
		r.engine.post(func(now time.Time) {
			if err != nil {
				r.fail(err)
			}
			if full {
				r.stopFor(job.StopStorageLimit)
			}
			r.committed(now, group, stored)
		})
		if stored != nil {
			progress = stored.Progress
			out <- committed{*stored, kept}
		}
	}
}

// gather waits for up to most results, which spares a job's last ones the wait.
func (r *run) gather(first *work, most int, window <-chan time.Time) []*work {
	group, size := []*work{first}, first.weight
	if most <= 0 { // items have been appended since
		most = commitItems
	}
	for len(group) < most && size < commitBytes {
		select {
		case w, ok := <-r.toCommit:
			if !ok {
				return group
			}
			group, size = append(group, w), size+w.weight
		case <-window:
			return group
		}
	}
	return group
}

// written frees what works held, once they have reached the sink or never will.
func (r *run) written(works ...*work) {
	var weight int64
	for _, w := range works {
		weight += w.weight
		r.lines.put(w.line)
		w.line = nil
	}
	r.room.Release(weight)
}
