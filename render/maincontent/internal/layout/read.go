package layout

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
)

// The limits of a page that is judged. A block costs about 700 bytes by the time it is scored.
const (
	maxBlocks = 150_000
	maxNodes  = 1_000_000
)

// reader is the state of one walk over a body.
type reader struct {
	*Page
	current int32 // the open element
	block   Block // the block being read
	word    wordState
	outer   int32 // the outermost element visited since the block's first word
	run     int   // the first leaf of the block being read
	breaks  int   // <br> elements since the last word
}

// Read fills p from doc, which it leaves unchanged. A document with no body, or one past the limits, gives no elements.
func (p *Page) Read(doc *html.Node, jsonLD []string) {
	p.Release()
	p.Blocks, p.Elements, p.Tokens = p.Blocks[:0], p.Elements[:0], p.Tokens[:0]
	root := dom.Child(doc, atom.Html)
	p.readHead(dom.Child(root, atom.Head), jsonLD)
	body := dom.Child(root, atom.Body)
	if body == nil {
		return
	}
	r := reader{Page: p}
	r.block.Tokens.Start = int32(len(p.Tokens))
	p.Elements = append(p.Elements, Element{Tag: atom.Body, Box: true})
	p.Nodes = append(p.Nodes, body)
	for n := body.FirstChild; n != nil; {
		if len(p.Blocks) > maxBlocks || len(p.Elements)+len(p.Leaves) > maxNodes {
			p.Blocks, p.Elements = nil, nil
			return
		}
		if r.enter(n) {
			if n.FirstChild != nil {
				n = n.FirstChild
				continue
			}
			r.leave()
		}
		for n.NextSibling == nil && n.Parent != body {
			n = n.Parent
			r.leave()
		}
		n = n.NextSibling
	}
	r.endBlock()
	p.link()
}

// enter reads n and reports whether it opened an element.
func (r *reader) enter(n *html.Node) bool {
	if n.Type == html.TextNode {
		r.addLeaf(n)
		r.addText(n.Data)
		return false
	}
	if n.Type != html.ElementNode {
		return false
	}
	if isLeaf(n) {
		r.addEmbedded(n)
		return false
	}
	parent := &r.Elements[r.current]
	e := Element{Tag: n.DataAtom, Parent: r.current, Depth: parent.Depth + 1, Within: parent.Within | regionOf(n), Kind: parent.Kind}
	if kind, box := kindOf(n.DataAtom); box && parent.Within&InCode == 0 {
		r.endBlock()
		e.Kind, e.Box = kind, true
		if parent.Kind.IsHeading() {
			e.Kind = parent.Kind
		}
	} else if box {
		r.endWord()
	}
	if n.DataAtom == atom.A {
		r.block.Links++
	}
	r.current = int32(len(r.Elements))
	r.Elements = append(r.Elements, e)
	r.Nodes = append(r.Nodes, n)
	return true
}

func (r *reader) leave() {
	e := &r.Elements[r.current]
	if e.Box {
		r.endBlock()
	}
	r.current = e.Parent
	r.outer = min(r.outer, r.current)
}

func (r *reader) addLeaf(n *html.Node) {
	r.Leaves = append(r.Leaves, Leaf{Node: n, Parent: r.current, Block: int32(len(r.Blocks))})
}

func (r *reader) addEmbedded(n *html.Node) {
	inCode := r.Elements[r.current].Within&InCode != 0
	if n.DataAtom == atom.Hr && !inCode {
		r.endBlock()
	}
	r.addLeaf(n)
	r.endWord()
	switch n.DataAtom {
	case atom.Img, atom.Picture:
		r.block.Images++
	case atom.Br:
		// Older pages and forums part their paragraphs with two line breaks.
		if r.breaks++; r.breaks > 1 && !inCode {
			r.endBlock()
		}
	}
}

func (r *reader) addText(text string) {
	b := &r.block
	letters, words := b.Letters, b.Words
	r.scan(text)
	if b.Letters == letters {
		return
	}
	if letters == 0 {
		r.outer = r.current
	}
	b.Owner, r.breaks = r.outer, 0
	within, added := r.Elements[r.current].Within, b.Words-words
	if within&InLink != 0 {
		b.LinkWords += added
	}
	if within&InBold != 0 {
		b.BoldWords += added
	}
	if within&InControl != 0 {
		b.ButtonWords += added
	}
}

func (r *reader) endBlock() {
	if r.run == len(r.Leaves) {
		return
	}
	r.endWord()
	var images int32
	if b := &r.block; b.Words == 0 {
		images = b.Images
		for i := r.run; i < len(r.Leaves); i++ {
			r.Leaves[i].Loose = true
		}
	} else {
		b.Tokens.End = int32(len(r.Tokens))
		for _, word := range r.Words(b.Tokens) {
			b.Hash = mix(b.Hash, word)
		}
		b.Hash |= 1
		r.Blocks = append(r.Blocks, *b)
	}
	r.block = Block{Tokens: Span{Start: int32(len(r.Tokens))}, Counts: Counts{Images: images}}
	r.run = len(r.Leaves)
}

// link gives each element that holds text its blocks, group, tokens and path.
func (p *Page) link() {
	start := len(p.Tokens)
	for i, b := range p.Blocks {
		p.Elements[b.Owner].Blocks.add(Span{int32(i), int32(i + 1)})
	}
	for i := len(p.Elements) - 1; i > 0; i-- {
		if e := &p.Elements[i]; e.Blocks.Len() > 0 {
			p.Elements[e.Parent].Blocks.add(e.Blocks)
		}
	}
	for i := range p.Elements {
		e := &p.Elements[i]
		if e.Blocks.Len() == 0 {
			continue
		}
		parent := &p.Elements[e.Parent]
		e.Group = e.Parent
		if parent.Blocks == e.Blocks {
			e.Group = parent.Group
		}
		e.Tokens = p.addMarkup(p.Nodes[i])
		// The tag and the first word of the class tell siblings of one template from others.
		e.Path = parent.Path
		for _, token := range p.Words(e.Tokens)[:min(2, e.Tokens.Len())] {
			e.Path = mix(e.Path, token)
		}
	}
	p.Markup = p.addDistinct(p.Tokens[start:])
}

func (s *Span) add(other Span) {
	if s.Len() == 0 {
		*s = other
		return
	}
	s.Start, s.End = min(s.Start, other.Start), max(s.End, other.End)
}
