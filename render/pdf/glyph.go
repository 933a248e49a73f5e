package pdf

import (
	"slices"
	"strings"
	"unicode"
)

// glyph is a character and the box of its advance, from the font's ascent to its descent.
type glyph struct {
	char                     rune
	index                    int  // on its page
	spaced                   bool // PDFium has a space before it
	left, right, top, bottom float32
}

func (g glyph) gapTo(next glyph) float32 { return max(next.left-g.right, g.left-next.right) }

// addGlyphs makes words of a line's glyphs. PDFium's spaces are not enough: it finds none where a producer
// parts words by character spacing, as Ghostscript does.
func (l *line) addGlyphs(glyphs []glyph) {
	gaps := []float32{0}
	for i := 1; i < len(glyphs); i++ {
		if !glyphs[i].spaced {
			gaps = append(gaps, glyphs[i-1].gapTo(glyphs[i]))
		}
	}
	slices.Sort(gaps)
	tracking := max(gaps[len(gaps)/2], 0)

	var chars []rune
	var w word
	for i, g := range glyphs {
		if i > 0 && l.areApart(glyphs[i-1], g, tracking) {
			w.text, chars = spell(chars), chars[:0]
			l.add(w)
		}
		if len(chars) == 0 {
			w.left, w.right = g.left, g.right
		}
		w.left, w.right = min(w.left, g.left), max(w.right, g.right)
		chars = append(chars, g.char)
	}
	w.text = spell(chars)
	l.add(w)
}

// areApart reports whether two glyphs have a space between them, beyond the line's usual gap between letters.
func (l *line) areApart(a, b glyph, tracking float32) bool {
	if b.spaced {
		// Ghostscript also kerns with a space of no width. An "f" can overhang a real one.
		return abs(a.gapTo(b)) > 0.05*l.size || a.char == 'f' || b.char == 'f' || b.char == 'j' ||
			a.char > unicode.MaxASCII || !unicode.IsLower(a.char) || !unicode.IsLower(b.char)
	}
	space := 0.17 * l.size // under the narrowest justified space, and over kerning
	if isUnspaced(a.char) || isUnspaced(b.char) || unicode.IsMark(a.char) || unicode.IsMark(b.char) {
		space = l.size
	}
	return a.gapTo(b) > tracking+space
}

// superscript keeps a raised digit from reading as part of the number before it.
func superscript(c rune) rune {
	if at := strings.IndexRune("0123456789+-", c); at >= 0 {
		return []rune("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")[at]
	}
	if c == '−' {
		return '⁻'
	}
	return c
}
