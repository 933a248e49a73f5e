package model

import "github.com/sheaf/sheaf/render/maincontent/internal/layout"

// Like the steps of mend.go, these keep what a reader came for and many labels leave out.

// isPrice reports whether block i is a price on show, outside the page's furniture.
func (s *Scorer) isPrice(i int) bool {
	b := &s.page.Blocks[i]
	return b.Prices > 0 && b.Digits > 0 && b.Words <= 12 &&
		s.page.Owner(i).Within&(apart|layout.InFooter) == 0
}

// keepPrice keeps the likeliest price of a product page that would have none.
func (s *Scorer) keepPrice(scores []float32) {
	if s.types[InProduct] <= 0 && s.page.Head.Claims&layout.ClaimsProduct == 0 {
		return
	}
	const reach = 25 // blocks from the title; further off are other products
	best := -1
	for i := max(s.title-reach, 0); s.title >= 0 && i < min(s.title+reach, len(scores)); i++ {
		if s.isPrice(i) && (best < 0 || scores[i] > scores[best]) {
			best = i
		}
	}
	if best >= 0 && scores[best] > 0.05 {
		s.keep[best] = true
	}
}

// keepGrid keeps the name and price on each card of a shop's listing, where the model prefers the prose below it.
func (s *Scorer) keepGrid() {
	const fewest = 8 // cards; a row of suggestions has fewer
	if s.types[InListing] <= 0 {
		return
	}
	for i, facts := range s.blocks {
		if s.isPrice(i) {
			s.families[facts.family].prices++
		}
	}
	price := 0
	for i, f := range s.families {
		if f.isCards() && f.prices > s.families[price].prices {
			price = i
		}
	}
	grid := s.families[price]
	if grid.prices < fewest {
		return
	}
	name, most := price, float32(0)
	for i, f := range s.families {
		alongside := f.span.Start < grid.span.End && grid.span.Start < f.span.End && f.blocks >= grid.prices/2
		if alongside && f.isCards() && f.prices < f.blocks/2 && f.mass > most {
			name, most = i, f.mass
		}
	}
	for i, facts := range s.blocks {
		// A reduced price is often marked up apart from the others.
		inGrid := int(grid.span.Start) <= i && i < int(grid.span.End)
		if name != price && (int(facts.family) == name || inGrid && s.isPrice(i)) {
			s.keep[i] = true
		}
	}
}
