package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/store"
)

// WorkOptions adapt the work on one job.
type WorkOptions struct {
	// Sink gets every result of the job once, earlier ones included, and is closed. With none, the job is not delivered.
	Sink Sink
	// Observe, if set, sees every result too, also those that the destination leaves out. Of the content it may
	// count on Data alone.
	Observe func(*job.Result)
	// LeaveWhenIdle leaves an open job once its items have ended.
	LeaveWhenIdle bool
	// LeavePaused leaves a paused job as it is, where Work would resume it.
	LeavePaused bool
	// Clean clears expired jobs away once the sink is whole. That comes before the job counts as delivered,
	// so that whoever answers a failure by trying again gets this job's results and not a new job over them.
	Clean bool
	// Abort, if set, drops the requests in flight when it ends, and fails the work with its cause.
	Abort context.Context
}

// Work works a claimed job until it is finished or paused, and returns it as it then stands.
// When ctx ends, no more requests start, and those in flight finish and are kept.
// A finished job whose results have all reached the sink is marked as delivered.
func (s *Service) Work(ctx context.Context, claim *Claim, options WorkOptions) (job.Job, error) {
	j, err := s.store.Update(claim.Job.No, func(j *job.Job) error {
		if j.Status == job.Paused && options.LeavePaused {
			return nil
		}
		j.Start(time.Now())
		return j.CheckContent()
	})
	d := newDelivery(s.store, options.Sink, selection{Destination: j.Destination})
	d.observe = options.Observe
	if err != nil {
		return claim.Job, cmp.Or(err, d.close(true))
	}
	if !j.Status.Finished() {
		j, err = s.runJob(ctx, j, options, d)
	}
	if err == nil {
		err = d.catchUp(ctx, &j)
	}
	if err == nil && ctx.Err() == nil && options.Sink != nil {
		err = d.checkCount(&j)
	}
	if err = cmp.Or(err, d.close(err != nil || d.isBehind(&j))); err == nil && options.Sink != nil && d.complete(&j) {
		j, err = s.deliver(j, options.Clean)
	}
	if err == nil {
		claim.Job = j
	} else if errors.Is(err, ErrDamagedContent) {
		err = s.requeueDamaged(j, err)
	}
	return j, err
}

func (s *Service) deliver(j job.Job, clean bool) (job.Job, error) {
	if clean {
		if _, err := s.Clean(); err != nil {
			return j, fmt.Errorf("cannot clear expired jobs away: %w", err)
		}
	}
	return s.store.Update(j.No, func(stored *job.Job) error {
		if stored.Round == j.Round {
			stored.Deliver(time.Now())
		}
		return nil
	})
}

// ErrDamagedContent says that a stored page cannot be read back. Work queues such pages again.
var ErrDamagedContent = store.ErrDamagedContent

// requeueDamaged adds to found what was done about it. The work cannot go on, as its sink has had results that now change their place.
func (s *Service) requeueDamaged(j job.Job, found error) error {
	requeued, err := s.store.RequeueDamaged(j)
	if err != nil {
		return err
	}
	return fmt.Errorf("%w\ncheck the disk under %s; damaged pages that are queued to be fetched again: %d", found, s.store.Path(), requeued)
}

// runJob takes j through the engine, while the calling goroutine feeds the delivery.
func (s *Service) runJob(ctx context.Context, j job.Job, options WorkOptions, d *delivery) (job.Job, error) {
	r := &run{
		engine: s.engine, no: j.No, id: j.ID, settings: j.Settings, options: options, job: j, prepare: d.preparer(), buffers: &d.buffers,
		lookNow: make(chan struct{}, 1), toScan: make(chan scan, 1), toCommit: make(chan *work, commitItems),
		room: semaphore.NewWeighted(mostUnwritten), left: make(chan struct{}),
	}
	r.worked.Store(int64(j.Worked))
	r.requests, r.abort = context.WithCancel(context.WithoutCancel(ctx))
	defer r.abort()
	s.engine.add(r)

	commits := make(chan committed, 1)
	var helpers sync.WaitGroup
	helpers.Go(func() { r.commitAll(j.Progress, commits) })
	helpers.Go(func() {
		r.watch(ctx, j)
		close(r.toCommit)
	})
	failed := d.follow(ctx, j, commits, r)
	helpers.Wait()
	s.engine.browser.EndJob(j.ID)

	// Stragglers in the loop's mailbox may still touch the run, so the loop reads the verdict out.
	verdict := make(chan struct{})
	var stop job.StopReason
	s.engine.post(func(time.Time) {
		stop, failed = r.stop, cmp.Or(failed, r.err)
		close(verdict)
	})
	<-verdict
	failed = cmp.Or(failed, s.store.Heartbeat(j.No, time.Duration(r.worked.Load()), nil))
	final, err := s.store.Update(j.No, func(j *job.Job) error {
		if stop != "" {
			j.Stop(stop)
		}
		return nil
	})
	if err != nil {
		return j, cmp.Or(failed, err)
	}
	if failed == nil && final.StoppedReason != "" {
		return s.store.EndUnreached(final)
	}
	return final, failed
}

// A scan asks for the pending items in a range of seqs.
type scan struct{ from, below int64 }

const (
	scanItems = 1024
	// heartbeat is the most working time that a crash can leave uncounted.
	heartbeat = time.Second
)

// watch is the run's eye on the database: it reads pending items for the loop, and what other processes
// have done to the job. It returns when the loop is done with the run.
func (r *run) watch(ctx context.Context, j job.Job) {
	db, interrupted := r.engine.store, ctx.Done()
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	var aborted <-chan struct{}
	if r.options.Abort != nil {
		aborted = r.options.Abort.Done()
	}
	beat := time.Now()
	for {
		select {
		case <-r.left:
			return
		case <-interrupted:
			interrupted = nil
			r.engine.post(func(time.Time) { r.leaving = true })
			continue
		case <-aborted:
			aborted = nil
			r.engine.withRun(r.no, func(r *run, _ time.Time) { r.fail(context.Cause(r.options.Abort)) })
			continue
		case asked := <-r.toScan:
			items, err := db.Pending(&job.Job{No: j.No, NextSeq: asked.below}, asked.from, scanItems)
			if err != nil {
				r.failFrom(err)
			} else {
				r.engine.post(func(now time.Time) { r.scannedItems(now, asked, items) })
			}
			continue
		case <-r.lookNow:
		case <-poll.C:
		}
		current, err := db.Job(j.No)
		// An open job that waits for items writes nothing.
		if err == nil && time.Since(beat) >= heartbeat && current.Progress.Remaining() > 0 {
			activity, _ := r.engine.activity(r.no)
			beat, err = time.Now(), db.Heartbeat(j.No, time.Duration(r.worked.Load()), &activity)
		}
		if err != nil {
			r.failFrom(err)
		} else {
			r.engine.post(func(now time.Time) { r.looked(now, current) })
		}
	}
}
