package model

import (
	"slices"

	"github.com/sheaf/sheaf/render/maincontent/internal/layout"
)

// The steps in this file add what a reader would miss, though it is few words and the labels often leave it out.

// apart is the regions that no step here takes a block from.
const apart = layout.InNav | layout.InHidden | layout.InDialog | layout.InControl

// fillHoles keeps the paragraphs, items and code that stand among kept ones in a container that is nearly
// all kept, and those that a kept line introduces with a colon.
func (s *Scorer) fillHoles() {
	s.kept.reset()
	for i, b := range s.page.Blocks {
		if s.keep[i] {
			s.kept.add(float32(b.Words))
		} else {
			s.kept.add(0)
		}
	}
	var introduced layout.Span
	for i := range s.keep {
		owner, facts := s.page.Owner(i), &s.blocks[i]
		if s.keep[i] {
			if b := &s.page.Blocks[i]; b.Last == layout.EndsInColon && b.Words > 3 && i+1 < int(facts.scopes[scopeParent].End) {
				introduced = s.blocks[i+1].whole
			}
			continue
		}
		if owner.Within&apart != 0 || owner.Kind < layout.Item || owner.Kind.IsHeading() {
			continue
		}
		around := facts.scopes[scopeParent]
		if facts.whole.Len() > 1 {
			around = facts.scopes[scopeGrandparent]
		}
		at := int32(i)
		inHole := s.kept.over(around) > 0.8*s.words.over(around) &&
			s.kept.over(layout.Span{Start: around.Start, End: at}) > 0 && s.kept.over(layout.Span{Start: at, End: around.End}) > 0
		s.keep[i] = inHole || at < introduced.End
	}
}

// fillLongText keeps all the prose, code and tables that lie within a long text. On the longest pages of the
// corpus the labels are abridged, so the model is least sure just where there is most to lose.
func (s *Scorer) fillLongText() {
	const long = 500 // words
	total := s.kept.total()
	if total < long || max(s.types[InProduct], s.types[InListing], s.types[InForum]) > 0 {
		return
	}
	// Children follow their parents, so the last element to hold nearly all the text is the innermost.
	body := &s.page.Elements[0]
	for i := range s.page.Elements {
		if s.kept.over(s.page.Elements[i].Blocks) > 0.9*total {
			body = &s.page.Elements[i]
		}
	}
	inside := false // some later block is kept
	for i := body.Blocks.End - 1; i >= body.Blocks.Start && s.kept.upTo(i) > s.kept.upTo(body.Blocks.Start); i-- {
		inside = inside || i+1 < body.Blocks.End && s.keep[i+1]
		owner, facts := s.page.Owner(int(i)), &s.blocks[i]
		within := owner.Within &^ body.Within
		if within&(apart|layout.InAside|layout.InFooter|layout.InForm) != 0 {
			continue
		}
		familiar := s.families[facts.family].mass > 100 // much kept text has the same markup
		isText := s.linkWords.over(facts.whole) < 0.6*s.words.over(facts.whole) && !owner.Kind.IsHeading()
		isTable := within&layout.InTable != 0 && facts.whole.Len() > 5
		if owner.Kind == layout.Preformatted || isText && familiar || inside && (isTable || isText && owner.Kind >= layout.Cell) {
			s.keep[i] = true
		}
	}
}

// keepHeadings keeps the title, and each heading that stands right above kept text.
func (s *Scorer) keepHeadings() {
	for i := range len(s.keep) - 1 {
		owner := s.page.Owner(i)
		if owner.Kind.IsHeading() && owner.Within&(apart&^layout.InControl) == 0 && s.keep[i+1] && !s.page.Owner(i+1).Kind.IsHeading() &&
			i+1 < int(s.blocks[i].scopes[scopeParent].End) {
			s.keep[i] = true
		}
	}
	if s.title >= 0 {
		s.keep[s.title] = true
	}
}

// keepSpeakers keeps the name above each post of a discussion, so that its posts do not read as one text.
func (s *Scorer) keepSpeakers() {
	if s.types[InForum] <= 0 {
		return
	}
	signs := [...]uint32{layout.NameToken("author"), layout.NameToken("username"), layout.NameToken("creator")}
	name, lastKept := -1, -1
	var toName, sinceName int32 // the least depths passed since lastKept and since name
	for i := range s.keep {
		if joint := s.blocks[i].joint; name < 0 {
			toName = min(toName, joint)
		} else {
			sinceName = min(sinceName, joint)
		}
		switch named := s.isNamed(i, signs[:]); {
		case s.keep[i] && (named || s.page.Blocks[i].Words > 2):
			// The name is this post's if the two are closer in the tree than the name is to the text before.
			if name >= 0 && !named && (lastKept < 0 || sinceName > toName) {
				s.keep[name] = true
			}
			name, lastKept, toName = -1, i, s.page.Owner(i).Depth
		case named && (name < 0 || sinceName <= toName):
			if name >= 0 {
				toName = sinceName
			}
			name, sinceName = i, s.page.Owner(i).Depth
		}
	}
}

// isNamed reports whether block i is a few words in markup that has one of signs.
func (s *Scorer) isNamed(i int, signs []uint32) bool {
	e := s.page.Owner(i)
	if s.page.Blocks[i].Words > 12 || e.Within&apart != 0 {
		return false
	}
	for ; e.Blocks.Len() == 1 && e.Depth > 0; e = &s.page.Elements[e.Parent] {
		if slices.ContainsFunc(s.page.Words(e.Tokens), func(token uint32) bool { return slices.Contains(signs, token) }) {
			return true
		}
	}
	return false
}
