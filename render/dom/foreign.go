package dom

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// skipForeign extends the current svg or math start tag over its whole element, if the element is simple:
// closed, and with no HTML inside. Otherwise only a parser can tell how the tokens after it are read;
// the Lexer then stays where it was and skipForeign reports false.
func (l *Lexer) skipForeign() bool {
	if l.selfClosing {
		return true
	}
	inner := Lexer{src: l.src, end: l.end, foreign: true, Attrs: l.Attrs[len(l.Attrs):]}
	var room [32]string
	open := append(room[:0], l.Name)
	for len(open) > 0 && len(open) < cap(room) && inner.Next() && !inner.overfull {
		switch inner.Kind {
		case StartTag:
			if leavesForeign(inner.Atom) || admitsHTML(open[len(open)-1]) {
				return false
			}
			if !inner.selfClosing {
				open = append(open, inner.Name)
			}
		case EndTag:
			i := len(open) - 1
			for i >= 0 && !strings.EqualFold(open[i], inner.Name) {
				i--
			}
			if i < 0 {
				return false
			}
			open = open[:i]
		case Comment:
			if strings.HasPrefix(inner.Raw(), "<![CDATA[") {
				length := strings.Index(l.src[inner.start:], "]]>")
				if length < 0 {
					return false
				}
				inner.end = inner.start + length + len("]]>")
			}
		}
	}
	if len(open) > 0 {
		return false
	}
	l.end = inner.end
	return true
}

// admitsHTML reports whether the children of a foreign element can be HTML.
func admitsHTML(name string) bool {
	switch strings.ToLower(name) {
	case "title", "desc", "foreignobject", "mi", "mo", "mn", "ms", "mtext", "annotation-xml":
		return true
	}
	return false
}

// leavesForeign lists the start tags that end SVG or MathML, by "the rules for parsing tokens in foreign
// content" of the HTML standard, and those that html.Parse mistakes for their HTML namesakes.
func leavesForeign(tag atom.Atom) bool {
	switch tag {
	case atom.Blockquote, atom.Body, atom.Br, atom.Center, atom.Dd, atom.Div, atom.Dl, atom.Dt, atom.Embed,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Head, atom.Hr, atom.Img, atom.Li, atom.Listing,
		atom.Menu, atom.Meta, atom.Ol, atom.P, atom.Pre, atom.Ruby, atom.Span, atom.Sub, atom.Sup, atom.Table,
		atom.Ul, atom.Var, atom.Template:
		return true
	}
	return tag != atom.A && isFormatting(tag)
}
