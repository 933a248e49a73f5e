// Package scavio translates Scavio's /api/v1/extract/batch.
package scavio

import (
	"cmp"
	"net/http"
	"reflect"
	"time"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

const path = "/api/v1/extract/batch"

// Dialect gives the routes.
func Dialect() web.Dialect {
	return web.Dialect{Name: "Scavio", Problem: problem, Routes: []web.Route{
		{Pattern: "POST " + path, Summary: "Submit a batch", Scope: job.ScopeBatch, Request: reflect.TypeFor[request](),
			Response: reflect.TypeFor[answer[accepted]](), Status: http.StatusAccepted, Handle: submit},
		{Pattern: "GET " + path + "/{id}", Summary: "Show a batch, and a page of its results", Scope: job.ScopeRead,
			Query: []string{"cursor", "limit", "status", "include_content"}, Response: reflect.TypeFor[answer[page]](), OneJob: true, Handle: show},
		{Pattern: "DELETE " + path + "/{id}", Summary: "Cancel a batch", Scope: job.ScopeBatch, Response: reflect.TypeFor[answer[summary]](),
			OneJob: true, Handle: cancel},
	}}
}

type answer[T any] struct {
	Data        T   `json:"data"`
	CreditsUsed int `json:"credits_used"` // by this call, and no call costs anything
}

func problem(p *web.Problem) any {
	return struct {
		Error       string           `json:"error"`
		Code        web.Code         `json:"code"`
		InvalidURLs []web.InvalidURL `json:"invalid_urls,omitempty"`
	}{p.Detail, p.Code, p.InvalidURLs}
}

type request struct {
	URLs       []string `json:"urls"`
	Format     string   `json:"format,omitempty"`
	Mode       string   `json:"mode,omitempty"`
	WebhookURL string   `json:"webhook_url,omitempty"`
}

// own is what a job keeps of its request.
type own struct {
	Mode string `json:"mode"`
}

type accepted struct {
	ID             string           `json:"id"`
	Type           string           `json:"type"`
	Status         job.Status       `json:"status"`
	Format         job.Format       `json:"format"`
	Mode           string           `json:"mode"`
	CreditsPerPage job.Credits      `json:"credits_per_page"`
	StatusURL      string           `json:"status_url"`
	URLsCount      int64            `json:"urls_count"`
	InvalidURLs    []web.InvalidURL `json:"invalid_urls"`
	WebhookURL     *string          `json:"webhook_url"`
	WebhookSecret  *string          `json:"webhook_secret"`
}

func submit(c *web.Call) error {
	var r request
	if err := web.Body(c, &r); err != nil {
		return err
	}
	format, formatErr := web.OneOf("format", cmp.Or(r.Format, "markdown"), job.Markdown, job.HTML, job.Text)
	mode, modeErr := web.OneOf("mode", cmp.Or(r.Mode, "normal"), "normal", "advanced", "ultra")
	if err := cmp.Or(formatErr, modeErr, c.CheckCount(len(r.URLs))); err != nil {
		return err
	}
	items, invalid := web.ValidItems(r.URLs)
	if len(items) == 0 && len(invalid) > 0 {
		refusal := web.NewProblem(web.InvalidParameter, "none of the URLs is valid")
		refusal.InvalidURLs = invalid
		return refusal
	}
	o := web.Order{Dialect: job.DialectScavio, Items: items, Settings: c.Settings(), Metered: true, StopAfter: 6 * time.Hour, Keep: 72 * time.Hour, Own: own{mode}}
	s := &o.Settings
	s.Formats, s.AcceptStatus, s.Dedupe, s.MaxBytes, s.Webhook.URL = []job.Format{format}, job.Statuses{"2xx"}, true, 250_000_000, r.WebhookURL
	if mode != "normal" {
		s.Render = job.RenderAlways
	}
	j, err := c.Submit(o)
	if err != nil {
		return err
	}
	_, price := j.Settings.Prices(j.Settings.Render)
	sum, hook := summaryOf(&j, c.BaseURL()), j.Settings.Webhook
	return web.Reply(c, answer[accepted]{Data: accepted{
		j.ID, sum.Type, sum.Status, sum.Format, sum.Mode, price, sum.StatusURL, j.Progress.Total, invalid, job.OrNull(hook.URL), job.OrNull(hook.Secret),
	}})
}

func cancel(c *web.Call) error {
	j, err := c.Steer((*batch.Service).Cancel)
	if err != nil {
		return err
	}
	return web.Reply(c, answer[summary]{Data: summaryOf(&j, c.BaseURL())})
}
