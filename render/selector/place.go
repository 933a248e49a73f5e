package selector

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// A place is an :nth-child(an+b), or one of its kin.
type place struct {
	a, b            int
	fromEnd, ofType bool
}

// parsePlace reads a formula that cascadia has accepted.
func parsePlace(formula string, fromEnd, ofType bool) place {
	formula = strings.ToLower(strings.Join(strings.Fields(formula), ""))
	formula = strings.NewReplacer("odd", "2n+1", "even", "2n").Replace(formula)
	a, b, repeats := strings.Cut(formula, "n")
	if !repeats {
		a, b = "0", a
	} else if a == "" || a == "+" || a == "-" {
		a += "1"
	}
	p := place{fromEnd: fromEnd, ofType: ofType}
	p.a, _ = strconv.Atoi(a)
	p.b, _ = strconv.Atoi(b) // none is 0
	return p
}

func (p place) takes(position int) bool {
	if position -= p.b; p.a == 0 {
		return position == 0
	}
	return position%p.a == 0 && position/p.a >= 0
}

// fewSiblings are quicker to count again than to remember.
const fewSiblings = 64

// A rank is an element's position among its siblings from 1, in each of the four ways to count.
type rank [2][2]int32 // by fromEnd, then by ofType

func (s *Search) position(n *html.Node, fromEnd, ofType bool) int {
	if _, known := s.ranks[n]; !known {
		position, sibling := 0, n
		for steps := 0; sibling != nil && steps < fewSiblings; steps++ {
			if sibling.Type == html.ElementNode && (!ofType || sibling.Data == n.Data) {
				position++
			}
			sibling = beside(sibling, fromEnd)
		}
		if sibling == nil {
			return position
		}
		s.rankChildren(n.Parent)
	}
	return int(s.ranks[n][index(fromEnd)][index(ofType)])
}

func (s *Search) rankChildren(parent *html.Node) {
	if s.ranks == nil {
		s.ranks = map[*html.Node]rank{}
	}
	for end, n := range [...]*html.Node{parent.FirstChild, parent.LastChild} {
		all, byType := int32(0), map[string]int32{}
		for ; n != nil; n = beside(n, end == 0) {
			if n.Type == html.ElementNode {
				all++
				byType[n.Data]++
				r := s.ranks[n]
				r[end] = [2]int32{all, byType[n.Data]}
				s.ranks[n] = r
			}
		}
	}
}

func beside(n *html.Node, after bool) *html.Node {
	if after {
		return n.NextSibling
	}
	return n.PrevSibling
}

func index(second bool) int {
	if second {
		return 1
	}
	return 0
}
