package pdf

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// marker is what starts an item of a list.
type marker struct {
	number string // "" for a bullet
	sure   bool   // no wrapped line of prose starts so
}

// isBullet knows the private-use characters too that word processors take from the Symbol and Wingdings fonts.
func isBullet(word string) bool {
	c, size := utf8.DecodeRuneInString(word)
	return size == len(word) && strings.ContainsRune("•◦▪▫■●○‣⁃∙·➢►\uf0b7\uf0a7\uf0d8\uf076", c)
}

func isNumbered(word string) bool {
	digits := word[:len(word)-1]
	_, err := strconv.ParseUint(digits, 10, 8)
	return err == nil && digits[0] != '0' && strings.ContainsAny(word[len(digits):], ".)")
}

func markerOf(l *line) (marker, bool) {
	switch first := l.words[0].text; {
	case len(l.words) == 1:
	case isBullet(first):
		return marker{sure: true}, true
	case first == "-" || first == "–" || first == "*":
		// Before a number it may be a minus sign.
		return marker{}, !strings.ContainsAny(l.words[1].text[:1], "0123456789$.")
	case isNumbered(first):
		return marker{number: first[:len(first)-1]}, true
	}
	return marker{}, false
}

// openList is a list that further items may join.
type openList struct {
	node         *html.Node
	left, indent float32 // of its last item's marker and text
}

// addItem adds an item to the open list at its indent, or starts a list.
func (c *composer) addItem(m marker, first *line) *html.Node {
	const deepest = 8
	tag, slack := atom.Ul, first.size
	if m.number != "" {
		tag = atom.Ol
	}
	for len(c.lists) > 1 && c.lists[len(c.lists)-1].left > first.left+slack {
		c.lists = c.lists[:len(c.lists)-1]
	}
	parent := c.root
	if n := len(c.lists); n > 0 {
		switch top := c.lists[n-1]; {
		case first.left > top.left+slack && first.left < top.left+8*slack && n < deepest:
			parent = top.node.LastChild
		case top.node.DataAtom == tag:
			parent, c.lists = top.node, c.lists[:n-1]
		default:
			parent, c.lists = top.node.Parent, c.lists[:n-1]
		}
	}
	if parent.DataAtom != tag {
		parent = addElement(parent, tag)
	}
	c.lists = append(c.lists, openList{parent, first.left, first.words[1].left})
	item := addElement(parent, atom.Li)
	if m.number != "" {
		item.Attr = []html.Attribute{{Key: "value", Val: m.number}}
	}
	return item
}

// container returns the item whose text l is aligned with, or else the document, and closes deeper lists.
func (c *composer) container(l *line) *html.Node {
	for ; len(c.lists) > 0; c.lists = c.lists[:len(c.lists)-1] {
		if top := c.lists[len(c.lists)-1]; abs(l.left-top.indent) < l.size/3 {
			return top.node.LastChild
		}
	}
	return c.root
}
