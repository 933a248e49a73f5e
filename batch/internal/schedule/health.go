package schedule

import (
	"slices"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

const (
	// patience is how long a host that has served a page, or a network that has worked, is waited for.
	// The clock stands still while the machine sleeps.
	patience = 10 * time.Minute
	// A host that has given nothing but 429 or 5xx is given up after this long: many quotas are by the minute.
	strangerPatience = time.Minute
	// A host that has never answered is given up after this many rounds of silence, or the job's max_attempts.
	leastSilentRounds = 3
	// After this many failures with no page between them, a probe asks whether the host is to blame.
	// It takes more for 5xx, which a few broken URLs in a row often give.
	silentStreak, failedItemsInARow = 3, 8

	longestProbeGap = 5 * time.Second
)

// health is what a host's answers, and the lack of them, have shown. Here a page is any answer but 429, 500,
// 502 to 504 and those that a front server gives by itself: robots.txt, and a redirect within the host.
type health struct {
	served   int  // pages
	known    bool // it has served one, perhaps to an earlier process
	heard    bool // it has given any answer at all
	lastGood []goodPage

	streak      int       // failures since its last page
	failedItems int       // how many items those were, since the last probe that went well
	erredAt     time.Time // its last 5xx
	erring      bool      // it has given 5xx since its last page
	leadThen    int       // the network's lead at the first of those

	// A round is the failure of a request that started after the last round was counted.
	roundAt                       time.Time
	silentRounds, throttledRounds int
	throttledSince                time.Time

	wantsProbe, probing bool // wantsProbe holds all other requests back
	downSince           time.Time
	failedProbes        int
}

// A goodPage is one that a probe may ask for again. Each job has its own, since a URL can be a secret.
type goodPage struct {
	job int64
	url job.URL
}

func (h *host) remember(jobNo int64, u job.URL) {
	const mostJobs = 8
	for i := range h.lastGood {
		if h.lastGood[i].job == jobNo {
			h.lastGood[i].url = u
			return
		}
	}
	h.lastGood = append(h.lastGood[max(0, len(h.lastGood)+1-mostJobs):], goodPage{jobNo, u})
}

func (h *host) recall(jobNo int64) job.URL {
	if i := slices.IndexFunc(h.lastGood, func(page goodPage) bool { return page.job == jobNo }); i >= 0 {
		return h.lastGood[i].url
	}
	return job.URL{}
}

func (h *host) hasHeld() bool {
	return slices.ContainsFunc(h.lanes, func(l *lane) bool { return len(l.held) > 0 })
}

// newRound reports whether t's failure starts a round, and if so notes that.
func (h *host) newRound(now time.Time, t *Task) bool {
	if t.startedAt.Before(h.roundAt) {
		return false
	}
	h.roundAt = now
	return true
}

// noteAnswer takes in an answer that is neither a refusal nor a sign of an outage.
func (s *Scheduler) noteAnswer(now time.Time, t *Task, o *Outcome) {
	h := t.at.host
	h.answers++
	if o.NextHost == h.name && h.streak > 0 {
		return // a front server's answers are no reason to ask a failing site for more
	}
	h.window = max(h.window, min(h.window+1, t.at.queue.limits.PerHost))
	if t.startedAt.After(h.cutAt) {
		h.speedUp()
	}
	if o.NextHost == h.name {
		return
	}
	s.network.notePage(t.startedAt)
	h.served, h.known, h.throttledRounds = h.served+1, true, 0
	if t.refusals > 0 {
		h.hasLimit, h.picky = true, 0
	}
	if o.Served.Host == h.name && (o.Failure == nil || h.recall(o.Job).Host == "") {
		h.remember(o.Job, o.Served)
	}
	h.streak, h.failedItems, h.erring = 0, 0, false
	if !t.startedAt.Before(h.downSince) {
		s.release(now, t)
	}
	h.unpark()
}

// doubts takes in a failure that may be the host's, and reports whether to hold its task until that is known.
func (q *Queue) doubts(now time.Time, t *Task, o *Outcome) bool {
	s, h := q.scheduler, t.at.host
	if h.streak++; t.Attempts == 0 {
		h.failedItems++
	}
	left := q.limits.MaxAttempts - t.Attempts - 1
	if !o.Failure.Retryable {
		left = 0
	}
	switch {
	case h.wantsProbe:
	case !h.downSince.IsZero() && now.Sub(h.downSince) >= patience:
		h.giveUpAsDown(now, o.Failure)
		return false
	case !h.downSince.IsZero():
		h.wantsProbe = true
		h.rest(now.Add(s.delay(h.failedProbes, longestProbeGap)))
	case o.Contact == job.Offline && s.network.isAwaited(now):
		h.wantsProbe = true
		s.noteDown(now, h)
	case h.known && left == 0 && h.streak > 1:
		h.wantsProbe = true
	case o.Contact.IsAnswer():
		h.wantsProbe = h.failedItems >= failedItemsInARow
	case h.known:
		h.wantsProbe = o.Contact == job.Unreachable || h.streak >= silentStreak
	case !h.heard:
		s.noteStrangerSilent(now, t, o.Failure)
		// Before a stranger's other items are given up, a probe makes sure that it is not only these URLs that hang.
		h.wantsProbe = h.silentRounds+1 == q.silentRounds() && o.Contact == job.Silent && t.at.unstarted() > 0
	}
	// An item's last attempt counts only if the host is seen at work before and after it: by its next page, or else by a probe.
	return h.wantsProbe || h.known && left <= 1
}

func (s *Scheduler) noteDown(now time.Time, h *host) {
	if h.downSince.IsZero() {
		h.downSince, h.window = now, 1
	}
	h.failedProbes++
	h.rest(now.Add(s.delay(h.failedProbes, longestProbeGap)))
}

func (h *host) giveUp(failure *job.Failure) {
	h.wantsProbe = false
	for _, l := range h.lanes {
		l.giveUp(failure)
	}
}

func (h *host) giveUpAsDown(now time.Time, last *job.Failure) {
	h.giveUp(downFor(now.Sub(h.downSince), last))
}

func downFor(down time.Duration, last *job.Failure) *job.Failure {
	return job.FailForNow(job.CodeHostDown, "the host has been down for %s: %s", job.Duration(down.Round(time.Second)), last.Message)
}

func (q *Queue) silentRounds() int { return max(leastSilentRounds, q.limits.MaxAttempts) }

// noteStrangerSilent takes in a failure on a host that has never answered. Such a host fails fast.
func (s *Scheduler) noteStrangerSilent(now time.Time, t *Task, failure *job.Failure) {
	h := t.at.host
	if !h.newRound(now, t) {
		return
	}
	h.silentRounds++
	switch {
	case h.silentRounds < t.at.queue.silentRounds():
		h.rest(now.Add(s.delay(h.silentRounds, longestProbeGap)))
	case failure.Retryable:
		h.giveUp(job.FailForNow(job.CodeHostDown, "the host never answered: %s", failure.Message))
	default:
		h.giveUp(failure)
	}
}

// noteProbe takes in a probe's outcome, and with it rules on the failures that were held for it.
func (s *Scheduler) noteProbe(now time.Time, t *Task, o *Outcome) {
	h := t.at.host
	switch {
	case o.Contact == job.Answered || o.Contact == job.NoContact:
		h.known = h.known || o.Contact == job.Answered
		h.streak, h.failedItems = 0, 0
		h.dropRefused()
		s.release(now, t)
	case o.Contact == job.Throttled:
		h.wantsProbe, h.failedProbes = false, h.failedProbes+1
		s.noteThrottle(now, t, o.RetryAfter)
	case !h.known && !h.heard && o.Contact != job.Offline:
		// The network is up, so this host is on its own.
		wasOffline := !h.downSince.IsZero()
		s.release(now, t)
		if !wasOffline {
			s.noteStrangerSilent(now, t, o.Failure)
		}
	default:
		s.noteDown(now, h)
		// The probe's URL may have broken alone, so every other turn goes to an item.
		h.wantsProbe = h.failedProbes%2 == 1 || o.Contact == job.Unreachable || o.Contact == job.Offline
		down := now.Sub(h.downSince)
		hopeless := down >= strangerPatience
		if o.Contact == job.Offline {
			hopeless = !s.network.isAwaited(now)
		}
		if down >= patience || !h.known && hopeless {
			h.giveUpAsDown(now, o.Failure)
		}
	}
}

// release ends a doubt about a host by what the witness's request has shown. The tasks that failed before that
// was sent go on, and if the host was down, their failures cost them nothing.
func (s *Scheduler) release(now time.Time, witness *Task) {
	h := witness.at.host
	wasDown := h.failedProbes > 0
	h.wantsProbe, h.downSince, h.failedProbes = false, time.Time{}, 0
	for _, l := range h.lanes {
		for len(l.held) > 0 && (wasDown || !l.held[0].heldAt.After(witness.startedAt)) {
			t := shift(&l.held)
			if free := wasDown || witness.Kind == Fetch && t.Failure.Code == job.CodeRateLimited; free && t.freebies < mostFreebies {
				t.freebies++
				t.restart(now)
			} else if s.spend(now, t) {
				l.end(t)
			}
		}
	}
}
