// Package selector finds elements by CSS selector, in time linear in the page.
//
// cascadia says which selectors are valid, and judges each element by itself. This package takes over the parts that
// look at ancestors and siblings, on which cascadia's time grows with the square of a table's rows or worse,
// and tells which tags a selector could match, so that the rest need not be parsed whole.
package selector

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/andybalholm/cascadia"
)

// maxBytes bounds the recursion of both parsers.
const maxBytes = 16 << 10

// A Group matches what any of its selectors matches. Goroutines may share one.
type Group []chain

// A chain is one selector, from its outermost part to its subject.
type chain []step

// A step is a compound selector, such as a.next:first-child.
type step struct {
	combinator byte             // to the step before: a space, >, + or ~
	own        cascadia.Matcher // all that the fields below leave
	places     []place
	not        []Group

	key      key     // something that each match has, if anything is known
	has      []Group // own judges these too
	counting bool    // own counts siblings
	opaque   bool    // own looks at more than the element's tag and its place
}

// Compile reads selectors, each of which can be a list.
func Compile(selectors ...string) (all Group, _ error) {
	for _, text := range selectors {
		if len(text) > maxBytes {
			return nil, fmt.Errorf("the selector %.40q... is longer than %d bytes", text, maxBytes)
		}
		whole, err := cascadia.ParseGroup(text)
		if err != nil {
			return nil, fmt.Errorf("%q is not a valid CSS selector: %w", text, err)
		}
		r := reader{text}
		group := r.group()
		if group == nil || r.rest != "" {
			group = Group{{{own: whole, opaque: true}}}
		}
		all = append(all, group...)
	}
	return all, nil
}

// A reader takes apart a valid selector that is spelt plainly: with no escape, comment or regular expression.
// Its methods give nil or false for any other.
type reader struct{ rest string }

const (
	name   = `[-\w\x{80}-\x{fffc}]+`
	quoted = `"[^"\\]*"|'[^'\\]*'`
	spaces = " \t\r\n\f"
)

var (
	tagPart       = regexp.MustCompile(`^(\*|` + name + `)`)
	namedPart     = regexp.MustCompile(`^([.#])(` + name + `)`)
	attributePart = regexp.MustCompile(`^\[\s*(` + name + `)\s*([~|^$*]?=\s*(` + quoted + `|` + name + `)\s*[iI]?\s*)?\]`)
	nestingPart   = regexp.MustCompile(`^:(not|has)\(`)
	placePart     = regexp.MustCompile(`^:nth-(last-)?(child|of-type)\(([-+\w\s]*)\)`)
	edgePart      = regexp.MustCompile(`^:(first|last)-(child|of-type)$`)
	otherPart     = regexp.MustCompile(`^:[-a-z]+(\((` + quoted + `)\))?`)
)

func (r *reader) take(part *regexp.Regexp) []string {
	found := part.FindStringSubmatch(r.rest)
	if found != nil {
		r.rest = r.rest[len(found[0]):]
	}
	return found
}

func (r *reader) group() (g Group) {
	var c chain
	for combinator := byte(0); ; {
		r.rest = strings.TrimLeft(r.rest, spaces)
		s, ok := r.step()
		if !ok {
			return nil
		}
		s.combinator = combinator
		c = append(c, s)
		next := strings.TrimLeft(r.rest, spaces)
		switch {
		case next == "" || next[0] == ')':
			r.rest = next
			return append(g, c)
		case next[0] == ',':
			g, c, combinator, r.rest = append(g, c), nil, 0, next[1:]
		case next[0] == '>' || next[0] == '+' || next[0] == '~':
			combinator, r.rest = next[0], next[1:]
		case next != r.rest:
			combinator = ' '
		default:
			return nil
		}
	}
}

func (r *reader) step() (s step, ok bool) {
	start, own := r.rest, "*"
	if tag := r.take(tagPart); tag != nil && tag[0] != "*" {
		own, s.key = tag[0], key{tagKey, strings.ToLower(tag[0])}
	}
	for {
		before := r.rest
		if part := r.take(namedPart); part != nil {
			s.key = key{map[string]keyKind{".": classKey, "#": idKey}[part[1]], part[2]}
		} else if part := r.take(attributePart); part != nil {
			if s.key.kind == noKey {
				s.key = key{attributeKey, strings.ToLower(part[1])}
			}
		} else if part := r.take(placePart); part != nil {
			s.places = append(s.places, parsePlace(part[3], part[1] != "", part[2] != "child"))
			continue
		} else if part := r.take(nestingPart); part != nil {
			inner := r.group()
			if r.rest, ok = strings.CutPrefix(r.rest, ")"); !ok || inner == nil {
				return s, false
			}
			if part[1] == "not" {
				s.not = append(s.not, inner)
				continue
			}
			s.has = append(s.has, inner)
		} else if part := r.take(otherPart); part != nil {
			edge := edgePart.MatchString(part[0])
			s.counting, s.opaque = s.counting || edge, s.opaque || !edge
		} else {
			break
		}
		own += before[:len(before)-len(r.rest)]
	}
	matcher, err := cascadia.Parse(own)
	s.own = matcher
	return s, err == nil && r.rest != start
}
