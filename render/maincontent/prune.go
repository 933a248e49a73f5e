package maincontent

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
	"github.com/sheaf/sheaf/render/maincontent/internal/layout"
)

// pruner removes from a tree what its kept blocks do not need.
type pruner struct {
	page   *layout.Page
	keep   []bool  // by block
	before []int32 // the kept words before each block
	total  []int32 // all words before each block
	holder []int32 // by element: itself or its nearest ancestor that holds text
	needed []bool  // by element
}

func (r *pruner) prune(p *layout.Page, keep []bool) {
	r.page, r.keep = p, keep
	r.measure()
	r.needed = layout.Resize(r.needed, len(p.Elements))
	for _, leaf := range p.Leaves {
		switch {
		case r.wants(leaf):
			r.needed[leaf.Parent] = true
		case leaf.Loose && leaf.Node.Type == html.TextNode && isSpace(leaf.Node.Data):
		default:
			leaf.Node.Parent.RemoveChild(leaf.Node)
		}
	}
	for i := len(p.Elements) - 1; i > 0; i-- {
		if r.needed[i] {
			r.needed[p.Elements[i].Parent] = true
		}
	}
	r.needed[0] = true
	for i := 1; i < len(p.Elements); i++ {
		if e := &p.Elements[i]; !r.needed[i] && r.needed[e.Parent] {
			drop(p.Nodes[i], e)
		}
	}
}

func (r *pruner) measure() {
	p := r.page
	r.before, r.total = layout.Resize(r.before, len(p.Blocks)+1), layout.Resize(r.total, len(p.Blocks)+1)
	for i, b := range p.Blocks {
		r.before[i+1], r.total[i+1] = r.before[i], r.total[i]+b.Words
		if r.keep[i] {
			r.before[i+1] += b.Words
		}
	}
	r.holder = layout.Resize(r.holder, len(p.Elements))
	for i := range p.Elements {
		r.holder[i] = int32(i)
		if e := &p.Elements[i]; e.Blocks.Len() == 0 {
			r.holder[i] = r.holder[e.Parent]
		}
	}
}

// wants reports whether a leaf is content. One that stands in no block, such as an image, is content
// if kept text is near it and the text around it is mostly kept.
func (r *pruner) wants(leaf layout.Leaf) bool {
	if tag := leaf.Node.DataAtom; tag == atom.Select || tag == atom.Textarea {
		return false
	}
	if !leaf.Loose {
		return r.keep[leaf.Block]
	}
	const furniture = layout.InNav | layout.InControl | layout.InDialog
	if leaf.Node.Type == html.TextNode && isSpace(leaf.Node.Data) || r.page.Elements[leaf.Parent].Within&furniture != 0 {
		return false
	}
	around := r.page.Elements[r.holder[leaf.Parent]]
	if around.Tag == atom.Figure {
		// An image does not go with its caption.
		around = r.page.Elements[around.Group]
	}
	span := around.Blocks
	near := layout.Span{Start: max(leaf.Block-2, span.Start), End: min(leaf.Block+2, span.End)}
	return near.Len() > 0 && over(r.before, near) > 0 && 2*over(r.before, span) > over(r.total, span)
}

func over(sums []int32, s layout.Span) int32 { return sums[s.End] - sums[s.Start] }

func isSpace(text string) bool {
	for i := range len(text) {
		if text[i] > ' ' {
			return false
		}
	}
	return true
}

// drop takes an element with no content out of its parent, which has some.
func drop(n *html.Node, e *layout.Element) {
	switch {
	case e.Tag == atom.Td || e.Tag == atom.Th || e.Tag == atom.Li && n.Parent.DataAtom == atom.Ol:
		// An empty cell holds the others in their columns, and an empty item the others to their numbers.
		for n.FirstChild != nil {
			n.RemoveChild(n.FirstChild)
		}
	case e.Box && isInline(n.PrevSibling):
		// The text on its two sides must not run together.
		n.Parent.InsertBefore(&html.Node{Type: html.ElementNode, DataAtom: atom.Div, Data: "div"}, n)
		n.Parent.RemoveChild(n)
	case e.Box || e.Blocks.Len() > 0:
		n.Parent.RemoveChild(n)
	}
}

func isInline(n *html.Node) bool {
	for n != nil && n.Type == html.TextNode && isSpace(n.Data) {
		n = n.PrevSibling
	}
	return n != nil && !dom.IsBlock(n.DataAtom)
}
