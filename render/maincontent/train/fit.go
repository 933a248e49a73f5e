package main

import (
	"math/rand/v2"
	"slices"

	"github.com/sheaf/sheaf/render/maincontent/internal/model"
)

// innerFolds is how many ways fit splits its examples, so that each stage learns from what the stage
// before makes of sites that it has not seen.
const innerFolds = 3

// The salts of the three ways in which sites are dealt.
const (
	innerSalt = iota
	wordlessSalt
	outerSalt
)

// fold assigns a site to one of n folds. Each salt gives another split.
func fold(site uint32, salt uint64, n int) int {
	return rand.New(rand.NewPCG(uint64(site), salt)).IntN(n)
}

func without(examples []*example, out func(*example) bool) []*example {
	return slices.DeleteFunc(slices.Clone(examples), out)
}

// fit trains a model on examples, which are in order of site.
// Each tree costs time on every page, and F1 is nearly flat at these counts.
func fit(examples []*example) *model.Model {
	return fitWith(examples,
		recipe{trees: 120, features: model.FirstFeatures, rate: 0.15},
		recipe{trees: 600, features: model.Features, rate: 0.05})
}

func fitWith(examples []*example, first, second recipe) *model.Model {
	examples = without(examples, func(e *example) bool { return len(e.page.Blocks) == 0 })
	inner := func(e *example) int { return fold(e.site, innerSalt, innerFolds) }

	var lexicons, wordless [innerFolds]model.Lexicon
	for k := range lexicons {
		lexicons[k] = fitLexicon(without(examples, func(e *example) bool { return inner(e) == k }))
		wordless[k] = withoutWords(lexicons[k])
	}
	var s model.Scorer
	describe := func(e *example) {
		// The corpus is in English. A share of it stands in for other languages.
		if fold(e.site, wordlessSalt, 8) == 0 {
			s.Describe(wordless[inner(e)], &e.page)
		} else {
			s.Describe(lexicons[inner(e)], &e.page)
		}
	}
	m := &model.Model{Lexicon: fitLexicon(examples)}

	rows, owners := tabulate(examples, &s, describe)
	var forests [innerFolds]model.Forest
	for k := range forests {
		part := *rows
		part.weights = slices.Clone(rows.weights)
		for row, e := range owners {
			if inner(e) == k {
				part.weights[row] = 0
			}
		}
		forests[k] = boost(&part, first, uint64(k))
		m.First = append(m.First, scaled(forests[k], innerFolds)...)
	}
	rows, _ = tabulate(examples, &s, func(e *example) {
		describe(e)
		s.Reconsider(s.Predict(forests[inner(e)]))
	})
	m.Second = boost(rows, second, innerFolds)
	return m
}

// scaled returns f with each leaf divided by n, for use in a mean of n forests.
func scaled(f model.Forest, n int16) model.Forest {
	f = slices.Clone(f)
	for i := range f {
		for leaf := range f[i].Leaves {
			f[i].Leaves[leaf] /= n
		}
	}
	return f
}

// tabulate gathers the features that describe leaves in s, and names each row's example.
// Of the blocks that weigh very little it takes a sample, with their weight made up.
func tabulate(examples []*example, s *model.Scorer, describe func(*example)) (*table, []*example) {
	const light = 0.008
	random := rand.New(rand.NewPCG(3, 3))
	t := &table{}
	var owners []*example
	taken := make([][]int, len(examples))
	for i, e := range examples {
		for block, weight := range e.weights {
			if weight > light*random.Float32() {
				taken[i], owners = append(taken[i], block), append(owners, e)
				t.labels, t.weights = append(t.labels, e.labels[block]), append(t.weights, max(weight, light))
			}
		}
	}
	t.Reset(len(owners), model.Features)
	row := 0
	for i, e := range examples {
		describe(e)
		for feature := range model.Features {
			from, to := s.Matrix.Column(feature), t.Column(feature)[row:]
			for k, block := range taken[i] {
				to[k] = from[block]
			}
		}
		row += len(taken[i])
	}
	return t, owners
}
