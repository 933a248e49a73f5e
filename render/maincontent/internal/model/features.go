package model

import "github.com/sheaf/sheaf/render/maincontent/internal/layout"

// The number of features that each forest sees. A change to any feature calls for training again.
const (
	FirstFeatures = ownFeatures + placeFeatures + pageFeatures + 6*scopes + 4*containers + 2*5
	Features      = FirstFeatures + 3*scopes + 17

	ownFeatures   = 22 + layout.Regions
	placeFeatures = 17
	pageFeatures  = 12 + layout.Claims
)

// Describe makes p the scorer's page and writes the features of the first forest.
func (s *Scorer) Describe(l Lexicon, p *layout.Page) {
	s.page = p
	s.take(l, p)
	s.Matrix.Reset(len(p.Blocks), Features)
	for i := range p.Blocks {
		r := s.row(i, 0)
		s.describeBlock(&r, i)
		s.describePlace(&r, i)
		s.describePage(&r)
		s.describeScopes(&r, i)
		s.describeNeighbour(&r, i-1)
		s.describeNeighbour(&r, i+1)
	}
}

// Title returns the block of the page last described that is most like its title, or -1.
func (s *Scorer) Title() int { return s.title }

func (s *Scorer) describeBlock(r *row, i int) {
	b, facts, owner := &s.page.Blocks[i], &s.blocks[i], s.page.Owner(i)
	words, letters, markup := float32(b.Words), float32(b.Letters), &s.elements[b.Owner]
	r.count(words)
	r.share(float32(b.LinkWords) / words)
	r.share(float32(b.BoldWords) / words)
	r.share(float32(b.ButtonWords) / words)
	r.share(float32(b.Capitals) / letters)
	r.share(float32(b.Digits) / letters)
	r.level(b.Links)
	r.level(b.Stops)
	r.level(b.Commas)
	r.level(b.Prices)
	r.level(b.Images)
	r.level(int32(b.Last))
	r.level(int32(owner.Kind))
	r.share(facts.inTitle)
	r.share(facts.inAbstract)
	r.odds(facts.text)
	r.odds(facts.heading)
	r.odds(markup.path)
	r.odds(2 * markup.worst)
	r.odds(2 * markup.best)
	r.odds(2 * (markup.path - s.elements[facts.containers[scopeParent]].path))
	r.odds(markup.path - s.pathOdds.total()/s.words.total())
	for bit := range layout.Regions {
		r.flag(owner.Within>>bit&1 != 0)
	}
}

func (s *Scorer) describePlace(r *row, i int) {
	facts, depth, n := &s.blocks[i], s.page.Owner(i).Depth, len(s.blocks)
	before, title := s.words.upTo(int32(i)), int32(max(s.title, 0))
	r.level(depth)
	r.level(depth - facts.joint)
	r.level(depth - s.blocks[min(i+1, n-1)].joint)
	r.share(float32(i) / float32(n))
	r.share(before / s.words.total())
	r.count(s.words.total() - before)
	r.offset(float32(int32(i) - title))
	r.offset(before - s.words.upTo(title))
	r.offset(s.headings.upTo(int32(i)) - s.headings.upTo(title))
	r.level(s.blocks[facts.original].copies)
	r.count(float32(int32(i) - facts.original))
	f := &s.families[facts.family]
	r.count(f.blocks)
	r.count(f.words / f.blocks)
	r.share(f.words / s.words.total())
	r.share(f.linkWords / f.words)
	r.odds(f.textOdds / f.blocks)
	r.share(s.words.over(f.span) / s.words.total())
}

func (s *Scorer) describePage(r *row) {
	words := s.words.total()
	r.count(words)
	r.count(words / float32(len(s.blocks)))
	r.share(s.linkWords.total() / words)
	r.count(s.prices.total())
	for _, odds := range s.types[InForum:] {
		r.odds(odds)
	}
	r.odds(s.textOdds.total() / words)
	r.flag(s.title >= 0)
	r.flag(s.regions&layout.InMain != 0)
	r.flag(s.regions&layout.InArticle != 0)
	for bit := range layout.Claims {
		r.flag(s.page.Head.Claims>>bit&1 != 0)
	}
}

func (s *Scorer) describeScopes(r *row, i int) {
	for k, span := range s.blocks[i].scopes {
		words, blocks := s.words.over(span), float32(span.Len())
		perWord, perBlock := ratio(1, words), ratio(1, blocks)
		r.count(words * perBlock)
		r.share(s.linkWords.over(span) * perWord)
		r.share(4 * s.stops.over(span) * perWord)
		r.share(s.images.over(span) * perBlock)
		r.odds(s.pathOdds.over(span) * perWord)
		r.odds(s.textOdds.over(span) * perWord)
		if k < containers {
			r.count(words)
			r.share(words / s.words.total())
			r.share(float32(int32(i)-span.Start) * perBlock)
			r.flag(int(span.Start) <= s.title && s.title < int(span.End))
		}
	}
}

func (s *Scorer) describeNeighbour(r *row, i int) {
	i = min(max(i, 0), len(s.blocks)-1)
	b := &s.page.Blocks[i]
	r.count(float32(b.Words))
	r.share(float32(b.LinkWords) / float32(b.Words))
	r.level(int32(s.page.Owner(i).Kind))
	r.odds(s.blocks[i].text)
	r.odds(s.elements[b.Owner].path)
}

// Reconsider adds the features of the second forest, given the first one's probabilities.
func (s *Scorer) Reconsider(first []float32) {
	s.mass.reset()
	s.votes.reset()
	var top, sure float32
	for i, p := range first {
		mass := p * float32(s.page.Blocks[i].Words)
		s.mass.add(mass)
		s.votes.add(p)
		s.families[s.blocks[i].family].mass += mass
		top, sure = max(top, p), sure+p*mass
	}
	total := s.mass.total()
	sure = ratio(sure, total)
	at := func(i int) float32 { return first[min(max(i, 0), len(first)-1)] }
	for i, p := range first {
		r, facts := s.row(i, FirstFeatures), &s.blocks[i]
		for _, span := range facts.scopes {
			mass := s.mass.over(span)
			r.share(ratio(mass, s.words.over(span)))
			r.share(ratio(s.votes.over(span), float32(span.Len())))
			r.share(ratio(mass, total))
		}
		r.share(p)
		r.count(1000 * p)
		r.share(ratio(p, top))
		r.share(0.5 + (p-sure)/2)
		r.share(at(i - 2))
		r.share(at(i - 1))
		r.share(at(i + 1))
		r.share(at(i + 2))
		r.share(first[facts.original])
		f := &s.families[facts.family]
		r.share(f.mass / f.words)
		r.share(ratio(f.mass, total))
		before := s.mass.upTo(int32(i))
		r.share(ratio(before, total))
		r.count(before)
		r.count(total - s.mass.upTo(int32(i+1)))
		r.count(total)
		r.share(total / s.words.total())
		r.share(sure)
	}
}
