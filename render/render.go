// Package render turns a response into the formats that were asked for. It uses no network.
package render

import (
	"bytes"
	"fmt"
	"slices"

	htmltomarkdown "github.com/JohannesKaufmann/html-to-markdown/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"

	"github.com/sheaf/sheaf/batch/job"
)

// A Page is a response, or a saved file.
type Page struct {
	URL         string // the final URL; may be empty for a saved file
	Status      int    // the HTTP status; 0 for a saved file
	ContentType string // the header as it came; may be empty
	Challenged  bool   // a response header marked the page as a bot check
	Body        []byte // with any Content-Encoding undone; never modified
}

// Output is what a page became.
type Output struct {
	Content   job.Content
	Warnings  []string
	Unmatched []string // the top-level extract fields that matched nothing
}

// A Plan is a checked job.Shape. Goroutines may share one.
type Plan struct{ markdown, html bool }

// Compile checks a shape.
func Compile(shape job.Shape) (*Plan, error) {
	for _, format := range shape.Formats {
		if format != job.Markdown && format != job.HTML {
			return nil, fmt.Errorf("the format %s is not built yet", format)
		}
	}
	return &Plan{slices.Contains(shape.Formats, job.Markdown), slices.Contains(shape.Formats, job.HTML)}, nil
}

// A Renderer converts one page at a time.
type Renderer struct{}

// New makes a Renderer.
func New() *Renderer { return &Renderer{} }

// Render converts a page. The content is valid until the next call.
func (r *Renderer) Render(page Page, plan *Plan) (out Output, _ *job.Failure) {
	body := page.Body
	if valid := bytes.ToValidUTF8(body, []byte("\uFFFD")); !bytes.Equal(valid, body) || body == nil {
		body = valid
	}
	if plan.html {
		out.Content.HTML = body
	}
	if plan.markdown {
		text, err := htmltomarkdown.ConvertReader(bytes.NewReader(body), converter.WithDomain(page.URL))
		if err != nil {
			return Output{}, job.Fail(job.CodeExtractFailed, "%v", err)
		}
		out.Content.Markdown = append([]byte{}, text...)
	}
	return out, nil
}

// IsChallenge reports whether the page is a bot check.
func (r *Renderer) IsChallenge(page Page) bool { return page.Challenged }
