package batch

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sheaf/sheaf/batch/internal/schedule"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/fetcher"
	"github.com/sheaf/sheaf/store"
)

// An engine works every job of one process. One goroutine, its loop, owns the scheduler and all counts.
// Waiting on the network and converting pages have a pool each.
type engine struct {
	store   *store.Store
	fetcher *fetcher.Fetcher
	browser Browser

	mailbox           chan func(now time.Time) // runs on the loop
	toFetch           chan *work               // unbuffered: a send succeeds only if a worker is idle
	toConvert         chan *work
	room              *semaphore.Weighted // for the bytes of the pages that are being converted
	stopping, stopped chan struct{}
	workers           sync.WaitGroup

	// The loop's own.
	scheduler    *schedule.Scheduler
	runs         []*run  // highest priority first
	waiting      []*work // for room in toConvert
	starts       int
	inFlight     int
	mostInFlight int
	inBrowser    int // of those in flight
}

func startEngine(db *store.Store, f *fetcher.Fetcher, browser Browser, mostInFlight int) *engine {
	e := &engine{
		store: db, fetcher: f, browser: browser, mostInFlight: mostInFlight, scheduler: schedule.New(rand.Uint64()),
		mailbox: make(chan func(time.Time), 256), toFetch: make(chan *work), toConvert: make(chan *work, 256), stopping: make(chan struct{}),
		stopped: make(chan struct{}), room: semaphore.NewWeighted(mostConverting),
	}
	e.workers.Go(e.loop)
	for range job.Cores() {
		e.workers.Go(func() {
			c := converter{engine: e}
			for w := range e.toConvert {
				c.convert(w)
			}
		})
	}
	return e
}

// stop ends the goroutines. No run may be left.
func (e *engine) stop() {
	close(e.stopping)
	e.workers.Wait()
}

// post has the loop call do. The loop never blocks, so neither does post for long.
func (e *engine) post(do func(now time.Time)) { e.mailbox <- do }

func (e *engine) add(r *run) {
	e.post(func(now time.Time) {
		r.join(now)
		e.runs = append(e.runs, r)
	})
}

// withRun has the loop call do on the run of a job, if that is in this process, and waits for it.
func (e *engine) withRun(no int64, do func(r *run, now time.Time)) {
	done := make(chan struct{})
	call := func(now time.Time) {
		defer close(done)
		for _, r := range e.runs {
			if r.no == no {
				do(r, now)
			}
		}
	}
	// A view's last look can come after the service has closed.
	select {
	case e.mailbox <- call:
	case <-e.stopping:
	}
	select {
	case <-done:
	case <-e.stopped:
	}
}

// nudge tells the run of a job that the job has changed in the database.
func (e *engine) nudge(no int64) { e.withRun(no, func(r *run, _ time.Time) { signal(r.lookNow) }) }

// signal leaves a note in a channel with room for one.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (e *engine) loop() {
	defer close(e.stopped)
	defer close(e.toConvert)
	defer close(e.toFetch)
	alarm := time.NewTimer(time.Hour)
	defer alarm.Stop()
	var alarmAt time.Time
	for {
		var toConvert chan *work
		var first *work
		if len(e.waiting) > 0 {
			toConvert, first = e.toConvert, e.waiting[0]
		}
		select {
		case <-e.stopping:
			return
		case toConvert <- first:
			e.waiting[0], e.waiting = nil, e.waiting[1:]
			continue
		case <-alarm.C:
			alarmAt = time.Time{}
		case do := <-e.mailbox:
			do(time.Now())
			for range len(e.mailbox) {
				(<-e.mailbox)(time.Now())
			}
		}
		now := time.Now()
		e.scheduler.Advance(now)
		// Jobs of equal priority take turns at the hosts that they share.
		slices.SortStableFunc(e.runs, func(a, b *run) int {
			return cmp.Or(cmp.Compare(b.settings.Priority, a.settings.Priority), cmp.Compare(a.turn, b.turn))
		})
		e.runs = slices.DeleteFunc(e.runs, func(r *run) bool {
			r.dispatch(now)
			return r.leaveIfDone(now)
		})
		if at := e.scheduler.NextWake(); !at.IsZero() && !at.Equal(alarmAt) {
			alarmAt = at
			alarm.Reset(time.Until(at))
		}
	}
}

// fetch hands w to an idle worker, or to a new one. Workers stay, as growing a stack for each request shows in profiles.
func (e *engine) fetch(w *work) {
	e.inFlight++
	e.starts++
	select {
	case e.toFetch <- w:
	default:
		e.workers.Go(func() {
			for ok := true; ok; w, ok = <-e.toFetch {
				e.request(w)
			}
		})
	}
}

func (e *engine) convert(w *work) {
	if len(e.waiting) == 0 {
		select {
		case e.toConvert <- w:
			return
		default:
		}
	}
	e.waiting = append(e.waiting, w)
}
