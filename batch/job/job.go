package job

import (
	"bytes"
	"encoding/json"
	"math"
	"time"
)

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

// Finished reports whether every item has a result and no more can be added.
func (s Status) Finished() bool { return s == Completed || s == Failed || s == Cancelled }

// A StopReason says why a job ended before it had tried every item.
type StopReason string

// The reasons to stop.
const (
	StopCreditBudget     StopReason = "credit_budget"
	StopTimeLimit        StopReason = "time_limit"
	StopStorageLimit     StopReason = "storage_limit"
	StopFailureThreshold StopReason = "failure_threshold"
	StopCancelled        StopReason = "cancelled"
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

// Progress counts a job's items. The store updates it in the same transaction as the results.
type Progress struct {
	Total        int64   `json:"total"`
	Succeeded    int64   `json:"succeeded"`
	Missing      int64   `json:"missing"` // the successes that answered 404 or 410
	Failed       int64   `json:"failed"`
	Cancelled    int64   `json:"cancelled"`
	Skipped      int64   `json:"skipped"`
	Credits      Credits `json:"credits_charged"`
	Bytes        int64   `json:"bytes"`         // of the pages, decoded
	ContentBytes int64   `json:"content_bytes"` // of the formats stored, before compression
}

// Completed counts the items that have ended, in any way.
func (p Progress) Completed() int64 { return p.Succeeded + p.Failed + p.Cancelled + p.Skipped }

// Remaining counts the items that have no result yet.
func (p Progress) Remaining() int64 { return p.Total - p.Completed() }

// MarshalJSON adds the counts that follow from the others.
func (p Progress) MarshalJSON() ([]byte, error) {
	type counts Progress
	percent := 0.0
	if p.Total > 0 {
		percent = math.Floor(1000*float64(p.Completed())/float64(p.Total)) / 10
	}
	return json.Marshal(struct {
		counts
		Completed int64   `json:"completed"`
		Remaining int64   `json:"remaining"`
		Percent   float64 `json:"percent_complete"`
	}{counts(p), p.Completed(), p.Remaining(), percent})
}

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

// MarshalJSON gives the job object, in which secrets are masked.
func (j Job) MarshalJSON() ([]byte, error) {
	var errorCode, errorMessage string
	if j.Status == Failed {
		errorCode, errorMessage = "ERR::LIMIT::FAILURE_THRESHOLD", "the number of failed items reached failure_threshold"
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(struct {
		ID            string      `json:"id"`
		Name          *string     `json:"name"`
		Status        Status      `json:"status"`
		Open          bool        `json:"open"`
		StoppedReason *StopReason `json:"stopped_reason"`
		ErrorCode     *string     `json:"error_code"`
		ErrorMessage  *string     `json:"error_message"`
		Warnings      []string    `json:"warnings"`
		Params        Settings    `json:"params"`
		TotalItems    int64       `json:"total_items"`
		Concurrency   int         `json:"concurrency"`
		Priority      int         `json:"priority"`
		MaxAttempts   int         `json:"max_attempts"`
		Estimate      Credits     `json:"estimated_credits"`
		Output        *string     `json:"output"`
		SubmittedAt   *time.Time  `json:"submitted_at"`
		StartedAt     *time.Time  `json:"started_at"`
		FinishedAt    *time.Time  `json:"finished_at"`
		DeliveredAt   *time.Time  `json:"delivered_at"`
		ExpiresAt     *time.Time  `json:"results_expire_at"`
		Expired       bool        `json:"results_expired"`
		Progress      Progress    `json:"progress"`
	}{
		j.ID, orNull(j.Settings.Name), j.Status, j.Open, orNull(j.StoppedReason), orNull(errorCode), orNull(errorMessage),
		append([]string{}, j.Warnings...), j.Settings.Masked(), j.Progress.Total,
		j.Settings.Concurrency, j.Settings.Priority, j.Settings.MaxAttempts, j.Estimate, orNull(j.Destination.Path()),
		stamp(j.SubmittedAt), stamp(j.StartedAt), stamp(j.FinishedAt), stamp(j.DeliveredAt), stamp(j.ExpiresAt),
		j.Expired, j.Progress,
	})
	return out.Bytes(), err
}

func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func stamp(t time.Time) *time.Time { return orNull(t.UTC().Truncate(time.Second)) }
