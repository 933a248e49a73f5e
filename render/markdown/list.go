package markdown

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
)

// maxNumber is the highest number that Markdown takes for a list item's.
const maxNumber = 999_999_999

type list struct {
	kind       containerKind
	next, step int
	depth      int       // of containers, at its items
	nested     bool      // it is inside an item
	last       container // the latest item that had content
	lastLine   int       // the line that ended that item; 0 before there is one
	lastLoose  bool      // that item had a blank line in it
}

func (w *writer) list(n *html.Node) {
	outer := w.items
	items := list{step: 1, next: 1}
	if n.DataAtom == atom.Ol {
		items.kind = numbered
		if _, reversed := dom.Lookup(n, "reversed"); reversed {
			items.step, items.next = -1, countItems(n)
		}
		items.next = number(n, "start", items.next)
	}
	// A list straight inside a list is invalid, and browsers show it under the item before.
	depth := len(w.containers)
	if outer != nil && outer.depth == depth && outer.lastLine == w.lines && outer.lastLine > 0 && depth < maxContainers {
		w.containers = append(w.containers, outer.last)
	}
	items.depth = len(w.containers)
	items.nested = items.depth > 0 && w.containers[items.depth-1].kind != quoted
	w.items = &items
	w.block(n)
	w.items = outer
	if len(w.containers) > depth {
		w.containers, outer.lastLine = w.containers[:depth], w.lines
	}
}

func (w *writer) item(n *html.Node) {
	items := w.items
	if items == nil {
		items = &w.strays
	}
	items.next = number(n, "value", items.next)
	c := container{kind: items.kind, number: min(max(items.next, 0), maxNumber)}
	items.next += items.step
	if items.lastLine > 0 {
		c.tight = items.lastLine == w.lines && !items.lastLoose
	} else {
		c.tight = items.nested && (c.kind == bulleted || c.number == 1) // no other number may interrupt a paragraph
	}
	lines, paragraphs := w.lines, w.paragraphs
	w.within(c, n)
	if w.lines > lines {
		if !c.tight && lines > 0 {
			paragraphs++ // the blank line before the item
		}
		c.opened = true
		items.last, items.lastLine, items.lastLoose = c, w.lines, w.paragraphs > paragraphs
	}
}

func countItems(n *html.Node) (count int) {
	for item := n.FirstChild; item != nil; item = item.NextSibling {
		if item.DataAtom == atom.Li {
			count++
		}
	}
	return count
}

// number reads the digits that an attribute starts with, as browsers do.
func number(n *html.Node, key string, fallback int) int {
	text := strings.TrimSpace(dom.Attr(n, key))
	digits := len(text) - len(strings.TrimLeft(text, "0123456789"))
	if digits == 0 {
		return fallback
	}
	value, _ := strconv.Atoi(text[:digits]) // which gives its highest value for too many digits
	return min(value, maxNumber)
}
