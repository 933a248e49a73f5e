package batch

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sheaf/sheaf/batch/internal/schedule"
	"github.com/sheaf/sheaf/batch/job"
)

// No request starts while this much has been fetched and not committed. It is what a crash can make us fetch again.
const (
	mostPipedItems = 2048
	mostPipedBytes = 6 << 20
)

// A run is one process's work on one job.
type run struct {
	// Fixed from the start.
	engine   *engine
	no       int64
	id       string
	settings job.Settings
	options  WorkOptions
	prepare  func(*job.Result) *[]byte // nil if the results are read back from the database for the sink

	buffers  *bufferPool
	requests context.Context // ends the requests in flight
	abort    context.CancelFunc
	lookNow  chan struct{}
	toScan   chan scan
	toCommit chan *work
	room     *semaphore.Weighted // for converted bytes that are not written yet
	worked   atomic.Int64        // a time.Duration
	left     chan struct{}       // closed when the loop is done with the run

	// The loop's own, until left is closed.
	job             job.Job
	plans           *plans
	plain, browsing *schedule.Queue
	started         map[int64]*work     // by seq, from the first request to the commit
	sent            map[*work]time.Time // the requests in flight, probes too
	reserved        job.Credits         // by those
	allowed         job.Credits         // for a metered job, what it has spent and holds of its key's allowance
	overdrawn       bool                // the key had no more when last asked
	turn            int                 // the engine's count of starts at the run's last
	piped           int                 // items on their way to a commit
	pipedBytes      int64
	scanned         int64 // the scheduler has had every pending item below this seq
	scanning        bool
	clock           time.Time
	pipeMovedAt     time.Time // when an item last entered an empty pipeline, or left it
	concurrency     int       // as it stands now
	held            bool      // no request starts for now
	leaving         bool
	stop            job.StopReason
	err             error
}

func (r *run) join(now time.Time) {
	s := &r.settings
	r.plans, r.started, r.sent, r.clock = newPlans(s), map[int64]*work{}, map[*work]time.Time{}, now
	limits := schedule.Limits{Job: r.no, Concurrency: s.Concurrency, PerHost: s.PerHost, MaxAttempts: s.MaxAttempts, Rate: s.Rate}
	load := func(seqs []int64) ([]job.Item, error) { return r.engine.store.Items(r.no, seqs) }
	r.plain = r.engine.scheduler.NewQueue(limits, load)
	limits.Sticky = true
	r.browsing = r.engine.scheduler.NewQueue(limits, load)
	r.allowed = r.job.Progress.Credits + r.job.Held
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
	if r.job.Progress.Remaining() > 0 && !r.held {
		r.worked.Add(int64(min(now.Sub(r.clock), 10*pollInterval)))
	}
	r.clock, r.overdrawn = now, false
	r.job.NextSeq, r.job.Progress.Total = max(r.job.NextSeq, j.NextSeq), max(r.job.Progress.Total, j.Progress.Total)
	r.concurrency = j.Settings.Concurrency
	r.plain.SetConcurrency(r.concurrency)
	r.browsing.SetConcurrency(min(r.concurrency, r.engine.browser.Tabs()))
	idle := r.job.Progress.Remaining() == 0
	switch limit := r.settings.MaxDuration; {
	case j.StoppedReason != "":
		r.stopFor(j.StoppedReason)
	case j.Status != job.Running, idle && r.options.LeaveWhenIdle:
		r.leaving = true
	case limit > 0 && r.worked.Load() >= int64(limit), !j.Terms.StopAt.IsZero() && now.After(j.Terms.StopAt):
		r.stopFor(job.StopTimeLimit)
		r.abort()
	}
}

// requested takes in the end of a request.
func (r *run) requested(now time.Time, w *work, outcome schedule.Outcome, err error) {
	delete(r.sent, w)
	if r.engine.inFlight--; w.queue == r.browsing {
		r.engine.inBrowser--
	}
	if err != nil {
		w.queue.Abandon(w.task)
		if r.requests.Err() == nil {
			r.fail(err)
		}
		return
	}
	if w.queue.Done(now, w.task, outcome) {
		r.pipe(w)
	} else if !w.mayEndUnasked() {
		w.response.Release()
	}
}

// mayEndUnasked reports whether w holds a short refusal that can become its verdict, and may be a bot check.
func (w *work) mayEndUnasked() bool {
	return w.response != nil && w.response.Size() <= 32<<10 && w.task.Kind == schedule.Fetch && w.task.Attempts+1 >= w.run.settings.MaxAttempts
}

// pipe sends an item that has ended on its way to a commit.
func (r *run) pipe(w *work) {
	if w.plan == nil && w.task.Item.Problem == "" {
		w.plan = r.planOf(&w.task.Item)
	}
	if w.response != nil {
		w.fetchedBytes = w.response.Size() + int64(len(w.response.Screenshot))
		w.answeredHost = w.queue.Vouch(w.task.Item.Host)
	}
	if r.piped == 0 {
		r.pipeMovedAt = time.Now()
	}
	r.piped, r.pipedBytes = r.piped+1, r.pipedBytes+w.fetchedBytes
	r.engine.convert(w)
}

func (r *run) unpipe(w *work) { r.piped, r.pipedBytes = r.piped-1, r.pipedBytes-w.fetchedBytes }

// fetchAgain takes back an item whose page turned out unusable. With a nil failure, that costs it no attempt.
func (r *run) fetchAgain(now time.Time, w *work, failure *job.Failure) {
	r.unpipe(w)
	if w.fetchedBytes = 0; w.queue.Again(now, w.task, failure) {
		r.pipe(w)
	}
}

// committed takes in the end of a commit, or of items that will get none. j is nil if nothing was stored.
func (r *run) committed(now time.Time, works []*work, j *job.Job) {
	r.pipeMovedAt = now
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
	if !r.leaving || r.piped > 0 || r.inFlight() > 0 {
		return false
	}
	r.plain.Close(now)
	r.browsing.Close(now)
	close(r.left)
	return true
}
