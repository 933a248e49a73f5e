package markdown

import (
	"bytes"
	"strconv"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html"

	"github.com/sheaf/sheaf/render/link"
)

// A gap is the space that is owed before the next content. Nothing is written until content comes,
// so empty elements leave no trace and no output is ever trimmed.
type gap uint8

const (
	noGap gap = iota
	spaceGap
	breakGap // a line break inside a paragraph
	rowGap   // the next line of a table or a code block
	paragraphGap
)

// A container is a list item or a quote: something that prefixes each line inside it.
type container struct {
	kind   containerKind
	number int
	opened bool // its first line was written
	tight  bool // its first line needs no blank line before it
}

type containerKind uint8

const (
	bulleted containerKind = iota
	numbered
	quoted
)

// maxContainers bounds the prefix of a line, which would make the output quadratic. Deeper ones are written level.
const maxContainers = 16

type writer struct {
	ctx   converter.Context
	sink  converter.Writer // the converter's own buffer, which stays empty
	root  *html.Node
	style Style
	links *link.Resolver

	out     []byte
	origin  int // where this tree's output begins in out
	limit   int // of out's length
	scratch []byte

	gap        gap
	containers []container
	items      *list // the innermost list
	strays     list  // for items that are in no list
	lines      int   // lines begun so far
	paragraphs int   // blank lines so far
	heading    int   // the level of the heading that is being written
	headed     bool  // its line has begun
	inCell     bool
	cell       int // where the table cell that is being written begins in out
	ruleEnd    int // where the latest rule ends in out
	keepsLines bool
	language   string // of the code that an enclosing element announces

	inLine     bool
	lineStart  int    // where the line's content begins in out, after its prefix
	notes      []note // what is to be settled once the line is whole
	marks      []mark
	unopened   bool // some mark waits for content
	struckLine int  // the latest line with struck text
	code       int  // depth of inline code elements
	codeStart  int  // where the content of the open code span begins in out; 0 if none is open

	seam     seam
	lastText string // the latest run of text
	ended    ending
}

// owe asks for a gap before the next content.
func (w *writer) owe(g gap) {
	if w.headed {
		g = min(g, spaceGap) // a heading is one line
	}
	w.gap = max(w.gap, g)
}

// begin pays what is owed before content that starts with next.
func (w *writer) begin(next string) {
	switch {
	case !w.inLine || w.gap > breakGap || w.gap == breakGap && !w.inLink():
		w.newLine()
	case w.gap != noGap || w.seam != noSeam && w.parts(next):
		if w.unopened {
			w.endCode()
		}
		w.out = append(w.out, ' ')
	}
	w.gap, w.seam, w.ended = noGap, noSeam, noEnding
	if w.unopened {
		w.openMarks(next)
	}
}

func (w *writer) isFull() bool { return len(w.out) > w.limit }

// checkRoom leaves the walk, however deep it is, for Converter.Append.
func (w *writer) checkRoom() {
	if w.isFull() {
		panic(ErrTooLong)
	}
}

// newLine ends the line and writes the prefix of the next.
func (w *writer) newLine() {
	w.checkRoom()
	w.endLine()
	switch {
	case !w.inCell:
		w.feed()
	case len(w.out) > w.cell && w.style == Markdown:
		w.out = append(w.out, "<br>"...)
	case len(w.out) > w.cell:
		w.out = append(w.out, ' ')
	}
	w.prefix()
	if w.heading > 0 && w.style == Markdown && !w.inCell {
		w.out = append(append(w.out, "######"[:w.heading]...), ' ')
	}
	w.headed = w.heading > 0
	w.inLine, w.lineStart, w.gap, w.lastText = true, len(w.out), noGap, ""
	w.lines++
}

func (w *writer) feed() {
	if len(w.out) == w.origin {
		return
	}
	opened := 0
	for opened < len(w.containers) && w.containers[opened].opened {
		opened++
	}
	switch {
	case opened < len(w.containers) && w.containers[opened].tight, w.gap == rowGap:
	case w.gap == breakGap && w.style == Markdown:
		w.out = append(w.out, "  "...)
	case w.gap != breakGap:
		w.blankLine(opened)
		w.paragraphs++
	}
	w.out = append(w.out, '\n')
}

// blankLine writes an empty line inside the first depth containers, without its line end.
func (w *writer) blankLine(depth int) {
	w.checkRoom()
	w.out = append(w.out, '\n')
	for i := range depth {
		w.indent(&w.containers[i])
	}
	w.out = bytes.TrimRight(w.out, " ")
}

func (w *writer) prefix() {
	for i := range w.containers {
		c := &w.containers[i]
		switch {
		case c.opened:
			w.indent(c)
		case c.kind == numbered && w.style != Value:
			w.out = append(strconv.AppendInt(w.out, int64(c.number), 10), ". "...)
		case c.kind == bulleted && w.style == Markdown:
			w.out = append(w.out, "- "...)
		case c.kind == quoted:
			w.indent(c)
		}
		c.opened = true
	}
}

func (w *writer) indent(c *container) {
	if w.style != Markdown || w.inCell {
		return
	}
	switch c.kind {
	case quoted:
		w.out = append(w.out, "> "...)
	case bulleted:
		w.out = append(w.out, "  "...)
	case numbered:
		w.out = append(w.out, "   "...)
		for n := c.number; n > 9; n /= 10 {
			w.out = append(w.out, ' ')
		}
	}
}

// endLine closes what is open on the line, and escapes it.
func (w *writer) endLine() {
	if !w.inLine {
		return
	}
	w.endCode()
	for i := len(w.marks) - 1; i >= 0; i-- {
		w.closeMark(&w.marks[i])
	}
	w.unopened = len(w.marks) > 0
	if w.style == Markdown {
		w.settle()
	}
	w.inLine = false
}

// rawLine begins a line of a block that takes no escapes and no marks.
func (w *writer) rawLine(g gap) {
	w.gap = g
	w.newLine()
	w.inLine = false
}

// within writes n's children inside a container, as a block.
func (w *writer) within(c container, n *html.Node) {
	w.leaveHeading()
	w.owe(paragraphGap)
	if len(w.containers) < maxContainers {
		w.containers = append(w.containers, c)
		w.children(n)
		w.containers = w.containers[:len(w.containers)-1]
	} else {
		w.children(n)
	}
	w.owe(paragraphGap)
}

// leaveHeading ends a heading early, at a block that cannot be part of one. Such a heading was never closed.
func (w *writer) leaveHeading() {
	if w.headed {
		w.endLine()
		w.gap = paragraphGap
	}
	w.heading, w.headed = 0, false
}
