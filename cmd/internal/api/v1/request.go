package v1

import (
	"bytes"
	"cmp"
	"encoding/json"
	"time"

	"github.com/sheaf/sheaf/batch/input"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

// These types describe the requests. The bodies themselves are read through the catalog of settings.
type (
	lists struct {
		URLs  []string      `json:"urls,omitempty"`
		Items []itemRequest `json:"items,omitempty"`
	}
	itemRequest struct {
		URL        string          `json:"url"`
		ExternalID string          `json:"external_id,omitempty"`
		Meta       json.RawMessage `json:"meta,omitempty"`
		job.ItemSettings
	}
	batchRequest struct {
		lists
		job.Settings
		ResponseFormat string `json:"response_format,omitempty"`
		Endpoint       string `json:"webhook_endpoint_id,omitempty"`
	}
	scrapeRequest struct {
		itemRequest
		ResponseFormat string `json:"response_format,omitempty"`
	}
)

// takeList removes the list from the body.
func takeList(c *web.Call, m web.Members, optional bool) (entries []json.RawMessage, err error) {
	var urls []json.RawMessage
	hasURLs, urlsErr := web.Take(m, "urls", &urls)
	hasItems, itemsErr := web.Take(m, "items", &entries)
	switch {
	case hasURLs && hasItems:
		return nil, web.NewProblem(web.IncompatibleFlags, "give either urls or items, not both")
	case !hasURLs && !hasItems && !optional:
		return nil, web.NewProblem(web.MissingParameter, "give urls or items")
	}
	return append(entries, urls...), cmp.Or(urlsErr, itemsErr, c.CheckCount(len(entries)+len(urls)))
}

// items reads the entries of a list, for a job with the given formats.
func (t *translator) items(entries []json.RawMessage, formats []job.Format) ([]job.Item, error) {
	list := []byte{'['}
	for i, entry := range entries {
		var members web.Members
		if entry[0] == '{' && json.Unmarshal(entry, &members) == nil && len(members) > 1 {
			if err := t.translate(members, formats); err != nil {
				return nil, web.NewProblem(web.ProblemOf(err).Code, "Item %d: %v", i, err)
			}
			entry, _ = job.Marshal(members) // it has just been parsed
		}
		if i > 0 {
			list = append(list, ',')
		}
		list = append(list, entry...)
	}
	items := make([]job.Item, 0, len(entries))
	err := input.Stream("items", bytes.NewReader(append(list, ']')), input.Options{Form: input.JSON}, func(item job.Item) error {
		items = append(items, item)
		return nil
	})
	if err != nil {
		return nil, web.Invalid("Item %d: %v", len(items), err)
	}
	return items, nil
}

// order reads the settings in m, and the entries, as a request for a job.
func order(c *web.Call, m web.Members, entries []json.RawMessage) (o web.Order, shown form, err error) {
	o = web.Order{Dialect: job.DialectV1, Settings: c.Settings(), Keep: 24 * time.Hour, KeepAtLeast: 72 * time.Hour}
	var named, endpointID string
	if _, err := web.Take(m, "response_format", &named); err != nil {
		return o, shown, err
	}
	switch hasFormats := m["formats"] != nil && string(m["formats"]) != "null"; {
	case hasFormats && named != "":
		return o, shown, web.NewProblem(web.IncompatibleFlags, "give either formats or response_format")
	case !hasFormats:
		shown.Literal = named == ""
		if shown.Content, err = web.OneOf("response_format", cmp.Or(named, "html"), job.HTML, job.Markdown, job.Text); err != nil {
			return o, shown, err
		}
		o.Settings.Formats = []job.Format{shown.Content}
	}
	t := translator{dropped: map[string]bool{}}
	_, err = web.Take(m, "webhook_endpoint_id", &endpointID)
	if err = cmp.Or(err, t.translate(m, o.Settings.Formats)); err != nil {
		return o, shown, err
	}
	if err := m.Apply(&o.Settings, "urls", "items", "response_format", "webhook_endpoint_id", "custom_headers", "main_content_only"); err != nil {
		return o, shown, err
	}
	if endpointID != "" {
		if o.Settings.Webhook.URL != "" {
			return o, shown, web.NewProblem(web.IncompatibleFlags, "give either webhook or webhook_endpoint_id")
		}
		endpoint, err := findEndpoint(c, endpointID)
		if err != nil {
			return o, shown, web.Invalid("webhook_endpoint_id: %v", web.ProblemOf(err))
		}
		o.Settings.Webhook = endpoint.Webhook
	}
	o.Items, err = t.items(entries, o.Settings.Formats)
	o.Own, o.Warnings = shown, t.warnings()
	return o, shown, err
}

// batchOrder reads the body of a submission or a quote.
func batchOrder(c *web.Call) (web.Order, error) {
	m, err := c.Members()
	if err != nil {
		return web.Order{}, err
	}
	entries, err := takeList(c, m, string(m["open"]) == "true")
	if err != nil {
		return web.Order{}, err
	}
	o, _, err := order(c, m, entries)
	return o, err
}
