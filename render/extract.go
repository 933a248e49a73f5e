package render

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/render/dom"
	"github.com/sheaf/sheaf/render/link"
	"github.com/sheaf/sheaf/render/markdown"
	"github.com/sheaf/sheaf/render/selector"
)

// A field is a job.Field with its selector compiled.
type field struct {
	name, attribute string
	selector        selector.Group // nil for the enclosing match itself
	list            bool
	fields          []field
}

func compileFields(fields job.Fields) (compiled []field, err error) {
	for _, f := range fields {
		if slices.ContainsFunc(compiled, func(other field) bool { return other.name == f.Name }) {
			return nil, fmt.Errorf("field %q is given twice", f.Name)
		}
		c := field{name: f.Name, attribute: f.Attribute, list: f.List}
		if f.Selector != "" {
			c.selector, err = selector.Compile(f.Selector)
		}
		if err == nil {
			c.fields, err = compileFields(f.Fields)
		}
		if err != nil {
			return nil, fmt.Errorf("field %q: %w", f.Name, err)
		}
		compiled = append(compiled, c)
	}
	return compiled, nil
}

// selectorsOf gathers the selectors of fields at any depth, and reports whether one of them takes inner HTML.
func selectorsOf(fields []field) (all selector.Group, writesHTML bool) {
	for _, f := range fields {
		inner, innerHTML := selectorsOf(f.fields)
		all, writesHTML = append(append(all, f.selector...), inner...), writesHTML || innerHTML || f.attribute == "html"
	}
	return all, writesHTML
}

// An extractor writes the fields of one page as JSON.
type extractor struct {
	converter *markdown.Converter
	search    *selector.Search
	links     *link.Resolver
	failure   *job.Failure
	scratch   []byte
}

// object writes fields as found in scope, which may be nil, and names those that matched nothing.
func (e *extractor) object(out []byte, fields []field, scope *html.Node) (_ []byte, unmatched []string) {
	out = append(out, '{')
	for i := range fields {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(job.AppendQuoted(out, []byte(fields[i].name)), ':')
		start := len(out)
		if scope != nil {
			out = e.field(out, &fields[i], scope)
		}
		if len(out) == start {
			out, unmatched = append(out, "null"...), append(unmatched, fields[i].name)
		}
	}
	return append(out, '}'), unmatched
}

// field writes nothing if f matches nothing.
func (e *extractor) field(out []byte, f *field, scope *html.Node) []byte {
	candidates := e.search.All(scope, f.selector, false)
	if f.selector == nil {
		candidates = slices.Values([]*html.Node{scope})
	}
	start, separator := len(out), "["
	for n := range candidates {
		if len(out) > e.converter.Limit && e.failure == nil {
			e.failure = job.Fail(job.CodeTooLarge, "the extracted fields pass %d MB at %q; choose a narrower selector", e.converter.Limit>>20, f.name)
		}
		if e.failure != nil {
			break
		}
		before, found := len(out), false
		if f.list {
			out = append(out, separator...)
		}
		if out, found = e.value(out, f, n); !found {
			out = out[:before]
		} else if separator = ","; !f.list {
			return out
		}
	}
	if len(out) > start {
		out = append(out, ']')
	}
	return out
}

func (e *extractor) value(out []byte, f *field, n *html.Node) (_ []byte, found bool) {
	if f.fields != nil {
		out, unmatched := e.object(out, f.fields, n)
		return out, f.selector != nil || len(unmatched) < len(f.fields)
	}
	var value string
	switch f.attribute {
	case "", "text":
		value = e.text(n)
	case "html":
		value = string(serialize(slices.Collect(n.ChildNodes()), ""))
	default:
		if value, found = e.attribute(n, f.attribute); !found {
			return out, false
		}
	}
	return job.AppendQuoted(out, []byte(value)), true
}

func (e *extractor) text(n *html.Node) string {
	switch n.DataAtom {
	case atom.Meta:
		return dom.Attr(n, "content")
	case atom.Script, atom.Style, atom.Textarea:
		if n.FirstChild != nil {
			return strings.TrimSpace(n.FirstChild.Data)
		}
	}
	var err error
	if e.scratch, err = e.converter.Append(e.scratch[:0], n, markdown.Value, nil); err != nil {
		e.failure = writeFailure(err, e.converter)
	}
	return string(e.scratch)
}

func (e *extractor) attribute(n *html.Node, name string) (value string, found bool) {
	for _, attr := range n.Attr {
		if strings.EqualFold(attr.Key, name) {
			name, value, found = attr.Key, attr.Val, true
			break
		}
	}
	if name == "src" && n.DataAtom == atom.Img {
		if src := dom.ImageSource(n); src != "" {
			value, found = src, true
		}
	}
	if found && (name == "href" || name == "src" || name == "action" || name == "poster") {
		if url := e.links.Resolve(value); url != "" {
			value = url
		}
	}
	return value, found
}
