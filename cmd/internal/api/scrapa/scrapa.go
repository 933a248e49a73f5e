// Package scrapa translates Scrapa's /v1/batches.
package scrapa

import (
	"cmp"
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

// lifetime is how long after its submission a job stops, and its results expire.
const lifetime = 24 * time.Hour

// Dialect gives the routes.
func Dialect() web.Dialect {
	requestType, batchType := reflect.TypeFor[request](), reflect.TypeFor[answer[batchObject]]()
	return web.Dialect{Name: "Scrapa", Problem: problem, Routes: []web.Route{
		{Pattern: "POST /v1/batches", Summary: "Submit a batch", Scope: job.ScopeBatch, Request: requestType, Response: batchType,
			Status: http.StatusAccepted, Handle: submit},
		{Pattern: "POST /v1/batches/quote", Summary: "Give a batch's highest cost", Scope: job.ScopeBatch, Request: requestType,
			Response: reflect.TypeFor[answer[quoteObject]](), Handle: quote},
		{Pattern: "GET /v1/batches", Summary: "List batches", Scope: job.ScopeRead, Query: []string{"status", "limit", "cursor"},
			Response: reflect.TypeFor[batchList](), OneJob: true, Handle: list},
		{Pattern: "GET /v1/batches/{id}", Summary: "Show a batch, and its items", Scope: job.ScopeRead, Query: []string{"items", "from"},
			Response: batchType, OneJob: true, Handle: show},
		{Pattern: "POST /v1/batches/{id}/cancel", Summary: "Cancel a batch", Scope: job.ScopeBatch, Response: batchType, OneJob: true, Handle: cancel},
	}}
}

type answer[T any] struct {
	Data T `json:"data"`
}

func problem(p *web.Problem) any {
	return struct {
		Error failure `json:"error"`
	}{failure{string(p.Code), p.Detail}}
}

type request struct {
	URLs            []string     `json:"urls"`
	Formats         []job.Format `json:"formats,omitempty"`
	OnlyMainContent *bool        `json:"onlyMainContent,omitempty"`
	Browser         *struct {
		Actions         json.RawMessage `json:"actions,omitempty"`
		WaitForSelector string          `json:"waitForSelector,omitempty"`
	} `json:"browser,omitempty"`
	Webhook json.RawMessage `json:"webhook,omitempty"`
}

func order(c *web.Call) (o web.Order, err error) {
	var r request
	if err := web.Body(c, &r); err != nil {
		return o, err
	}
	if err := c.CheckCount(len(r.URLs)); err != nil {
		return o, err
	}
	// A job that stops at its limit would otherwise lose its results in the same moment.
	o = web.Order{Dialect: job.DialectScrapa, Items: web.Items(r.URLs), Settings: c.Settings(), Metered: true, PlainWebhook: true,
		StopAfter: lifetime, KeepAtLeast: lifetime, Keep: time.Hour}
	s, m := &o.Settings, web.Members{}
	s.MainContent, s.Render = r.OnlyMainContent == nil || *r.OnlyMainContent, job.RenderAuto
	for _, format := range r.Formats {
		if _, err := web.OneOf("formats", string(format), job.Markdown, job.HTML, job.Text, job.Links); err != nil {
			return o, err
		}
		web.Put(m, "formats", r.Formats)
	}
	if r.Browser != nil {
		s.Render, s.WaitFor = job.RenderAlways, r.Browser.WaitForSelector
		web.Put(m, "actions", r.Browser.Actions)
	}
	web.Put(m, "webhook", r.Webhook)
	err = m.Apply(s)
	// Its one closing event stands for all three of ours.
	if slices.Contains(s.Webhook.Events, job.EventCompleted) {
		s.Webhook.Events = append(s.Webhook.Events, job.EventFailed, job.EventCancelled)
	}
	return o, err
}

type batchObject struct {
	ID        string         `json:"id"`
	Status    job.Status     `json:"status"`
	Total     int64          `json:"total"`
	Completed int64          `json:"completed"`
	Failed    int64          `json:"failed"`
	Skipped   int64          `json:"skipped"`
	Pool      string         `json:"pool"`
	Cost      job.Credits    `json:"cost"`
	ExpiresAt *time.Time     `json:"expiresAt"`
	Webhook   *webhookObject `json:"webhook,omitempty"`
	Items     []item         `json:"items,omitzero"`
}

type webhookObject struct {
	URL    string `json:"url"`
	Secret string `json:"secret"`
}

func objectOf(j *job.Job) batchObject {
	p, pool := j.Progress, "direct"
	if len(j.Settings.Proxy) > 0 {
		pool = "proxy"
	}
	return batchObject{ID: j.ID, Status: j.Status, Total: p.Total, Completed: p.Completed(), Failed: p.Failed, Skipped: p.Skipped + p.Cancelled,
		Pool: pool, Cost: p.Credits, ExpiresAt: job.Stamp(j.ExpiresNoSoonerThan())}
}

func submit(c *web.Call) error {
	o, err := order(c)
	if err != nil {
		return err
	}
	j, err := c.Submit(o)
	if err != nil {
		return err
	}
	object := objectOf(&j)
	if w := j.Settings.Webhook; w.URL != "" {
		object.Webhook = &webhookObject{w.URL, w.Secret}
	}
	c.W.Header().Set("X-Request-Cost", "0")
	return web.Reply(c, answer[batchObject]{object})
}

type quoteObject struct {
	Total int64       `json:"total"`
	Cost  job.Credits `json:"cost"`
}

func quote(c *web.Call) error {
	o, err := order(c)
	if err != nil {
		return err
	}
	draft, err := c.Draft(o)
	if err != nil {
		return err
	}
	return web.Reply(c, answer[quoteObject]{quoteObject{draft.Quote.Items, draft.Quote.Estimate}})
}

type batchList struct {
	Data       []batchObject `json:"data"`
	NextCursor *string       `json:"nextCursor"`
}

func list(c *web.Call) error {
	jobs, next, err := c.Jobs()
	page := batchList{Data: []batchObject{}, NextCursor: web.Cursor(next)}
	for i := range jobs {
		page.Data = append(page.Data, objectOf(&jobs[i]))
	}
	if err != nil {
		return err
	}
	return web.Reply(c, page)
}

func show(c *web.Call) error {
	withItems, itemsErr := c.Switch("items", false)
	from, fromErr := c.Number("from", 0, 0, job.MaxSeq)
	find := c.Job
	if withItems {
		find = c.JobWithResults
	}
	j, err := find()
	if err = cmp.Or(err, itemsErr, fromErr); err != nil {
		return err
	}
	if withItems {
		return replyWithItems(c, j, from)
	}
	return web.Reply(c, answer[batchObject]{objectOf(&j)})
}

func cancel(c *web.Call) error {
	j, err := c.Steer((*batch.Service).Cancel)
	if err != nil {
		return err
	}
	return web.Reply(c, answer[batchObject]{objectOf(&j)})
}
