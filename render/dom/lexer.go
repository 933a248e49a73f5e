package dom

import (
	"strings"
	"unsafe"

	"golang.org/x/net/html/atom"
)

// A Kind is a kind of token.
type Kind uint8

// The kinds of token.
const (
	Text     Kind = iota
	StartTag      // for an element with raw text, such as a script, the token runs to the end of its end tag
	EndTag
	Comment // also a doctype, a processing instruction, or a tag that the page's end cut off
)

// MaxAttributes is how many attributes of one tag are read.
const MaxAttributes = 256

// An Attribute is one attribute as written: character references are not decoded.
type Attribute struct {
	Key, Value string // Key is in lower case
	raw        string
}

// A Lexer finds the token boundaries that html.Tokenizer finds outside SVG and MathML, but copies and
// decodes nothing, and skips text and scripts with vector instructions. It builds no tree.
type Lexer struct {
	Kind  Kind
	Atom  atom.Atom   // of a tag; 0 if the name is not a known one
	Name  string      // of a tag, as written
	Attrs []Attribute // of a start tag
	Inner string      // the raw text of a script, style, title and the like

	src         string
	start, end  int
	selfClosing bool
	overfull    bool // some tag had more than MaxAttributes
	foreign     bool // inside SVG or MathML, where no element has raw text
}

// NewLexer reads src, which must not change while the Lexer or its strings are in use.
func NewLexer(src []byte) *Lexer {
	return &Lexer{src: unsafe.String(unsafe.SliceData(src), len(src))}
}

// Raw is the current token as written.
func (l *Lexer) Raw() string { return l.src[l.start:l.end] }

// Source is the whole page.
func (l *Lexer) Source() string { return l.src }

// Get is the value of the current tag's attribute, or "".
func (l *Lexer) Get(key string) string {
	for i := range l.Attrs {
		if l.Attrs[i].Key == key {
			return l.Attrs[i].Value
		}
	}
	return ""
}

// Next moves to the next token, and reports whether there is one.
func (l *Lexer) Next() bool {
	src, at := l.src, l.end
	if at >= len(src) {
		return false
	}
	l.start = at
	if !opensMarkup(src, at) {
		for at = find(src, at+1, '<'); at < len(src) && !opensMarkup(src, at); {
			at = find(src, at+1, '<')
		}
		l.Kind, l.end = Text, at
		return true
	}
	switch c := src[at+1]; {
	case isLetter(c):
		l.readTag(StartTag, at+1)
		if l.Kind == StartTag && !l.foreign && hasRawText(l.Atom) {
			l.readRawText()
		}
	case c == '/' && isLetter(src[at+2]):
		l.readTag(EndTag, at+2)
	case strings.HasPrefix(src[at:], "<!--"):
		l.Kind, l.end = Comment, commentEnd(src, at+len("<!--"))
	default:
		l.Kind, l.end = Comment, min(find(src, at, '>')+1, len(src))
	}
	return true
}

func opensMarkup(src string, at int) bool {
	if src[at] != '<' || at+1 == len(src) {
		return false
	}
	c := src[at+1]
	return isLetter(c) || c == '/' && at+2 < len(src) || c == '!' || c == '?'
}

func commentEnd(src string, from int) int {
	for at := find(src, from, '>'); at < len(src); at = find(src, at+1, '>') {
		if text := src[from:at]; text == "" || text == "-" || strings.HasSuffix(text, "--") || strings.HasSuffix(text, "--!") {
			return at + 1
		}
	}
	return len(src)
}

func (l *Lexer) readTag(kind Kind, from int) {
	src := l.src
	at, upper := skipName(src, from)
	for at < len(src) && src[at] == '=' { // which ends a key, but not a tag's name
		at, _ = skipName(src, at+1)
	}
	l.Name, l.Attrs = src[from:at], l.Attrs[:0]
	name := l.Name
	if upper {
		name = lowerASCII(name)
	}
	l.Atom = atom.Lookup(unsafe.Slice(unsafe.StringData(name), len(name)))
	for slash := false; at < len(src); {
		switch c := src[at]; {
		case c == '>':
			l.Kind, l.end, l.selfClosing = kind, at+1, slash
			return
		case c == '/' || isSpace(c):
			at, slash = at+1, c == '/'
		default:
			at, slash = l.readAttribute(at), false
		}
	}
	l.Kind, l.end = Comment, len(src)
}

func (l *Lexer) readAttribute(from int) (end int) {
	src := l.src
	end, upper := skipName(src, from+1)
	key, value := src[from:end], ""
	if upper || byteClasses[src[from]] == upperCase {
		key = lowerASCII(key)
	}
	if at := skipSpace(src, end); at < len(src) && src[at] == '=' {
		if at = skipSpace(src, at+1); at < len(src) && (src[at] == '"' || src[at] == '\'') {
			end = find(src, at+1, src[at])
			value, end = src[at+1:end], min(end+1, len(src))
		} else {
			for end = at; end < len(src) && src[end] != '>' && !isSpace(src[end]); {
				end++
			}
			value = src[at:end]
		}
	}
	if len(l.Attrs) < MaxAttributes {
		l.Attrs = append(l.Attrs, Attribute{key, value, src[from:end]})
	} else {
		l.overfull = true
	}
	return end
}

const (
	upperCase = 1 << iota
	endsName
	whiteSpace
)

var byteClasses = func() (classes [256]uint8) {
	for c := 'A'; c <= 'Z'; c++ {
		classes[c] = upperCase
	}
	for _, c := range " \t\n\f\r" {
		classes[c] = whiteSpace | endsName
	}
	classes['/'], classes['>'], classes['='] = endsName, endsName, endsName
	return classes
}()

func skipName(src string, at int) (end int, upper bool) {
	var seen uint8
	for ; at < len(src) && byteClasses[src[at]]&endsName == 0; at++ {
		seen |= byteClasses[src[at]]
	}
	return at, seen != 0
}

func skipSpace(src string, at int) int {
	for at < len(src) && isSpace(src[at]) {
		at++
	}
	return at
}

// find is the place of the next c, or the end of src.
func find(src string, from int, c byte) int {
	if i := strings.IndexByte(src[from:], c); i >= 0 {
		return from + i
	}
	return len(src)
}

func lowerASCII(name string) string {
	lower := []byte(name)
	for i, c := range lower {
		if byteClasses[c] == upperCase {
			lower[i] |= 0x20
		}
	}
	return string(lower)
}

func isSpace(c byte) bool  { return byteClasses[c]&whiteSpace != 0 }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
