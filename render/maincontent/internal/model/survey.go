package model

import (
	"slices"

	"github.com/sheaf/sheaf/render/maincontent/internal/layout"
)

// A block is compared with these spans of blocks around it.
const (
	scopeParent = iota // containers, each holding more blocks than the last
	scopeGrandparent
	scopeGreatGrandparent
	scopeSmall // the innermost containers that hold a given share of the page's words
	scopeMedium
	scopeLarge
	scopeSection // from one heading to the next
	scopeJustBefore
	scopeJustAfter
	scopeBefore
	scopeAfter
	scopes

	containers = scopeLarge + 1
)

// survey is what is worked out once for a page, before its features are written.
type survey struct {
	elements []elementFacts
	blocks   []blockFacts
	families []family
	seen     map[uint32]int32

	words, linkWords, stops, prices, images, headings series
	pathOdds, textOdds                                series // weighted by words

	title   int           // the block most like the page's title
	types   [Uses]float32 // log-odds, from InForum on
	regions layout.Region // all that hold text
}

type elementFacts struct {
	own, path   float32  // log-odds from its markup, and from that of all its ancestors too
	worst, best float32  // the extremes of own along the path
	sized       [3]int32 // its containers for scopeSmall to scopeLarge
	parts       int32    // the cells and list items in it that hold text
	holdsTable  bool
}

type blockFacts struct {
	scopes              [scopes]layout.Span
	containers          [containers]int32
	text, heading       float32     // log-odds from its words, and from those of the heading above
	inTitle, inAbstract float32     // the share of its words that the head's title and description have
	whole               layout.Span // the table or list that it is kept or dropped with, or else itself
	family              int32
	original            int32 // the first block with the same words
	copies              int32 // counted on the original
	joint               int32 // the depth of the element that holds both it and the block before
}

// family sums the blocks that share a path of tags and classes: the posts of a thread, the names of a shop's products.
type family struct {
	blocks, words, linkWords, textOdds float32
	mass, prices                       float32
	parents                            float32 // how many containers its blocks are spread over
	lastParent                         int32
	span                               layout.Span
}

// isCards reports whether the family has about one block in each of several containers.
func (f *family) isCards() bool { return f.blocks >= 4 && f.parents > 0.8*f.blocks }

func (s *survey) take(l Lexicon, p *layout.Page) {
	s.blocks = layout.Resize(s.blocks, len(p.Blocks))
	s.weighElements(l, p)
	s.countParts(p)
	s.sumBlocks(l, p)
	s.findScopes(p)
	s.findKin(p)
	s.findTitle(p)
}

func (s *survey) weighElements(l Lexicon, p *layout.Page) {
	s.elements = layout.Resize(s.elements, len(p.Elements))
	for use := InForum; use < Uses; use++ {
		s.types[use] = l.weigh(p.Words(p.Markup), use)
	}
	for i := range p.Elements {
		e := &p.Elements[i]
		if e.Blocks.Len() == 0 {
			continue
		}
		own, up := l.weigh(p.Words(e.Tokens), InPath), s.elements[e.Parent]
		s.elements[i] = elementFacts{own: own, path: up.path + own, worst: min(up.worst, own), best: max(up.best, own)}
	}
}

func (s *survey) sumBlocks(l Lexicon, p *layout.Page) {
	for _, sums := range [...]*series{&s.words, &s.linkWords, &s.stops, &s.prices, &s.images, &s.headings, &s.pathOdds, &s.textOdds} {
		sums.reset()
	}
	s.regions = 0
	var heading float32
	for i := range p.Blocks {
		b, facts := &p.Blocks[i], &s.blocks[i]
		var isHeading float32
		if p.Owner(i).Kind.IsHeading() {
			heading, isHeading = l.weigh(p.Words(b.Tokens), InHeading), 1
		}
		facts.heading, facts.text = heading, l.weigh(p.Words(b.Tokens), InText)
		words := float32(b.Words)
		s.words.add(words)
		s.linkWords.add(float32(b.LinkWords))
		s.stops.add(float32(b.Stops + b.Commas))
		s.prices.add(float32(min(b.Prices, 1)))
		s.images.add(float32(min(b.Images, 1)))
		s.headings.add(isHeading)
		s.pathOdds.add(words * s.elements[b.Owner].path)
		s.textOdds.add(words * facts.text)
		s.regions |= p.Owner(i).Within
	}
}

