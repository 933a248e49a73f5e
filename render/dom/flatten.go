package dom

import (
	"slices"

	"golang.org/x/net/html/atom"
)

// maxReopenedHref bounds the address of a link that may be unclosed, and so be written again in every block.
const maxReopenedHref = 512

// flatten rewrites a page that the parser cannot take. It drops formatting elements other than links,
// and leaves only a line break of any element nested deeper than depth. All text stays.
func flatten(out, src []byte, depth int) []byte {
	var open []string // the elements that were written and are not closed
	unwritten := map[string]int{}
	roots := 0
	for l := NewLexer(src); l.Next(); {
		if l.Kind == Text {
			out = append(out, l.Raw()...)
			continue
		}
		if l.Kind == Comment {
			out = append(out, emptyComment...)
			continue
		}
		if l.Kind == StartTag && (l.Atom == atom.Svg || l.Atom == atom.Math) && l.skipForeign() {
			out = append(out, l.Raw()...)
			continue
		}
		tag, name, write := l.Atom, lowerASCII(l.Name), false
		switch {
		case tag == atom.Svg || tag == atom.Math || tag == atom.Frameset: // their children are read as HTML
		case tag == atom.Html || tag == atom.Body:
			roots++
			write = roots <= 2
		case isVoid(tag) || hasRawText(tag):
			write = true
		case isFormatting(tag):
			write = tag == atom.A && depth > 0
		case hasOptionalEnd(tag):
			write = len(open) < depth
		case l.Kind == StartTag && len(open) < depth:
			open, write = append(open, name), true
		case l.Kind == StartTag:
			unwritten[name]++
		case unwritten[name] > 0:
			unwritten[name]--
		default:
			for i, candidate := range slices.Backward(open) {
				if candidate == name {
					open, write = open[:i], true
					break
				}
			}
		}
		switch {
		case write && tag == atom.A:
			out = appendTag(out, l, func(_ *Lexer, a Attribute) bool { return a.Key == "href" && len(a.Value) <= maxReopenedHref })
		case write:
			out = appendTag(out, l, func(*Lexer, Attribute) bool { return true })
		case IsBlock(tag):
			out = append(out, "<br>"...)
		default:
			out = append(out, emptyComment...)
		}
	}
	return out
}

// emptyComment stands where markup was dropped, so that the texts around it cannot join into a tag.
const emptyComment = "<!>"

// appendTag writes the current tag with the attributes that keep chooses, and any raw text.
func appendTag(out []byte, l *Lexer, keep func(*Lexer, Attribute) bool) []byte {
	if l.Kind == EndTag {
		return append(append(append(out, "</"...), l.Name...), '>')
	}
	out = append(append(out, '<'), l.Name...)
	for i, attr := range l.Attrs {
		// Of attributes with one name, the first counts.
		if keep(l, attr) && !slices.ContainsFunc(l.Attrs[:i], func(a Attribute) bool { return a.Key == attr.Key }) {
			out = append(append(out, ' '), attr.raw...)
		}
	}
	out = append(out, '>')
	if hasRawText(l.Atom) {
		out = append(out, l.Inner...)
		if l.Atom != atom.Plaintext {
			out = append(append(append(out, "</"...), l.Name...), '>')
		}
	}
	return out
}
