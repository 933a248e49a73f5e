package firecrawl

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

// options are those of a scrape, alone or in a batch.
type options struct {
	Formats         []format          `json:"formats,omitempty"`
	OnlyMainContent *bool             `json:"onlyMainContent,omitempty"`
	IncludeTags     []string          `json:"includeTags,omitempty"`
	ExcludeTags     []string          `json:"excludeTags,omitempty"`
	Headers         map[string]string `json:"headers,omitempty"`
	HeaderHosts     []string          `json:"headerHosts,omitempty"`
	WaitFor         *int              `json:"waitFor,omitempty"`
	Timeout         *int              `json:"timeout,omitempty"`
}

// withoutEffect are the fields that tune the hosted service's own caches, proxies and accounts.
var withoutEffect = []string{
	"origin", "integration", "maxAge", "minAge", "storeInCache", "proxy", "blockAds", "fastMode", "removeBase64Images", "parsers", "skipTlsVerification",
}

// offByDefault are the switches that sheaf cannot honour, and so takes only when they are off.
var offByDefault = []string{"mobile", "zeroDataRetention", "redactPII", "lockdown"}

type batchRequest struct {
	URLs []string `json:"urls"`
	options
	MaxConcurrency    *int         `json:"maxConcurrency,omitempty"`
	IgnoreInvalidURLs *bool        `json:"ignoreInvalidURLs,omitempty"`
	AppendToID        string       `json:"appendToId,omitempty"`
	Webhook           *hookRequest `json:"webhook,omitempty"`
}

type scrapeRequest struct {
	URL string `json:"url"`
	options
}

func read[T any](c *web.Call, into *T) error {
	m, err := c.Members()
	if err != nil {
		return err
	}
	for key, value := range m {
		if slices.Contains(withoutEffect, key) || slices.Contains(offByDefault, key) && string(value) == "false" {
			delete(m, key)
		}
	}
	return web.Decode(m, into)
}

// A format is a string, or an object with a type.
type format string

func (f *format) UnmarshalJSON(data []byte) error {
	var object struct{ Type string }
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(f))
	}
	err := json.Unmarshal(data, &object)
	*f = format(object.Type)
	return err
}

// A hookRequest is a URL, or an object with one.
type hookRequest struct {
	URL      string            `json:"url"`
	Headers  map[string]string `json:"headers,omitempty"`
	Metadata json.RawMessage   `json:"metadata,omitempty"`
	Events   []string          `json:"events,omitempty"`
}

func (h *hookRequest) UnmarshalJSON(data []byte) error {
	type plain hookRequest
	if data[0] != '{' {
		return json.Unmarshal(data, &h.URL)
	}
	return json.Unmarshal(data, (*plain)(h))
}

// own is what a job keeps of its request.
type own struct {
	Formats  []format        `json:"formats"`
	Metadata json.RawMessage `json:"metadata,omitempty"`
}

// settings gives the options as item settings in our words.
func (o *options) settings() (web.Members, error) {
	if len(o.Formats) == 0 {
		o.Formats = []format{"markdown"}
	}
	formats := []job.Format{job.Metadata}
	for _, f := range o.Formats {
		if _, err := web.OneOf("formats", string(f), "markdown", "html", "rawHtml", "links", "screenshot"); err != nil {
			return nil, err
		}
		if f == "rawHtml" {
			f = "html"
		}
		formats = append(formats, job.Format(f))
	}
	m := web.Members{}
	web.Put(m, "formats", formats)
	web.Put(m, "main_content", o.OnlyMainContent == nil || *o.OnlyMainContent)
	web.Put(m, "include_tags", o.IncludeTags)
	web.Put(m, "exclude_tags", o.ExcludeTags)
	web.Put(m, "headers", o.Headers)
	web.Put(m, "header_hosts", o.HeaderHosts)
	web.Put(m, "wait", o.WaitFor)
	web.Put(m, "timeout", o.Timeout)
	return m, nil
}

func (o *options) order(c *web.Call, items []job.Item) (order web.Order, err error) {
	m, err := o.settings()
	if err != nil {
		return order, err
	}
	order = web.Order{Dialect: job.DialectFirecrawl, Items: items, Settings: c.Settings(), Keep: 24 * time.Hour, KeepAtLeast: 72 * time.Hour, Own: own{Formats: o.Formats}}
	order.Settings.Render = job.RenderAuto
	err = m.Apply(&order.Settings)
	return order, err
}

func (r *batchRequest) order(c *web.Call, items []job.Item) (web.Order, error) {
	order, err := r.options.order(c, items)
	m := web.Members{}
	web.Put(m, "concurrency", r.MaxConcurrency)
	if err = cmp.Or(err, m.Apply(&order.Settings)); err != nil || r.Webhook == nil {
		return order, err
	}
	order.Own = own{r.Formats, r.Webhook.Metadata}
	order.Settings.Webhook, err = r.Webhook.webhook()
	return order, err
}

func (h *hookRequest) webhook() (w job.Webhook, err error) {
	// Its headers are checked as those of a job are.
	checked, m := job.Defaults(), web.Members{}
	web.Put(m, "headers", h.Headers)
	web.Put(m, "webhook", h.URL)
	if err := m.Apply(&checked); err != nil {
		return w, err
	}
	w.URL, w.Headers = checked.Webhook.URL, checked.Headers
	if len(h.Events) == 0 {
		h.Events = []string{"started", "page", "completed", "failed"}
	}
	for _, name := range h.Events {
		if _, err := web.OneOf("webhook.events", name, "started", "page", "completed", "failed"); err != nil {
			return w, err
		}
		w.Events = append(w.Events, eventTypes[name])
	}
	return w, nil
}

var eventTypes = map[string]job.EventType{"started": job.EventStarted, "page": job.EventItem, "completed": job.EventCompleted, "failed": job.EventFailed}
