package v1

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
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

// A form is the way in which a job's results are shown. A job that names formats has the zero form: result lines.
type form struct {
	// Content is the format that stands under "content".
	Content job.Format `json:"content,omitempty"`
	// Literal encodes it once more, as a JSON string.
	Literal bool `json:"literal,omitempty"`
}

// withoutEffect are fields of the hosted API that mean nothing here.
var withoutEffect = []string{
	"ai_extract", "autoparse", "cache", "cache_ttl", "engine", "extract_preset", "headless", "impersonate", "method", "network_capture",
	"original_status", "parse_pdf", "premium_proxy", "proxy_country", "proxy_verify", "session_id", "stealth", "sticky_key", "wait_for_timeout",
}

// mostWarnings is more than the hosted API has such fields. A client can make up any number that start with screenshot_.
const mostWarnings = 40

// A translator puts the hosted API's fields in our words, and remembers those that it has dropped.
type translator struct{ dropped map[string]bool }

func (t *translator) warnings() (warnings []string) {
	for _, key := range slices.Sorted(maps.Keys(t.dropped)) {
		warnings = append(warnings, key+" has no effect here")
	}
	return warnings
}

// translate changes m in place. formats are those that the job or item has unless m says otherwise.
func (t *translator) translate(m web.Members, formats []job.Format) error {
	if string(m["engine"]) == `"chromium"` {
		return web.Invalid(`engine: "chromium" is not taken; ask for a browser with js_render or render`)
	}
	for key, value := range m {
		if slices.Contains(withoutEffect, key) || strings.HasPrefix(key, "screenshot_") {
			if delete(m, key); (key != "cache" || string(value) != "false") && len(t.dropped) < mostWarnings {
				t.dropped[fmt.Sprintf("%.40s", key)] = true
			}
		}
	}
	for theirs, ours := range map[string]string{"custom_headers": "headers", "main_content_only": "main_content", "mode": "render"} {
		switch {
		case m[theirs] == nil:
		case m[ours] != nil:
			return web.NewProblem(web.IncompatibleFlags, "give either %s or %s", theirs, ours)
		case theirs == "mode" && string(m[theirs]) != `"auto"`:
			return web.Invalid(`mode: want "auto"`)
		default:
			m[ours] = m[theirs]
			delete(m, theirs)
		}
	}
	var allowed []int
	if found, err := web.Take(m, "allowed_status_codes", &allowed); err != nil {
		return err
	} else if found {
		statuses := job.Defaults().AcceptStatus
		for _, status := range allowed {
			statuses = append(statuses, strconv.Itoa(status))
		}
		web.Put(m, "accept_status", statuses)
	}
	return addFormats(m, formats)
}

// addFormats turns the switches "links" and "screenshot" into formats.
func addFormats(m web.Members, formats []job.Format) error {
	for _, format := range []job.Format{job.Links, job.Screenshot} {
		var on bool
		found, err := web.Take(m, string(format), &on)
		if found && err == nil {
			formats = slices.Clone(formats)
			_, err = web.Take(m, "formats", &formats)
			if formats = slices.DeleteFunc(formats, func(f job.Format) bool { return f == format }); on {
				formats = append(formats, format)
			}
			web.Put(m, "formats", formats)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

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
