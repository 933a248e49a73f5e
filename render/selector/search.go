package selector

import (
	"iter"
	"time"

	"golang.org/x/net/html"

	"github.com/sheaf/sheaf/render/dom"
)

// A Search matches selectors in one tree, which must not change between its calls.
type Search struct {
	deadline time.Time
	late     bool
	tried    int

	ranks    map[*html.Node]rank
	earliest map[family]*html.Node
}

// A family is the children of one element, as the step before a ~ sees them.
type family struct {
	step   *step
	parent *html.Node
}

// NewSearch makes a Search that finds nothing more once limit has passed. That stops what is linear
// but slow: :has or :contains on every level of a deep page, or many fields on a huge one.
func NewSearch(limit time.Duration) *Search { return &Search{deadline: time.Now().Add(limit)} }

// Late reports whether the time ran out, so that some matches are missing.
func (s *Search) Late() bool { return s.late }

// All yields the elements below root that g matches, in document order; with outermost set,
// none that is inside another. As in a browser, a template's content is out of reach.
func (s *Search) All(root *html.Node, g Group, outermost bool) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		for n := root.FirstChild; n != nil && g != nil && !s.late; {
			matched := n.Type == html.ElementNode && s.matches(g, n)
			if matched && !yield(n) {
				return
			}
			n = dom.Next(n, root, (!matched || !outermost) && !dom.IsInert(n))
		}
	}
}

// Any reports whether g matches an element below root.
func (s *Search) Any(root *html.Node, g Group) bool {
	for range s.All(root, g, true) {
		return true
	}
	return false
}

func (s *Search) matches(g Group, n *html.Node) bool {
	for _, c := range g {
		if s.judge(c, n) == matched {
			return true
		}
	}
	return false
}

type verdict uint8

const (
	unmatched verdict = iota
	matched
	hopeless // an ancestor is missing, so no element higher up can match either
)

func (s *Search) judge(c chain, n *html.Node) verdict {
	last, before := &c[len(c)-1], c[:len(c)-1]
	if n == nil || n.Type != html.ElementNode || !s.fits(last, n) {
		return unmatched
	}
	switch last.combinator {
	case ' ':
		for above := n.Parent; above != nil; above = above.Parent {
			if v := s.judge(before, above); v != unmatched {
				return v
			}
		}
		return hopeless
	case '>':
		return s.judge(before, n.Parent)
	case '+':
		for n = n.PrevSibling; n != nil && n.Type != html.ElementNode; {
			n = n.PrevSibling
		}
		return s.judge(before, n)
	case '~':
		if first := s.firstChild(before, n.Parent); first == nil || s.position(first, false, false) >= s.position(n, false, false) {
			return unmatched
		}
	}
	return matched
}

func (s *Search) fits(st *step, n *html.Node) bool {
	// Reading the clock costs as much as five plain steps.
	if s.tried++; s.tried%64 == 0 {
		s.late = time.Until(s.deadline) < 0
	}
	if s.late || !st.own.Match(n) {
		return false
	}
	for _, p := range st.places {
		if !p.takes(s.position(n, p.fromEnd, p.ofType)) {
			return false
		}
	}
	for _, g := range st.not {
		if s.matches(g, n) {
			return false
		}
	}
	return true
}

func (s *Search) firstChild(c chain, parent *html.Node) *html.Node {
	of := family{&c[len(c)-1], parent}
	child, known := s.earliest[of]
	if !known {
		for child = parent.FirstChild; child != nil && s.judge(c, child) != matched; {
			child = child.NextSibling
		}
		if s.earliest == nil {
			s.earliest = map[family]*html.Node{}
		}
		s.earliest[of] = child
	}
	return child
}
