package schedule

import (
	"slices"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

const (
	// longestRest is the longest Retry-After that is waited out. Quotas are often counted by the quarter hour.
	longestRest = 15*time.Minute + time.Second
	// A URL that is refused this often, while others are served at a slower pace, is refused for its own sake.
	// Its host is then picky: its 429s are taken to say nothing of the pace, until it serves a URL that it has refused.
	ownSakeRefusals = 3
	// To let a picky host show that, one in this many of the URLs that it refuses is the first to be asked for after the rest.
	pickySample = 8
	// After this many rounds of nothing but 429, a host may be refusing everything.
	refusedRounds = 3
)

// noteThrottle takes in a 429: the host rests, and is then asked more slowly.
func (s *Scheduler) noteThrottle(now time.Time, t *Task, retryAfter time.Duration) {
	h, first := t.at.host, t.refusals == 0
	if first {
		t.rateBefore = slowestRate // unless it causes a cut, there is none to undo
	}
	if h.newRound(now, t) {
		if h.throttledRounds++; h.throttledRounds == 1 {
			h.throttledSince = now
		} else if first && h.throttledRounds >= refusedRounds {
			h.picky = 0
		}
		if first && h.throttledRounds == 1 && h.picky == 0 {
			t.rateBefore = h.rate
			h.cut(now, t.lastSecond, retryAfter)
			h.window = max(1, h.window/2)
		}
	}
	if t.refusals+1 >= ownSakeRefusals && h.served > t.servedThen {
		h.restore(t.rateBefore)
		if t.rateBefore = slowestRate; !h.hasLimit {
			h.picky = max(h.picky, 1)
		}
	}
	if retryAfter == 0 && (h.picky == 0 || h.throttledRounds > 1) {
		h.rest(now.Add(s.delay(h.throttledRounds+1, time.Minute)))
	}
	if refused := now.Sub(h.throttledSince); h.throttledRounds >= refusedRounds && (refused >= patience || !h.known && refused >= strangerPatience) {
		h.giveUp(job.FailForNow(job.CodeRateLimited, "%s has answered nothing but 429 Too Many Requests for %s", h.name, job.Duration(refused.Round(time.Second))))
	}
}

// refuse decides what becomes of an item after a 429. That spends no attempt while the host still serves pages,
// nor if a probe finds that it refuses them all.
func (q *Queue) refuse(now time.Time, t *Task) (ended bool) {
	h := t.at.host
	serving := h.served > t.servedThen && (t.refusals == 0 || h.throttledRounds < refusedRounds)
	t.servedThen, t.refusals = h.served, t.refusals+1
	switch {
	case serving && t.freebies < mostFreebies:
		t.freebies++
	case h.known && t.at.givenUp == nil:
		h.wantsProbe = h.wantsProbe || h.throttledRounds > 1
		t.hold(now)
		return false
	default:
		if t.Attempts++; t.Attempts >= q.limits.MaxAttempts {
			return true
		}
	}
	if h.picky > 0 && t.refusals == 1 {
		if h.picky++; h.picky%pickySample == 2 {
			t.restart(now)
			return false
		}
	}
	t.at = t.home
	t.home.parked = append(t.home.parked, t)
	t.home.arm(now)
	return false
}

// dropRefused is called when a probe has been served. If the last rounds were all refused, it ends the items
// that have been refused often enough while others were served, and spares the host a rest for each.
func (h *host) dropRefused() {
	for _, l := range h.lanes {
		if h.throttledRounds >= refusedRounds && l.unstarted() == 0 {
			l.parked = slices.DeleteFunc(l.parked, func(t *Task) bool {
				if t.freebies > ownSakeRefusals {
					t.Attempts++
					l.end(t)
				}
				return t.Kind == End
			})
		}
	}
	h.throttledRounds = 0
}

// unpark lets a refused item go again. Each 429 makes it wait for more pages, so that it is not always the one that
// meets the limit. On a picky host they wait until nothing else is left, and then share their rests.
func (h *host) unpark() {
	due := func(t *Task) bool { return h.served-t.servedThen >= 2<<(3*min(t.refusals-1, 6)) }
	if h.picky > 0 {
		due = func(t *Task) bool { return t.rateBefore != slowestRate } // its cut is still to be undone
	}
	for _, l := range h.lanes {
		if i := slices.IndexFunc(l.parked, due); i >= 0 {
			l.again, l.parked = append(l.again, l.parked[i]), slices.Concat(l.parked[:i], l.parked[i+1:])
		}
	}
}
