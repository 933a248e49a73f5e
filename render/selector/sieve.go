package selector

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
)

// A key is a tag's name, an attribute's name, or a class or id.
type key struct {
	kind keyKind
	name string
}

type keyKind uint8

const (
	noKey keyKind = iota
	tagKey
	attributeKey
	classKey
	idKey
)

// A Sieve knows which start tags some selectors could match.
type Sieve struct {
	keys     []key
	counting bool // an element that nothing matches still counts among its siblings
}

// NewSieve returns nil if the selectors could look at anything.
func NewSieve(g Group) *Sieve {
	s := &Sieve{}
	if !s.add(g, false) {
		return nil
	}
	return s
}

// add needs no key for the subject of a :not, which is that of the step around it.
func (s *Sieve) add(g Group, negated bool) bool {
	for _, c := range g {
		for i, st := range c {
			if !negated || i < len(c)-1 {
				if st.key.kind == noKey {
					return false
				}
				if !slices.Contains(s.keys, st.key) {
					s.keys = append(s.keys, st.key)
				}
			}
			s.counting = s.counting || st.counting || st.places != nil || st.combinator == '+' || st.combinator == '~'
			if st.opaque || !s.add(slices.Concat(st.not...), true) || !s.add(slices.Concat(st.has...), false) {
				return false
			}
		}
	}
	return true
}

// Holds reports whether the Lexer's current start tag must reach the parser as it is.
func (s *Sieve) Holds(tag *dom.Lexer) bool {
	switch tag.Atom {
	case atom.Html, atom.Body, atom.Image: // the parser merges the first two, and renames the last
		return true
	case atom.Script, atom.Style, atom.Meta, atom.Link:
		if s.counting {
			return true
		}
	}
	for _, k := range s.keys {
		if k.kind == tagKey {
			if len(tag.Name) == len(k.name) && strings.EqualFold(tag.Name, k.name) {
				return true
			}
			continue
		}
		for i := range tag.Attrs {
			if k.isIn(&tag.Attrs[i]) {
				return true
			}
		}
	}
	return false
}

func (k key) isIn(attr *dom.Attribute) bool {
	if k.kind == attributeKey {
		return strings.HasSuffix(attr.Key, k.name) // the parser takes the prefix off xlink:href
	}
	// A character reference can spell any name.
	return (k.kind == classKey && attr.Key == "class" || k.kind == idKey && attr.Key == "id") &&
		(strings.Contains(attr.Value, k.name) || strings.Contains(attr.Value, "&"))
}
