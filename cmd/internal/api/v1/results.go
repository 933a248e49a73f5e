package v1

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

// resultLine describes a result, which job.Result encodes by hand. A test holds the two together.
type resultLine struct {
	Seq          int64           `json:"seq"`
	ExternalID   string          `json:"external_id,omitempty"`
	URL          string          `json:"url"`
	FinalURL     string          `json:"final_url,omitempty"`
	Status       job.Ending      `json:"status"`
	Change       job.Change      `json:"change,omitempty"`
	Attempts     int             `json:"attempts"`
	HTTPStatus   int             `json:"http_status,omitempty"`
	ContentType  string          `json:"content_type,omitempty"`
	Engine       job.Engine      `json:"engine,omitempty"`
	RequestID    string          `json:"request_id,omitempty"`
	CreditsMicro int64           `json:"credits_micro"`
	Bytes        int64           `json:"bytes"`
	DurationMS   int64           `json:"duration_ms"`
	Result       json.RawMessage `json:"result,omitempty"`
	Error        *job.Failure    `json:"error,omitempty"`
	Warnings     []string        `json:"warnings,omitempty"`
	Meta         json.RawMessage `json:"meta,omitempty"`
	FinishedAt   time.Time       `json:"finished_at"`
}

// pages lends buffers. A page is whole before it is sent, since its cursor goes in the headers, and growing one costs more than filling it.
var pages = sync.Pool{New: func() any { return new([]byte) }}

func results(c *web.Call) error {
	j, err := c.JobWithResults()
	if err != nil {
		return err
	}
	limit, err := c.Number("limit", 500, 1, 5000)
	if err != nil {
		return err
	}
	statuses, err := web.Choices(c, "status", job.Endings()...)
	if err != nil {
		return err
	}
	shown, room := formOf(&j), pageCap
	buffer := pages.Get().(*[]byte)
	page := (*buffer)[:0]
	defer func() {
		if *buffer = page; cap(page) <= 2*web.PageBytes {
			pages.Put(buffer)
		}
	}()
	next, err := c.Page(&j, limit, statuses, func(entry batch.Entry) (bool, error) {
		if err := entry.Load(); err != nil {
			if shown.Content == "" {
				return false, err
			}
			entry.Content = job.Content{}
		}
		page = shown.appendLine(page, entry.Result, &room)
		return len(page) >= web.PageBytes, nil
	})
	if err != nil {
		return err
	}
	if cursor := web.Cursor(next); cursor != nil {
		query := c.R.URL.Query()
		query.Set("cursor", *cursor)
		c.W.Header().Set("X-Next-Cursor", *cursor)
		c.W.Header().Set("Link", fmt.Sprintf(`<%s?%s>; rel="next"`, objectOf(c, &j).ResultsURL, query.Encode()))
	}
	return web.SendBytes(c.W, http.StatusOK, "application/x-ndjson", page)
}

// content serves a page under a type that no browser runs, whatever the page's own.
func content(c *web.Call) error {
	j, err := c.JobWithResults()
	if err != nil {
		return err
	}
	seq, err := strconv.ParseInt(c.R.PathValue("seq"), 10, 64)
	if err != nil || seq < 0 {
		return web.Invalid("seq: want a whole number from 0")
	}
	asked := job.Format(c.R.URL.Query().Get("format"))
	for entry, err := range c.Service.Entries(j, seq, 1) {
		if err == nil && entry.Seq != seq {
			break
		}
		if err == nil && entry.Status == "" {
			err = j.Refuse("has not ended item %d yet", seq)
		}
		if err == nil {
			err = entry.Load()
		}
		if err != nil {
			return err
		}
		part := mainPart(&entry.Content, cmp.Or(asked, formOf(&j).Content))
		if part == nil || asked != "" && part.Format != asked {
			return web.NewProblem(web.NotFound, "item %d has no such content", seq)
		}
		mediaTypes := [...]string{job.TextPart: "text/plain; charset=utf-8", job.JSONPart: "application/json", job.BinaryPart: "application/octet-stream"}
		c.W.Header().Set("Content-Disposition", "attachment")
		return web.SendBytes(c.W, http.StatusOK, mediaTypes[part.Kind], *part.Bytes)
	}
	return web.NewProblem(web.NotFound, "job %s has no item %d", j.ID, seq)
}
