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
		h.heard, h.silentRounds, t.at.cutOff = true, 0, cutOff{}
	} else if h.known && o.Failure != nil && o.Failure.Code == job.CodeTLSFailed {
		o.Contact = job.Unreachable // its certificate was good, so something else answers in its place
	}
	o.Contact = s.network.judge(now, t, o.Contact)

	if t.Kind == Probe {
		s.noteProbe(now, t, &o)
	} else {
		switch t.job = o.Job; o.Contact {
		case job.Answered:
			s.noteAnswer(now, t, &o)
		case job.Throttled:
			s.noteThrottle(now, t, o.RetryAfter)
		}
		if ended = q.rule(now, t, &o); ended {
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
func (q *Queue) rule(now time.Time, t *Task, o *Outcome) (ended bool) {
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
		return q.refuse(now, t)
	case t.isCutOff(o):
		return q.scheduler.noteCutOff(now, t, o)
	case o.Contact == job.Erring && t.at.host.served == 0 && q.scheduler.network.allErr(now):
		// A probe would have no page to ask for, so the item is its own.
		h := t.at.host
		h.streak++
		h.rest(now.Add(q.scheduler.delay(h.streak, longestProbeGap)))
		t.restart(now)
		return false
	case o.Contact != job.NoContact && o.Contact != job.Answered && t.at.givenUp == nil && q.doubts(now, t, o):
		t.hold(now)
		return false
	}
	return q.scheduler.spend(now, t)
}

// hold keeps a task that has failed until its host has shown whether it is at work.
func (t *Task) hold(now time.Time) {
	t.heldAt, t.at.held = now, append(t.at.held, t)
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