func (s *survey) findScopes(p *layout.Page) {
	for i := 1; i < len(p.Elements); i++ {
		e := &p.Elements[i]
		if e.Blocks.Len() == 0 {
			continue
		}
		s.elements[i].sized = s.elements[e.Parent].sized
		for k, share := range [...]float32{0.04, 0.15, 0.45} {
			if e.Blocks.Len() > 1 && s.words.over(e.Blocks) >= share*s.words.total() {
				s.elements[i].sized[k] = int32(i)
			}
		}
	}
	n := int32(len(p.Blocks))
	var section layout.Span
	for i := range n {
		if i == section.End {
			section = layout.Span{Start: i, End: i + 1}
			for section.End < n && !p.Owner(int(section.End)).Kind.IsHeading() {
				section.End++
			}
		}
		facts := &s.blocks[i]
		parent := p.Enclosing(int(i))
		grandparent, sized := p.Elements[parent].Group, s.elements[parent].sized
		facts.containers = [...]int32{parent, grandparent, p.Elements[grandparent].Group, sized[0], sized[1], sized[2]}
		for k, e := range facts.containers {
			facts.scopes[k] = p.Elements[e].Blocks
		}
		facts.scopes[scopeSection] = section
		facts.scopes[scopeJustBefore] = layout.Span{Start: max(i-3, 0), End: i}
		facts.scopes[scopeJustAfter] = layout.Span{Start: i + 1, End: min(i+4, n)}
		facts.scopes[scopeBefore] = layout.Span{Start: max(i-12, 0), End: i}
		facts.scopes[scopeAfter] = layout.Span{Start: i + 1, End: min(i+13, n)}
		// Each element is passed here for its first block only, so the climb is linear over the page.
		joint := p.Owner(int(i))
		for joint.Blocks.Start == i && joint.Depth > 0 {
			joint = &p.Elements[joint.Parent]
		}
		facts.joint = joint.Depth
	}
}

// findKin links each block to those with the same words and to those with the same path.
func (s *survey) findKin(p *layout.Page) {
	if s.seen == nil {
		s.seen = map[uint32]int32{}
	}
	clear(s.seen)
	for i := range p.Blocks {
		original, ok := s.seen[p.Blocks[i].Hash]
		if !ok {
			original = int32(i)
			s.seen[p.Blocks[i].Hash] = original
		}
		s.blocks[i].original = original
		s.blocks[original].copies++
	}
	clear(s.seen)
	s.families = s.families[:0]
	for i := range p.Blocks {
		index, ok := s.seen[p.Owner(i).Path]
		if !ok {
			index = int32(len(s.families))
			s.seen[p.Owner(i).Path] = index
			s.families = append(s.families, family{span: layout.Span{Start: int32(i)}})
		}
		s.blocks[i].family = index
		b, f := &p.Blocks[i], &s.families[index]
		if parent := s.blocks[i].containers[scopeParent]; f.blocks == 0 || parent != f.lastParent {
			f.parents++
			f.lastParent = parent
		}
		f.blocks++
		f.words += float32(b.Words)
		f.linkWords += float32(b.LinkWords)
		f.textOdds += s.blocks[i].text
		f.span.End = int32(i + 1)
	}
}

// findTitle picks the block that heads the content: one that repeats the <title>, by choice an h1.
func (s *survey) findTitle(p *layout.Page) {
	const longest = 40 // words compared of a title, a description or a block
	first := func(span layout.Span) []uint32 { return p.Words(span)[:min(span.Len(), longest)] }
	title, abstract := first(p.Head.Title), first(p.Head.Description)
	s.title = -1
	best := float32(0.5)
	for i := range p.Blocks {
		words, facts, owner := first(p.Blocks[i].Tokens), &s.blocks[i], p.Owner(i)
		facts.inTitle, facts.inAbstract = overlap(words, title), overlap(words, abstract)
		fit := facts.inTitle * min(1, ratio(float32(len(words)), float32(len(title))))
		switch {
		case owner.Kind == layout.Heading1:
			fit += 0.8
		case owner.Kind.IsHeading():
			fit += 0.2
		}
		if owner.Within&(layout.InNav|layout.InFooter|layout.InDialog|layout.InHidden|layout.InAside) != 0 {
			fit -= 0.4
		}
		if fit > best {
			s.title, best = i, fit
		}
	}
}

// overlap is the share of words that are among others.
func overlap(words, others []uint32) float32 {
	var found float32
	for _, word := range words {
		if slices.Contains(others, word) {
			found++
		}
	}
	return ratio(found, float32(len(words)))
}
