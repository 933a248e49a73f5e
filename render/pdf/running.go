package pdf

import (
	"slices"
	"strconv"
	"strings"
)

const (
	// runningPages is how many pages a line must head or end to be taken for a running header or footer.
	runningPages = 3
	// frontMatter is how far a printed page number may lag behind the page's place in the file.
	frontMatter = 40
)

// running is a header or footer, as it is on every page that has it.
type running struct {
	text     string // with "#" for the page number
	lag      int    // of the page number, or -1 if it has none
	baseline int
}

// dropRunningLines removes page numbers, and all but the first of a repeated header or footer.
// Lines that differ in anything but the page number all stay.
func dropRunningLines(pages [][]line) {
	type place struct{ page, line int }
	places := map[running][]place{}
	for page, lines := range pages {
		for _, i := range outerLines(lines) {
			for _, key := range runningForms(&lines[i], page) {
				places[key] = append(places[key], place{page, i})
			}
		}
	}
	dropped := map[place]bool{}
	for key, all := range places {
		onlyNumber := key.lag >= 0 && strings.Trim(key.text, "-–— ") == "#"
		switch {
		case onlyNumber && (len(all) > 1 || key.lag == 0 && all[0].page > 0):
		case len(all) >= runningPages:
			all = all[1:]
		default:
			continue
		}
		for _, at := range all {
			dropped[at] = true
		}
	}
	for page, lines := range pages {
		pages[page] = lines[:0]
		for i, l := range lines {
			if !dropped[place{page, i}] {
				pages[page] = append(pages[page], l)
			}
		}
	}
}

// outerLines returns the top and the bottom line of a page, each if it stands apart from the rest.
func outerLines(lines []line) []int {
	var outer []int
	for _, sign := range [...]float32{1, -1} {
		if len(lines) < 2 {
			break
		}
		edge := 0
		for i := range lines {
			if sign*lines[i].baseline < sign*lines[edge].baseline {
				edge = i
			}
		}
		near := 0
		for i := range lines {
			if abs(lines[i].baseline-lines[edge].baseline) < 1.8*lines[edge].size {
				near++
			}
		}
		if near == 1 {
			outer = append(outer, edge)
		}
	}
	return outer
}

// runningForms returns the headers or footers that l could be: with a page number, or as it stands if it is in the margin.
func runningForms(l *line, page int) (forms []running) {
	if l.marginal {
		forms = append(forms, running{text: l.text(), lag: -1, baseline: int(l.baseline)})
	}
	for i, w := range l.words {
		if i >= 2 && i < len(l.words)-3 {
			continue
		}
		number, err := strconv.Atoi(strings.Trim(w.text, "-–"))
		if lag := page + 1 - number; err == nil && lag >= 0 && lag <= frontMatter && isPageLabel(l, i) {
			blank := l.with(slices.Replace(slices.Clone(l.words), i, i+1, word{text: "#"}))
			forms = append(forms, running{blank.text(), lag, int(l.baseline)})
		}
	}
	return forms
}

// isPageLabel tells "Page 3", "3 of 9" and a number that stands alone from "Invoice 3" and "Question 3".
func isPageLabel(l *line, i int) bool {
	apart := func(k int) bool {
		if k < 0 || k >= len(l.words) {
			return true
		}
		a, b := l.words[min(i, k)], l.words[max(i, k)]
		return b.left-a.right > l.size ||
			slices.Contains([]string{"-", "–", "—", "|", "/", "of", "page", "p.", "seite", "página", "pagina"}, strings.ToLower(l.words[k].text))
	}
	return apart(i-1) && apart(i+1)
}
