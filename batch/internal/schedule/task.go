package schedule

import (
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// A Kind is what the owner must do with a Task.
type Kind int

// The kinds of task.
const (
	Fetch Kind = iota // make the item's next request, then call Done
	Probe             // find out whether the host is alive, then call Done; Item is one that failed there
	End               // the item has ended with Failure; nothing is sent
)

// A Task is an item from its first request to its end, or a probe.
type Task struct {
	Kind     Kind
	Item     job.Item
	Attempts int          // spent in this round
	Failure  *job.Failure // the latest
	// LastGood is, for a Probe, a page that the host has served to this job, if there is one.
	LastGood job.URL

	job  int64
	home *lane // of the item's own host
	at   *lane // of the host that the next request goes to

	startedAt  time.Time
	lastSecond float64 // requests that started on its host in the second before
	freebies   int     // failures that cost no attempt, though they might have been the URL's
	proxyTries int
	refusals   int     // its 429s
	rateBefore float64 // the host's pace before its first 429 cut that
	servedThen int     // the host's count of pages at its last 429

	heldAt    time.Time
	dueAt     time.Time
	inBackoff place
}

// Host is the one that the task's next request goes to.
func (t *Task) Host() string { return t.at.host.name }

// An Outcome is how a task's request ended.
type Outcome struct {
	Job     int64
	Contact job.Contact
	Failure *job.Failure
	// Served is the URL that gave the answer, if there was one.
	Served job.URL
	// NextHost, if set, says that the attempt goes on with a request to that host.
	NextHost string
	// FreeTries, if set, says that the failure was a proxy's. The item is tried again at once, up to this often.
	FreeTries int
	// HostKnown says that the host answered in an earlier process.
	HostKnown  bool
	RetryAfter time.Duration
	CrawlDelay time.Duration
}
