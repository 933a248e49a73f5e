package dom

import (
	"bytes"
	"strings"

	"golang.org/x/net/html/atom"
)

// maxKeptBuffer is the largest buffer that outlives its page. Few pages need more.
const maxKeptBuffer = 1 << 20

// A slimmer rewrites a page without what no reader of its tree would look at. Five sixths of a typical
// page is that, and the parser pays for every byte and attribute. Tests hold the output of every format
// to what the whole page gives.
type slimmer struct {
	needs  *Needs
	out    []byte
	census census
	nest   nest
	begun  bool // a start tag was written, so a doctype no longer counts
	joins  bool // text that followed now would be read together with what was written last
}

// slim returns what to parse in place of src, which is src itself if needs is nil, and whether the page is
// ruinous to parse. The result is valid until the next call.
func (s *slimmer) slim(src []byte, needs *Needs) (slim []byte, ruinous bool) {
	*s = slimmer{needs: needs, out: s.out[:0], census: census{open: s.census.open[:0]}, nest: nest{open: s.nest.open[:0]}}
	l := NewLexer(src)
	rest := 0 // where the part that is left as it is begins
	if needs != nil {
		if len(src) > maxKeptBuffer {
			s.out = make([]byte, 0, len(src))
		}
		rest = s.rewrite(l)
		s.payHeldSpace(false)
	}
	l.end = rest
	lost := s.census.survey(l)
	clear(s.nest.open[:cap(s.nest.open)]) // their names would keep the page
	slim = src
	// The parser forgets the oldest of four formatting elements that look alike, as they may without their attributes.
	if needs != nil && !s.census.crowded {
		s.out = append(closeHoles(s.out), src[rest:]...)
		slim = s.out
	}
	if cap(s.out) > maxKeptBuffer {
		s.out = nil
	}
	return slim, lost || l.overfull || s.census.ruinous(len(src))
}

// rewrite slims tokens until it can no longer be sure how the parser will read them, and returns that place.
func (s *slimmer) rewrite(l *Lexer) int {
	for s.census.tags <= maxTags && l.Next() {
		if l.Kind == Text {
			s.text(l.Raw())
			continue
		}
		if l.Kind == StartTag && (l.Atom == atom.Frameset || (l.Atom == atom.Svg || l.Atom == atom.Math) && !l.skipForeign()) {
			return l.start
		}
		whole := l.Kind == StartTag && s.isWhole(l)
		switch {
		case !whole && s.isUnread(l):
			if !s.begun || l.Kind == Comment && isDoctype(l.Raw()) {
				s.payHeldSpace(false)
				s.out = append(s.out, l.Raw()...)
				s.begun = s.begun || l.Kind == StartTag
			} else if s.joins {
				s.out = append(s.out, emptyComment...)
			}
			s.joins = false
		case l.Kind == StartTag:
			s.startTag(l, whole)
		default:
			s.endTag(l)
		}
		s.census.count(l)
		if l.Kind == StartTag && (l.Atom == atom.Math || l.Atom == atom.Svg && whole) {
			s.census.tags += strings.Count(l.Raw(), "<")
		}
	}
	return l.end
}

func (s *slimmer) isWhole(l *Lexer) bool {
	if s.needs.Whole == nil || l.Atom != atom.Svg {
		return s.needs.Whole != nil && s.needs.Whole(l)
	}
	for inner := (&Lexer{src: l.Raw(), foreign: true, Attrs: l.Attrs[len(l.Attrs):]}); inner.Next(); {
		if inner.Kind == StartTag && s.needs.Whole(inner) || inner.Kind == Comment && strings.HasPrefix(inner.Raw(), "<![") {
			return true
		}
	}
	return false
}

func (s *slimmer) isUnread(l *Lexer) bool {
	if l.Kind != StartTag {
		return l.Kind == Comment
	}
	switch l.Atom {
	case atom.Style:
		return true
	case atom.Script:
		return !s.needs.Metadata || !IsJSONLD(l.Get("type")) && !strings.Contains(l.Get("type"), "&")
	case atom.Meta, atom.Link:
		return !s.needs.Metadata && s.census.innermost(atom.Table) <= s.census.innermost(atom.Td) // they end a colgroup
	}
	return false
}

// isDoctype tells a doctype from a comment. The parser joins the texts around a late one.
func isDoctype(raw string) bool { return len(raw) > 2 && raw[2]|0x20 == 'd' }

// IsJSONLD reports whether a script of this type holds JSON-LD.
func IsJSONLD(scriptType string) bool {
	return strings.Contains(strings.ToLower(scriptType), "ld+json")
}

// hole fills the place of a tag that proved needless after it was written. Valid UTF-8 never has this byte.
const hole = 0xff

func closeHoles(out []byte) []byte {
	kept := out[:0]
	for {
		i := bytes.IndexByte(out, hole)
		if i < 0 {
			return append(kept, out...)
		}
		kept = append(kept, out[:i]...)
		for i < len(out) && out[i] == hole {
			i++
		}
		out = out[i:]
	}
}
