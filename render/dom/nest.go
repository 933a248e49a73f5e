package dom

import "golang.org/x/net/html/atom"

type nest struct{ open []int }

func (s *slimmer) text(text string) {
	s.out = append(s.out, text...)
	s.joins = true
}

func (s *slimmer) startTag(l *Lexer) {
	s.begun, s.joins = true, l.Atom == atom.Pre || l.Atom == atom.Listing
	switch l.Atom {
	case atom.Svg:
		s.out = append(s.out, "<svg/>"...)
	case atom.Math:
		s.out = append(s.out, l.Raw()...)
	default:
		s.out = appendTag(s.out, l, s.needs.Attribute)
	}
}

func (s *slimmer) endTag(l *Lexer) {
	s.out = appendTag(s.out, l, nil)
}
