package pdf

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Places are in points, with x along the line and y down the page. An em is the size of a line's font.

type word struct {
	text        string
	left, right float32
}

// font is a set of the traits that a whole line has.
type font uint8

const (
	bold font = 1 << iota
	monospaced
)

// line is words on one baseline. It has at least one.
type line struct {
	words                 []word
	left, right, baseline float32
	size                  float32
	turns                 int
	font                  font
	opensFlow             bool    // it does not stand under the line before
	marginal              bool    // it is in the top or bottom tenth of its page
	margin                float32 // how far right the lines around it reach
}

func (l *line) add(w word) {
	if len(l.words) == 0 {
		l.left, l.right = w.left, w.right
	}
	l.words, l.left, l.right = append(l.words, w), min(l.left, w.left), max(l.right, w.right)
}

// with returns a line like l of other words.
func (l *line) with(words []word) line {
	part := *l
	part.words = nil
	for _, w := range words {
		part.add(w)
	}
	return part
}

// appendLine adds next to lines, or to the last of them if PDFium broke that only at a raised or lowered character.
func appendLine(lines []line, next line) []line {
	if len(lines) == 0 {
		return append(lines, next)
	}
	last := &lines[len(lines)-1]
	em := max(last.size, next.size)
	if last.turns != next.turns || abs(next.baseline-last.baseline) > 0.6*em || next.left < last.right-em {
		return append(lines, next)
	}
	if next.right-next.left > last.right-last.left {
		last.size, last.baseline = next.size, next.baseline
	}
	last.font &= next.font
	for _, w := range next.words {
		last.add(w)
	}
	return lines
}

func (l *line) text() string {
	var text strings.Builder
	for i, w := range l.words {
		if i > 0 {
			text.WriteByte(' ')
		}
		text.WriteString(w.text)
	}
	return text.String()
}

func (l *line) letters() (n int) {
	for _, w := range l.words {
		n += utf8.RuneCountInString(w.text)
	}
	return n
}

func (l *line) first() rune {
	c, _ := utf8.DecodeRuneInString(l.words[0].text)
	return c
}

func (l *line) last() rune {
	c, _ := utf8.DecodeLastRuneInString(strings.TrimRight(l.words[len(l.words)-1].text, `"')]”’»`))
	return c
}

func (l *line) endsSentence() bool { return strings.ContainsRune(".!?:。！？：", l.last()) }

func (l *line) isRightToLeft() bool { return unicode.In(l.first(), unicode.Arabic, unicode.Hebrew) }

// cells splits l where its words stand further apart than spaces would put them.
func (l *line) cells() []line {
	var cells []line
	start := 0
	for i := 1; i < len(l.words); i++ {
		a, b := l.words[i-1], l.words[i]
		if max(b.left-a.right, a.left-b.right) > 0.9*l.size && (i > 1 || !isBullet(a.text)) {
			cells, start = append(cells, l.with(l.words[start:i])), i
		}
	}
	if start == 0 {
		return []line{*l}
	}
	return append(cells, l.with(l.words[start:]))
}

func (l *line) sameSize(other *line) bool { return abs(l.size-other.size) < 0.08*l.size }

// isUnspaced reports whether c is of a script that puts no space between words.
func isUnspaced(c rune) bool {
	return unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) ||
		0x3000 <= c && c <= 0x30ff || 0xff00 <= c && c <= 0xff65
}

func abs(x float32) float32 { return max(x, -x) }
