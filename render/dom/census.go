package dom

import (
	"slices"

	"golang.org/x/net/html/atom"
)

// A census counts a page's tags before it is parsed, to foresee the pages that would cost the parser
// far more than their size. The parser copies every unclosed formatting element into each later block,
// so that 18 KB can make 800,000 nodes, and it cannot be stopped once it has begun.
type census struct {
	tags    int
	roots   int         // html and body start tags; the parser merges each into the first, at quadratic cost
	copies  int         // at most this many formatting elements are opened again
	open    []atom.Atom // unclosed formatting elements, and the cells and the like that shield them from end tags
	unended int         // formatting elements in open
	crowded bool        // more than three of one name were open at once
}

// maxUnended is far above what pages leave open, and keeps searches of census.open short.
const maxUnended = 512

func (c *census) count(l *Lexer) {
	c.tags++
	if l.Kind == Comment || len(c.open) > maxUnended {
		return
	}
	switch tag := l.Atom; {
	case isFormatting(tag):
		c.formatting(tag, l.Kind)
	case tag == atom.Html || tag == atom.Body:
		c.roots++
	default:
		c.shield(tag, l.Kind)
	}
	c.copies += c.unended
}

func (c *census) formatting(tag atom.Atom, kind Kind) {
	last, same := -1, 0
	for i := len(c.open) - 1; i >= 0 && isFormatting(c.open[i]); i-- {
		if c.open[i] == tag {
			last, same = max(last, i), same+1
		}
	}
	if last >= 0 && (kind == EndTag || tag == atom.A) {
		c.open = slices.Delete(c.open, last, last+1)
		c.unended--
	}
	if kind == StartTag {
		c.open = append(c.open, tag)
		c.unended++
		c.crowded = c.crowded || same >= 3
	}
}

// shield follows the elements that an end tag inside cannot reach past. The end of a cell also
// ends the formatting begun in it.
func (c *census) shield(tag atom.Atom, kind Kind) {
	switch tag {
	case atom.Td, atom.Th:
		if table := c.innermost(atom.Table); table >= 0 {
			c.endCell(table)
			if kind == StartTag {
				c.open = append(c.open, atom.Td)
			}
		}
	case atom.Table, atom.Object, atom.Applet, atom.Marquee, atom.Template, atom.Select:
		if kind == StartTag {
			c.open = append(c.open, tag)
		} else if i := c.innermost(tag); i >= 0 {
			c.endCell(i)
			c.open = slices.Delete(c.open, i, i+1)
		}
	}
}

func (c *census) innermost(tag atom.Atom) int {
	i := len(c.open) - 1
	for i >= 0 && c.open[i] != tag {
		i--
	}
	return i
}

func (c *census) endCell(table int) {
	cell := c.innermost(atom.Td)
	if cell < table {
		return
	}
	for _, tag := range c.open[cell:] {
		if isFormatting(tag) {
			c.unended--
		}
	}
	c.open = c.open[:cell]
}

// ruinous reports whether the page must be flattened before it is parsed.
func (c *census) ruinous() bool {
	return len(c.open) > maxUnended || c.roots > 256 || c.copies > min(8*c.tags+50_000, MaxTags)
}
