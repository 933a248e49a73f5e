package schedule

import (
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

const (
	// mostFreebies bounds the failures that cost one item nothing, so that every item ends.
	mostFreebies   = 10
	longestBackoff = 30 * time.Second
)

// Done takes in the outcome of a Fetch or a Probe. It reports whether the task's item has ended,
// with a success if its Failure is nil. If not, Next will give the task again.
func (q *Queue) Done(now time.Time, t *Task, o Outcome) (ended bool) {
	s, h := q.scheduler, t.at.host
	q.Abandon(t)
	h.observe(now.Sub(t.startedAt))
	h.known = h.known || o.HostKnown
	h.crawlDelay = max(h.crawlDelay, o.CrawlDelay)
	if o.RetryAfter > 0 {
		h.rest(now.Add(o.RetryAfter))
	}
	if o.Contact.IsAnswer() {
		s.offlineSince, h.heard, h.silentRounds = time.Time{}, true, 0
	} else if o.Contact == job.Offline && s.offlineSince.IsZero() {
		s.offlineSince = now
	}

	if t.Kind == Probe {
		h.known = h.known || o.Contact == job.Answered
		s.noteProbe(now, t, o)
	} else {
		switch o.Contact {
		case job.Answered:
			h.noteAnswer(t)
		case job.Throttled:
			s.noteThrottle(now, t, o.RetryAfter)
		}
		if ended = q.rule(now, t, o); ended {
			t.leave(now)
		}
	}
	if q.limits.Sticky {
		q.warm = append(q.warm[max(0, len(q.warm)-q.limits.Concurrency):], h.name)
	}
	h.arm(now)
	return ended
}

// Abandon frees the slot of a task whose request was stopped. The queue must be closed before its next use.
func (q *Queue) Abandon(t *Task) {
	t.at.host.inFlight--
	t.at.inFlight--
	q.inFlight--
	if t.Kind == Probe {
		t.at.host.probing = false
	}
}

// rule decides what becomes of an item after a request.
func (q *Queue) rule(now time.Time, t *Task, o Outcome) (ended bool) {
	s, l, h := q.scheduler, t.at, t.at.host
	if o.NextHost != "" {
		t.at = q.lane(now, o.NextHost)
		t.at.again = append(t.at.again, t)
		t.at.arm(now)
		return false
	}
	if t.Failure = o.Failure; o.Failure == nil {
		t.Attempts++
		return true
	}
	switch {
	case t.proxyTries < o.FreeTries:
		t.proxyTries++
		t.restart(now)
		return false
	case o.Contact == job.Throttled:
		// A 429 spends no attempt while the host is still giving successes.
		free := t.freebies < mostFreebies && h.served > t.servedThen
		t.servedThen = h.served
		if free {
			t.freebies++
		} else if t.Attempts++; t.Attempts >= q.limits.MaxAttempts {
			return true
		}
		t.at = t.home
		t.home.parked = append(t.home.parked, t)
		t.home.arm(now)
		return false
	case o.Contact != job.NoContact && o.Contact != job.Answered && l.givenUp == nil && q.doubts(now, t, o):
		h.wantsProbe = true
		l.held = append(l.held, t)
		return false
	}
	return s.spend(now, t)
}

// doubts takes in a failure that may be the host's, and reports whether a probe should rule on it.
func (q *Queue) doubts(now time.Time, t *Task, o Outcome) bool {
	s, h := q.scheduler, t.at.host
	if h.streak++; t.Attempts == 0 {
		h.failedItems++
	}
	lastChance := !o.Failure.Retryable || t.Attempts+1 >= q.limits.MaxAttempts
	switch {
	case h.wantsProbe:
		return true
	case o.Contact == job.Offline && s.waitsForNetwork(now):
		if h.downSince.IsZero() {
			h.downSince, h.failedProbes = now, 1
			h.rest(now.Add(s.delay(1, longestProbeGap)))
		}
		return true
	case o.Contact.IsAnswer():
		return h.known && (h.failedItems >= failedItemsInARow || lastChance && o.Contact == job.Unavailable)
	case h.known:
		return o.Contact == job.Unreachable || lastChance || h.streak >= silentStreak
	case h.heard:
		return false
	}
	s.noteStrangerSilent(now, t, o.Failure)
	// Before a stranger's other items are given up, a probe makes sure that it is not only these URLs that hang.
	return h.silentRounds+1 == q.silentRounds() && o.Contact == job.Silent && t.at.unstarted() > 0
}

// spend charges t an attempt for its failure, and reports whether that ends its item. If not, it backs off.
func (s *Scheduler) spend(now time.Time, t *Task) (ended bool) {
	if t.Attempts++; !t.Failure.Retryable || t.at.givenUp != nil || t.Attempts >= t.home.queue.limits.MaxAttempts {
		return true
	}
	t.at, t.dueAt = t.home, now.Add(s.delay(t.Attempts, longestBackoff))
	s.backoff.add(t)
	return false
}

// restart queues t to begin its attempt again, from the item's own URL.
func (t *Task) restart(now time.Time) {
	t.at = t.home
	t.home.again = append(t.home.again, t)
	t.home.arm(now)
}

// Again takes back a task whose request succeeded, but whose page then failed. It reports whether that ends the item.
// With a nil failure, the item is fetched again at no cost.
func (q *Queue) Again(now time.Time, t *Task, failure *job.Failure) (ended bool) {
	t.Attempts--
	t.Failure, t.home = failure, q.lane(now, t.Item.Host)
	t.at = t.home
	t.home.open++
	if failure == nil {
		t.restart(now)
	} else if ended = q.scheduler.spend(now, t); ended {
		t.leave(now)
	}
	return ended
}
