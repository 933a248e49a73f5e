package batch

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

const (
	// mostServed bounds the jobs that a server works at once, each with a window of items in memory.
	// One of a higher priority than any of those is taken up all the same.
	mostServed = 32
	// A job that could not be worked is left alone for this long, or for a tenth of it if another process has it.
	troubleRest = 10 * time.Second
	cleanEvery  = 10 * time.Minute
)

// ServeOptions adapt Serve.
type ServeOptions struct {
	// Open gives the sink for a job that has a destination, and a function to call once the work is over.
	Open func(job.Job) (sink Sink, release func(), err error)
	Log  *slog.Logger
}

// Serve works the jobs that were submitted or came through the API, by priority, and clears expired ones away.
// When ctx ends it lets the requests in flight finish, and returns.
func (s *Service) Serve(ctx context.Context, options ServeOptions) {
	type left struct {
		no   int64
		rest time.Duration
	}
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() { s.cleanRegularly(ctx, options.Log) })
	priorities, resting, leaving := map[int64]int{}, map[int64]time.Time{}, make(chan left)
	for ticks := time.Tick(2 * pollInterval); ctx.Err() == nil; {
		queue, err := s.store.Servable(mostServed + len(priorities) + len(resting))
		if err != nil {
			options.Log.Error("cannot look for jobs", "error", err)
		}
		maps.DeleteFunc(resting, func(_ int64, until time.Time) bool { return time.Since(until) > 0 })
		for _, j := range queue {
			if _, working := priorities[j.No]; working || time.Now().Before(resting[j.No]) || !outranks(j.Priority, priorities) {
				continue
			}
			priorities[j.No] = j.Priority
			workers.Go(func() {
				select {
				case leaving <- left{j.No, s.serveJob(ctx, j.No, options)}:
				case <-ctx.Done():
				}
			})
		}
		select {
		case <-ctx.Done():
		case <-ticks:
		case <-s.servable:
		case l := <-leaving:
			if delete(priorities, l.no); l.rest > 0 {
				resting[l.no] = time.Now().Add(l.rest)
			}
		}
	}
}

// outranks reports whether a job of this priority is among the first mostServed, counting those being worked.
func outranks(priority int, working map[int64]int) bool {
	ahead := 0
	for _, other := range working {
		if other >= priority {
			ahead++
		}
	}
	return ahead < mostServed
}

// serveJob returns how long to leave the job alone.
func (s *Service) serveJob(ctx context.Context, no int64, options ServeOptions) time.Duration {
	var claim *Claim
	j, err := s.store.Job(no)
	if err == nil {
		claim, err = s.Claim(j)
	}
	log := options.Log.With("job", j.ID)
	if errors.Is(err, ErrBusy) || errors.Is(err, ErrNoJob) {
		return troubleRest / 10
	}
	// A job with an output stays while it is open, or each append would write that anew.
	work := WorkOptions{LeavePaused: true, LeaveWhenIdle: j.Destination.Path() == ""}
	if err == nil {
		defer claim.Release()
		if j = claim.Job; !j.DeliveredAt.IsZero() || j.Status == job.Paused {
			return 0
		}
		if j.Destination.Path() != "" {
			var release func()
			if work.Sink, release, err = options.Open(j); err == nil {
				defer release()
			}
		}
	}
	if err == nil {
		log.Debug("working", "remaining", j.Progress.Remaining())
		j, err = s.Work(ctx, claim, work)
	}
	if err != nil {
		log.Error("cannot work the job; it will be tried again", "error", err)
		return troubleRest
	}
	if p := j.Progress; j.Status.Finished() {
		log.Info("job ended", "status", j.Status, "succeeded", p.Succeeded, "failed", p.Failed, "skipped", p.Skipped, "cancelled", p.Cancelled)
	}
	return 0
}

func (s *Service) cleanRegularly(ctx context.Context, log *slog.Logger) {
	for ticks := time.Tick(cleanEvery); ; {
		if cleanup, err := s.Clean(); err != nil {
			log.Error("cannot clear expired jobs away", "error", err)
		} else if cleanup.Expired > 0 {
			log.Info("jobs expired", "jobs", cleanup.Expired, "freed_bytes", cleanup.FreedBytes)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}
