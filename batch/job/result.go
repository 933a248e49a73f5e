package job

import (
	"encoding/base64"
	"strconv"
	"time"
)

// An Ending says how an item ended.
type Ending string

// The ways for an item to end.
const (
	ItemSucceeded Ending = "succeeded"
	ItemFailed    Ending = "failed"
	ItemSkipped   Ending = "skipped" // never tried, and no verdict on the URL
	ItemCancelled Ending = "cancelled"
)

// Endings lists them all.
func Endings() []Ending { return []Ending{ItemSucceeded, ItemFailed, ItemSkipped, ItemCancelled} }

// A Change compares a page with its last success in an earlier job.
type Change string

// The changes.
const (
	New       Change = "new"
	Changed   Change = "changed"
	Unchanged Change = "unchanged"
)

// An Engine is the means by which a page was got.
type Engine string

// The engines.
const (
	EngineFetch   Engine = "fetch"
	EngineBrowser Engine = "browser"
)

// A Result is how one item ended.
type Result struct {
	JobID      string
	Seq        int64
	ExternalID string
	URL        string
	Meta       []byte

	Status      Ending
	Attempts    int
	FinalURL    string
	HTTPStatus  int
	ContentType string
	Engine      Engine
	Credits     Credits
	Bytes       int64 // of the page, decoded
	Duration    time.Duration
	Content     Content
	Failure     *Failure
	Warnings    []string
	Change      Change
	FinishedAt  time.Time
}

// NewResult starts the result of item, which belongs to the job with the given id.
func NewResult(jobID string, item *Item) Result {
	return Result{
		JobID: jobID, Seq: item.Seq, ExternalID: item.ExternalID, URL: HideCredentials(item.URL),
		Meta: item.Meta, Attempts: item.Attempts,
	}
}

// RequestID names the item's last attempt. It is empty if there was none.
func (r *Result) RequestID() string {
	if r.Attempts == 0 {
		return ""
	}
	return r.JobID + "-" + strconv.FormatInt(r.Seq, 10) + "-" + strconv.Itoa(r.Attempts)
}

// AppendJSON appends the result line, without a line break. It is written by hand because
// encoding/json takes longer to escape a page than the network takes to bring it.
func (r *Result) AppendJSON(dst []byte) []byte {
	dst = appendNumber(dst, `{"seq":`, r.Seq)
	dst = appendOptional(dst, `,"external_id":`, r.ExternalID)
	dst = AppendQuoted(append(dst, `,"url":`...), []byte(r.URL))
	dst = appendOptional(dst, `,"final_url":`, r.FinalURL)
	dst = appendOptional(dst, `,"status":`, string(r.Status))
	dst = appendOptional(dst, `,"change":`, string(r.Change))
	dst = appendNumber(dst, `,"attempts":`, int64(r.Attempts))
	if r.HTTPStatus != 0 {
		dst = appendNumber(dst, `,"http_status":`, int64(r.HTTPStatus))
	}
	dst = appendOptional(dst, `,"content_type":`, r.ContentType)
	dst = appendOptional(dst, `,"engine":`, string(r.Engine))
	dst = appendOptional(dst, `,"request_id":`, r.RequestID())
	dst = appendNumber(dst, `,"credits_micro":`, int64(r.Credits))
	dst = appendNumber(dst, `,"bytes":`, r.Bytes)
	dst = appendNumber(dst, `,"duration_ms":`, r.Duration.Milliseconds())
	if r.Content.Present() {
		dst = r.Content.AppendJSON(append(dst, `,"result":`...))
	}
	if f := r.Failure; f != nil {
		dst = appendOptional(dst, `,"error":{"code":`, string(f.Code))
		dst = AppendQuoted(append(dst, `,"message":`...), []byte(f.Message))
		dst = append(strconv.AppendBool(append(dst, `,"retryable":`...), f.Retryable), '}')
	}
	if len(r.Warnings) > 0 {
		dst = append(dst, `,"warnings":[`...)
		for _, warning := range r.Warnings {
			dst = append(AppendQuoted(dst, []byte(warning)), ',')
		}
		dst[len(dst)-1] = ']'
	}
	if len(r.Meta) > 0 {
		dst = append(append(dst, `,"meta":`...), r.Meta...)
	}
	dst = r.FinishedAt.UTC().AppendFormat(append(dst, `,"finished_at":"`...), time.RFC3339)
	return append(dst, `"}`...)
}

// AppendJSON appends an object with a key for each part that is present.
func (c *Content) AppendJSON(dst []byte) []byte {
	dst = append(dst, '{')
	for _, part := range c.Parts() {
		data := *part.Bytes
		if data == nil {
			continue
		}
		if dst[len(dst)-1] != '{' {
			dst = append(dst, ',')
		}
		dst = append(append(append(dst, '"'), part.Format...), `":`...)
		switch part.Kind {
		case TextPart:
			dst = AppendQuoted(dst, data)
		case JSONPart:
			dst = append(dst, data...)
		case BinaryPart:
			dst = append(base64.StdEncoding.AppendEncode(append(dst, '"'), data), '"')
		}
	}
	return append(dst, '}')
}

func appendNumber(dst []byte, key string, n int64) []byte {
	return strconv.AppendInt(append(dst, key...), n, 10)
}

func appendOptional(dst []byte, key, text string) []byte {
	if text == "" {
		return dst
	}
	return AppendQuoted(append(dst, key...), []byte(text))
}

// Unreached gives the result of an item that was never tried, because it is invalid or its job stopped.
func Unreached(jobID string, item *Item, reason StopReason, now time.Time) Result {
	r := NewResult(jobID, item)
	r.Status, r.FinishedAt = ItemSkipped, now
	if item.Problem != "" {
		r.Failure = &Failure{Code: item.ProblemCode(), Message: item.Problem}
	} else if reason == StopCancelled {
		r.Status = ItemCancelled
	}
	return r
}
