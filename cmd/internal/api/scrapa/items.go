package scrapa

import (
	"bytes"
	"encoding/json"
	"net/http"
	"time"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/batch/webhook"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

const pageItems = 200

type item struct {
	URL    string   `json:"url"`
	Status string   `json:"status"`
	Result *result  `json:"result,omitempty"`
	Error  *failure `json:"error,omitempty"`
}

type result struct {
	Markdown *string         `json:"markdown,omitempty"`
	HTML     *string         `json:"html,omitempty"`
	Text     *string         `json:"text,omitempty"`
	Links    json.RawMessage `json:"links,omitempty"`
	Status   int             `json:"status"`
	FinalURL string          `json:"finalUrl"`
}

type failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func itemOf(r *job.Result) item {
	statuses := map[job.Ending]string{"": "queued", job.ItemSucceeded: "done", job.ItemFailed: "failed", job.ItemSkipped: "skipped", job.ItemCancelled: "skipped"}
	it := item{URL: r.URL, Status: statuses[r.Status]}
	if c := &r.Content; r.Status == job.ItemSucceeded {
		it.Result = &result{web.Text(c.Markdown), web.Text(c.HTML), web.Text(c.Text), bytes.Clone(c.Links), r.HTTPStatus, r.FinalURL}
	}
	if r.Failure != nil {
		it.Error = &failure{string(r.Failure.Code), r.Failure.Message}
	}
	return it
}

// items gives a page of them. A client may well step by 200, so only a very large one ends early.
func items(c *web.Call, j job.Job, from int64) ([]item, error) {
	page, size := []item{}, int64(0)
	for entry, err := range c.Service.Entries(j, from, pageItems) {
		if err == nil {
			err = entry.Load()
		}
		if err != nil {
			return nil, err
		}
		if page, size = append(page, itemOf(entry.Result)), size+entry.Content.Size(); len(page) == pageItems || size >= 16*web.PageBytes {
			break
		}
	}
	return page, nil
}

// Encode is the dialect's webhook.Encoder.
func Encode(e *job.Event, now time.Time) ([]byte, http.Header, error) {
	event := struct {
		Event    job.EventType `json:"event"`
		Data     batchObject   `json:"data"`
		Position *int64        `json:"position,omitempty"`
		Item     *item         `json:"item,omitempty"`
	}{Event: job.EventCompleted, Data: objectOf(&e.Job)}
	if e.Type == job.EventStarted {
		return nil, nil, nil
	} else if e.Item != nil {
		event.Event, event.Position, event.Item = job.EventItem, &e.Item.Seq, new(itemOf(e.Item))
	}
	body, err := job.Marshal(event)
	return body, http.Header{"Scrapa-Signature": {webhook.Sign(e.Job.Settings.Webhook.Secret, body, now)}}, err
}
