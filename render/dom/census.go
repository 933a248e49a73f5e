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
	nodes   int        // at most, copies aside; only survey counts them
	unsure  bool       // SVG or MathML may make the parser find other tags than the Lexer did
	roots   int        // html and body start tags; the parser merges each into the first, at quadratic cost
	copies  int        // the most that opening formatting elements again could cost, in nodes
	weight  int        // what it would cost now
	open    []unclosed // unclosed formatting elements, and the cells and the like that shield them from end tags
	unended int        // formatting elements in open
	crowded bool       // more than three of one name were open at once
}

type unclosed struct {
	tag    atom.Atom
	weight int // of a formatting element: its copies carry its attributes
}

// maxUnended is far above what pages leave open, and keeps searches of census.open short.
const maxUnended = 512

// maxTags bounds the parser's time, which for a stray end tag grows with the elements that are open.
const maxTags = 2 * MaxNodes

func censusOf(src []byte) (c census) {
	c.survey(NewLexer(src))
	return c
}

// survey counts the rest of l's tokens. It reports whether the parser would lose text:
// it ignores all that follows a template inside SVG or MathML.
func (c *census) survey(l *Lexer) (lost bool) {
	foreign := 0
	for c.tags <= maxTags && l.Next() {
		if l.Kind == Text {
			c.nodes++
			continue
		}
		c.count(l)
		c.nodes += nodesOf(l)
		switch {
		case l.Kind == Comment:
		case l.Atom == atom.Template:
			lost = lost || foreign > 0 && l.Kind == StartTag
		case l.Atom != atom.Svg && l.Atom != atom.Math:
		case l.Kind == EndTag:
			foreign = max(foreign-1, 0)
		case !l.selfClosing:
			foreign, c.unsure = foreign+1, true
		}
		l.foreign = foreign > 0
	}
	return lost
}

// nodesOf is the most nodes that the current tag or comment can make.
func nodesOf(l *Lexer) int {
	switch {
	case l.Kind == Comment, l.Kind == EndTag && (l.Atom == atom.P || l.Atom == atom.Br):
		return 1
	case l.Kind == EndTag:
		return 0
	}
	switch l.Atom {
	case atom.Table, atom.Caption, atom.Col, atom.Colgroup, atom.Thead, atom.Tbody, atom.Tfoot:
		return 4 + len(l.Attrs) // a cell after it brings a row and a section along
	}
	if hasRawText(l.Atom) {
		return 2 + len(l.Attrs)
	}
	return 1 + len(l.Attrs)
}

func (c *census) count(l *Lexer) {
	c.tags++
	if l.Kind == Comment || len(c.open) > maxUnended {
		return
	}
	switch tag := l.Atom; {
	case isFormatting(tag):
		c.formatting(unclosed{tag, 1 + len(l.Raw())/64}, l.Kind)
	case tag == atom.Html || tag == atom.Body:
		c.roots++
	default:
		c.shield(tag, l.Kind)
	}
	c.copies += c.weight
}

func (c *census) formatting(e unclosed, kind Kind) {
	last, same := -1, 0
	for i := len(c.open) - 1; i >= 0 && c.open[i].weight > 0; i-- {
		if c.open[i].tag == e.tag {
			last, same = max(last, i), same+1
		}
	}
	if last >= 0 && (kind == EndTag || e.tag == atom.A) {
		c.forget(c.open[last])
		c.open = slices.Delete(c.open, last, last+1)
	}
	if kind == StartTag {
		c.open = append(c.open, e)
		c.unended, c.weight = c.unended+1, c.weight+e.weight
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
				c.open = append(c.open, unclosed{tag: atom.Td})
			}
		}
	case atom.Table, atom.Object, atom.Applet, atom.Marquee, atom.Template, atom.Select:
		if kind == StartTag {
			c.open = append(c.open, unclosed{tag: tag})
		} else if i := c.innermost(tag); i >= 0 {
			c.endCell(i)
			c.open = slices.Delete(c.open, i, i+1)
		}
	}
}

func (c *census) innermost(tag atom.Atom) int {
	i := len(c.open) - 1
	for i >= 0 && c.open[i].tag != tag {
		i--
	}
	return i
}

func (c *census) endCell(table int) {
	cell := c.innermost(atom.Td)
	if cell < table {
		return
	}
	for _, e := range c.open[cell:] {
		c.forget(e)
	}
	c.open = c.open[:cell]
}

func (c *census) forget(e unclosed) {
	if e.weight > 0 {
		c.unended, c.weight = c.unended-1, c.weight-e.weight
	}
}

// ruinous reports whether a page of this size must be flattened before it is parsed.
func (c *census) ruinous(size int) bool {
	return len(c.open) > maxUnended || c.roots > 256 || c.copies > min(8*c.tags+size/4+20_000, maxTags)
}
