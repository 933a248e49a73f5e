package pdf

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
)

// style is how a document sets its ordinary text. Headings, code and paragraphs are told by how they differ.
type style struct {
	size     float32
	leading  float32 // from one baseline to the next inside a paragraph, in ems
	font     font    // the traits that most text has, which so mean nothing
	headings []int   // the five largest sizes, in half points
}

func halfPoints(size float32) int { return int(math.Round(float64(2 * size))) }

func styleOf(lines []line) style {
	sizes, fonts, leadings := map[int]int{}, map[font]int{}, map[int]int{}
	for i := range lines {
		l := &lines[i]
		sizes[halfPoints(l.size)] += l.letters()
		fonts[l.font] += l.letters()
		// Only a sentence that runs on shows the leading.
		if i > 0 && !l.opensFlow && l.sameSize(&lines[i-1]) && lines[i-1].isFullBefore(l) && !lines[i-1].endsSentence() {
			leadings[int(20*(l.baseline-lines[i-1].baseline)/l.size+0.5)]++
		}
	}
	s := style{size: float32(commonest(sizes)) / 2, font: commonest(fonts), leading: max(float32(commonest(leadings))/20, 1.2)}
	if total := fonts[0] + fonts[bold] + fonts[monospaced]; 10*fonts[0] > total {
		s.font = 0
	}
	for _, size := range slices.Backward(slices.Sorted(maps.Keys(sizes))) {
		if s.isLarge(float32(size)/2) && len(s.headings) < 5 {
			s.headings = append(s.headings, size)
		}
	}
	return s
}

// commonest returns the key with the highest count; of several, the least.
func commonest[K cmp.Ordered](counts map[K]int) (best K) {
	most := 0
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		if counts[key] > most {
			best, most = key, counts[key]
		}
	}
	return best
}

func (s *style) isLarge(size float32) bool { return float32(halfPoints(size))/2 > 1.14*s.size }

func (s *style) has(l *line, trait font) bool { return l.font&^s.font&trait != 0 }

// headingLevel is from 1 to 6 if a paragraph is a heading, or else 0.
func (s *style) headingLevel(lines []line) int {
	first, last := &lines[0], &lines[len(lines)-1]
	if len(lines) > 3 || !strings.ContainsFunc(first.text()+last.text(), unicode.IsLetter) || strings.Contains(last.text(), ". . .") {
		return 0
	}
	if s.isLarge(first.size) && (len(lines) == 1 || last.last() != '.') {
		return cmp.Or(slices.Index(s.headings, halfPoints(first.size))+1, 5)
	}
	if s.has(first, bold) && len(lines) == 1 && len(first.words) <= 12 && first.size > 0.95*s.size &&
		!strings.ContainsRune(".,;:", last.last()) && len(first.cells()) <= 2 {
		return min(max(len(s.headings), 1)+1, 6)
	}
	return 0
}

// isFullBefore reports whether l ends because the first word of next would not have fitted.
func (l *line) isFullBefore(next *line) bool {
	room := next.words[0].right - next.words[0].left
	if isUnspaced(next.first()) {
		room = 2 * l.size
	}
	if l.isRightToLeft() {
		return l.left-room-l.size < next.left
	}
	// Ragged text is often balanced, so a line may end a little early.
	return l.right-l.left > 8*l.size && l.right+room+l.size+(l.margin-l.left)/12 > l.margin
}

// continues reports whether next belongs to the paragraph so far, and if so, whether its author broke the line before it.
func (s *style) continues(paragraph []line, next *line) (same, broken bool) {
	last := &paragraph[len(paragraph)-1]
	_, inItem := markerOf(&paragraph[0])
	m, marked := markerOf(next)
	full := last.isFullBefore(next)
	if !last.sameSize(next) || m.sure || marked && (inItem || !full || last.endsSentence() || m.number == "1") {
		return false, false
	}
	runsOn := last.isHyphenated() && (full || !next.opensFlow) || full && !last.endsSentence() && (unicode.IsLower(next.first()) || isUnspaced(next.first()))
	if next.opensFlow {
		return runsOn && last.font == next.font, false
	}
	large := s.isLarge(next.size)
	loosest := 1.15 * s.leading
	if large || full && !last.endsSentence() && last.font == next.font {
		loosest = max(loosest, 1.55)
	}
	if next.baseline-last.baseline > loosest*next.size {
		return false, false
	}
	indent := next.left - last.left
	switch {
	case runsOn, large:
		return true, false
	case s.has(last, bold) != s.has(next, bold) && (len(paragraph) == 1 || last.endsSentence()):
		return false, false
	case s.has(next, monospaced) && (!full || last.last() == ':'):
		return false, false
	case inItem && next.left < paragraph[0].left+next.size/3 && !full:
		return false, false
	case last.endsSentence() && !next.isRightToLeft() && (!full || indent > 0.7*next.size && (len(paragraph) > 1 || !inItem)):
		return false, false
	}
	return true, !full || len(last.words) > 1 && endsInColumn(last)
}

// endsInColumn reports whether a line reaches the margin only by a tab or a row of dots, as in a table of contents.
func endsInColumn(l *line) bool {
	end, before := l.words[len(l.words)-1], l.words[len(l.words)-2]
	return end.left-before.right > 2*l.size || before.text == "." || strings.HasSuffix(before.text, "....")
}
