package render

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/render/dom"
	"github.com/sheaf/sheaf/render/markdown"
	"github.com/sheaf/sheaf/render/selector"
)

// A Plan is a checked job.Shape. Goroutines may share one.
type Plan struct {
	markdown, html, text, links, metadata bool

	mainContent      bool
	include, exclude selector.Group
	require          selector.Group
	required         string // as the user wrote it
	fields           []field

	needs *dom.Needs // nil when selectors could look at anything
}

// Compile checks a shape's formats and selectors. It passes over job.Screenshot, which the browser gives.
func Compile(shape job.Shape) (*Plan, error) {
	p := &Plan{required: shape.Require}
	for _, format := range shape.Formats {
		switch format {
		case job.Markdown:
			p.markdown = true
		case job.HTML:
			p.html = true
		case job.Text:
			p.text = true
		case job.Links:
			p.links = true
		case job.Metadata:
			p.metadata = true
		case job.Screenshot:
		default:
			return nil, fmt.Errorf("formats: %q is not one of markdown, html, text, links, metadata, screenshot", format)
		}
	}
	p.mainContent = shape.MainContent && (p.markdown || p.text)
	var err error
	if p.include, err = selector.Compile(shape.Include...); err != nil {
		return nil, fmt.Errorf("include_tags: %w", err)
	}
	if p.exclude, err = selector.Compile(shape.Exclude...); err != nil {
		return nil, fmt.Errorf("exclude_tags: %w", err)
	}
	if shape.Require != "" {
		if p.require, err = selector.Compile(shape.Require); err != nil {
			return nil, fmt.Errorf("require: %w", err)
		}
	}
	if p.fields, err = compileFields(shape.Extract); err != nil {
		return nil, fmt.Errorf("extract: %w", err)
	}
	p.needs = p.treeNeeds()
	if p.selects() {
		p.needs = p.withSelectors(p.needs)
	}
	return p, nil
}

func (p *Plan) selects() bool {
	return p.include != nil || p.exclude != nil || p.require != nil || p.fields != nil
}

func (p *Plan) parses() bool { return p.markdown || p.text || p.links || p.metadata || p.selects() }

func (p *Plan) treeNeeds() *dom.Needs {
	if !p.metadata && !p.mainContent {
		return &dom.Needs{Attribute: markdown.Reads}
	}
	return &dom.Needs{Metadata: true, Structure: p.mainContent, Attribute: func(tag *dom.Lexer, attr dom.Attribute) bool {
		switch tag.Atom {
		case atom.Meta, atom.Link, atom.Script, atom.Html:
			return true
		}
		return p.mainContent && isStructural(attr.Key) || p.metadata && isBylineAttribute(tag.Atom, attr.Key) ||
			markdown.Reads(tag, attr)
	}}
}

// withSelectors adds to needs what the selectors could match. It gives nil if that is anything, or if markup is written out.
func (p *Plan) withSelectors(needs *dom.Needs) *dom.Needs {
	ofFields, writesHTML := selectorsOf(p.fields)
	sieve := selector.NewSieve(slices.Concat(p.include, p.exclude, p.require, ofFields))
	if sieve == nil || writesHTML || p.html && (p.include != nil || p.exclude != nil) {
		return nil
	}
	needs.Structure, needs.Whole = true, sieve.Holds
	return needs
}

// isStructural lists the attributes that package maincontent reads.
func isStructural(key string) bool {
	switch key {
	case "class", "id", "role", "href", "itemprop", "itemtype", "hidden", "style":
		return true
	}
	return strings.HasPrefix(key, "aria-")
}
