package pdf

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// lexicon is the words of a document, in lower case, leaving out those that a line's end breaks.
type lexicon map[string]bool

func newLexicon(lines []line) lexicon {
	known, broken := lexicon{}, false
	for i := range lines {
		for _, w := range lines[i].words {
			if !broken {
				known[bare(w.text)] = true
			}
			broken = false
		}
		broken = lines[i].isHyphenated()
	}
	return known
}

func bare(word string) string {
	return strings.ToLower(strings.TrimFunc(word, func(c rune) bool { return !unicode.IsLetter(c) && c != '-' }))
}

func (l *line) isHyphenated() bool {
	stem, ok := strings.CutSuffix(l.words[len(l.words)-1].text, "-")
	c, _ := utf8.DecodeLastRuneInString(stem)
	return ok && (unicode.IsLetter(c) || unicode.IsDigit(c))
}

// join makes running text of lines.
func (known lexicon) join(lines []line) string {
	var text []byte
	for i := range lines {
		if i > 0 {
			switch above := &lines[i-1]; {
			case above.isHyphenated():
				if known.isOneWord(above.words[len(above.words)-1].text, lines[i].words[0].text) {
					text = bytes.TrimSuffix(text, []byte("-"))
				}
			case above.last() == '/' && len(above.words[len(above.words)-1].text) > 1 && unicode.IsLower(lines[i].first()) &&
				!strings.Contains(lines[i].words[0].text, ":") && strings.ContainsAny(lines[i].words[0].text, "/.-_"):
				// a path or URL goes on
			case !isUnspaced(above.last()) || !isUnspaced(lines[i].first()):
				text = append(text, ' ')
			}
		}
		text = append(text, lines[i].text()...)
	}
	return string(text)
}

// isOneWord tells "conver-" "sion" from "well-" "known", by how the document spells them elsewhere.
func (known lexicon) isOneWord(head, tail string) bool {
	stem := strings.TrimSuffix(head, "-")
	end, _ := utf8.DecodeLastRuneInString(stem)
	start, _ := utf8.DecodeRuneInString(tail)
	switch {
	case !unicode.IsLetter(end) || !unicode.IsLetter(start) || known[bare(head+tail)]:
		return false
	case known[bare(stem+tail)]:
		return true
	case unicode.IsUpper(start) != unicode.IsUpper(end) || strings.ContainsAny(stem, "-/@"):
		return false
	}
	return len(stem) < 3 || !known[bare(stem)] || !known[bare(tail)]
}
