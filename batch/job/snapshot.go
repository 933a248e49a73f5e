package job

import (
	"cmp"
	"slices"
	"time"
)

// A Snapshot is a job at one moment, for showing its progress.
type Snapshot struct {
	Job Job
	At  time.Time
	// Activity is a second old at most, and zero if nobody is at work.
	Activity Activity
	Causes   []Cause // commonest first
}

// An Activity is what the process that works a job is doing.
type Activity struct {
	At       time.Time      `json:"at"`
	Brake    Brake          `json:"brake"`
	InFlight int            `json:"in_flight"`
	Hosts    int            `json:"hosts"`   // with items in the scheduler's window
	Waiting  int            `json:"waiting"` // of those, the ones that rest or are down
	Busiest  []HostActivity `json:"busiest"` // those that wait come first
	Oldest   []Request      `json:"oldest"`
}

// A Brake is what keeps a job from going faster.
type Brake string

// The brakes.
const (
	BrakeHeld        Brake = "held"
	BrakeLeaving     Brake = "leaving"
	BrakeIdle        Brake = "idle"
	BrakeOutput      Brake = "output"
	BrakeCPU         Brake = "cpu"
	BrakeConcurrency Brake = "concurrency"
	BrakeBrowser     Brake = "browser"
	BrakeHosts       Brake = "hosts"
)

// A HostActivity is one host's part in a job.
type HostActivity struct {
	Name     string        `json:"name"`
	Pending  int           `json:"pending"`
	InFlight int           `json:"in_flight"`
	Limit    int           `json:"limit"`
	Rate     float64       `json:"rate"`     // requests in the last second
	MaxRate  float64       `json:"max_rate"` // zero if it is not paced
	Latency  time.Duration `json:"latency_ns"`
	Rest     time.Duration `json:"rest_ns"` // until it may be asked again
	Trouble  HostTrouble   `json:"trouble,omitempty"`
}

// A HostTrouble is why a host is asked less than it could be.
type HostTrouble string

// The troubles.
const (
	HostThrottled HostTrouble = "throttled" // it has answered 429
	HostSilent    HostTrouble = "silent"    // it has never answered
	HostDown      HostTrouble = "down"
)

// Waits reports whether the host is resting, or is not answering.
func (h *HostActivity) Waits() bool {
	return h.Rest > 0 || h.Trouble == HostSilent || h.Trouble == HostDown
}

// A Request is one that is in flight.
type Request struct {
	URL string        `json:"url"`
	Age time.Duration `json:"age_ns"`
}

// A Cause is the results that have one error code, and for HTTP_STATUS one status.
type Cause struct {
	Code       Code
	HTTPStatus int
	Count      int64
	Recent     []Example // oldest first
}

// An Example is one result of a Cause.
type Example struct{ URL, Message string }

// Latest is the last result of the cause.
func (c *Cause) Latest() Example { return c.Recent[len(c.Recent)-1] }

// Causes groups failures. The zero value is empty.
type Causes struct{ all []Cause }

// Add counts a result, if it has a failure.
func (c *Causes) Add(r *Result) {
	const kept = 100
	if r.Failure == nil {
		return
	}
	key := Cause{Code: r.Failure.Code}
	if key.Code == CodeHTTPStatus {
		key.HTTPStatus = r.HTTPStatus
	}
	i := slices.IndexFunc(c.all, func(other Cause) bool { return other.Code == key.Code && other.HTTPStatus == key.HTTPStatus })
	if i < 0 {
		i, c.all = len(c.all), append(c.all, key)
	}
	cause := &c.all[i]
	cause.Count++
	// Examples are only ever appended, so a slice that Sorted has given out stays as it was.
	cause.Recent = append(cause.Recent[max(0, len(cause.Recent)+1-kept):], Example{r.URL, r.Failure.Message})
}

// Sorted gives the causes, commonest first.
func (c *Causes) Sorted() []Cause {
	return slices.SortedStableFunc(slices.Values(c.all), func(a, b Cause) int { return cmp.Compare(b.Count, a.Count) })
}
