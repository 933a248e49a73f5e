// Package firecrawl translates Firecrawl's /v2, as its npm client uses it.
package firecrawl

import (
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

const path = "/v2/batch/scrape"

// Dialect gives the routes.
func Dialect() web.Dialect {
	return web.Dialect{Name: "Firecrawl", Problem: problem, Routes: []web.Route{
		{Pattern: "POST " + path, Summary: "Start a batch, or add to one", Scope: job.ScopeBatch, Request: reflect.TypeFor[batchRequest](),
			Response: reflect.TypeFor[started](), Handle: start},
		{Pattern: "GET " + path + "/{id}", Summary: "Show a batch and its documents, or watch it over a WebSocket", Scope: job.ScopeRead,
			Query: []string{"skip", "limit", "after"}, Response: reflect.TypeFor[status](), OneJob: true, Handle: show},
		{Pattern: "GET " + path + "/{id}/errors", Summary: "List a batch's failed URLs", Scope: job.ScopeRead, Response: reflect.TypeFor[errorList](),
			OneJob: true, Handle: listErrors},
		{Pattern: "DELETE " + path + "/{id}", Summary: "Cancel a batch", Scope: job.ScopeBatch, Response: reflect.TypeFor[cancelled](), OneJob: true, Handle: cancel},
		{Pattern: "POST /v2/scrape", Summary: "Get one page", Scope: job.ScopeScrape, Request: reflect.TypeFor[scrapeRequest](),
			Response: reflect.TypeFor[scraped](), Handle: scrape},
	}}
}

type refusal struct {
	Success bool   `json:"success"`
	Code    string `json:"code"`
	Error   string `json:"error"`
}

func problem(p *web.Problem) any { return refusal{Code: string(p.Code), Error: p.Detail} }

type started struct {
	Success     bool     `json:"success"`
	ID          string   `json:"id"`
	URL         string   `json:"url"`
	InvalidURLs []string `json:"invalidURLs"`
	// WebhookSecret is there if the job has one of its own.
	WebhookSecret string `json:"webhookSecret,omitempty"`
}

func start(c *web.Call) (err error) {
	var r batchRequest
	if err := read(c, &r); err != nil {
		return err
	}
	if err := c.CheckCount(len(r.URLs)); err != nil {
		return err
	}
	answer := started{Success: true, InvalidURLs: []string{}}
	items, invalid := web.ValidItems(r.URLs)
	for _, bad := range invalid {
		answer.InvalidURLs = append(answer.InvalidURLs, bad.URL)
	}
	if len(items) == 0 || r.IgnoreInvalidURLs != nil && !*r.IgnoreInvalidURLs {
		items = web.Items(r.URLs) // to be refused by name
	}
	var j job.Job
	if r.AppendToID != "" {
		j, err = appendTo(c, &r, items)
	} else {
		j, err = submit(c, &r, items)
		if c.Confined() {
			answer.WebhookSecret = j.Settings.Webhook.Secret
		}
	}
	if err != nil {
		return err
	}
	answer.ID, answer.URL = j.ID, c.BaseURL()+path+"/"+j.ID
	return web.Reply(c, answer)
}

func submit(c *web.Call, r *batchRequest, items []job.Item) (job.Job, error) {
	order, err := r.order(c, items)
	if err != nil {
		return job.Job{}, err
	}
	// The hosted service signs with one secret for an account, and its clients have no way to receive one for each job.
	// But whoever knows the database's secret can forge the events of other jobs.
	order.SharedSecret = !c.Confined()
	return c.Submit(order)
}

// appendTo gives the new items the request's options as their own, and lets them reopen a batch that has completed.
func appendTo(c *web.Call, r *batchRequest, items []job.Item) (job.Job, error) {
	j, err := c.JobByID(r.AppendToID)
	if err != nil {
		return j, err
	}
	// Checking them as a new job holds their credentials to the same rule.
	order, err := r.options.order(c, items)
	if err == nil {
		_, err = c.Draft(order)
	}
	if err != nil {
		return j, err
	}
	hosts, secretive := order.Settings.HeaderHosts, len(order.Settings.Headers.Credentials()) > 0
	overrides := map[bool]string{}
	r.HeaderHosts = nil
	for _, trusted := range []bool{true, false} {
		m, _ := r.settings() // order has checked them
		if !trusted {
			web.Put(m, "headers", order.Settings.Headers.WithoutCredentials())
		}
		patch, err := job.ParseObject(m, job.InItem)
		if err == nil {
			overrides[trusted], err = job.EncodeOverrides(patch)
		}
		if err != nil {
			return j, err
		}
	}
	for i := range items {
		items[i].Overrides = overrides[!secretive || len(hosts) == 0 || order.Settings.Trusts(items[i].Host)]
	}
	j, _, err = c.Append(j, items, j.Terms.Dialect == job.DialectFirecrawl)
	return j, err
}

type scraped struct {
	Success bool     `json:"success"`
	Data    document `json:"data"`
}

func scrape(c *web.Call) error {
	var r scrapeRequest
	if err := read(c, &r); err != nil {
		return err
	}
	order, err := r.order(c, web.Items([]string{r.URL}))
	if err != nil {
		return err
	}
	return c.Scrape(order, func(result *job.Result) error {
		if result.Failure == nil {
			return web.Reply(c, scraped{true, documentOf(result, r.Formats)})
		}
		// Never 502, on which the client would send the request again.
		status := http.StatusInternalServerError
		switch result.Failure.Code {
		case job.CodeTimeout:
			status = http.StatusRequestTimeout
		case job.CodeSSRFBlocked:
			status = http.StatusForbidden
		}
		return web.Send(c.W, status, "application/json", refusal{Code: string(result.Failure.Code), Error: result.Failure.Message})
	})
}

type errorList struct {
	Errors        []itemError `json:"errors"`
	RobotsBlocked []string    `json:"robotsBlocked"`
}

type itemError struct {
	ID        string     `json:"id"`
	Timestamp *time.Time `json:"timestamp"`
	URL       string     `json:"url"`
	Code      job.Code   `json:"code"`
	Error     string     `json:"error"`
}

func listErrors(c *web.Call) error {
	j, err := c.JobWithResults()
	if err != nil {
		return err
	}
	list := errorList{[]itemError{}, []string{}}
	return web.ReplyWithList(c, &list, "errors", func(add func(itemError) error) error {
		for r, err := range c.Service.Failures(j) {
			switch {
			case err != nil:
			case r.Failure.Code == job.CodeRobotsBlocked:
				list.RobotsBlocked = append(list.RobotsBlocked, r.URL)
			default:
				err = add(itemError{fmt.Sprint(j.ID, "-", r.Seq), job.Stamp(r.FinishedAt), r.URL, r.Failure.Code, r.Failure.Message})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

type cancelled struct {
	Success bool       `json:"success"`
	Status  job.Status `json:"status"`
}

func cancel(c *web.Call) error {
	_, err := c.Steer((*batch.Service).Cancel)
	if err != nil {
		return err
	}
	return web.Reply(c, cancelled{true, job.Cancelled})
}
