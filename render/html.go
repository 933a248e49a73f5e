package render

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/render/dom"
	"github.com/sheaf/sheaf/render/link"
	"github.com/sheaf/sheaf/render/maincontent"
	"github.com/sheaf/sheaf/render/markdown"
	"github.com/sheaf/sheaf/render/selector"
)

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
	if limit := max(maxGrownBytes, len(page.Body)*3/2); len(src) > limit {
		return tooLarge(fmt.Errorf("the page is over %d MB as HTML in UTF-8", limit>>20))
	}
	defer makeRoom(src)()
	doc, err := r.parser.Parse(src, plan.needs)
	if err != nil {
		return tooLarge(err)
	}
	if doc.Flattened {
		out.warn("the page is too deeply nested or too broken to parse as it is: all its text is kept, but not all its structure")
	}
	if r.converter == nil {
		r.converter = markdown.New()
	}
	r.converter.Limit = maxGrowth + 2*len(page.Body)
	search, links := selector.NewSearch(selectorTime), link.New(page.URL, doc.BaseHref)
	failure := r.readTree(out, page, doc.Root, plan, &extractor{converter: r.converter, search: search, links: links})
	switch {
	case search.Late():
		return job.Fail(job.CodeTooLarge, "the selectors took more than %v on this page; choose narrower ones", selectorTime)
	case links.Exhausted():
		return tooLarge(fmt.Errorf("the page's links, made absolute, come to more than %d MB", link.MaxBytes>>20))
	}
	return failure
}

func tooLarge(cause error) *job.Failure {
	return job.Fail(job.CodeTooLarge, "%v; the html format alone takes a page of any shape", cause)
}

func writeFailure(err error, converter *markdown.Converter) *job.Failure {
	if errors.Is(err, markdown.ErrTooLong) {
		return tooLarge(fmt.Errorf("the page makes more than %d MB of text", converter.Limit>>20))
	}
	return job.Fail(job.CodeExtractFailed, "converting the page: %v", err)
}

// readTree fills in the parts that need a tree. Each step sees less of it than the one before: the whole page for require,
// metadata and fields; what include and exclude leave for html and links; the main content for the rest.
func (r *Renderer) readTree(out *Output, page Page, root *html.Node, plan *Plan, fields *extractor) *job.Failure {
	if plan.require != nil && !job.IsMissing(page.Status) && !fields.search.Any(root, plan.require) {
		return job.Fail(job.CodeExtractFailed, "nothing in the page matches %q, which is required", plan.required)
	}
	var scripts []string
	if plan.metadata || plan.mainContent {
		var leftOut bool
		if scripts, leftOut = jsonLDScripts(root); leftOut {
			out.warn(fmt.Sprintf("JSON-LD past %d MB or %d values was not read", maxJSONLDBytes>>20, maxJSONLDCommas))
		}
	}
	if plan.metadata {
		out.Content.Metadata = marshal(metadataOf(root, scripts, fields))
	}
	if plan.fields != nil {
		if out.Content.Data, out.Unmatched = fields.object(nil, plan.fields, root); fields.failure != nil {
			return fields.failure
		}
	}
	if plan.include != nil || plan.exclude != nil {
		filter(out, root, plan, fields.search)
		scripts = nil // or the main content could come from outside what was chosen
	}
	if plan.links {
		out.Content.Links = linksOf(root, fields.links)
	}
	if plan.mainContent {
		if r.finder == nil {
			r.finder = maincontent.New()
		}
		dropCode(root)
		if !r.finder.Keep(root, scripts) {
			out.warn("no main content was found, so this is the whole page")
		}
	}
	if err := r.write(out, root, fields.links, plan, len(page.Body)); err != nil {
		return writeFailure(err, r.converter)
	}
	return nil
}

func (r *Renderer) write(out *Output, root *html.Node, links *link.Resolver, plan *Plan, pageBytes int) (err error) {
	content := &out.Content
	if plan.markdown {
		if content.Markdown, err = r.converter.Append(bufferFor(r.markdown, pageBytes), root, markdown.Markdown, links); err != nil {
			return err
		}
		r.markdown = keep(content.Markdown)
	}
	if plan.text {
		content.Text, err = r.converter.Append(bufferFor(r.text, pageBytes), root, markdown.Text, nil)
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

// linksOf lists in JSON the pages that a page links to, each once, in order.
func linksOf(root *html.Node, links *link.Resolver) []byte {
	list, seen := []byte{'['}, map[xxh3.Uint128]struct{}{}
	for n := range dom.Elements(root) {
		if n.DataAtom != atom.A && n.DataAtom != atom.Area {
			continue
		}
		href := dom.Attr(n, "href")
		if href == "" || href[0] == '#' {
			continue
		}
		url := links.Resolve(href)
		hash := xxh3.HashString128(url)
		if _, repeat := seen[hash]; link.IsWeb(url) && !repeat {
			list, seen[hash] = append(job.AppendQuoted(list, []byte(url)), ','), struct{}{}
		}
	}
	return append(bytes.TrimSuffix(list, []byte(",")), ']')
}
