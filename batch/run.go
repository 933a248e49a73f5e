package batch

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sheaf/sheaf/batch/internal/schedule"
	"github.com/sheaf/sheaf/batch/job"
)

// No request starts while this much has been fetched and not committed. It is what a crash can make us fetch again.
const (
	mostPipedItems = 1024
	mostPipedBytes = 12 << 20
)

// A run is one process's work on one job.
type run struct {
	// Fixed from the start.
	engine   *engine
	no       int64
	id       string
	settings job.Settings
	options  WorkOptions
	encode   func(*job.Result) *[]byte // nil unless the sink takes lines that were encoded before their commit

	lines    *linePool
	requests context.Context // ends the requests in flight
	abort    context.CancelFunc
	lookNow  chan struct{}
	toScan   chan scan
	toCommit chan *work
	room     *semaphore.Weighted // for converted bytes that are not written yet
	worked   atomic.Int64        // a time.Duration
	left     chan struct{}       // closed when the loop is done with the run

	// The loop's own, until left is closed.
	job        job.Job
	plans      *plans
	queue      *schedule.Queue
	started    map[int64]*work // by seq, from the first request to the commit
	reserved   job.Credits     // by those
	piped      int             // items on their way to a commit
	pipedBytes int64
	scanned    int64 // the scheduler has had every pending item below this seq
	scanning   bool
	clock      time.Time
	leaving    bool
	stop       job.StopReason
	err        error
}

func (r *run) join(now time.Time) {
	s := &r.settings
	r.plans, r.started, r.clock = newPlans(s), map[int64]*work{}, now
	r.queue = r.engine.scheduler.NewQueue(
		schedule.Limits{Concurrency: s.Concurrency, PerHost: s.PerHost, MaxAttempts: s.MaxAttempts, Rate: s.Rate},
		func(seqs []int64) ([]job.Item, error) { return r.engine.store.Items(r.no, seqs) })
	r.looked(now, r.job)
}

// fail ends the run for trouble of our own. What has been fetched is still committed, if that works.
func (r *run) fail(err error) {
	r.err, r.leaving = cmp.Or(r.err, err), true
	r.abort()
}

// failFrom is fail for other goroutines than the loop.
func (r *run) failFrom(err error) { r.engine.post(func(time.Time) { r.fail(err) }) }

func (r *run) stopFor(reason job.StopReason) { r.stop, r.leaving = cmp.Or(r.stop, reason), true }

// looked takes in the job as the database has it. Counters are left to committed, which never sees stale ones.
func (r *run) looked(now time.Time, j job.Job) {
	// Neither an open job that waits for items nor a machine that was suspended is working.
	if r.job.Progress.Remaining() > 0 {
		r.worked.Add(int64(min(now.Sub(r.clock), 10*pollInterval)))
	}
	r.clock = now
	r.job.NextSeq, r.job.Progress.Total = max(r.job.NextSeq, j.NextSeq), max(r.job.Progress.Total, j.Progress.Total)
	idle := r.job.Progress.Remaining() == 0
	switch limit := r.settings.MaxDuration; {
	case j.StoppedReason != "":
		r.stopFor(j.StoppedReason)
	case j.Status != job.Running, idle && r.options.LeaveWhenIdle:
		r.leaving = true
	case limit > 0 && r.worked.Load() >= int64(limit):
		r.stopFor(job.StopTimeLimit)
		r.abort()
	}
}

// hasRoom reports whether the pipeline can take one more item.
func (r *run) hasRoom() bool {
	most := mostPipedItems
	// A limit that is judged at the commit must not find hundreds of pages already fetched.
	if threshold := r.settings.FailureThreshold; threshold > 0 {
		most = min(most, max(r.settings.Concurrency, threshold-int(r.job.Progress.Failed))-r.queue.InFlight())
	}
	if r.settings.MaxBytes > 0 {
		most = min(most, r.settings.Concurrency-r.queue.InFlight())
	}
	return !r.leaving && r.piped < most && r.pipedBytes < mostPipedBytes
}

