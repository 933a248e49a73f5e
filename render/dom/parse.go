// Package dom parses a page into an x/net/html tree, quickly and within limits, and helps to read the tree.
package dom

import (
	"bytes"
	"fmt"

	"golang.org/x/net/html"
)

// MaxTags is the most tags and comments that a page may have. It bounds memory: a table at the limit
// takes about 700 MB.
const MaxTags = 2_000_000

// ErrTooManyTags refuses a page with more than MaxTags.
var ErrTooManyTags = fmt.Errorf("the page has more than %d tags", MaxTags)

// Needs says what the readers of a tree look at, so that the rest need not be parsed.
// Comments, style sheets, scripts and the inside of SVG are never among it.
type Needs struct {
	// Attribute reports whether an attribute of the Lexer's current tag could matter.
	Attribute func(*Lexer, Attribute) bool
	// Metadata asks for the meta and link elements, and JSON-LD.
	Metadata bool
	// Structure asks for every element and space, even one that could not change the page's text.
	Structure bool
}

// A Parser reuses its buffers from page to page. The zero value is ready.
type Parser struct {
	slimmer slimmer
	spare   int // tags that the noscript elements of the current page may still add
}

// A Document is a parsed page.
type Document struct {
	Root      *html.Node
	Flattened bool // the page was too deep or too broken to parse as it was
	BaseHref  string
}

// Parse parses valid UTF-8. With needs nil, the tree holds everything.
// A noscript element that holds content is replaced by that content.
func (p *Parser) Parse(src []byte, needs *Needs) (Document, error) {
	p.spare = MaxTags
	doc, err := p.parse(src, needs)
	if err != nil {
		return Document{}, err
	}
	return doc, p.finish(&doc, needs)
}

func (p *Parser) parse(src []byte, needs *Needs) (Document, error) {
	slim, ruinous := p.slimmer.slim(src, needs)
	if p.spare -= p.slimmer.census.tags; p.spare < 0 {
		return Document{}, ErrTooManyTags
	}
	if !ruinous {
		if root, err := html.Parse(bytes.NewReader(slim)); err == nil {
			return Document{Root: root}, nil
		}
	}
	// The parser gives up at 512 open elements. A table takes four for each one that flatten counts.
	root, err := html.Parse(bytes.NewReader(flatten(nil, src, 120)))
	if err != nil {
		root, err = html.Parse(bytes.NewReader(flatten(nil, src, 0)))
	}
	return Document{Root: root, Flattened: true}, err
}
