package render

import (
	"bytes"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
	"github.com/sheaf/sheaf/render/selector"
)

// filter cuts the tree down by include and exclude, and rewrites the html part to match.
// Both are matched against the whole page, before either changes it.
func filter(out *Output, root *html.Node, plan *Plan, search *selector.Search) {
	kept := slices.Collect(search.All(root, plan.include, true))
	if plan.include != nil && kept == nil {
		out.warn("include_tags matched nothing in the page")
	}
	dropped := slices.Collect(search.All(root, plan.exclude, true))
	for _, n := range dropped {
		// Without a stand-in, the words on either side of a block would join.
		if dom.IsBlock(n.DataAtom) || n.DataAtom == atom.Br {
			n.Parent.InsertBefore(&html.Node{Type: html.TextNode, Data: "\n"}, n)
		}
		n.Parent.RemoveChild(n)
	}
	kept = slices.DeleteFunc(kept, func(n *html.Node) bool {
		for n.Parent != nil {
			n = n.Parent
		}
		return n != root
	})
	if plan.html && plan.include != nil {
		out.Content.HTML = serialize(kept, "\n")
	} else if plan.html && dropped != nil {
		out.Content.HTML = serialize([]*html.Node{root}, "")
	}
	if plan.include != nil {
		keepOnly(root, kept)
	}
}

func serialize(nodes []*html.Node, between string) []byte {
	var buffer bytes.Buffer
	for i, n := range nodes {
		if i > 0 {
			buffer.WriteString(between)
		}
		// Render fails only on a void element with children, which SVG can hold. What came before is kept.
		_ = html.Render(&buffer, n)
	}
	return present(buffer.Bytes())
}

// keepOnly makes the kept elements the whole body. Rows stay in a table and items in a list;
// any other element becomes a block of its own.
func keepOnly(root *html.Node, kept []*html.Node) {
	body := dom.Body(root)
	if body == nil || slices.Contains(kept, body) || slices.Contains(kept, body.Parent) {
		return
	}
	var holders []*html.Node
	var holder, lastOwner *html.Node
	for _, n := range kept {
		owner := n
		switch {
		case n.DataAtom == atom.Tr && n.Parent.Parent.DataAtom == atom.Table:
			owner = n.Parent.Parent
		case n.DataAtom == atom.Li && (n.Parent.DataAtom == atom.Ul || n.Parent.DataAtom == atom.Ol):
			owner = n.Parent
		}
		if owner != lastOwner {
			holder, lastOwner = newElement(atom.Div), owner
			if owner != n {
				holder = newElement(owner.DataAtom)
			}
			if holders = append(holders, holder); holder.DataAtom == atom.Table {
				holder.AppendChild(newElement(atom.Tbody))
				holder = holder.FirstChild
			}
		}
		n.Parent.RemoveChild(n)
		holder.AppendChild(n)
	}
	for body.FirstChild != nil {
		body.RemoveChild(body.FirstChild)
	}
	for _, holder := range holders {
		body.AppendChild(holder)
	}
}

func newElement(tag atom.Atom) *html.Node {
	return &html.Node{Type: html.ElementNode, DataAtom: tag, Data: tag.String()}
}
