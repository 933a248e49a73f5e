package schedule

import (
	"slices"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// A cutOff is a job's own trouble in reaching a host that other jobs are asking too. Its proxy, or the scheme of its URLs,
// may be what is down, so only its own lane waits, and only that is given up.
type cutOff struct {
	since, restsUntil time.Time
	rounds            int
}

func (l *lane) isShared() bool {
	return slices.ContainsFunc(l.host.lanes, func(other *lane) bool { return other.queue.limits.Job != l.queue.limits.Job })
}

// isCutOff reports whether a failure is to be settled within t's lane.
func (t *Task) isCutOff(o *Outcome) bool {
	return (o.Contact == job.Unreachable || o.Contact == job.Offline) && t.at.host.known && t.at == t.home && t.at.givenUp == nil && t.at.isShared()
}

// noteCutOff reports whether t's item has ended. A job that the host has never served is not kept waiting for it.
func (s *Scheduler) noteCutOff(now time.Time, t *Task, o *Outcome) (ended bool) {
	l := t.at
	if o.Contact == job.Unreachable && !o.HostKnown && l.host.recall(o.Job).Host == "" {
		return s.spend(now, t)
	}
	if l.cutOff.since.IsZero() {
		l.cutOff.since = now
	}
	if down := now.Sub(l.cutOff.since); down >= patience {
		l.giveUp(downFor(down, o.Failure))
		return s.spend(now, t)
	}
	if !t.startedAt.Before(l.cutOff.restsUntil) {
		l.cutOff.rounds++
		l.cutOff.restsUntil = now.Add(s.delay(l.cutOff.rounds, longestProbeGap))
	}
	t.restart(now)
	return false
}
