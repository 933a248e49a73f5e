package model

import (
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/maincontent/internal/layout"
)

// Choose turns the probabilities of the page last described, which it alters, into the blocks to keep.
// The result is valid until the next call.
func (s *Scorer) Choose(scores []float32) []bool {
	s.keep = layout.Resize(s.keep, len(scores))
	s.levelCards(scores)
	s.levelWholes(scores)
	if !s.hasContent(scores) {
		return s.keep
	}
	bar := s.bar(scores)
	for i, p := range scores {
		s.keep[i] = p >= bar
	}
	s.fillHoles()
	s.fillLongText()
	s.keepHeadings()
	s.keepSpeakers()
	s.keepPrice(scores)
	s.keepGrid()
	return s.keep
}

// hasContent reports whether any block outside the page's menus and footers is at all likely.
func (s *Scorer) hasContent(scores []float32) bool {
	for i, p := range scores {
		if p >= 0.1 && s.page.Owner(i).Within&(layout.InNav|layout.InFooter) == 0 {
			return true
		}
	}
	return false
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

// levelCards draws the blocks of a repeated template towards their mean probability, so that a listing
// does not keep the price on one card and lose it on the next.
func (s *Scorer) levelCards(scores []float32) {
	for i := range s.families {
		s.families[i].mass = 0
	}
	for i, p := range scores {
		s.families[s.blocks[i].family].mass += p * float32(s.page.Blocks[i].Words)
	}
	const pull = 0.75
	for i := range scores {
		if f := &s.families[s.blocks[i].family]; f.isCards() {
			scores[i] += pull * (f.mass/f.words - scores[i])
		}
	}
}

// levelWholes gives the blocks of each data table and each plain list their mean probability,
// so that it is kept whole or not at all.
func (s *Scorer) levelWholes(scores []float32) {
	for i := range s.blocks {
		s.blocks[i].whole = layout.Span{Start: int32(i), End: int32(i + 1)}
	}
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
			scores[b], s.blocks[b].whole = mass/s.words.over(e.Blocks), e.Blocks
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
