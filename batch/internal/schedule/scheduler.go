// Package schedule decides which request starts when. It holds a queue for each host, learns each host's pace and
// health, and rules on retries. It is arithmetic over a clock that is passed in: it never sleeps, and has one owner.
package schedule

import (
	"container/list"
	"math/rand/v2"
	"time"
)

// idleHosts is how many hosts with nothing pending are remembered, for redirects and for items that come later.
const idleHosts = 4096

// A Scheduler holds what the jobs of one process share: the hosts.
type Scheduler struct {
	hosts  map[string]*host
	idle   list.List // of *host, longest idle first
	random *rand.Rand

	resting orderedHeap[*lane] // until their host may be asked again
	backoff orderedHeap[*Task] // until their next attempt

	network network
}

// New makes a Scheduler whose jitter follows from seed.
func New(seed uint64) *Scheduler {
	return &Scheduler{
		hosts:  map[string]*host{},
		random: rand.New(rand.NewPCG(seed, 0)),
		resting: orderedHeap[*lane]{
			before: func(a, b *lane) bool { return a.wakesAt.Before(b.wakesAt) },
			place:  func(l *lane) *place { return &l.inResting },
		},
		backoff: orderedHeap[*Task]{
			before: func(a, b *Task) bool { return a.dueAt.Before(b.dueAt) },
			place:  func(t *Task) *place { return &t.inBackoff },
		},
	}
}

// Advance makes ready all that was waiting for now.
func (s *Scheduler) Advance(now time.Time) {
	for t, ok := s.backoff.first(); ok && !t.dueAt.After(now); t, ok = s.backoff.first() {
		s.backoff.remove(t)
		t.home.again = append(t.home.again, t)
		t.home.arm(now)
	}
	for l, ok := s.resting.first(); ok && !l.wakesAt.After(now); l, ok = s.resting.first() {
		l.arm(now)
	}
}

// NextWake is the next time at which Advance has something to do, or zero.
func (s *Scheduler) NextWake() (at time.Time) {
	if t, ok := s.backoff.first(); ok {
		at = t.dueAt
	}
	if l, ok := s.resting.first(); ok && (at.IsZero() || l.wakesAt.Before(at)) {
		at = l.wakesAt
	}
	return at
}

func (s *Scheduler) host(now time.Time, name string) *host {
	h := s.hosts[name]
	if h == nil {
		h = &host{name: name, window: firstWindow}
		s.hosts[name] = h
	}
	if h.idle != nil {
		s.idle.Remove(h.idle)
		h.idle = nil
		// A host that nobody has asked for a while gets a fresh start, though not a faster pace.
		if now.Sub(later(h.lastStart, h.restsUntil)) > strangerPatience {
			h.health, h.answers, h.window, h.crawlDelay = health{}, 0, firstWindow, 0
		}
	}
	return h
}

// retire notes that h has no lane left.
func (s *Scheduler) retire(h *host) {
	h.idle = s.idle.PushBack(h)
	if s.idle.Len() > idleHosts {
		delete(s.hosts, s.idle.Remove(s.idle.Front()).(*host).name)
	}
}

// delay is the back-off after the nth failure in a row: about half a second, doubling up to most.
func (s *Scheduler) delay(n int, most time.Duration) time.Duration {
	base := min(500*time.Millisecond<<min(n-1, 16), most)
	return base*3/4 + time.Duration(s.random.Int64N(int64(base/2)))
}
