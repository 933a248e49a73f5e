// Package render turns a response into the formats that were asked for. It uses no network.
package render

import (
	"context"
	"fmt"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/render/charset"
	"github.com/sheaf/sheaf/render/dom"
	"github.com/sheaf/sheaf/render/maincontent"
	"github.com/sheaf/sheaf/render/markdown"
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

// A Renderer converts one page at a time, and reuses its buffers. Give each goroutine its own.
type Renderer struct {
	parser         dom.Parser
	converter      *markdown.Converter // made on first use, as is the finder
	finder         *maincontent.Finder
	markdown, text []byte
	screen         screen
}

// maxKeptBuffer is the largest output buffer that outlives its page.
const maxKeptBuffer = 1 << 20

// New makes a Renderer.
func New() *Renderer { return &Renderer{} }

// Render converts a page. The content may share memory with page.Body and with the Renderer, and is valid
// until the Renderer's next call. A part that equals the body is the body itself.
func (r *Renderer) Render(page Page, plan *Plan) (Output, *job.Failure) {
	return r.RenderContext(context.Background(), page, plan)
}

// RenderContext is Render, but gives up a PDF, which can take minutes, when ctx ends. What it returns then is no verdict on the page.
func (r *Renderer) RenderContext(ctx context.Context, page Page, plan *Plan) (out Output, failure *job.Failure) {
	defer r.survive(func(cause string) {
		out, failure = Output{}, job.Fail(job.CodeExtractFailed, "converting the page failed inside sheaf: %s", cause)
	})
	if page.Challenged {
		return Output{}, challengeFailure()
	}
	if page.Body == nil {
		page.Body = []byte{}
	}
	switch kind := kindOf(page); kind {
	case pdfKind, binaryKind:
		failure = renderBinary(ctx, &out, page, kind, plan)
	default:
		text, damaged := charset.Decode(page.Body, page.ContentType)
		if damaged {
			out.warn("some bytes are not valid in the page's character set, and were replaced with U+FFFD")
		}
		switch {
		case kind == plainKind:
			failure = renderPlain(&out, page, text, plan)
		case r.screen.isChallenge(text, page.Status):
			failure = challengeFailure()
		default:
			failure = r.renderHTML(&out, page, text, kind, plan)
		}
	}
	if failure == nil {
		failure = checkResultSize(&out.Content, len(page.Body))
	}
	if failure != nil {
		return Output{}, failure
	}
	return out, nil
}

// IsChallenge reports whether the page is a bot check. Render asks this itself; IsChallenge is for
// answers whose status was refused.
func (r *Renderer) IsChallenge(page Page) bool {
	defer r.survive(nil)
	if page.Challenged {
		return true
	}
	if kind := kindOf(page); kind != htmlKind && kind != xhtmlKind {
		return false
	}
	text, _ := charset.Decode(page.Body, page.ContentType)
	return r.screen.isChallenge(text, page.Status)
}

// survive, when deferred, makes a panic cost one page. A question about that page is answered with false.
func (r *Renderer) survive(report func(cause string)) {
	if cause := recover(); cause != nil {
		*r = Renderer{} // its state is that of a half-written page
		if report != nil {
			report(fmt.Sprint(cause))
		}
	}
}

func challengeFailure() *job.Failure {
	return job.Fail(job.CodeChallenge, "the site answered with a bot check in place of the page")
}

func (o *Output) warn(message string) { o.Warnings = append(o.Warnings, message) }

// keep returns the buffer to use for the next page.
func keep(buffer []byte) []byte {
	if cap(buffer) > maxKeptBuffer {
		return nil
	}
	return buffer[:0]
}

// bufferFor spares a large page the garbage of a growing buffer, which comes to four times its final size.
func bufferFor(kept []byte, pageBytes int) []byte {
	if pageBytes > 4*maxKeptBuffer {
		return make([]byte, 0, pageBytes+pageBytes/8)
	}
	return present(kept)
}

// present makes an empty part differ from an absent one.
func present(part []byte) []byte {
	if part == nil {
		return []byte{}
	}
	return part
}
