package main

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sheaf/sheaf/render/maincontent/internal/layout"
	"github.com/sheaf/sheaf/render/maincontent/internal/model"
)

const (
	minSites = 4 // a token on fewer sites describes those sites, not the web
	epochs   = 3
)

// lexiconTrainer fits one logistic model for each use of a token, by AdaGrad with a step for each page.
type lexiconTrainer struct {
	table   model.Lexicon
	params  [][model.Uses]param // beside table.Slots
	touched []*param
}

type param struct{ weight, squares, gradient float32 }

func fitLexicon(examples []*example) model.Lexicon {
	t := lexiconTrainer{table: model.NewLexicon(commonTokens(examples))}
	t.params = make([][model.Uses]param, len(t.table.Slots))
	random := rand.New(rand.NewPCG(1, 1))
	for range epochs {
		for _, i := range random.Perm(len(examples)) {
			e := examples[i]
			t.learnPaths(e)
			t.step(0.15, 0.003)
			t.learnWords(e)
			t.step(0.4, 0.001)
			t.learnPage(e)
			t.step(0.3, 0.001)
		}
	}
	for i := range t.table.Slots {
		for use, p := range t.params[i] {
			t.table.Slots[i].Weights[use] = int8(min(max(math.Round(float64(p.weight/model.WeightUnit)), -127), 127))
		}
	}
	return t.table
}

// commonTokens lists the tokens that at least minSites sites have. Examples are in order of site.
func commonTokens(examples []*example) []model.Entry {
	type seen struct {
		sites int
		last  uint32
	}
	counts := map[uint32]seen{}
	for _, e := range examples {
		for _, token := range e.distinct {
			if s := counts[token]; s.sites == 0 || s.last != e.site {
				counts[token] = seen{s.sites + 1, e.site}
			}
		}
	}
	var entries []model.Entry
	for _, token := range slices.Sorted(maps.Keys(counts)) {
		if counts[token].sites >= minSites {
			entries = append(entries, model.Entry{Token: token})
		}
	}
	return entries
}

func (t *lexiconTrainer) weigh(tokens []uint32, use model.Use) float32 {
	var sum float32
	for _, token := range tokens {
		sum += t.params[t.table.Find(token)][use].weight
	}
	return sum * model.Damping(len(tokens))
}

func (t *lexiconTrainer) blame(tokens []uint32, use model.Use, gradient float32) {
	gradient *= model.Damping(len(tokens))
	for _, token := range tokens {
		if slot := t.table.Find(token); t.table.Slots[slot].Token != 0 {
			p := &t.params[slot][use]
			if p.gradient == 0 {
				t.touched = append(t.touched, p)
			}
			p.gradient += gradient
		}
	}
}

// step applies the gradients gathered since the last one. The larger caution is, the less a rare token moves.
func (t *lexiconTrainer) step(rate, caution float32) {
	for _, p := range t.touched {
		p.squares += p.gradient * p.gradient
		p.weight -= rate * p.gradient / float32(math.Sqrt(float64(p.squares+caution)))
		p.gradient = 0
	}
	t.touched = t.touched[:0]
}

func (e *example) gradient(block int, odds float32) float32 {
	return e.weights[block] * (model.Sigmoid(odds) - e.labels[block])
}

func (t *lexiconTrainer) learnPaths(e *example) {
	p := &e.page
	odds, gradients := make([]float32, len(p.Elements)), make([]float32, len(p.Elements))
	for i, el := range p.Elements {
		odds[i] = odds[el.Parent] + t.weigh(p.Words(el.Tokens), model.InPath)
	}
	for i, b := range p.Blocks {
		gradients[b.Owner] += e.gradient(i, odds[b.Owner])
	}
	for i, el := range slices.Backward(p.Elements) {
		t.blame(p.Words(el.Tokens), model.InPath, gradients[i])
		gradients[el.Parent] += gradients[i]
	}
}

func (t *lexiconTrainer) learnWords(e *example) {
	p := &e.page
	var heading layout.Span
	var headingOdds, headingGradient float32
	for i, b := range p.Blocks {
		words := p.Words(b.Tokens)
		t.blame(words, model.InText, e.gradient(i, t.weigh(words, model.InText)))
		if p.Owner(i).Kind.IsHeading() {
			t.blame(p.Words(heading), model.InHeading, headingGradient)
			heading, headingOdds, headingGradient = b.Tokens, t.weigh(words, model.InHeading), 0
		}
		headingGradient += e.gradient(i, headingOdds)
	}
	t.blame(p.Words(heading), model.InHeading, headingGradient)
}

func (t *lexiconTrainer) learnPage(e *example) {
	tokens := e.page.Words(e.page.Markup)
	for use := model.InForum; use < model.Uses; use++ {
		gradient := model.Sigmoid(t.weigh(tokens, use))
		if useOf(e.Type) == use {
			gradient--
		}
		t.blame(tokens, use, gradient)
	}
}

// useOf returns the use that stands for a page type of the corpus, or model.Uses if none does.
func useOf(pageType string) model.Use {
	switch pageType {
	case "forum":
		return model.InForum
	case "article":
		return model.InArticle
	case "product":
		return model.InProduct
	case "collection", "listing":
		return model.InListing
	}
	return model.Uses
}

// withoutWords returns l as it is to a page in a language that it does not know.
func withoutWords(l model.Lexicon) model.Lexicon {
	l.Slots = slices.Clone(l.Slots)
	for i := range l.Slots {
		l.Slots[i].Weights[model.InText], l.Slots[i].Weights[model.InHeading] = 0, 0
	}
	return l
}
