package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	plainByte  = iota
	markupByte // may need a backslash
	blankByte  // white space or a control
	leadByte   // begins some character that blankAt knows
)

var byteKinds = func() (kinds [256]uint8) {
	for c := range ' ' + 1 {
		kinds[c] = blankByte
	}
	for _, c := range "\\*_`[]<&~|" {
		kinds[c] = markupByte
	}
	kinds[0x7f], kinds[0xc2], kinds[0xe2], kinds[0xef] = blankByte, leadByte, leadByte, leadByte
	return kinds
}()

// blankAt gives the size of the character that s starts with, if it shows nothing, and whether it takes up room.
// Controls go too, so that a page cannot drive the terminal that shows it.
func blankAt(s string) (size int, space bool) {
	switch c, size := utf8.DecodeRuneInString(s); {
	case c == ' ' || '\t' <= c && c <= '\r', c == 0xa0, 0x2000 <= c && c <= 0x200a, c == 0x2028, c == 0x2029, c == 0x202f:
		return size, true
	case c < ' ', 0x7f <= c && c < 0xa0, c == 0xad, c == 0x200b, c == 0x2060, c == 0xfeff:
		return size, false
	}
	return 0, false
}

// text writes s with its white space collapsed.
func (w *writer) text(s string) {
	for i := 0; i < len(s); {
		if c := s[i]; c == ' ' || c == '\n' || c == '\t' {
			w.gap = max(w.gap, spaceGap)
			i++
			continue
		}
		if byteKinds[s[i]] >= blankByte {
			if size, space := blankAt(s[i:]); size > 0 {
				if i += size; space {
					w.gap = max(w.gap, spaceGap)
				}
				continue
			}
		}
		i += w.run(s[i:])
	}
}

// textLines writes s with a line break for each line end between its words.
func (w *writer) textLines(s string) {
	const spaces = " \t\n\f\r"
	start, end := len(s)-len(strings.TrimLeft(s, spaces)), len(strings.TrimRight(s, spaces))
	w.text(s[:start])
	for line := range strings.Lines(s[start:max(start, end)]) {
		if w.text(line); strings.HasSuffix(line, "\n") {
			w.lineBreak()
		}
	}
	w.text(s[end:])
}

// run writes the start of s that can be copied as it is, and returns its length.
func (w *writer) run(s string) (length int) {
	w.begin(s)
	noting := w.style == Markdown && w.code == 0
scan:
	for ; length < len(s); length++ {
		switch byteKinds[s[length]] {
		case plainByte:
		case markupByte:
			switch {
			case !noting:
			case len(w.notes) < maxNotes:
				w.notes = append(w.notes, note{at: len(w.out) + length, linked: w.inLink()})
			case length == 0:
				w.out = append(w.out, '\\')
			default:
				break scan
			}
		case blankByte:
			if s[length] != ' ' || length+1 == len(s) || byteKinds[s[length+1]] >= blankByte {
				break scan
			}
		case leadByte:
			if size, _ := blankAt(s[length:]); size > 0 {
				break scan
			}
		}
	}
	w.lastText = s[:length]
	if w.code > 0 && w.style == Markdown {
		w.codeText(w.lastText)
	} else {
		w.out = append(w.out, w.lastText...)
	}
	return length
}

// A seam is a place between two texts that has no space, but may show as one on the styled page.
type seam uint8

const (
	noSeam    seam = iota
	touchSeam      // one inline element ends and the next begins
	linkSeam       // and one of the two is a link
	apartSeam      // an edge of something that stands by itself, such as a button
	supSeam        // plain text goes into a superscript
	subSeam
)

// An ending says what kind of inline element has ended since the latest content.
type ending uint8

const (
	noEnding ending = iota
	inlineEnding
	linkEnding
)

// parts reports whether the pending seam needs a space before next. Where plain text would join a number
// to its superscript or subscript, it writes a ^ or _ instead.
func (w *writer) parts(next string) bool {
	before, _ := utf8.DecodeLastRuneInString(w.lastText)
	after, size := utf8.DecodeRuneInString(next)
	if w.lastText == "" {
		before = 'x' // an image
	}
	switch w.seam {
	case apartSeam:
		return !strings.ContainsRune("([“‘/-$€£¥", before) && !strings.ContainsRune(".,;:!?)]”’%/", after)
	case supSeam:
		if (isWord(before) || before == ')') && (unicode.IsDigit(after) || after == '-' || after == '−') {
			w.out = append(w.out, '^')
		}
		return false
	case subSeam:
		if unicode.IsDigit(before) && unicode.IsDigit(after) {
			w.out = append(w.out, '_')
		}
		return false
	}
	// Pages split words over elements too, for a drop cap or an animation. So only a new word's start counts.
	switch {
	case w.code > 0:
		return false
	case unicode.IsUpper(after):
		spelled := len(w.lastText) == 1 && unicode.IsUpper(before) && (size == len(next) || byteKinds[next[size]] == blankByte)
		return !spelled && (isWord(before) || strings.ContainsRune(".,:;!?)%", before))
	case unicode.IsDigit(after) || unicode.Is(unicode.Sc, after):
		return unicode.IsDigit(before) || unicode.IsLower(before) || unicode.IsUpper(before) || strings.ContainsRune(")%", before)
	}
	if after == '(' {
		return isWord(before) && len(next) > 1 && '0' <= next[1] && next[1] <= '9' // a count, not a call
	}
	return unicode.IsLower(after) && (unicode.IsDigit(before) || before == ':' || w.seam == linkSeam && isWord(before))
}

func isWord(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }
