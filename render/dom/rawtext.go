package dom

import (
	"strings"

	"golang.org/x/net/html/atom"
)

func hasRawText(tag atom.Atom) bool {
	switch tag {
	case atom.Script, atom.Style, atom.Title, atom.Textarea, atom.Noscript, atom.Iframe,
		atom.Noembed, atom.Noframes, atom.Xmp, atom.Plaintext:
		return true
	}
	return false
}

// readRawText extends the current start tag over its text and its end tag.
func (l *Lexer) readRawText() {
	src, from := l.src, l.end
	at := len(src)
	if l.Atom == atom.Script {
		at = scriptEnd(src, from)
	} else if l.Atom != atom.Plaintext {
		for at = find(src, from, '<'); at < len(src) && !isTagAt(src, at, "</", l.Name); {
			at = find(src, at+1, '<')
		}
	}
	l.Inner, l.end = src[from:at], at
	if at < len(src) {
		closer := Lexer{src: src, Attrs: l.Attrs[len(l.Attrs):]}
		closer.readTag(EndTag, at+len("</"))
		l.end = closer.end
	}
}

func isTagAt(src string, at int, opener, name string) bool {
	end := at + len(opener) + len(name)
	return end < len(src) && src[at:at+len(opener)] == opener && strings.EqualFold(src[at+len(opener):end], name) &&
		(isSpace(src[end]) || src[end] == '/' || src[end] == '>')
}

// scriptEnd finds a script's end tag. After "<!--" and "<script", the next "</script" is not it.
func scriptEnd(src string, at int) int {
	const plain, escaped, doublyEscaped = 0, 1, 2
	for state := plain; ; at++ {
		next := find(src, at, '<')
		if state != plain && strings.Contains(src[at:next], "-->") {
			state = plain
		}
		if at = next; at+1 >= len(src) {
			return len(src)
		}
		switch c := src[at+1]; {
		case c == '/':
			if !isTagAt(src, at, "</", "script") {
				continue
			}
			if state != doublyEscaped {
				return at
			}
			state = escaped
		case state == plain && strings.HasPrefix(src[at:], "<!--"):
			state = escaped
		case state == escaped && isTagAt(src, at, "<", "script"):
			state = doublyEscaped
		case state == escaped && !isLetter(c):
			state = plain // as html.Tokenizer has it; the standard stays escaped
		}
	}
}
