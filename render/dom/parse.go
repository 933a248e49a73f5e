// Package dom parses a page into an x/net/html tree, quickly and within limits, and helps to read the tree.
package dom

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/net/html"
)

// MaxNodes is the most elements, attributes, comments and runs of text that are parsed of one page.
// Each takes NodeBytes, with its share of what the writers keep.
const (
	MaxNodes  = 2_000_000
	NodeBytes = 150
)

// maxDepth bounds the recursion of a tree's readers. The parser stops at 512 open elements, but the end of a
// form or a link can leave an element open inside a closed one.
const maxDepth = 4096

// ErrTooLarge refuses a page with more than MaxNodes, or with more tags than so many elements would have.
var ErrTooLarge = fmt.Errorf("the page has more than %d elements, attributes and runs of text", MaxNodes)

// Needs says what the readers of a tree look at, so that the rest need not be parsed.
// Comments, style sheets, scripts and the inside of SVG are not among it, unless Whole asks for them.
type Needs struct {
	// Attribute reports whether an attribute of the Lexer's current tag could matter.
	Attribute func(*Lexer, Attribute) bool
	// Metadata asks for the meta and link elements, and JSON-LD.
	Metadata bool
	// Structure asks for every element and space, even one that could not change the page's text.
	Structure bool
	// Whole, if set, reports whether the Lexer's current start tag must stay as it is, with any raw text.
	// It needs Structure.
	Whole func(*Lexer) bool
}

// A Parser reuses its buffers from page to page. The zero value is ready.
type Parser struct {
	Limit int // of nodes, if not MaxNodes

	slimmer slimmer
	spare   int // nodes that the noscript elements of the current page may still add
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
	p.spare = cmp.Or(p.Limit, MaxNodes)
	doc, err := p.parse(src, needs)
	if err != nil {
		return Document{}, err
	}
	return doc, p.finish(&doc, needs)
}

func (p *Parser) parse(src []byte, needs *Needs) (Document, error) {
	slim, ruinous := p.slimmer.slim(src, needs)
	if p.slimmer.census.tags > maxTags {
		return Document{}, ErrTooLarge
	}
	if !ruinous {
		if root, err := p.build(slim, p.slimmer.census); root != nil || err != nil {
			return Document{Root: root}, err
		}
	}
	// The parser gives up at 512 open elements. A table takes four for each one that flatten counts.
	for _, depth := range [...]int{120, 0} {
		flat := flatten(make([]byte, 0, len(src)), src, depth)
		if root, err := p.build(flat, censusOf(flat)); root != nil || err != nil {
			return Document{Root: root, Flattened: true}, err
		}
	}
	return Document{}, ErrTooLarge
}

// build parses src, of which c is the census. It gives neither a tree nor an error for a page to flatten.
func (p *Parser) build(src []byte, c census) (*html.Node, error) {
	nodes, depth := len(src), 0 // no node takes less than a byte, which spares most pages a count
	if nodes > p.spare {
		if nodes = censusOf(src).nodes; nodes > p.spare {
			return nil, ErrTooLarge
		}
	}
	parse := func() (*html.Node, error) {
		if c.unsure || nodes+c.copies > p.spare {
			return html.Parse(newWatchedReader(bytes.NewReader(src), min(nodes, 3*c.tags)*NodeBytes+4*len(src)))
		}
		return html.Parse(bytes.NewReader(src))
	}
	root, err := parse()
	if errors.Is(err, errHeapGrew) {
		runtime.GC()
		root, err = parse() // it may have been a neighbour that grew
	}
	if err != nil {
		return nil, nil
	}
	if c.unsure || c.tags+c.copies > 8*maxDepth || nodes > MaxNodes/8 || p.spare < MaxNodes {
		nodes, depth = measure(root)
	}
	if nodes > p.spare || depth > maxDepth {
		return nil, nil
	}
	p.spare -= nodes
	return root, nil
}

func measure(root *html.Node) (nodes, deepest int) {
	for n, depth := root.FirstChild, 1; n != nil; {
		nodes, deepest = nodes+1+len(n.Attr), max(deepest, depth)
		if n.FirstChild != nil {
			n, depth = n.FirstChild, depth+1
			continue
		}
		for n != root && n.NextSibling == nil {
			n, depth = n.Parent, depth-1
		}
		n = n.NextSibling
	}
	return nodes, deepest
}
