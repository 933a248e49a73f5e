package model

import (
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/maincontent/internal/layout"
)

// Choose turns the probabilities of the page last described, which it alters, into the blocks to keep.
// The result is valid until the next call.
func (s *Scorer) Choose(scores []float32) []bool {
	s.keep = layout.Resize(s.keep, len(scores))
	s.levelWholes(scores)
	bar := s.bar(scores)
	for i, p := range scores {
		s.keep[i] = p >= bar
	}
	s.keepHeadings()
	return s.keep
}

// bar returns the probability from which a block raises the page's expected F1: half of that F1.
// So a page that the model is unsure of still gives its likeliest blocks.
func (s *Scorer) bar(scores []float32) float32 {
	var bar float32
	for range 5 {
		var wanted, right, kept float32
		for i, p := range scores {
			words := float32(s.page.Blocks[i].Words)
			wanted += p * words
			if p >= bar {
				right, kept = right+p*words, kept+words
			}
		}
		bar = ratio(right, wanted+kept)
	}
	return bar
}

// levelWholes gives the blocks of each data table and each plain list their mean probability,
// so that it is kept whole or not at all.
func (s *Scorer) levelWholes(scores []float32) {
	var done int32
	for i := range s.page.Elements {
		e := &s.page.Elements[i]
		if e.Blocks.Len() < 2 || e.Blocks.Start < done || !s.isWhole(i) {
			continue
		}
		var mass float32
		for b := e.Blocks.Start; b < e.Blocks.End; b++ {
			mass += scores[b] * float32(s.page.Blocks[b].Words)
		}
		for b := e.Blocks.Start; b < e.Blocks.End; b++ {
			scores[b] = mass / s.words.over(e.Blocks)
		}
		done = e.Blocks.End
	}
}

// isWhole tells a table of data from one that lays out a page, and a list of points from one of posts or cards.
func (s *Scorer) isWhole(i int) bool {
	e, facts := &s.page.Elements[i], &s.elements[i]
	switch e.Tag {
	case atom.Table:
		return !facts.holdsTable && e.Blocks.Len() <= 2*facts.parts
	case atom.Ul, atom.Ol:
		return e.Blocks.Len() <= facts.parts
	}
	return false
}

// countParts counts the cells and items below each element.
func (s *survey) countParts(p *layout.Page) {
	for i := len(p.Elements) - 1; i > 0; i-- {
		e, facts := &p.Elements[i], &s.elements[i]
		if e.Blocks.Len() == 0 {
			continue
		}
		if e.Tag == atom.Td || e.Tag == atom.Th || e.Tag == atom.Li {
			facts.parts++
		}
		up := &s.elements[e.Parent]
		up.parts += facts.parts
		up.holdsTable = up.holdsTable || facts.holdsTable || e.Tag == atom.Table
	}
}

// keepHeadings keeps the title, and each heading that stands right above kept text.
// The corpus's labels mostly leave the title out, but a reader wants it.
func (s *Scorer) keepHeadings() {
	const apart = layout.InNav | layout.InHidden | layout.InDialog
	for i := range len(s.keep) - 1 {
		owner := s.page.Owner(i)
		if owner.Kind.IsHeading() && owner.Within&apart == 0 && s.keep[i+1] && !s.page.Owner(i+1).Kind.IsHeading() &&
			s.page.Elements[s.page.Enclosing(i)].Blocks.End > int32(i+1) {
			s.keep[i] = true
		}
	}
	if s.title >= 0 {
		s.keep[s.title] = true
	}
}
