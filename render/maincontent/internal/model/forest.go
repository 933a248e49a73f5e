package model

import (
	"encoding/binary"
	"math"

	"github.com/sheaf/sheaf/render/maincontent/internal/layout"
)

const (
	// Depth is the number of questions that a tree asks.
	Depth = 6
	// Levels is the number of values that a feature can take.
	Levels = 64
	// LeafUnit is the log-odds that one step of a leaf's value stands for.
	LeafUnit = 1.0 / 4096

	lanes = 8 // rows in a machine word
)

// Matrix holds a value below Levels for each feature of each row, a feature at a time.
type Matrix struct {
	Rows, Stride int
	Cells        []byte
}

// Reset makes m a matrix of zeros.
func (m *Matrix) Reset(rows, features int) {
	m.Rows, m.Stride = rows, (rows+lanes-1)/lanes*lanes
	m.Cells = layout.Resize(m.Cells, m.Stride*features)
}

// Column returns one feature of every row, padded to Stride.
func (m *Matrix) Column(feature int) []byte {
	return m.Cells[feature*m.Stride:][:m.Stride]
}

// Tree is an oblivious decision tree: every row is asked the same questions, "is this feature at least
// this much?", and the answers are the bits of its leaf's number, lowest first.
type Tree struct {
	Feature, AtLeast [Depth]uint8
	Leaves           [1 << Depth]int16
}

// AddTo adds each row's leaf to sums, which has m.Stride entries.
// With no branch to take, one addition answers a question for eight rows.
func (t *Tree) AddTo(sums []int32, m *Matrix) {
	const ones, tops, mask = 0x0101010101010101, 0x8080808080808080, 1<<Depth - 1
	var columns [Depth][]byte
	var lift [Depth]uint64
	for d := range Depth {
		columns[d] = m.Column(int(t.Feature[d]))
		lift[d] = (0x80 - uint64(t.AtLeast[d])) * ones
	}
	ask := func(d, row int) uint64 {
		return (binary.LittleEndian.Uint64(columns[d][row:row+lanes]) + lift[d]) & tops >> (7 - d)
	}
	for row := 0; row < m.Stride; row += lanes {
		leaves := ask(0, row) | ask(1, row) | ask(2, row) | ask(3, row) | ask(4, row) | ask(5, row)
		s := (*[lanes]int32)(sums[row:])
		s[0] += int32(t.Leaves[leaves&mask])
		s[1] += int32(t.Leaves[leaves>>8&mask])
		s[2] += int32(t.Leaves[leaves>>16&mask])
		s[3] += int32(t.Leaves[leaves>>24&mask])
		s[4] += int32(t.Leaves[leaves>>32&mask])
		s[5] += int32(t.Leaves[leaves>>40&mask])
		s[6] += int32(t.Leaves[leaves>>48&mask])
		s[7] += int32(t.Leaves[leaves>>56&mask])
	}
}

// Forest is a sum of trees.
type Forest []Tree

// Probability turns a sum of leaves into a probability.
func Probability(sum int32) float32 {
	return Sigmoid(float32(sum) * LeafUnit)
}

// Sigmoid turns log-odds into a probability.
func Sigmoid(x float32) float32 {
	return float32(1 / (1 + math.Exp(float64(-x))))
}
