package schedule

import (
	"slices"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

const (
	// patience is how long a host that has answered, or the whole network, is waited for.
	// The clock stands still while the machine sleeps.
	patience = 10 * time.Minute
	// longestRest is the longest Retry-After that is waited out. Quotas are often counted by the quarter hour.
	longestRest = 15*time.Minute + time.Second
	// A host that has never answered is given up after this many rounds of silence, or the job's max_attempts.
	leastSilentRounds = 3
	// A host that has never answered anything but 429 is given up after this long: many quotas are by the minute.
	strangerPatience = time.Minute
	// After this many failures with no answer between them, a probe asks whether the host is to blame.
	// It takes more for 5xx, which a few broken URLs in a row often give.
	silentStreak, failedItemsInARow = 3, 8

	longestProbeGap = 5 * time.Second
)

// health is what a host's answers, and the lack of them, have shown.
type health struct {
	served   int    // answers other than 429, 500 and 502 to 504
	known    bool   // it has given one, perhaps to an earlier process
	heard    bool   // it has given any answer at all
	lastGood string // a URL that it has served

	streak      int // failures since its last answer
	failedItems int // how many items those were, leaving out answers for robots.txt

	// A round is the failure of a request that started after the last round was counted.
	roundAt                       time.Time
	silentRounds, throttledRounds int
	throttledSince                time.Time

	wantsProbe, probing bool
	downSince           time.Time
	failedProbes        int
}

func (h *host) hasHeld() bool {
	for _, l := range h.lanes {
		if len(l.held) > 0 {
			return true
		}
	}
	return false
}

// newRound reports whether t's failure starts a round, and if so notes that.
func (h *host) newRound(now time.Time, t *Task) bool {
	if t.startedAt.Before(h.roundAt) {
		return false
	}
	h.roundAt = now
	return true
}

// noteAnswer takes in an answer that shows the host at work.
func (h *host) noteAnswer(t *Task) {
	h.served, h.known = h.served+1, true
	if t.at == t.home {
		h.lastGood = t.Item.URL
	}
	h.streak, h.failedItems, h.throttledRounds = 0, 0, 0
	if t.startedAt.After(h.downSince) {
		h.downSince, h.failedProbes = time.Time{}, 0
	}
	h.window = max(h.window, min(h.window+1, t.at.queue.limits.PerHost))
	if t.startedAt.After(h.cutAt) {
		h.speedUp()
	}
	for _, l := range h.lanes {
		// Each 429 makes an item wait for more answers, so that it is not always the one that meets the limit.
		due := func(t *Task) bool { return h.served-t.servedThen >= 2<<(3*max(0, t.freebies-1)) }
		if i := slices.IndexFunc(l.parked, due); i >= 0 {
			l.again, l.parked = append(l.again, l.parked[i]), slices.Concat(l.parked[:i], l.parked[i+1:])
		}
	}
}

// noteThrottle takes in a 429: the host rests, and is then asked more slowly.
func (s *Scheduler) noteThrottle(now time.Time, t *Task, retryAfter time.Duration) {
	h, repeat := t.at.host, t.servedThen > 0
	if !repeat {
		t.rateBefore = slowestRate // unless it causes a cut, there is none to undo
	}
	if h.newRound(now, t) {
		if h.throttledRounds++; h.throttledRounds == 1 {
			h.throttledSince = now
			if !repeat {
				t.rateBefore = h.rate
				h.cut(now, t.lastSecond, h.served, retryAfter)
				h.window = max(1, h.window/2)
			}
		}
	}
	// A URL that is refused a third time, while others were served at a slower pace, is refused for its own sake.
	if t.freebies >= 2 && h.served > t.servedThen {
		h.restore(t.rateBefore)
		t.rateBefore = slowestRate
	}
	if retryAfter == 0 {
		h.rest(now.Add(s.delay(h.throttledRounds+1, time.Minute)))
	}
	onlyRepeatsLeft := t.freebies >= 2 && t.at.unstarted() == 0
	if refused := now.Sub(h.throttledSince); h.throttledRounds >= 3 && (refused >= patience || onlyRepeatsLeft || !h.known && refused >= strangerPatience) {
		h.giveUp(job.FailForNow(job.CodeRateLimited, "%s has answered nothing but 429 Too Many Requests for %s", h.name, job.Duration(refused.Round(time.Second))))
	}
}

func (h *host) giveUp(failure *job.Failure) {
	h.wantsProbe = false
	for _, l := range h.lanes {
		l.giveUp(failure)
	}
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
func (s *Scheduler) noteProbe(now time.Time, t *Task, o Outcome) {
	h := t.at.host
	h.probing = false
	switch {
	case o.Contact == job.Answered || o.Contact == job.Throttled || o.Contact == job.NoContact:
		if t.Thorough {
			h.failedItems = 0
		}
		s.release(now, h, !h.downSince.IsZero())
		h.streak, h.downSince, h.failedProbes = 0, time.Time{}, 0
	case !h.known && o.Contact != job.Offline:
		// The network is up, so this host is on its own.
		wasOffline := !h.downSince.IsZero()
		h.downSince, h.failedProbes = time.Time{}, 0
		s.release(now, h, wasOffline)
		if !wasOffline && !h.heard {
			s.noteStrangerSilent(now, t, o.Failure)
		}
	default:
		if h.downSince.IsZero() {
			h.downSince, h.window = now, firstWindow
		}
		h.failedProbes++
		h.rest(now.Add(s.delay(h.failedProbes, longestProbeGap)))
		if now.Sub(h.downSince) >= patience || !h.known && !s.waitsForNetwork(now) {
			h.giveUp(job.FailForNow(job.CodeHostDown, "the host has been down for %s: %s", job.Duration(patience), o.Failure.Message))
		}
	}
}

// release lets the held tasks go on. If the host was down, their failures cost them nothing.
func (s *Scheduler) release(now time.Time, h *host, wasDown bool) {
	h.wantsProbe = false
	for _, l := range h.lanes {
		for len(l.held) > 0 {
			if t := shift(&l.held); wasDown && t.freebies < mostFreebies {
				t.freebies++
				t.restart(now)
			} else if s.spend(now, t) {
				l.end(t)
			}
		}
	}
}

func (s *Scheduler) waitsForNetwork(now time.Time) bool {
	return !s.offlineSince.IsZero() && now.Sub(s.offlineSince) < patience
}
