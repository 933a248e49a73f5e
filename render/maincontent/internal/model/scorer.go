package model

import (
	"math"

	"github.com/sheaf/sheaf/render/maincontent/internal/layout"
)

// Scorer holds the features of one page at a time, and reuses its memory for the next.
type Scorer struct {
	Matrix Matrix

	page *layout.Page
	survey
	mass, votes series // of the first forest's probabilities, by word and by block
	kept        series // the words chosen so far
	sums        []int32
	scores      []float32
	keep        []bool
}

// Score returns the probability that each block of p is main content. It is valid until the next call.
func (s *Scorer) Score(m *Model, p *layout.Page) []float32 {
	s.Describe(m.Lexicon, p)
	s.Reconsider(s.Predict(m.First))
	return s.Predict(m.Second)
}

// Predict applies f to the page last described. The result is valid until the next call.
func (s *Scorer) Predict(f Forest) []float32 {
	s.sums = layout.Resize(s.sums, s.Matrix.Stride)
	for i := range f {
		f[i].AddTo(s.sums, &s.Matrix)
	}
	s.scores = layout.Resize(s.scores, s.Matrix.Rows)
	for i := range s.scores {
		s.scores[i] = Probability(s.sums[i])
	}
	return s.scores
}

// row writes the features of one block in turn, each brought into the range of Levels.
type row struct {
	cells      []byte
	at, stride int
}

func (s *Scorer) row(block, firstFeature int) row {
	return row{s.Matrix.Cells, firstFeature*s.Matrix.Stride + block, s.Matrix.Stride}
}

func (r *row) level(v int32) {
	r.cells[r.at] = byte(min(max(v, 0), Levels-1))
	r.at += r.stride
}

// count keeps four levels for each doubling, read from the exponent and top bits of a float.
func (r *row) count(v float32) { r.level(int32(math.Float32bits(v+1)>>21) - 127<<2) }

// offset is count for a signed value, with two levels for each doubling.
func (r *row) offset(v float32) {
	size := int32(math.Float32bits(max(v, -v)+1)>>22) - 127<<1
	if v < 0 {
		size = -size
	}
	r.level(Levels/2 + size)
}

// share takes a value from 0 to 1.
func (r *row) share(v float32) { r.level(int32(v*(Levels-1) + 0.5)) }

// odds takes log-odds.
func (r *row) odds(v float32) { r.level(int32(v*6 + Levels/2)) }

func (r *row) flag(v bool) {
	if v {
		r.cells[r.at] = 1
	}
	r.at += r.stride
}

// ratio is a/b, and 0 for 0/0.
func ratio(a, b float32) float32 { return a / (b + 1e-3) }

// series holds running totals over blocks, to give the total of any span at once.
type series []float64

func (s *series) reset()              { *s = append((*s)[:0], 0) }
func (s *series) add(v float32)       { *s = append(*s, (*s)[len(*s)-1]+float64(v)) }
func (s series) total() float32       { return float32(s[len(s)-1]) }
func (s series) upTo(i int32) float32 { return float32(s[i]) }

func (s series) over(span layout.Span) float32 { return float32(s[span.End] - s[span.Start]) }
