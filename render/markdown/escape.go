package markdown

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A note is a place in the current line whose spelling depends on what stands around it: a character of the
// page that Markdown could read as markup, or a delimiter of ours that Markdown could fail to read as one.
// Settling them when the line is whole escapes only what must be.
type note struct {
	at int
	// For a delimiter:
	partner int32 // the index of the note for the other delimiter; 0 in an opener that is still open
	nested  bool  // another pair of asterisks is open around it
	mark    markKind
	tagged  bool // to be written as an HTML tag
	// For a character:
	linked bool // it is in a link's text
}

// maxNotes bounds the memory of a line. Past it, every character that could be markup is escaped at once.
const maxNotes = 1 << 16

// settle rewrites the current line with the escapes that it needs.
func (w *writer) settle() {
	line := w.out[w.lineStart:]
	opener := -1
	if !w.inCell && w.headed {
		opener = closingHashes(line)
	} else if !w.inCell {
		opener = blockOpener(line)
	}
	if len(w.notes) == 0 && opener < 0 {
		return
	}
	w.scratch = append(w.scratch[:0], line...)
	line, w.out = w.scratch, w.out[:w.lineStart]
	done := 0
	copyTo := func(at int) {
		if done <= opener && opener < at {
			w.out = append(append(w.out, line[done:opener]...), '\\')
			done = opener
		}
		w.out = append(w.out, line[done:at]...)
		done = at
	}
	for i := range w.notes {
		n := &w.notes[i]
		at := n.at - w.lineStart
		if n.mark == noMark {
			if at != opener && w.needsEscape(line, at, n.linked) {
				copyTo(at)
				w.out = append(w.out, '\\')
			}
			continue
		}
		spelling := &spellings[n.mark]
		opens, tag := int(n.partner) > i, spelling.closeTag
		if opens {
			n.tagged = !w.isReadable(line, i)
			w.notes[n.partner].tagged, tag = n.tagged, spelling.openTag
		}
		if n.tagged {
			copyTo(at)
			w.out = append(w.out, tag...)
			done += len(spelling.open)
		}
	}
	copyTo(len(line))
	w.notes = w.notes[:0]
}

// isReadable reports whether the pair of delimiters that note i opens is "flanking", as CommonMark demands.
func (w *writer) isReadable(line []byte, i int) bool {
	opener := w.notes[i]
	size := len(spellings[opener.mark].open)
	start, end := opener.at-w.lineStart, w.notes[opener.partner].at-w.lineStart
	outerLeft, innerLeft := runeBefore(line, start), runeAt(line, start+size)
	innerRight, outerRight := runeBefore(line, end), runeAt(line, end+size)
	if opener.mark == struck && slices.Contains([]rune{outerLeft, innerLeft, innerRight, outerRight}, '~') {
		return false // some readers count an escaped tilde into the run
	}
	joined := false // it continues the opener of the pair around it
	if i > 0 {
		last := w.notes[i-1]
		joined = last.mark != noMark && last.at+len(spellings[last.mark].open) == opener.at && line[start-1] == line[start]
		if joined && int(last.partner) < i-1 && !last.tagged {
			return false // a closer and an opener would run together
		}
	}
	if opener.nested && !joined && outerLeft != ' ' && (!isPunctuation(outerLeft) || isMarkish(innerLeft)) {
		return false // it could close the pair around it
	}
	return flanks(innerLeft, outerLeft) && flanks(innerRight, outerRight)
}

func flanks(inner, outer rune) bool {
	return !unicode.IsSpace(inner) && (!isMarkish(inner) || outer == ' ' || isPunctuation(outer))
}

// Versions of CommonMark differ on whether symbols are punctuation, so each test takes the safer reading.
func isMarkish(c rune) bool { return unicode.IsPunct(c) || unicode.IsSymbol(c) }
func isPunctuation(c rune) bool {
	return unicode.IsPunct(c) || c < utf8.RuneSelf && unicode.IsSymbol(c)
}

func (w *writer) needsEscape(line []byte, at int, linked bool) bool {
	before, after := runeBefore(line, at), runeAt(line, at+1)
	switch line[at] {
	case '\\':
		return at+1 == len(line) || after < utf8.RuneSelf && isPunctuation(after)
	case '*':
		return at == 0 || before != ' ' || after != ' '
	case '_':
		return !isWord(before) || !isWord(after)
	case '~': // only a tilde that could close a pair, or lengthen one of ours
		return before != ' ' || after == '~' || w.hasStrike()
	case '[':
		return linked || after == '^' || at == 0 && len(line) > 2 && line[2] == ']' && (after == ' ' || after|0x20 == 'x')
	case ']':
		return linked || after == '(' || after == ':' && line[0] == '['
	case '<':
		return after != ' ' && after != '=' && after != '$' && (after < '0' || after > '9' || isMailbox(line[at+1:]))
	case '&':
		return isEntity(line[at+1:])
	case '|':
		return w.inCell
	}
	return true
}

func (w *writer) hasStrike() bool { return w.struckLine == w.lines }

func isMailbox(rest []byte) bool {
	end := bytes.IndexAny(rest, "@ <>")
	return end >= 0 && rest[end] == '@'
}

// isEntity reports whether an ampersand before rest would be read as a character reference.
func isEntity[T string | []byte](rest T) bool {
	for i := range min(len(rest), 34) { // the longest name has 31 letters
		if c := rest[i]; c != '#' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') {
			return c == ';' && i > 0
		}
	}
	return false
}

// blockOpener is the place of the character that would make a line a heading, a list or another block, or -1.
func blockOpener(line []byte) int {
	if len(line) == 0 {
		return -1
	}
	after := runeAt(line, 1)
	switch line[0] {
	case '>', '|':
		return 0
	case '#', '+', '=':
		if after == ' ' || after == rune(line[0]) {
			return 0
		}
	case '-', ':':
		if strings.ContainsRune(" -|:", after) {
			return 0
		}
	}
	digits := 0
	for digits < min(len(line), 9) && '0' <= line[digits] && line[digits] <= '9' {
		digits++
	}
	if c := runeAt(line, digits); digits > 0 && (c == '.' || c == ')') && runeAt(line, digits+1) == ' ' {
		return digits
	}
	return -1
}

// closingHashes is the place of the hashes that Markdown would strip from the end of a heading, or -1.
func closingHashes(line []byte) int {
	if at := len(bytes.TrimRight(line, "#")); at < len(line) && runeBefore(line, at) == ' ' {
		return at
	}
	return -1
}

// The edges of a line count as spaces.
func runeAt(line []byte, at int) rune {
	if at >= len(line) {
		return ' '
	}
	c, _ := utf8.DecodeRune(line[at:])
	return c
}

func runeBefore(line []byte, at int) rune {
	if at == 0 {
		return ' '
	}
	c, _ := utf8.DecodeLastRune(line[:at])
	return c
}
