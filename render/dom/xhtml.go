package dom

import "strings"

// FromXHTML rewrites the two things that an HTML parser misreads in XHTML: empty-element tags,
// of which <script/> would swallow the page, and CDATA sections.
func FromXHTML(src []byte) []byte {
	out := make([]byte, 0, len(src))
	l := NewLexer(src)
	for l.foreign = true; l.Next(); {
		switch raw := l.Raw(); {
		case l.Kind == StartTag && l.selfClosing && !isVoid(l.Atom):
			out = append(out, raw[:len(raw)-len("/>")]...)
			out = append(append(append(out, "></"...), l.Name...), '>')
		case l.Kind == Comment && strings.HasPrefix(raw, "<![CDATA["):
			text, rest, _ := strings.Cut(l.src[l.start+len("<![CDATA["):], "]]>")
			out = append(out, strings.ReplaceAll(strings.ReplaceAll(text, "&", "&amp;"), "<", "&lt;")...)
			l.end = len(l.src) - len(rest)
		default:
			out = append(out, raw...)
		}
	}
	return out
}
