package dom

import (
	"bytes"
	"strings"

	"golang.org/x/net/html/atom"
)

// A nest holds the innermost open elements for as long as the page is well nested: each element stands where
// it may, and is closed by its own end tag. The parser then builds just what is written, so it is safe to
// leave out what shows no text: indentation, empty elements, wrappers around other blocks. That saves
// a fifth of a page's time. At anything else the nest is emptied, and starts again from the next element.
type nest struct {
	open       []element
	formatting int // in open

	// Elements that change how their content is read. They count until they are seen to close in a nest.
	pres, buttons int

	space bool  // white space is held back
	quiet bool  // nothing has shown since the edge of a block
	last  child // the element that ends the output, if it closed in the nest
}

type element struct {
	name           string
	tag            atom.Atom
	start, content int  // where its start tag and its content begin in the output
	bare           bool // no attribute was kept
	takesBlocks    bool // a block can open in it without closing a paragraph
	linked         bool // it is a link, or inside one
	keepsSpace     bool
	leadsWithBlock bool
	wasQuiet       bool // as things stood before its start tag
	before         child
}

type child struct {
	tag                        atom.Atom
	start, content, close, end int
	bare                       bool
}

func (s *slimmer) text(text string) {
	if s.needs.Structure || s.nest.pres > 0 {
		s.out, s.joins = append(s.out, text...), true
		return
	}
	start, end := skipSpace(text, 0), len(text)
	if start == end && !s.joins {
		s.nest.space = !s.nest.quiet
		return
	}
	for end > start && isSpace(text[end-1]) {
		end--
	}
	if s.nest.space { // a comment lay between, and in a table the two texts go different ways
		s.out = append(s.out, " "+emptyComment...)
	}
	s.out = append(s.out, text[max(start-1, 0):min(end+1, len(text))]...)
	s.joins, s.nest.space, s.nest.quiet = true, false, false
}

// payHeldSpace writes the white space that was held back, unless it borders on a block.
func (s *slimmer) payHeldSpace(atBlock bool) {
	if s.nest.space && !atBlock {
		s.out = append(s.out, ' ')
	}
	s.nest.space = false
}

func (s *slimmer) startTag(l *Lexer, whole bool) {
	n, tag := &s.nest, l.Atom
	// The parser opens unclosed formatting again at any text, even a space.
	sure := s.census.unended == n.formatting && !s.needs.Structure
	block := isNestingBlock(tag)
	if tag == atom.Svg && n.quiet && len(n.open) > 0 {
		return
	}
	s.payHeldSpace(block && sure)
	if !sure || !s.fits(tag) {
		n.open, n.formatting = n.open[:0], 0
		sure = sure && s.census.unended == 0
	}
	e := element{name: l.Name, tag: tag, start: len(s.out), wasQuiet: n.quiet, before: n.last}
	s.begun, s.joins = true, tag == atom.Pre || tag == atom.Listing // which drop a first line end
	switch {
	case whole || tag == atom.Math:
		s.out = append(s.out, l.Raw()...)
	case tag == atom.Svg:
		s.out = appendTag(s.out, l, s.needs.Attribute)
		s.out = append(s.out[:len(s.out)-len(">")], " />"...)
	default:
		s.out = appendTag(s.out, l, s.needs.Attribute)
	}
	// An attribute that was kept and names the white-space property may make a pre of any element.
	if e.keepsSpace = s.joins || tag != atom.A && !isVoid(tag) && !hasRawText(tag) && bytes.Contains(s.out[e.start:], []byte("white")); e.keepsSpace {
		n.pres++
	} else if tag == atom.Button {
		n.buttons++
	}
	s.joins = n.pres > 0
	n.quiet = sure && n.pres == 0 && (block || n.quiet && (tag == atom.A || tag == atom.Span || tag == atom.I))
	if !sure || isVoid(tag) || hasRawText(tag) || tag == atom.Svg || tag == atom.Math || isIrregular(tag) {
		return
	}
	e.content, e.takesBlocks, e.linked = len(s.out), block, tag == atom.A
	e.bare = e.content-e.start == len(e.name)+len("<>")
	if len(n.open) > 0 {
		parent := &n.open[len(n.open)-1]
		parent.leadsWithBlock = parent.leadsWithBlock || block && e.start == parent.content
		e.takesBlocks, e.linked = block || parent.takesBlocks, e.linked || parent.linked
	}
	e.takesBlocks = e.takesBlocks && tag != atom.P
	if isFormatting(tag) {
		n.formatting++
	}
	if n.open = append(n.open, e); len(n.open) > maxUnended {
		n.open, n.formatting = n.open[:0], 0
	}
}

