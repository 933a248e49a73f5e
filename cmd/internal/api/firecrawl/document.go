package firecrawl

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/batch/webhook"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

type document struct {
	Markdown   web.Text        `json:"markdown,omitzero"`
	HTML       web.Text        `json:"html,omitzero"`
	RawHTML    web.Text        `json:"rawHtml,omitzero"`
	Links      json.RawMessage `json:"links,omitempty"`
	Screenshot string          `json:"screenshot,omitempty"`
	Metadata   metadata        `json:"metadata"`
	Warning    string          `json:"warning,omitempty"`
}

type metadata struct {
	SourceURL   string      `json:"sourceURL"`
	URL         string      `json:"url"`
	StatusCode  int         `json:"statusCode"`
	ContentType string      `json:"contentType,omitempty"`
	ScrapeID    string      `json:"scrapeId"`
	CreditsUsed job.Credits `json:"creditsUsed"`
	common
	PublishedTime string `json:"publishedTime,omitempty"`
	ModifiedTime  string `json:"modifiedTime,omitempty"`
	OGTitle       string `json:"ogTitle,omitempty"`
	OGDescription string `json:"ogDescription,omitempty"`
	OGURL         string `json:"ogUrl,omitempty"`
	OGImage       string `json:"ogImage,omitempty"`
	OGSiteName    string `json:"ogSiteName,omitempty"`
}

// common is the metadata that has the same names in both formats.
type common struct {
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	Language    string `json:"language,omitempty"`
	Keywords    string `json:"keywords,omitempty"`
	Robots      string `json:"robots,omitempty"`
	Author      string `json:"author,omitempty"`
}

// documentOf gives a success, for a job that asked for the given formats.
func documentOf(r *job.Result, asked []format) document {
	var ours struct {
		common
		Published, Modified string
		OpenGraph           map[string]string `json:"open_graph"`
	}
	_ = json.Unmarshal(r.Content.Metadata, &ours) // a job from elsewhere may have none
	og := func(name string) string { return cmp.Or(ours.OpenGraph[name], ours.OpenGraph["og:"+name]) }
	d := document{
		Markdown: r.Content.Markdown, Links: r.Content.Links, Warning: strings.Join(r.Warnings, "; "),
		Metadata: metadata{r.URL, r.FinalURL, r.HTTPStatus, r.ContentType, r.RequestID(), r.Credits, ours.common, ours.Published, ours.Modified,
			og("title"), og("description"), og("url"), og("image"), og("site_name")},
	}
	if slices.Contains(asked, "rawHtml") {
		d.RawHTML = r.Content.HTML
	}
	if slices.Contains(asked, "html") || d.RawHTML == nil {
		d.HTML = r.Content.HTML
	}
	if png := r.Content.Screenshot; png != nil {
		d.Screenshot = "data:image/png;base64," + base64.StdEncoding.EncodeToString(png)
	}
	return d
}

// Encode is the dialect's webhook.Encoder.
func Encode(e *job.Event, _ time.Time) ([]byte, http.Header, error) {
	kept, _ := web.Own[own](&e.Job, job.DialectFirecrawl)
	event := struct {
		Success  bool            `json:"success"`
		Type     string          `json:"type"`
		ID       string          `json:"id"`
		Data     []document      `json:"data"`
		Error    string          `json:"error,omitempty"`
		Metadata json.RawMessage `json:"metadata"`
	}{Success: e.Type != job.EventFailed, ID: e.Job.ID, Data: []document{}, Metadata: kept.Metadata}
	if event.Metadata == nil {
		event.Metadata = []byte("{}")
	}
	for name, ours := range eventTypes {
		if ours == e.Type {
			event.Type = "batch_scrape." + name
		}
	}
	switch r := e.Item; {
	case r == nil:
	case r.Status == job.ItemSucceeded:
		event.Data = append(event.Data, documentOf(r, kept.Formats))
	case r.Status == job.ItemFailed:
		event.Success, event.Error = false, r.URL+": "+r.Failure.Message
	default:
		return nil, nil, nil
	}
	body, err := job.Marshal(event)
	return body, http.Header{"X-Firecrawl-Signature": {"sha256=" + webhook.MAC(e.Job.Settings.Webhook.Secret, body)}}, err
}
