package render

import (
	"math/bits"
	"slices"
	"strings"
)

// A signSet finds any of up to 32 strings in one pass that looks at few bytes. Wherever a sign stands, one of every
// stride places begins four bytes of it, so only those places are looked up.
type signSet struct {
	signs   []string
	stride  int
	byPiece [1 << pieceBits]uint32 // a bit for each sign that has four bytes with this hash near its start
}

const pieceBits = 12

func pieceAt(text string, at int) uint32 {
	piece := text[at : at+4]
	return (uint32(piece[0]) | uint32(piece[1])<<8 | uint32(piece[2])<<16 | uint32(piece[3])<<24) * 0x9e3779b1 >> (32 - pieceBits)
}

func newSignSet(signs []string) *signSet {
	shortest := slices.MinFunc(signs, func(a, b string) int { return len(a) - len(b) })
	s := &signSet{signs: signs, stride: len(shortest) - 3}
	for i, sign := range signs {
		for at := range s.stride {
			s.byPiece[pieceAt(sign, at)] |= 1 << i
		}
	}
	return s
}

func (s *signSet) occursIn(text string) bool {
	for at := 0; at+4 <= len(text); at += s.stride {
		for found := s.byPiece[pieceAt(text, at)]; found != 0; found &= found - 1 {
			sign := s.signs[bits.TrailingZeros32(found)]
			if strings.Contains(text[max(at-s.stride, 0):min(at+len(sign), len(text))], sign) {
				return true
			}
		}
	}
	return false
}