// fits reports whether a start tag leaves every element of the nest open.
func (s *slimmer) fits(tag atom.Atom) bool {
	if len(s.nest.open) == 0 {
		return true
	}
	switch parent := &s.nest.open[len(s.nest.open)-1]; {
	case tag == atom.A:
		return !parent.linked
	case tag == atom.Li:
		return parent.tag == atom.Ul || parent.tag == atom.Ol
	case tag == atom.Dd || tag == atom.Dt:
		return parent.tag == atom.Dl
	case tag == atom.Button:
		return s.nest.buttons == 0
	case tag == atom.Input:
		return s.census.innermost(atom.Select) < 0
	case isNestingBlock(tag):
		return parent.takesBlocks && (HeadingLevel(tag) == 0 || HeadingLevel(parent.tag) == 0)
	}
	return !isIrregular(tag)
}

func (s *slimmer) endTag(l *Lexer) {
	n := &s.nest
	s.joins = n.pres > 0
	top := len(n.open) - 1
	if top < 0 || n.open[top].tag != l.Atom || l.Atom == 0 && !strings.EqualFold(n.open[top].name, l.Name) {
		s.payHeldSpace(false)
		s.out = appendTag(s.out, l, nil)
		n.open, n.formatting, n.quiet = n.open[:0], 0, false
		return
	}
	e, block := &n.open[top], isNestingBlock(l.Atom)
	s.payHeldSpace(block)
	n.open = n.open[:top]
	if isFormatting(e.tag) {
		n.formatting--
	}
	if top > 0 && n.pres == 0 && s.omit(e, &n.open[top-1]) {
		return
	}
	closer := len(s.out)
	s.out = appendTag(s.out, l, nil)
	n.last = child{e.tag, e.start, e.content, closer, len(s.out), e.bare}
	if e.keepsSpace {
		n.pres--
	} else if e.tag == atom.Button {
		n.buttons--
	}
	n.quiet = block && n.pres == 0
}

// omit takes back e, which is ending, or its only child, if the text is the same without. It reports whether e went.
func (s *slimmer) omit(e, parent *element) bool {
	n := &s.nest
	last, endsWithChild := n.last, n.last.end == len(s.out) && n.last.start >= e.content
	switch {
	case !e.bare:
	case len(s.out) == e.content && e.wasQuiet && (isWrapper(e.tag) || e.tag == atom.Span || e.tag == atom.I):
		if e.start == parent.content {
			parent.leadsWithBlock = false
		}
		s.out, n.last, n.quiet = s.out[:e.start], e.before, true
		return true
	case isWrapper(e.tag) && e.leadsWithBlock && endsWithChild && isNestingBlock(last.tag) &&
		HeadingLevel(parent.tag) == 0 && parent.tag != atom.Picture:
		s.punch(e.start, e.content)
		n.last.bare = false // it no longer starts its parent's content where the output does
		return true
	}
	if endsWithChild && last.bare && last.start == e.content && (isWrapper(e.tag) || e.tag == atom.Li || e.tag == atom.A) &&
		(last.tag == atom.Span || isWrapper(last.tag) && e.tag != atom.A) {
		s.punch(last.start, last.content)
		s.out = s.out[:last.close]
	}
	return false
}

func (s *slimmer) punch(start, end int) {
	for i := start; i < end; i++ {
		s.out[i] = hole
	}
}

// isNestingBlock lists the blocks whose start tag always opens one.
func isNestingBlock(tag atom.Atom) bool {
	return isContainer(tag) || tag == atom.Li || tag == atom.Dd || tag == atom.Dt || tag == atom.Pre || tag == atom.Listing ||
		HeadingLevel(tag) > 0
}

// isWrapper lists the blocks that mean nothing but a break before and after.
func isWrapper(tag atom.Atom) bool {
	switch tag {
	case atom.Div, atom.Section, atom.Article, atom.Nav, atom.Header, atom.Footer, atom.Main, atom.Aside, atom.Figure:
		return true
	}
	return false
}

// isIrregular lists the start tags that the parser may ignore or move, or that close elements by rules of their own.
func isIrregular(tag atom.Atom) bool {
	switch tag {
	case atom.Html, atom.Head, atom.Body, atom.Frame, atom.Frameset, atom.Form, atom.Template, atom.Hr, atom.Xmp, atom.Plaintext,
		atom.Table, atom.Caption, atom.Col, atom.Colgroup, atom.Tbody, atom.Thead, atom.Tfoot, atom.Tr, atom.Td, atom.Th,
		atom.Select, atom.Option, atom.Optgroup, atom.Object, atom.Applet, atom.Marquee, atom.Nobr,
		atom.Rb, atom.Rp, atom.Rt, atom.Rtc:
		return true
	}
	return false
}
