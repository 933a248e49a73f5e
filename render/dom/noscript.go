package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A noscript element with less text than this is a notice, unless the page has still less.
const noticeBytes = 300

// finish finds the base URL and unwraps the noscript elements that hold content.
func (p *Parser) finish(doc *Document, needs *Needs) error {
	var noscripts []*html.Node
	hasBase := false
	for n := range Elements(doc.Root) {
		if n.DataAtom == atom.Base && !hasBase {
			doc.BaseHref, hasBase = Lookup(n, "href")
		} else if n.DataAtom == atom.Noscript && n.FirstChild != nil {
			noscripts = append(noscripts, n)
		}
	}
	body := Body(doc.Root)
	if body == nil || noscripts == nil {
		return nil
	}
	if needs != nil { // the content may land in a pre, where every space counts
		needs = new(*needs)
		needs.Structure = true
	}
	shown, top := textLength(body, noticeBytes), body.FirstChild
	for _, n := range noscripts {
		src := []byte(n.FirstChild.Data)
		placeholder := placeholderBefore(n)
		if placeholder == nil && !isContent(src, shown) {
			continue
		}
		inner, err := p.parse(append([]byte("<body>"), src...), needs)
		if err != nil {
			return err
		}
		parent, next := n.Parent, n.NextSibling
		parent.RemoveChild(n)
		if parent.DataAtom == atom.Head {
			parent, next = body, top
		}
		for from := Body(inner.Root); from != nil && from.FirstChild != nil; {
			child := from.FirstChild
			from.RemoveChild(child)
			parent.InsertBefore(child, next)
		}
		if placeholder != nil {
			placeholder.Parent.RemoveChild(placeholder)
		}
	}
	return nil
}

// placeholderBefore finds the image with no address that a script would have filled from the noscript after it.
func placeholderBefore(noscript *html.Node) *html.Node {
	n := noscript.PrevSibling
	for n != nil && showsNothing(n) {
		n = n.PrevSibling
	}
	if n == nil || n.DataAtom != atom.Img || ImageSource(n) != "" || !strings.Contains(noscript.FirstChild.Data, "<img") {
		return nil
	}
	return n
}

func showsNothing(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Meta, atom.Link, atom.Script, atom.Style:
		return true
	}
	return n.Type == html.CommentNode || n.Type == html.TextNode && strings.TrimSpace(n.Data) == ""
}

func isContent(src []byte, shown int) bool {
	var text []byte
	for l := NewLexer(src); len(text) < noticeBytes && l.Next(); {
		if l.Kind == Text {
			text = append(text, strings.TrimSpace(l.Raw())...)
		}
	}
	if len(text) >= noticeBytes {
		return true
	}
	lower := strings.ToLower(string(text))
	return len(text) > shown && !strings.Contains(lower, "javascript") && !strings.Contains(lower, "enable js")
}

// textLength counts the bytes of text below root, spaces aside, up to limit.
func textLength(root *html.Node, limit int) (length int) {
	for n := root.FirstChild; n != nil && length < limit; n = Next(n, root, !IsUnseen(n)) {
		for i := 0; n.Type == html.TextNode && i < len(n.Data) && length < limit; i++ {
			if !isSpace(n.Data[i]) {
				length++
			}
		}
	}
	return length
}
