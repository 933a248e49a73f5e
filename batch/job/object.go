package job

import (
	"bytes"
	"encoding/json"
	"math"
	"time"
)

// An Object is a job as programs see it, with its secrets masked.
type Object struct {
	ID            string         `json:"id"`
	Name          *string        `json:"name"`
	Status        Status         `json:"status"`
	Open          bool           `json:"open"`
	StoppedReason *StopReason    `json:"stopped_reason"`
	ErrorCode     *string        `json:"error_code"`
	ErrorMessage  *string        `json:"error_message"`
	Warnings      []string       `json:"warnings"`
	Params        Settings       `json:"params"`
	TotalItems    int64          `json:"total_items"`
	Concurrency   int            `json:"concurrency"`
	Priority      int            `json:"priority"`
	MaxAttempts   int            `json:"max_attempts"`
	Estimate      Credits        `json:"estimated_credits"`
	Webhook       *Delivery      `json:"webhook"`
	Output        *string        `json:"output"`
	SubmittedAt   *time.Time     `json:"submitted_at"`
	StartedAt     *time.Time     `json:"started_at"`
	FinishedAt    *time.Time     `json:"finished_at"`
	DeliveredAt   *time.Time     `json:"delivered_at"`
	ExpiresAt     *time.Time     `json:"results_expire_at"`
	Expired       bool           `json:"results_expired"`
	Progress      ProgressObject `json:"progress"`
}

// A ProgressObject adds to the counters those that follow from them.
type ProgressObject struct {
	Progress
	Completed int64   `json:"completed"`
	Remaining int64   `json:"remaining"`
	Percent   float64 `json:"percent_complete"`
}

// Object gives the counters as programs see them.
func (p Progress) Object() ProgressObject {
	o := ProgressObject{Progress: p, Completed: p.Completed(), Remaining: p.Remaining()}
	if p.Total > 0 {
		o.Percent = math.Floor(1000*float64(o.Completed)/float64(p.Total)) / 10
	}
	return o
}

// Object gives the job as programs see it.
func (j *Job) Object() Object {
	o := Object{
		ID: j.ID, Name: OrNull(j.Settings.Name), Status: j.Status, Open: j.Open, StoppedReason: OrNull(j.StoppedReason),
		Warnings: append([]string{}, j.Warnings...), Params: j.Settings.Masked(), TotalItems: j.Progress.Total,
		Concurrency: j.Settings.Concurrency, Priority: j.Settings.Priority, MaxAttempts: j.Settings.MaxAttempts, Estimate: j.Estimate,
		Output: OrNull(j.Destination.Path()), SubmittedAt: Stamp(j.SubmittedAt), StartedAt: Stamp(j.StartedAt), FinishedAt: Stamp(j.FinishedAt),
		DeliveredAt: Stamp(j.DeliveredAt), ExpiresAt: Stamp(j.ExpiresAt), Expired: j.Expired, Progress: j.Progress.Object(),
	}
	if j.Status == Failed {
		o.ErrorCode, o.ErrorMessage = new("ERR::LIMIT::FAILURE_THRESHOLD"), new("the number of failed items reached failure_threshold")
	}
	if j.Settings.Webhook.URL != "" {
		o.Webhook = new(j.Webhook)
	}
	return o
}

// MarshalJSON gives the job's Object, so that no encoder can print its secrets.
func (j Job) MarshalJSON() ([]byte, error) { return Marshal(j.Object()) }

// Marshal is json.Marshal without the escapes for HTML.
func Marshal[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte{'\n'}), err
}

// MarshalJSON gives the result line.
func (r *Result) MarshalJSON() ([]byte, error) { return r.AppendJSON(nil), nil }

// OrNull gives nil for the zero value, which JSON then shows as null.
func OrNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// Stamp gives a time as JSON shows it: in UTC, to the second, and null if it is zero.
func Stamp(t time.Time) *time.Time { return OrNull(t.UTC().Truncate(time.Second)) }
