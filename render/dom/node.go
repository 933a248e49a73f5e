package dom

import (
	"iter"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Attr is the value of an attribute, or "".
func Attr(n *html.Node, key string) string {
	value, _ := Lookup(n, key)
	return value
}

// Lookup is the value of an attribute, and whether the element has it.
func Lookup(n *html.Node, key string) (string, bool) {
	for i := range n.Attr {
		if n.Attr[i].Key == key {
			return n.Attr[i].Val, true
		}
	}
	return "", false
}

// Collapse puts text on one line, with one space for each run of what isSpace accepts, and none at its ends.
func Collapse(text string, isSpace func(rune) bool) string {
	var line strings.Builder
	line.Grow(len(text))
	for word := range strings.FieldsFuncSeq(text, isSpace) {
		if line.Len() > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(word)
	}
	return line.String()
}

// Next is the node after n in document order, inside root. It passes over n's children unless descend is set.
func Next(n, root *html.Node, descend bool) *html.Node {
	if descend && n.FirstChild != nil {
		return n.FirstChild
	}
	for ; n != root; n = n.Parent {
		if n.NextSibling != nil {
			return n.NextSibling
		}
	}
	return nil
}

// Elements yields the HTML elements below root in document order. It leaves out SVG, MathML and inert templates.
func Elements(root *html.Node) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		for n := root.FirstChild; n != nil; {
			live := n.Type == html.ElementNode && n.Namespace == "" && !IsInert(n)
			if live && !yield(n) {
				return
			}
			n = Next(n, root, live)
		}
	}
}

// Child is n's first child element of a kind, or nil.
func Child(n *html.Node, tag atom.Atom) *html.Node {
	if n == nil {
		return nil
	}
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		if child.DataAtom == tag {
			return child
		}
	}
	return nil
}

// Body is a document's body, or nil for a frameset.
func Body(doc *html.Node) *html.Node { return Child(Child(doc, atom.Html), atom.Body) }

// IsInert reports whether n is a template for scripts. A declarative shadow root is a template too, but is shown.
func IsInert(n *html.Node) bool {
	return n.DataAtom == atom.Template && Attr(n, "shadowrootmode") == ""
}

// IsUnseen reports whether an element's children are no part of the page's text.
func IsUnseen(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Head, atom.Title, atom.Script, atom.Style, atom.Noscript, atom.Noembed, atom.Noframes, atom.Iframe,
		atom.Svg, atom.Datalist, atom.Rp, atom.Video, atom.Audio, atom.Annotation, atom.AnnotationXml:
		return true
	}
	return IsInert(n)
}
