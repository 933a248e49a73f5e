package scrapa

import (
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
	Markdown web.Text        `json:"markdown,omitzero"`
	HTML     web.Text        `json:"html,omitzero"`
	Text     web.Text        `json:"text,omitzero"`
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
		it.Result = &result{c.Markdown, c.HTML, c.Text, c.Links, r.HTTPStatus, r.FinalURL}
	}
	if r.Failure != nil {
		it.Error = &failure{string(r.Failure.Code), r.Failure.Message}
	}
	return it
}

// replyWithItems never ends a page early, however large, since a client may well step by 200.
func replyWithItems(c *web.Call, j job.Job, from int64) error {
	page := answer[batchObject]{objectOf(&j)}
	page.Data.Items = []item{}
	return web.ReplyWithList(c, &page, "items", func(add func(item) error) error {
		count := 0
		for entry, err := range c.Service.Entries(j, from, pageItems) {
			if err == nil {
				err = entry.Load()
			}
			if err == nil {
				err = add(itemOf(entry.Result))
			}
			if count++; err != nil || count == pageItems {
				return err
			}
		}
		return nil
	})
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
