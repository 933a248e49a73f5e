// Package layout cuts an HTML tree into blocks of text and measures them.
// It is shared by the extractor and its training program, so that both see a page alike.
package layout

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Span is a half-open range of indexes.
type Span struct{ Start, End int32 }

// Len is the number of indexes in s.
func (s Span) Len() int32 { return s.End - s.Start }

// Block is a run of text that a browser would show as one paragraph, cell or item.
// A preformatted element is always one block.
type Block struct {
	Owner  int32 // the innermost element that holds all of the text
	Tokens Span  // its words in Page.Tokens
	Hash   uint32
	Counts
}

// Counts are the measures of a block's text.
type Counts struct {
	Words, Letters         int32
	LinkWords, Links       int32
	BoldWords, ButtonWords int32
	Capitals, Digits       int32
	Stops, Commas, Prices  int32
	Images                 int32 // inside it, or between it and the block before
	Last                   Ending
}

// Element is one element of the body. A parent always comes before its children in Page.Elements.
type Element struct {
	Parent int32 // the body is its own parent
	Group  int32 // the nearest ancestor that holds more blocks than this element
	Blocks Span  // the blocks that lie wholly inside it
	Tokens Span  // the words of its tag, class, id and role in Page.Tokens
	Tag    atom.Atom
	Path   uint32
	Depth  int32
	Within Region // its own and its ancestors'
	Kind   Kind   // its own, or for an inline element that of the box around it
	Box    bool   // it starts and ends a block
}

// Leaf is a node whose inside is not looked at: text, an image, a line break, a frame.
type Leaf struct {
	Node   *html.Node
	Parent int32
	Block  int32 // the block that it is part of, or else the next block
	Loose  bool  // it is part of no block
}

// Page is the flat form of one document. Read reuses its memory.
type Page struct {
	Blocks   []Block
	Elements []Element
	Tokens   []uint32 // word hashes, never zero
	Head     Head
	Markup   Span // in Tokens: each markup token of the page, once

	Nodes  []*html.Node // beside Elements
	Leaves []Leaf
}

// Release drops the page's references to its tree.
func (p *Page) Release() {
	clear(p.Nodes)
	clear(p.Leaves)
	p.Nodes, p.Leaves = p.Nodes[:0], p.Leaves[:0]
}

// Words returns the hashes that s names.
func (p *Page) Words(s Span) []uint32 { return p.Tokens[s.Start:s.End] }

// Owner returns the innermost element that holds block i.
func (p *Page) Owner(i int) *Element { return &p.Elements[p.Blocks[i].Owner] }

// Enclosing returns the innermost element that holds block i and another block, or else the body.
func (p *Page) Enclosing(i int) int32 {
	if e := p.Owner(i); e.Blocks.Len() == 1 {
		return e.Group
	}
	return p.Blocks[i].Owner
}

// Resize returns s with length n and every value zero, in the same memory if it fits.
func Resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+n/4)
	}
	s = s[:n]
	clear(s)
	return s
}
