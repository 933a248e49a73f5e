package pdf

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// brokenWord is what PDFium puts for a hyphen at the end of a line, in place of both it and the line break.
const brokenWord = 0x02

// textPage asks PDFium about the characters of one page. A call into the sandbox costs microseconds,
// so it asks about fonts for only a few characters of a line.
type textPage struct {
	engine pdfium.Pdfium
	ref    references.FPDF_TEXTPAGE
	failed bool
}

func (t *textPage) ok(err error) bool {
	t.failed = t.failed || err != nil
	return !t.failed
}

func (t *textPage) count() int {
	res, err := t.engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: t.ref})
	if !t.ok(err) {
		return 0
	}
	return max(res.Count, 0)
}

// lines returns the page's lines, and how many of them are in a font with no map to Unicode.
func (t *textPage) lines(count int) (lines []line, unmapped int) {
	var glyphs []glyph
	spaced := false
	for i := range count {
		res, err := t.engine.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: t.ref, Index: i})
		if !t.ok(err) {
			return nil, 0
		}
		c := rune(res.Unicode)
		if !unicode.IsSpace(c) {
			glyphs = append(glyphs, glyph{char: c, index: i, spaced: spaced})
		}
		spaced = unicode.IsSpace(c)
		if len(glyphs) > 0 && (c == '\n' || c == brokenWord || i == count-1) {
			if t.isUnmapped(glyphs[len(glyphs)/2].index) {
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
	font, err := t.engine.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: t.ref, Index: index})
	if !t.ok(err) {
		return 1, 0
	}
	res, err := t.engine.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: t.ref, Index: index})
	if !t.ok(err) {
		return 1, 0
	}
	a, b, c, d := float64(res.Matrix.A), float64(res.Matrix.B), float64(res.Matrix.C), float64(res.Matrix.D)
	height := math.Abs(font.FontSize * (a*d - b*c) / math.Hypot(a, b))
	if !(height > 0.1 && height < 1e6) {
		return 1, 0
	}
	return float32(height), int(math.Round(math.Atan2(b*font.FontSize, a*font.FontSize)/(math.Pi/2))) & 3
}

// upright gives a point of the page as the reader of a turned line sees it: x along the line, y downwards.
func upright(x, y float32, turns int) (float32, float32) {
	for range turns {
		x, y = y, -x
	}
	return x, -y
}

func (t *textPage) baseline(index, turns int) float32 {
	res, err := t.engine.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: t.ref, Index: index})
	if !t.ok(err) {
		return 0
	}
	_, y := upright(float32(res.X), float32(res.Y), turns)
	return y
}

func (t *textPage) place(g *glyph, turns int) {
	res, err := t.engine.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: t.ref, Index: g.index})
	if !t.ok(err) {
		return
	}
	x0, y0 := upright(res.Rect.Left, res.Rect.Bottom, turns)
	x1, y1 := upright(res.Rect.Right, res.Rect.Top, turns)
	g.left, g.right, g.top, g.bottom = min(x0, x1), max(x0, x1), min(y0, y1), max(y0, y1)
}

func (t *textPage) isUnmapped(index int) bool {
	res, err := t.engine.FPDFText_HasUnicodeMapError(&requests.FPDFText_HasUnicodeMapError{TextPage: t.ref, Index: index})
	return t.ok(err) && res.HasUnicodeMapError
}

// font goes mostly by the font's name, as few producers fill in its weight or flags truly.
func (t *textPage) font(index int) font {
	res, err := t.engine.FPDFText_GetFontInfo(&requests.FPDFText_GetFontInfo{TextPage: t.ref, Index: index})
	if err != nil {
		return 0 // the font has no name
	}
	name := strings.ToLower(res.FontName[strings.IndexByte(res.FontName, '+')+1:])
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
