package fetcher

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

const (
	witnessCount = 4
	// In a busy job something else works within this time, and no witness needs to be asked.
	witnessGrace = 200 * time.Millisecond
)

// witnesses are the last few hosts or names that worked. They tell a failure of one from a failure of all.
type witnesses[W comparable] struct {
	checks singleflight.Group

	mu          sync.Mutex
	recent      []W
	upAt        time.Time // when the latest thing that worked started
	downAt      time.Time // when the latest check that failed started; zero once something has worked since
	recoveredAt time.Time
	changed     chan struct{}
}

// worked records that w answered what started at the given time.
func (n *witnesses[W]) worked(w W, started time.Time) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Contains(n.recent, w) {
		if len(n.recent) == witnessCount {
			n.recent = slices.Delete(n.recent, 0, 1)
		}
		n.recent = append(n.recent, w)
	}
	if started.After(n.upAt) {
		n.upAt = started
	}
	if !n.downAt.IsZero() && started.After(n.downAt) {
		n.downAt, n.recoveredAt = time.Time{}, time.Now()
	}
	if n.changed != nil {
		close(n.changed)
		n.changed = nil
	}
}

// excuse leaves a witness that has asked for rest out of the checks, until it works again.
func (n *witnesses[W]) excuse(w W) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.recent = slices.DeleteFunc(n.recent, func(other W) bool { return other == w })
}

func (n *witnesses[W]) list() []W {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.recent)
}

// verdict says whether all was down at t. Only what started after upAfter shows that it was not. If that is not known, it gives a channel that closes on news.
func (n *witnesses[W]) verdict(t, upAfter time.Time) (down bool, news <-chan struct{}) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if down = t.Before(n.recoveredAt) || t.Before(n.downAt); down || n.upAt.After(upAfter) {
		return down, nil
	}
	if n.changed == nil {
		n.changed = make(chan struct{})
	}
	return false, n.changed
}

// A question is put to the witnesses when nothing else has worked since a failure.
type question[W comparable] struct {
	kind    string // callers share a check of one kind
	grace   time.Duration
	upAfter time.Time    // if set, what started before this is no proof
	suspect func(W) bool // it is the one that failed
	works   func(W) bool
}

// allDown reports whether what started at the given time failed because nothing works. With nobody else to ask, it did not.
func (n *witnesses[W]) allDown(ctx context.Context, started time.Time, q question[W]) bool {
	if len(slices.DeleteFunc(n.list(), q.suspect)) == 0 {
		return false
	}
	grace := time.NewTimer(q.grace)
	defer grace.Stop()
	var checked <-chan singleflight.Result
	for {
		down, news := n.verdict(started, cmp.Or(q.upAfter, started))
		if news == nil {
			return down
		}
		select {
		case <-ctx.Done():
			return false
		case <-news:
		case <-checked:
			grace.Reset(0) // if the check began too early to tell
		case <-grace.C:
			checked = n.checks.DoChan(q.kind, func() (any, error) { n.check(q.works); return nil, nil })
		}
	}
}

func (n *witnesses[W]) check(works func(W) bool) {
	began := time.Now()
	for _, w := range slices.Backward(n.list()) {
		if started := time.Now(); works(w) {
			n.worked(w, started)
			return
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.upAt.Before(began) {
		n.downAt = began
	}
}
