package pdf

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unicode"
)

// brokenWord is what PDFium puts for a hyphen at the end of a line, in place of both it and the line break.
const brokenWord = 0x02

// textPage asks PDFium about the characters of one page. A call into the sandbox costs microseconds,
// so it asks about fonts for only a few characters of a line.
type textPage struct {
	*engine
	handle uint64
}

// lines returns the page's lines, and how many of them are in a font with no map to Unicode.
func (t *textPage) lines(count int) (lines []line, unmapped int) {
	var glyphs []glyph
	spaced := false
	for i := 0; i < count && !t.failed; i++ {
		c := rune(t.number("FPDFText_GetUnicode", t.handle, uint64(i)))
		if !unicode.IsSpace(c) {
			glyphs = append(glyphs, glyph{char: c, index: i, spaced: spaced})
		}
		spaced = unicode.IsSpace(c)
		if len(glyphs) > 0 && (c == '\n' || c == brokenWord || i == count-1) {
			if t.number("FPDFText_HasUnicodeMapError", t.handle, uint64(glyphs[len(glyphs)/2].index)) == 1 {
				unmapped++
			}
			lines, glyphs = appendLine(lines, t.line(glyphs)), glyphs[:0]
		}
	}
	return lines, unmapped
}

func (t *textPage) line(glyphs []glyph) line {
	var l line
	_, l.turns = t.scale(glyphs[len(glyphs)/2].index)
	for i := range glyphs {
		t.place(&glyphs[i], l.turns)
	}
	// The glyph of median height speaks for the line, not a drop capital or a footnote's mark.
	byHeight := slices.SortedStableFunc(slices.Values(glyphs), func(a, b glyph) int { return cmp.Compare(a.bottom-a.top, b.bottom-b.top) })
	typical := byHeight[len(glyphs)/2]
	l.size, _ = t.scale(typical.index)
	l.baseline, l.font = t.baseline(typical.index, l.turns), t.font(typical.index)
	for _, g := range [...]glyph{glyphs[len(glyphs)-1], glyphs[0], glyphs[len(glyphs)/2]} {
		if l.font != 0 {
			l.font &= t.font(g.index)
		}
	}
	for i, g := range glyphs {
		if superscript(g.char) != g.char && g.bottom < l.baseline && t.baseline(g.index, l.turns) < l.baseline-l.size/5 {
			if size, _ := t.scale(g.index); size < 0.9*l.size {
				glyphs[i].char = superscript(g.char)
			}
		}
	}
	l.addGlyphs(glyphs)
	return l
}

// scale returns the size of a character as drawn, and the quarter turns, anticlockwise, of its line.
func (t *textPage) scale(index int) (size float32, turns int) {
	fontSize := math.Float64frombits(t.call("FPDFText_GetFontSize", t.handle, uint64(index)))
	matrix := t.floats("FPDFText_GetMatrix", t.handle, uint64(index))
	a, b, c, d := float64(matrix[0]), float64(matrix[1]), float64(matrix[2]), float64(matrix[3])
	height := math.Abs(fontSize * (a*d - b*c) / math.Hypot(a, b))
	if !(height > 0.1 && height < 1e6) {
		return 1, 0
	}
	return float32(height), int(math.Round(math.Atan2(b*fontSize, a*fontSize)/(math.Pi/2))) & 3
}

// upright gives a point of the page as the reader of a turned line sees it: x along the line, y downwards.
func upright(x, y float32, turns int) (float32, float32) {
	for range turns {
		x, y = y, -x
	}
	return x, -y
}

func (t *textPage) baseline(index, turns int) float32 {
	t.call("FPDFText_GetCharOrigin", t.handle, uint64(index), t.out, t.out+8)
	origin := t.bytes(t.out, 16)
	double := func(at int) float32 { return float32(math.Float64frombits(binary.LittleEndian.Uint64(origin[at:]))) }
	_, y := upright(double(0), double(8), turns)
	return y
}

func (t *textPage) place(g *glyph, turns int) {
	box := t.floats("FPDFText_GetLooseCharBox", t.handle, uint64(g.index)) // left, top, right, bottom
	x0, y0 := upright(box[0], box[3], turns)
	x1, y1 := upright(box[2], box[1], turns)
	g.left, g.right, g.top, g.bottom = min(x0, x1), max(x0, x1), min(y0, y1), max(y0, y1)
}

// font goes mostly by the font's name, as few producers fill in its weight or flags truly.
func (t *textPage) font(index int) font {
	size := t.number("FPDFText_GetFontInfo", t.handle, uint64(index), t.out, outBytes, 0)
	if size <= 0 || size > outBytes {
		return 0
	}
	name := strings.ToLower(string(t.bytes(t.out, size)))
	name = name[strings.IndexByte(name, '+')+1:]
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	}
	var f font
	if has("bold", "black", "heavy", "demi", "-medi", "cmbx", "sfbx") {
		f |= bold
	}
	if has("courier", "mono", "consol", "menlo", "monl", "cmtt", "cmsltt", "sftt", "typewriter", "code") && !has("monotype", "unicode") {
		f |= monospaced
	}
	return f
}
