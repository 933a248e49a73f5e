package schedule

import (
	"errors"
	"slices"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// The window of pending items that a Queue holds in memory.
const (
	maxLanes       = 8192
	maxRuns        = 1 << 20 // of seqs, at 12 bytes each
	maxLoadedBytes = 8 << 20
	// A lane keeps this many items as they are added, and loads up to mostLoaded at a time later.
	firstLoaded, mostLoaded = 4, 256
)

// Limits are a job's ceilings.
type Limits struct {
	Job                               int64 // whose they are; a job can have several queues
	Concurrency, PerHost, MaxAttempts int
	Rate                              float64 // requests a second on one host; zero for no limit
	// Sticky gives a slot that comes free to the same host again, and other slots to hosts that have none.
	// A browser keeps a tab for each host, and a new tab costs three times as much as a kept one.
	Sticky bool
}

// A Queue is one job's pending items.
type Queue struct {
	scheduler *Scheduler
	limits    Limits
	spacing   time.Duration
	load      func(seqs []int64) ([]job.Item, error)

	lanes     map[string]*lane
	ready     orderedHeap[*lane]
	untouched []*lane
	touchNext bool
	warm      []string // in a sticky queue, the hosts of the latest requests to end

	inFlight, runs, loadedBytes int
}

// NewQueue adds a job. The queue keeps most items by their seq alone, and calls load when it needs them;
// load may give only the first of those asked for.
func (s *Scheduler) NewQueue(limits Limits, load func(seqs []int64) ([]job.Item, error)) *Queue {
	q := &Queue{scheduler: s, limits: limits, load: load, lanes: map[string]*lane{}}
	q.ready = orderedHeap[*lane]{before: (*lane).before, place: func(l *lane) *place { return &l.inReady }}
	if limits.Rate > 0 {
		q.spacing = time.Duration(float64(time.Second) / limits.Rate)
	}
	return q
}

// HasRoom reports whether the window can take more items.
func (q *Queue) HasRoom() bool { return len(q.lanes) < maxLanes && q.runs < maxRuns }

// SetConcurrency changes the queue's ceiling. Requests in flight go on.
func (q *Queue) SetConcurrency(n int) { q.limits.Concurrency = n }

// Empty reports whether every item that was added has ended.
func (q *Queue) Empty() bool { return len(q.lanes) == 0 }

// InFlight counts the tasks that await Done.
func (q *Queue) InFlight() int { return q.inFlight }

// Vouch reports, once for a host, that it has answered and still has items to start.
// The owner stores that, for the process that may have to start them.
func (q *Queue) Vouch(host string) bool {
	l := q.lanes[host]
	if l == nil || l.vouched || !l.host.known || l.unstarted()+l.open == 0 {
		return false
	}
	l.vouched = true
	return true
}

// Add queues items.
func (q *Queue) Add(now time.Time, items []job.Item) {
	touched := map[*lane]bool{}
	for i := range items {
		item := &items[i]
		l := q.lane(now, item.Host)
		touched[l] = true
		if l.backlog.size == 0 && len(l.fresh) < firstLoaded && q.loadedBytes < maxLoadedBytes {
			l.fresh = append(l.fresh, *item)
			q.loadedBytes += item.Size()
		} else if l.backlog.add(item.Seq) {
			q.runs++
		}
		if l.host.lastStart.IsZero() && !l.untouched && !q.limits.Sticky {
			l.untouched, q.untouched = true, append(q.untouched, l)
		}
	}
	for i := range items {
		if l := q.lanes[items[i].Host]; touched[l] {
			delete(touched, l)
			l.arm(now)
		}
	}
}

func (q *Queue) lane(now time.Time, name string) *lane {
	l := q.lanes[name]
	if l == nil {
		l = &lane{queue: q, host: q.scheduler.host(now, name)}
		l.host.lanes = append(l.host.lanes, l)
		q.lanes[name] = l
	}
	return l
}

func (q *Queue) drop(l *lane) {
	h := l.host
	if q.lanes[h.name] != l {
		return
	}
	delete(q.lanes, h.name)
	if h.lanes = slices.DeleteFunc(h.lanes, func(other *lane) bool { return other == l }); len(h.lanes) == 0 {
		q.scheduler.retire(h)
	}
}

// Close takes the job out of the scheduler. No task may be in flight.
func (q *Queue) Close(now time.Time) {
	for _, t := range slices.Clone(q.scheduler.backoff.entries) {
		if t.home.queue == q {
			q.scheduler.backoff.remove(t)
		}
	}
	for _, l := range q.lanes {
		q.scheduler.resting.remove(l)
		q.drop(l)
		l.host.arm(now)
	}
}

// Next gives a task that can start at once, or nil. Before an item's first request it calls admit,
// which can hold the item back; the items that have started go on all the same.
func (q *Queue) Next(now time.Time, admit func(*job.Item) bool) (*Task, error) {
	if q.inFlight >= q.limits.Concurrency || q.ready.Len() == 0 {
		return nil, nil
	}
	t, err := q.take(q.pick(), admit)
	if t == nil && err == nil {
		t = q.takeStarted()
	}
	if t == nil {
		return nil, err
	}
	if t.Kind == End {
		t.leave(now)
	} else {
		t.at.start(now, t)
	}
	t.at.host.arm(now)
	return t, nil
}

// pick takes turns between the lane with the most time left and a host that has not been asked yet,
// so that neither a large host nor a hanging one is found late.
func (q *Queue) pick() *lane {
	for len(q.warm) > 0 {
		if l := q.lanes[shift(&q.warm)]; l != nil && l.inReady.index > 0 {
			return l
		}
	}
	best, _ := q.ready.first()
	for len(q.untouched) > 0 && !q.untouched[0].host.lastStart.IsZero() {
		shift(&q.untouched)
	}
	if q.touchNext = !q.touchNext; q.touchNext && !best.urgent && len(q.untouched) > 0 && q.untouched[0].inReady.index > 0 {
		return q.untouched[0]
	}
	return best
}

// take gives the next task of a ready lane, or nil if that is an item that admit holds back.
func (q *Queue) take(l *lane, admit func(*job.Item) bool) (*Task, error) {
	if t := l.takeStarted(!l.mayStartItem()); t != nil {
		return t, nil
	}
	if len(l.fresh) == 0 {
		if err := q.refill(l); err != nil {
			return nil, err
		}
	}
	if l.givenUp == nil && !admit(&l.fresh[0]) {
		return nil, nil
	}
	t := &Task{Item: shift(&l.fresh), home: l, at: l}
	q.loadedBytes -= t.Item.Size()
	l.open++
	if l.givenUp != nil {
		t.Kind, t.Failure = End, l.givenUp
	}
	return t, nil
}

// takeStarted looks past the lanes that have only new items, while those are held back.
func (q *Queue) takeStarted() *Task {
	for _, l := range q.ready.entries {
		if t := l.takeStarted(true); t != nil {
			return t
		}
	}
	return nil
}

// takeStarted gives a task of an item that has started, or nil. lastResort says that no new item can start.
func (l *lane) takeStarted(lastResort bool) (t *Task) {
	switch {
	case len(l.held) > 0 && !l.hasEnd() && (l.host.wantsProbe || lastResort && len(l.again)+len(l.parked) == 0):
		return &Task{Kind: Probe, Item: l.held[0].Item, LastGood: l.host.recall(l.held[0].job), at: l}
	case len(l.again) > 0:
		t = shift(&l.again)
	case len(l.parked) > 0 && (lastResort || l.givenUp != nil):
		t = shift(&l.parked)
	default:
		return nil
	}
	if l.givenUp != nil && t.Kind != End {
		// An item that has been tried keeps the verdict of its last attempt.
		if t.Kind = End; t.Failure == nil || l.givenUp.Code == job.CodeRateLimited {
			t.Failure = l.givenUp
		} else {
			t.Attempts = max(t.Attempts, 1)
		}
	}
	return t
}

func (q *Queue) refill(l *lane) error {
	count := 1
	if q.loadedBytes < maxLoadedBytes {
		count = min(max(2*maxLanes/len(q.lanes), firstLoaded), mostLoaded)
	}
	items, err := q.load(l.backlog.peek(count))
	if err != nil {
		return err
	}
	if len(items) == 0 {
		return errors.New("the database has lost items of the job")
	}
	q.runs -= l.backlog.drop(len(items))
	for i := range items {
		q.loadedBytes += items[i].Size()
	}
	l.fresh = items
	return nil
}

func (l *lane) start(now time.Time, t *Task) {
	h := l.host
	h.inFlight, l.inFlight, l.queue.inFlight = h.inFlight+1, l.inFlight+1, l.queue.inFlight+1
	h.lastStart, t.startedAt, t.lastSecond = now, now, h.recentStarts(now)
	h.current++
	if t.Kind == Probe {
		h.probing = true
	}
}

// leave takes a task whose item has ended out of its lane.
func (t *Task) leave(now time.Time) {
	t.home.open--
	t.home.arm(now)
}
