package pdf

import (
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
// so it asks for places by the word and for fonts by the line.
type textPage struct {
	engine pdfium.Pdfium
	ref    references.FPDF_TEXTPAGE
	failed bool
}

// extent is a run of characters, from first to last.
type extent struct{ first, last int }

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
	chars := make([]rune, count)
	for i := range chars {
		res, err := t.engine.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: t.ref, Index: i})
		if !t.ok(err) {
			return nil, 0
		}
		chars[i] = rune(res.Unicode)
	}
	var words []extent
	for i, c := range chars {
		switch {
		case unicode.IsSpace(c):
		case len(words) > 0 && words[len(words)-1].last == i-1:
			words[len(words)-1].last = i
		default:
			words = append(words, extent{i, i})
		}
		if len(words) > 0 && (c == '\n' || c == brokenWord || i == count-1) {
			longest := slices.MaxFunc(words, func(a, b extent) int { return (a.last - a.first) - (b.last - b.first) })
			if t.isUnmapped(longest.first) {
				unmapped++
			}
			lines, words = appendLine(lines, t.line(chars, words, longest)), words[:0]
		}
	}
	return lines, unmapped
}

func (t *textPage) line(chars []rune, words []extent, longest extent) line {
	var l line
	l.size, l.turns = t.scale(longest.first)
	l.font = t.font(longest.first)
	for _, end := range [...]extent{words[len(words)-1], words[0]} {
		if l.font != 0 && end != longest {
			l.font &= t.font(end.first)
		}
	}
	l.baseline = t.baseline(longest.first, l.turns)
	for _, w := range words {
		left, right := t.edges(w.first, l.turns)
		if w.last > w.first {
			lastLeft, lastRight := t.edges(w.last, l.turns)
			left, right = min(left, lastLeft), max(right, lastRight)
		}
		l.add(word{text: spell(chars[w.first : w.last+1]), left: left, right: right})
	}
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

func (t *textPage) edges(index, turns int) (left, right float32) {
	res, err := t.engine.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: t.ref, Index: index})
	if !t.ok(err) {
		return 0, 0
	}
	left, _ = upright(res.Rect.Left, res.Rect.Bottom, turns)
	right, _ = upright(res.Rect.Right, res.Rect.Top, turns)
	return min(left, right), max(left, right)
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
