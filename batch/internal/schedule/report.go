package schedule

import (
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// Hosts tells of each host on which the job has work.
func (q *Queue) Hosts(now time.Time) []job.HostActivity {
	hosts := make([]job.HostActivity, 0, len(q.lanes))
	for _, l := range q.lanes {
		h := l.host
		activity := job.HostActivity{
			Name: h.name, Pending: l.unstarted() + max(l.open, l.inFlight+len(l.again)), InFlight: l.inFlight, Limit: min(h.window, q.limits.PerHost),
			Rate: h.recentStarts(now), Latency: h.latency, Rest: max(0, h.restsUntil.Sub(now)),
		}
		if spacing := h.spacing(q.spacing); spacing > 0 {
			activity.MaxRate = 1 / spacing.Seconds()
		}
		switch {
		case !h.downSince.IsZero():
			activity.Trouble = job.HostDown
		case h.silentRounds > 0:
			activity.Trouble = job.HostSilent
		case h.rate > 0:
			activity.Trouble = job.HostThrottled
		}
		hosts = append(hosts, activity)
	}
	return hosts
}
