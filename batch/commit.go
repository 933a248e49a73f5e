package batch

import (
	"time"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/store"
)

// A commit waits this long for more results to join it, unless it is already this large.
// A transaction of its own costs as much as fifty small results in it.
const (
	commitWindow = 16 * time.Millisecond
	commitItems  = 512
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
		group := r.gather(first, r.groupSize(progress), window.C)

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

// groupSize is how many results are worth waiting for. No more come after a job's last ones,
// and few while a limit that is judged at the commit holds the requests back.
func (r *run) groupSize(progress job.Progress) int {
	most := commitItems
	if r.nearMaxBytes(progress) || r.settings.FailureThreshold > 0 {
		most = min(most, max(r.settings.Concurrency, r.settings.FailureThreshold-int(progress.Failed))/2+1)
	}
	if remaining := progress.Remaining(); remaining > 0 { // or items have been appended since
		most = min(most, int(remaining))
	}
	return most
}

// gather waits for up to most results.
func (r *run) gather(first *work, most int, window <-chan time.Time) []*work {
	group, size := []*work{first}, first.weight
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
		r.buffers.put(w.prepared)
		w.prepared, w.record = nil, store.Record{} // an idle worker may still point to w
	}
	r.room.Release(weight)
}
