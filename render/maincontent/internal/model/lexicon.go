package model

import (
	"math"
	"math/bits"
)

// Use is one of the things that a token is weighed for.
type Use int

// The uses. Each is a logistic model of its own, whose output the trees take as a feature.
const (
	// InPath weighs a markup token for every block below its element.
	InPath Use = iota
	// InText weighs a word for its own block.
	InText
	// InHeading weighs a heading's word for the blocks under the heading.
	InHeading
	// InForum and the rest weigh a markup token for whether its page is of that type.
	InForum
	InArticle
	InProduct
	InListing

	// Uses is the number of uses.
	Uses
)

// WeightUnit is the log-odds that one step of a token's weight stands for.
const WeightUnit = 1.0 / 48

// Entry is a known token.
type Entry struct {
	Token   uint32
	Weights [Uses]int8
}

// Lexicon is a hash table of tokens. An unknown token weighs nothing, so a page in another
// language is judged by its shape and markup.
type Lexicon struct {
	Slots []Entry // a power of two in length, at most half full; token 0 marks a free slot
}

// NewLexicon returns a table of entries, whose tokens differ.
func NewLexicon(entries []Entry) Lexicon {
	l := Lexicon{Slots: make([]Entry, 2<<bits.Len(uint(len(entries))))}
	for _, e := range entries {
		l.Slots[l.Find(e.Token)] = e
	}
	return l
}

// Find returns the slot that holds token, or else a free one.
func (l Lexicon) Find(token uint32) int {
	mask := len(l.Slots) - 1
	i := int(token*0x9e3779b1>>12) & mask
	for l.Slots[i].Token != token && l.Slots[i].Token != 0 {
		i = (i + 1) & mask
	}
	return i
}

// weigh returns the log-odds that tokens add for a use.
func (l Lexicon) weigh(tokens []uint32, use Use) float32 {
	var sum int32
	for _, token := range tokens {
		sum += int32(l.Slots[l.Find(token)].Weights[use])
	}
	return float32(sum) * WeightUnit * Damping(len(tokens))
}

// Damping scales the sum of n weights, so that a long text or class list does not outvote all else.
func Damping(n int) float32 {
	return float32(1 / math.Sqrt(float64(max(n, 1))))
}
