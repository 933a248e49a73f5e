package schedule

import (
	"container/list"
	"time"
)

// A host starts with this many requests in flight, and gets one more for each answer.
const firstWindow = 2

// A host is what is known of one site, whichever job is asking.
type host struct {
	name  string
	lanes []*lane
	idle  *list.Element

	inFlight   int
	window     int
	latency    time.Duration // a moving average; zero until a request has ended
	lastStart  time.Time
	restsUntil time.Time
	crawlDelay time.Duration

	pace
	health
}

// spacing is the least time between two requests, under a job's own limit.
func (h *host) spacing(limit time.Duration) time.Duration {
	return max(limit, h.crawlDelay, h.interval())
}

// opensAt is when the next request may start.
func (h *host) opensAt(limit time.Duration) time.Time {
	return later(h.restsUntil, h.lastStart.Add(h.spacing(limit)))
}

func (h *host) rest(until time.Time) { h.restsUntil = later(h.restsUntil, until) }

func (h *host) observe(took time.Duration) {
	if h.latency == 0 {
		h.latency = max(took, 1)
	} else {
		h.latency += (took - h.latency) / 8
	}
}

// arm looks again at every lane of the host.
func (h *host) arm(now time.Time) {
	// A lane that has emptied leaves the list, so walk it from the end.
	for i := len(h.lanes) - 1; i >= 0; i-- {
		h.lanes[i].arm(now)
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
