package markdown

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
)

// math writes a formula as the TeX that it was made from, where the page has that, else as a line of text.
func (w *writer) math(n *html.Node) {
	w.seam = max(w.seam, apartSeam)
	tex := dom.Collapse(texOf(n), func(c rune) bool { return c <= ' ' || 0x7f <= c && c <= 0xa0 })
	switch {
	case tex == "":
		w.formula(n)
	case w.style != Markdown || w.code > 0:
		w.text(tex)
	default:
		// A reader that knows no math must not find a tag, a link or a cell's end in it.
		tex = strings.ReplaceAll(strings.ReplaceAll(tex, "<", "< "), "](", "] (")
		if w.inCell {
			tex = strings.ReplaceAll(tex, "|", `\|`)
		}
		dollars := "$"
		if dom.Attr(n, "display") == "block" {
			dollars = "$$"
		}
		w.begin("x")
		w.out = append(append(append(w.out, dollars...), tex...), dollars...)
		w.lastText = "x"
	}
	w.seam = apartSeam
}

func texOf(math *html.Node) string {
	semantics := math.FirstChild
	for semantics != nil && semantics.Data != "semantics" {
		semantics = semantics.NextSibling
	}
	for n := semantics; n != nil; n = dom.Next(n, math, n == semantics) {
		if n.DataAtom == atom.Annotation && dom.Attr(n, "encoding") == "application/x-tex" && n.FirstChild != nil {
			return n.FirstChild.Data
		}
	}
	return dom.Attr(math, "alttext")
}

// formula spells out MathML's layout, without which a half would read as 12.
func (w *writer) formula(n *html.Node) {
	var between [2]string
	switch n.Data {
	case "mfrac":
		between[0] = "/"
	case "msup", "mover":
		between[0] = "^"
	case "msub", "munder":
		between[0] = "_"
	case "msubsup", "munderover":
		between = [2]string{"_", "^"}
	case "mroot":
		between[0] = "^1/"
	case "msqrt":
		w.text("√(")
		defer w.text(")")
	case "mtd", "mtr":
		w.owe(spaceGap)
	}
	i := -1
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		switch {
		case child.Type == html.TextNode:
			w.text(strings.TrimSpace(child.Data))
		case child.Type != html.ElementNode || dom.IsUnseen(child):
		case child.Namespace == "":
			w.element(child)
		default:
			if 0 <= i && i < len(between) {
				w.text(between[i])
			}
			i++
			grouped := between[0] != "" && child.Data == "mrow" && child.FirstChild != child.LastChild
			if grouped {
				w.text("(")
			}
			w.formula(child)
			if grouped {
				w.text(")")
			}
		}
	}
}
