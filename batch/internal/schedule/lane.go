package schedule

import (
	"slices"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// maxOpenTasks bounds the items of one lane that have started and not ended, beyond those in flight.
// Without it, a link shortener would pour its whole list into the queue of one slow target.
const maxOpenTasks = 256

// A lane is one job's work on one host.
type lane struct {
	queue *Queue
	host  *host

	fresh   []job.Item // not started, and loaded
	backlog backlog    // not started; they come after the fresh ones
	again   []*Task    // started, and ready for their next request or their end
	parked  []*Task    // got a 429, and wait for the host to serve another item first
	held    []*Task    // failed, and wait for a page or a probe to say whether that was the host's fault

	open     int // tasks whose home this is
	inFlight int

	// givenUp, if set, ends every item that is left.
	givenUp *job.Failure
	cutOff  cutOff

	vouched            bool
	urgent             bool
	timeLeft           float64
	wakesAt            time.Time
	inReady, inResting place
	untouched          bool // it is in the queue's line of hosts to ask a first time
}

func (l *lane) unstarted() int { return len(l.fresh) + l.backlog.size }

func (l *lane) mayStartItem() bool {
	return l.unstarted() > 0 && (l.givenUp != nil || l.open < maxOpenTasks+l.queue.limits.PerHost)
}

// hasEnd reports whether the lane can give a task that sends nothing.
func (l *lane) hasEnd() bool {
	return len(l.again) > 0 && l.again[0].Kind == End || l.givenUp != nil && l.unstarted()+len(l.again)+len(l.parked) > 0
}

// arm puts the lane where it now belongs: among the ready, among the resting, or nowhere until something happens.
func (l *lane) arm(now time.Time) {
	q, h := l.queue, l.host
	q.ready.remove(l)
	q.scheduler.resting.remove(l)
	started := len(l.again) + len(l.parked) + len(l.held)
	if l.unstarted()+started+l.open+l.inFlight == 0 {
		q.drop(l)
		return
	}
	if wait := h.restsUntil.Sub(now); wait > longestRest && l.givenUp == nil {
		l.giveUp(job.FailForNow(job.CodeRateLimited, "%s asked for no requests in the next %s", h.name, job.Duration(wait.Round(time.Second))))
	}
	if !l.hasEnd() {
		blocked := h.probing || h.inFlight >= min(h.window, q.limits.PerHost)
		if blocked || started == 0 && !l.mayStartItem() || h.wantsProbe && len(l.held) == 0 && h.hasHeld() {
			return
		}
		if l.wakesAt = later(h.opensAt(q.spacing), l.cutOff.restsUntil); l.wakesAt.After(now) {
			q.scheduler.resting.add(l)
			return
		}
	}
	// Started items go first, and so does a host in doubt: left for last, either would be the job's tail.
	l.urgent = started > 0 && (len(l.again)+len(l.held) > 0 || !l.mayStartItem()) || l.givenUp != nil || h.silentRounds > 0
	latency := h.latency
	if latency == 0 {
		latency = assumedLatency
	}
	l.timeLeft = float64(l.unstarted()+started) * max(latency.Seconds()/float64(q.limits.PerHost), h.spacing(q.spacing).Seconds())
	q.ready.add(l)
}

// assumedLatency ranks a host that has not answered yet.
const assumedLatency = 200 * time.Millisecond

func (l *lane) before(other *lane) bool {
	if l.urgent != other.urgent {
		return l.urgent
	}
	if l.queue.limits.Sticky && l.inFlight != other.inFlight {
		return l.inFlight < other.inFlight
	}
	if l.timeLeft != other.timeLeft {
		return l.timeLeft > other.timeLeft
	}
	return l.firstSeq() < other.firstSeq()
}

func (l *lane) firstSeq() int64 {
	if len(l.fresh) > 0 {
		return l.fresh[0].Seq
	}
	return 0
}

// giveUp ends the lane's items without asking the host again.
func (l *lane) giveUp(failure *job.Failure) {
	l.givenUp = failure
	l.again, l.held = append(l.again, l.held...), nil
}

// end queues a task whose item has ended. It goes ahead of those that must wait for the host.
func (l *lane) end(t *Task) {
	t.Kind = End
	l.again = slices.Insert(l.again, 0, t)
}

func shift[T any](list *[]T) T {
	var zero T
	first := (*list)[0]
	(*list)[0], *list = zero, (*list)[1:]
	return first
}
