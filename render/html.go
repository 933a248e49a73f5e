package render

import (
	"bytes"
	"encoding/json"
	"net/http"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/render/dom"
	"github.com/sheaf/sheaf/render/link"
	"github.com/sheaf/sheaf/render/maincontent"
	"github.com/sheaf/sheaf/render/markdown"
)

// renderHTML parses the page once. Each step sees less of it than the one before: the whole page for require,
// metadata and fields; what include and exclude leave for html and links; the main content for the rest.
func (r *Renderer) renderHTML(out *Output, page Page, src []byte, kind kind, plan *Plan) *job.Failure {
	if plan.html {
		out.Content.HTML = src
	}
	if !plan.parses() {
		return nil
	}
	if kind == xhtmlKind {
		src = dom.FromXHTML(src)
	}
	doc, err := r.parser.Parse(src, plan.needs)
	if err != nil {
		return job.Fail(job.CodeTooLarge, "%v; the html format alone takes a page of any shape", err)
	}
	if doc.Flattened {
		out.warn("the page is too deeply nested or too broken to parse as it is: all its text is kept, but not all its structure")
	}
	if plan.require != nil && !page.isMissing() && first(doc.Root, plan.require) == nil {
		return job.Fail(job.CodeExtractFailed, "nothing in the page matches %q, which is required", plan.required)
	}
	if r.converter == nil {
		r.converter = markdown.New()
	}
	links := link.New(page.URL, doc.BaseHref)
	fields := extractor{converter: r.converter, links: links, limit: maxDataBytes + 2*len(src)}
	var scripts []string
	if plan.metadata || plan.mainContent {
		scripts = jsonLDScripts(doc.Root)
	}
	if plan.metadata {
		out.Content.Metadata = appendJSON(nil, metadataOf(doc.Root, scripts, &fields))
	}
	if plan.fields != nil {
		if out.Content.Data, out.Unmatched = fields.object(nil, plan.fields, doc.Root); fields.failure != nil {
			return fields.failure
		}
	}
	if plan.include != nil || plan.exclude != nil {
		filter(out, doc.Root, plan)
		scripts = nil // or the main content could come from outside what was chosen
	}
	if plan.links {
		out.Content.Links = appendJSON(nil, linksOf(doc.Root, links))
	}
	if plan.mainContent {
		if r.finder == nil {
			r.finder = maincontent.New()
		}
		dropCode(doc.Root)
		if !r.finder.Keep(doc.Root, scripts) {
			out.warn("no main content was found, so this is the whole page")
		}
	}
	if err := r.write(out, doc.Root, links, plan); err != nil {
		return job.Fail(job.CodeExtractFailed, "converting the page: %v", err)
	}
	if links.Exhausted() {
		return job.Fail(job.CodeTooLarge, "the page's links, made absolute, come to more than %d MB", link.MaxBytes>>20)
	}
	return nil
}

func (r *Renderer) write(out *Output, root *html.Node, links *link.Resolver, plan *Plan) (err error) {
	content := &out.Content
	if plan.markdown {
		if content.Markdown, err = r.converter.Append(present(r.markdown), root, markdown.Markdown, links); err != nil {
			return err
		}
		r.markdown = keep(content.Markdown)
	}
	if plan.text {
		content.Text, err = r.converter.Append(present(r.text), root, markdown.Text, nil)
		r.text = keep(content.Text)
	}
	return err
}

// dropCode removes comments, scripts and style sheets, so that the main content is the same whether or not
// a selector made the parser keep them.
func dropCode(root *html.Node) {
	for n := root.FirstChild; n != nil; {
		code := n.Type == html.CommentNode || n.DataAtom == atom.Script || n.DataAtom == atom.Style
		next := dom.Next(n, root, !code)
		if code {
			n.Parent.RemoveChild(n)
		}
		n = next
	}
}

// isMissing reports whether the server said that there is no such page. That is a true answer, not a changed layout.
func (p Page) isMissing() bool { return p.Status == http.StatusNotFound || p.Status == http.StatusGone }

// linksOf lists the pages that a page links to, each once, in order.
func linksOf(root *html.Node, links *link.Resolver) []string {
	urls, seen := []string{}, map[string]bool{}
	for n := range dom.Elements(root) {
		if n.DataAtom != atom.A && n.DataAtom != atom.Area {
			continue
		}
		href := dom.Attr(n, "href")
		if href == "" || href[0] == '#' {
			continue
		}
		if url := links.Resolve(href); link.IsWeb(url) && !seen[url] {
			urls, seen[url] = append(urls, url), true
		}
	}
	return urls
}

// appendJSON writes compact JSON with <, > and & left as they are.
func appendJSON[T string | []string | metadata](out []byte, value T) []byte {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // none of the types can fail; Render recovers
	}
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}
