package main

import (
	"math"
	"math/rand/v2"

	"github.com/sheaf/sheaf/render/maincontent/internal/model"
)

// table is the rows that a forest learns from.
type table struct {
	model.Matrix
	labels, weights []float32
}

// recipe is how one forest is grown.
type recipe struct {
	trees    int
	features int // the leading columns that it may use
	rate     float32
}

const (
	sampleRows   = 12000 // drawn for each tree, in proportion to their gradients
	featureShare = 0.15  // of the features, offered to each tree
	leafPenalty  = 0.7   // L2, in units of about one page's weight
)

// moment sums the first and second derivatives of the logistic loss.
type moment struct{ g, h float32 }

func (m *moment) add(other moment) { m.g, m.h = m.g+other.g, m.h+other.h }
func (m moment) gain() float32     { return m.g * m.g / (m.h + leafPenalty) }

// grower holds the sample that one tree is grown on.
type grower struct {
	random  *rand.Rand
	rows    []int32
	moments []moment
	leaves  []uint8
	cells   []byte
}

// boost fits a forest by gradient boosting.
func boost(t *table, r recipe, seed uint64) model.Forest {
	g := grower{random: rand.New(rand.NewPCG(seed, 2))}
	sums, all := make([]int32, t.Stride), make([]moment, t.Rows)
	forest := make(model.Forest, r.trees)
	for i := range forest {
		for row := range all {
			p, w := model.Probability(sums[row]), t.weights[row]
			all[row] = moment{w * (p - t.labels[row]), w * p * (1 - p)}
		}
		g.sample(all)
		forest[i] = g.grow(t, r)
		forest[i].AddTo(sums, &t.Matrix)
	}
	return forest
}

// sample draws the rows that have most to teach, and scales each up by the odds against it.
func (g *grower) sample(all []moment) {
	size := func(m moment) float32 { return max(m.g, -m.g) + m.h }
	var total float64
	for _, m := range all {
		total += float64(size(m))
	}
	g.rows, g.moments = g.rows[:0], g.moments[:0]
	scale, due := sampleRows/float32(total), g.random.Float32()
	for row, m := range all {
		chance := min(size(m)*scale, 1)
		if due += chance; due >= 1 {
			due--
			g.rows, g.moments = append(g.rows, int32(row)), append(g.moments, moment{m.g / chance, m.h / chance})
		}
	}
}

func (g *grower) grow(t *table, r recipe) model.Tree {
	offered := g.random.Perm(r.features)[:int(featureShare*float32(r.features))]
	n := len(g.rows)
	g.cells, g.leaves = g.cells[:0], append(g.leaves[:0], make([]uint8, n)...)
	for _, feature := range offered {
		column := t.Column(feature)
		for _, row := range g.rows {
			g.cells = append(g.cells, column[row])
		}
	}
	var tree model.Tree
	for depth := range model.Depth {
		best, bestGain := 0, float32(-1)
		for k := range offered {
			if atLeast, gain := g.bestSplit(g.cells[k*n:][:n], 1<<depth); gain > bestGain {
				best, bestGain, tree.AtLeast[depth] = k, gain, atLeast
			}
		}
		tree.Feature[depth] = uint8(offered[best])
		for i, value := range g.cells[best*n:][:n] {
			if value >= tree.AtLeast[depth] {
				g.leaves[i] |= 1 << depth
			}
		}
	}
	var totals [1 << model.Depth]moment
	for i, leaf := range g.leaves {
		totals[leaf].add(g.moments[i])
	}
	for leaf, m := range totals {
		tree.Leaves[leaf] = int16(math.Round(float64(-r.rate * m.g / (m.h + leafPenalty) / model.LeafUnit)))
	}
	return tree
}

// bestSplit finds the threshold on one feature that gains most over all the leaves so far.
func (g *grower) bestSplit(values []byte, leaves int) (atLeast uint8, gain float32) {
	const most = 1 << (model.Depth - 1)
	var histogram [most][model.Levels]moment
	moments, leafOf := g.moments[:len(values)], g.leaves[:len(values)]
	for i, value := range values {
		histogram[leafOf[i]%most][value%model.Levels].add(moments[i])
	}
	var gains [model.Levels]float32
	for leaf := range leaves {
		var total, below moment
		for _, m := range &histogram[leaf] {
			total.add(m)
		}
		for level, m := range &histogram[leaf] {
			gains[level] += below.gain() + moment{total.g - below.g, total.h - below.h}.gain()
			below.add(m)
		}
	}
	for level, sum := range gains {
		if sum > gain {
			atLeast, gain = uint8(level), sum
		}
	}
	return atLeast, gain
}
