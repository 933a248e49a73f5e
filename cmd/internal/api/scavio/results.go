package scavio

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/batch/webhook"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

// contentCap is the most that is served of one page.
const contentCap = 2_000_000

type summary struct {
	ID            string          `json:"id"`
	Type          string          `json:"type"`
	Status        job.Status      `json:"status"`
	StoppedReason *job.StopReason `json:"stopped_reason"`
	Error         *string         `json:"error"`
	URL           *string         `json:"url"` // a crawl's start; a batch has none
	Format        job.Format      `json:"format"`
	Mode          string          `json:"mode"`
	Pages         pages           `json:"pages"`
	CreditsUsed   job.Credits     `json:"credits_used"`
	CreatedAt     *time.Time      `json:"created_at"`
	StartedAt     *time.Time      `json:"started_at"`
	CompletedAt   *time.Time      `json:"completed_at"`
	ExpiresAt     *time.Time      `json:"expires_at"`
	Webhook       *job.Delivery   `json:"webhook"`
	StatusURL     string          `json:"status_url"`
}

type pages struct {
	Discovered int64 `json:"discovered"`
	Queued     int64 `json:"queued"`
	Succeeded  int64 `json:"succeeded"`
	Failed     int64 `json:"failed"`
	Skipped    int64 `json:"skipped"`
}

func summaryOf(j *job.Job, baseURL string) summary {
	o, p := j.Object(), j.Progress
	kept, _ := web.Own[own](j, job.DialectScavio)
	status, format := j.Status, job.Markdown
	if status == job.Paused || status == job.Cancelling {
		status = job.Running
	}
	if len(j.Settings.Formats) > 0 {
		format = j.Settings.Formats[0]
	}
	return summary{
		ID: j.ID, Type: "batch", Status: status, StoppedReason: o.StoppedReason, Error: o.ErrorMessage, Format: format, Mode: cmp.Or(kept.Mode, "normal"),
		Pages: pages{p.Total, p.Remaining(), p.Succeeded, p.Failed, p.Skipped + p.Cancelled}, CreditsUsed: p.Credits, CreatedAt: o.SubmittedAt,
		StartedAt: o.StartedAt, CompletedAt: o.FinishedAt, ExpiresAt: o.ExpiresAt, Webhook: o.Webhook, StatusURL: baseURL + path + "/" + j.ID,
	}
}

type page struct {
	summary
	Results    []result `json:"results"`
	NextCursor *string  `json:"next_cursor"`
}

type result struct {
	URL           string          `json:"url"`
	Status        job.Ending      `json:"status"`
	StatusCode    *int            `json:"status_code"`
	Content       *web.Text       `json:"content"`
	ContentLength int             `json:"content_length"`
	Truncated     bool            `json:"truncated"`
	Error         *string         `json:"error"`
	SkipReason    *job.StopReason `json:"skip_reason"`
	Credits       job.Credits     `json:"credits"`
}

func show(c *web.Call) error {
	j, jobErr := c.Job()
	limit, limitErr := c.Number("limit", 25, 1, 100)
	withContent, contentErr := c.Switch("include_content", true)
	statuses, statusErr := web.Choices(c, "status", job.ItemSucceeded, job.ItemFailed, job.ItemSkipped)
	if err := cmp.Or(jobErr, limitErr, contentErr, statusErr); err != nil {
		return err
	}
	if slices.Contains(statuses, job.ItemSkipped) {
		statuses = append(statuses, job.ItemCancelled)
	}
	if _, err := c.JobWithResults(); j.Expired {
		return err
	}
	reply, size := answer[page]{Data: page{summary: summaryOf(&j, c.BaseURL()), Results: []result{}}}, 0
	return web.ReplyWithList(c, &reply, "results", func(add func(result) error) error {
		next, err := c.Page(&j, limit, statuses, func(entry batch.Entry) (bool, error) {
			if err := entry.Load(); err != nil {
				return false, err
			}
			r := resultOf(entry.Result, &j, reply.Data.Format, withContent)
			if r.Content != nil {
				size += len(*r.Content)
			}
			return size >= web.PageBytes, add(r)
		})
		reply.Data.NextCursor = web.Cursor(next)
		return err
	})
}

func resultOf(r *job.Result, j *job.Job, format job.Format, withContent bool) result {
	out := result{URL: r.URL, Status: r.Status, StatusCode: job.OrNull(r.HTTPStatus), Credits: r.Credits}
	if r.Status == job.ItemSkipped || r.Status == job.ItemCancelled {
		out.Status, out.SkipReason = job.ItemSkipped, job.OrNull(j.StoppedReason)
	}
	if r.Failure != nil {
		out.Error = &r.Failure.Message
	}
	for _, part := range r.Content.Parts() {
		if part.Format == format && part.Kind == job.TextPart {
			var content []byte
			out.ContentLength = len(*part.Bytes)
			if content, out.Truncated = web.Prefix(*part.Bytes, contentCap); withContent && content != nil {
				out.Content = new(web.Text(content))
			}
		}
	}
	return out
}

// Encode is the dialect's webhook.Encoder.
func Encode(e *job.Event, now time.Time) ([]byte, http.Header, error) {
	name := strings.TrimPrefix(string(e.Type), "batch.")
	body, err := job.Marshal(struct {
		Event  string     `json:"event"`
		Job    summary    `json:"job"`
		SentAt *time.Time `json:"sent_at"`
	}{name, summaryOf(&e.Job, e.Job.Terms.BaseURL), job.Stamp(now)})
	signature := webhook.Sign(e.Job.Settings.Webhook.Secret, body, now)
	return body, http.Header{"Scavio-Signature": {signature}, "Scavio-Event": {name}, "Scavio-Job-Id": {e.Job.ID}}, err
}