// dispatch starts all that can start now.
func (r *run) dispatch(now time.Time) {
	if !r.scanning && r.scanned < r.job.NextSeq && r.queue.HasRoom() && !r.leaving && r.piped < mostPipedItems {
		r.scanning = true
		r.toScan <- scan{from: r.scanned, below: r.job.NextSeq}
	}
	for r.hasRoom() && r.engine.inFlight < r.engine.mostInFlight {
		task, err := r.queue.Next(now, r.admit)
		if err != nil {
			r.fail(err)
		}
		if task == nil {
			return
		}
		w := r.started[task.Item.Seq]
		switch {
		case task.Kind == schedule.Probe:
			r.engine.fetch(&work{run: r, task: task, attempt: w.attempt})
		case w == nil:
			r.pipe(&work{run: r, task: task}) // its host was given up before it started
		case task.Kind == schedule.End:
			r.pipe(w)
		default:
			w.task = task
			r.engine.fetch(w)
		}
	}
}

// admit reserves an item's price before its first request, and holds it back if that does not fit the budget.
func (r *run) admit(item *job.Item) bool {
	plan, err := r.plans.of(item)
	if err != nil {
		r.fail(fmt.Errorf("the stored settings of item %d: %w", item.Seq, err))
		return false
	}
	if budget := r.settings.CreditBudget; budget > 0 && r.job.Progress.Credits+r.reserved+plan.least > budget {
		// While any reservation is out, a failure may yet give its credits back.
		if len(r.started) == 0 {
			r.stopFor(job.StopCreditBudget)
		}
		return false
	}
	r.reserved += plan.least
	r.started[item.Seq] = &work{run: r, plan: plan, reserved: plan.least}
	return true
}

// scannedItems takes in the next pending items.
func (r *run) scannedItems(now time.Time, asked scan, items []job.Item) {
	r.scanning, r.scanned = false, asked.below
	if len(items) > 0 {
		r.scanned = items[len(items)-1].Seq + 1
	}
	if r.leaving {
		return
	}
	valid := items[:0]
	for _, item := range items {
		if item.Problem == "" {
			valid = append(valid, item)
		} else {
			r.pipe(&work{run: r, task: &schedule.Task{Kind: schedule.End, Item: item}})
		}
	}
	r.queue.Add(now, valid)
}

// requested takes in the end of a request.
func (r *run) requested(now time.Time, w *work, outcome schedule.Outcome, err error) {
	r.engine.inFlight--
	if err != nil {
		r.queue.Abandon(w.task)
		if r.requests.Err() == nil {
			r.fail(err)
		}
		return
	}
	if r.queue.Done(now, w.task, outcome) {
		r.pipe(w)
	} else {
		w.response.Release()
	}
}

// pipe sends an item that has ended on its way to a commit.
func (r *run) pipe(w *work) {
	if w.response != nil {
		w.fetchedBytes = w.response.Size()
		w.answeredHost = r.queue.Vouch(w.task.Item.Host)
	}
	r.piped, r.pipedBytes = r.piped+1, r.pipedBytes+w.fetchedBytes
	r.engine.convert(w)
}

func (r *run) unpipe(w *work) { r.piped, r.pipedBytes = r.piped-1, r.pipedBytes-w.fetchedBytes }

// fetchAgain takes back an item whose page turned out unusable. With a nil failure, that costs it no attempt.
func (r *run) fetchAgain(now time.Time, w *work, failure *job.Failure) {
	r.unpipe(w)
	if w.fetchedBytes = 0; r.queue.Again(now, w.task, failure) {
		r.pipe(w)
	}
}

// committed takes in the end of a commit, or of items that will get none. j is nil if nothing was stored.
func (r *run) committed(now time.Time, works []*work, j *job.Job) {
	for _, w := range works {
		r.unpipe(w)
		r.reserved -= w.reserved
		delete(r.started, w.task.Item.Seq)
	}
	if j != nil {
		total := r.job.Progress.Total
		r.job.Progress = j.Progress
		r.job.Progress.Total = max(total, j.Progress.Total)
		r.looked(now, *j)
	}
}

// leaveIfDone reports whether the loop is done with the run.
func (r *run) leaveIfDone(now time.Time) bool {
	if !r.leaving || r.piped > 0 || r.queue.InFlight() > 0 {
		return false
	}
	r.queue.Close(now)
	close(r.left)
	return true
}
