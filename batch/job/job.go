package job

import "time"

// A Status is a job's place in its life: queued, running or paused, and then completed, failed,
// or cancelling and cancelled.
type Status string

// The statuses of a job.
const (
	Queued     Status = "queued"
	Running    Status = "running"
	Paused     Status = "paused"
	Cancelling Status = "cancelling"
	Completed  Status = "completed"
	Failed     Status = "failed"
	Cancelled  Status = "cancelled"
)

// AllStatuses lists them all.
func AllStatuses() []Status {
	return []Status{Queued, Running, Paused, Cancelling, Completed, Failed, Cancelled}
}

// Finished reports whether every item has a result and no more can be added.
func (s Status) Finished() bool { return s == Completed || s == Failed || s == Cancelled }

// A StopReason says why a job ended before it had tried every item.
type StopReason string

// The reasons to stop.
const (
	StopCreditBudget        StopReason = "credit_budget"
	StopInsufficientCredits StopReason = "insufficient_credits"
	StopTimeLimit           StopReason = "time_limit"
	StopStorageLimit        StopReason = "storage_limit"
	StopFailureThreshold    StopReason = "failure_threshold"
	StopCancelled           StopReason = "cancelled"
)

// Status is the one in which a job finishes, having stopped for this reason or for none.
func (r StopReason) Status() Status {
	switch r {
	case StopCancelled:
		return Cancelled
	case StopFailureThreshold:
		return Failed
	default:
		return Completed
	}
}

// An Origin is the way by which a job was made.
type Origin string

// The origins.
const (
	FromRun    Origin = "run"
	FromSubmit Origin = "submit"
	FromAPI    Origin = "api"
	FromScrape Origin = "scrape" // one URL that a client waits for; it is never listed, and is deleted after
)

// A Destination is where a job's results go. With neither File nor Dir they go to stdout.
type Destination struct {
	File        string `json:"file,omitempty"` // absolute
	Dir         string `json:"dir,omitempty"`  // absolute
	Ordered     bool   `json:"ordered,omitempty"`
	OnlyChanged bool   `json:"only_changed,omitempty"`
}

// Path is the file or the folder.
func (d Destination) Path() string { return d.File + d.Dir }

// A Job is a stored batch of items, as it stood when it was read. A time is zero until its event.
type Job struct {
	No            int64 // the store's key; later jobs have higher ones
	ID            string
	Origin        Origin
	Status        Status
	Open          bool
	StoppedReason StopReason
	Settings      Settings
	Destination   Destination
	InputKey      string // the same for jobs made from the same input
	ResumeKey     string // the same for jobs that would also give the same results
	Series        string // the history that it is compared with, if any
	Terms         Terms
	Held          Credits // the highest cost of its pending items, or if it is metered what it has drawn
	Announcement  Announcement
	Webhook       Delivery // of this round's closing event, or if that is not wanted its latest
	Warnings      []string
	Progress      Progress
	Estimate      Credits       // the highest possible cost
	Worked        time.Duration // idle time left out
	NextSeq       int64         // every item's seq is below it
	LastCommit    int64         // the commit number of the latest result
	Round         int           // how often the job has been retried

	SubmittedAt, StartedAt, ActiveAt, FinishedAt, DeliveredAt time.Time
	ExpiresAt                                                 time.Time // zero while the content is kept
	Expired                                                   bool
}

// ExpiresNoSoonerThan is when the results expire, or for a job that has not ended, the earliest that they can.
// It is zero if they are kept forever.
func (j *Job) ExpiresNoSoonerThan() time.Time {
	switch {
	case !j.ExpiresAt.IsZero() || j.Settings.Keep == Forever:
		return j.ExpiresAt
	case j.Terms.KeepUntil > time.Now().Add(time.Duration(j.Settings.Keep)).UnixMilli():
		return time.UnixMilli(j.Terms.KeepUntil)
	}
	return time.Now().Add(time.Duration(j.Settings.Keep))
}
