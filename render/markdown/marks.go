package markdown

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// A mark is an inline element that is open in the tree. It is opened in the output at the first content
// of each line and closed at the line's end, since Markdown's marks cannot span blocks or start with a space.
type mark struct {
	kind   markKind
	opened bool
	note   int // the index of its opener's note

	url    string // the rest is for links
	uses   int
	worded bool // some text, not only an image, was linked
	headed bool // a heading was linked
}

type markKind uint8

const (
	noMark markKind = iota
	strong
	emphasis
	struck
	raised
	lowered
	linked
)

// Marks with tags have delimiters that can fail; see isReadable.
var spellings = [...]struct{ open, close, openTag, closeTag string }{
	strong:   {"**", "**", "<strong>", "</strong>"},
	emphasis: {"*", "*", "<em>", "</em>"},
	struck:   {"~~", "~~", "<del>", "</del>"},
	raised:   {open: "<sup>", close: "</sup>"},
	lowered:  {open: "<sub>", close: "</sub>"},
	linked:   {open: "[", close: "]("},
}

// marked writes n's children under a mark.
func (w *writer) marked(kind markKind, n *html.Node) {
	pushed := w.push(mark{kind: kind})
	w.children(n)
	if pushed {
		w.pop()
	}
}

// push reports whether the mark means anything here.
func (w *writer) push(m mark) bool {
	switch {
	case w.style == Value, w.style == Text && m.kind != struck:
		return false
	case w.code > 0 && (m.kind == strong || m.kind == emphasis):
		return false
	}
	for i := range w.marks {
		if w.marks[i].kind == m.kind {
			return false
		}
	}
	w.marks, w.unopened = append(w.marks, m), true
	return true
}

func (w *writer) pop() {
	w.closeMark(&w.marks[len(w.marks)-1])
	w.marks = w.marks[:len(w.marks)-1]
}

func (w *writer) inLink() bool {
	for i := range w.marks {
		if w.marks[i].kind == linked {
			return w.marks[i].opened
		}
	}
	return false
}

// openMarks opens the marks that wait, before content that starts with next.
func (w *writer) openMarks(next string) {
	w.unopened = false
	from := len(w.marks)
	for from > 0 && !w.marks[from-1].opened {
		from--
	}
	for i := from; i < len(w.marks); i++ {
		m := &w.marks[i]
		switch {
		case m.kind == strong && w.headed:
			continue
		case m.kind == raised && strings.IndexAny(next, "®™©") == 0:
			continue
		case m.kind == linked:
			// A link around a whole card goes on its picture, its first words and its heading, not on every line.
			if m.uses >= 4 || m.worded && (m.headed || !w.headed) {
				continue
			}
			m.uses, m.headed = m.uses+1, m.headed || w.headed
		}
		w.openMark(m)
	}
}

func (w *writer) openMark(m *mark) {
	w.endCode()
	spelling := &spellings[m.kind]
	m.opened = true
	if m.kind == linked && bytes.HasSuffix(w.out[w.lineStart:], []byte("!")) {
		w.notes = append(w.notes, note{at: len(w.out) - 1})
	}
	if spelling.openTag != "" && w.style == Markdown {
		if last := len(w.notes) - 1; last >= 0 && w.notes[last].mark == m.kind && w.notes[last].at+len(spelling.close) == len(w.out) {
			// The same mark has just closed: go on with it.
			m.note, w.out, w.notes = int(w.notes[last].partner), w.out[:w.notes[last].at], w.notes[:last]
			return
		}
		nested := m.kind != struck && slices.ContainsFunc(w.marks, func(other mark) bool {
			return other.opened && other.kind != m.kind && (other.kind == strong || other.kind == emphasis)
		})
		m.note, w.notes = len(w.notes), append(w.notes, note{at: len(w.out), mark: m.kind, nested: nested})
		if m.kind == struck {
			w.struckLine = w.lines
		}
	}
	w.out = append(w.out, spelling.open...)
}

func (w *writer) closeMark(m *mark) {
	if !m.opened {
		return
	}
	w.endCode()
	spelling := &spellings[m.kind]
	m.opened = false
	if spelling.closeTag != "" && w.style == Markdown {
		w.notes[m.note].partner = int32(len(w.notes))
		w.notes = append(w.notes, note{at: len(w.out), mark: m.kind, partner: int32(m.note)})
	}
	w.out = append(w.out, spelling.close...)
	if m.kind == linked {
		w.destination(m.url)
		m.worded = m.worded || w.lastText != ""
	}
}

// codeText writes a run of text inside a code span.
func (w *writer) codeText(s string) {
	if w.codeStart == 0 {
		if bytes.HasSuffix(w.out[w.lineStart:], []byte("`")) {
			w.out = append(w.out, ' ')
		}
		w.out = append(w.out, '`')
		w.codeStart = len(w.out)
	}
	if w.inCell {
		s = strings.ReplaceAll(s, "|", `\|`)
	}
	w.out = append(w.out, s...)
}

func (w *writer) endCode() {
	if w.codeStart == 0 {
		return
	}
	if longest := longestBackticks(w.out[w.codeStart:]); longest > 0 {
		fence := strings.Repeat("`", longest)
		w.out = slices.Insert(w.out, w.codeStart, []byte(fence+" ")...)
		w.out = append(append(w.out, ' '), fence...)
	}
	w.out, w.codeStart = append(w.out, '`'), 0
}

func longestBackticks(code []byte) (longest int) {
	for {
		start := bytes.IndexByte(code, '`')
		if start < 0 {
			return longest
		}
		rest := bytes.TrimLeft(code[start:], "`")
		longest, code = max(longest, len(code)-start-len(rest)), rest
	}
}
