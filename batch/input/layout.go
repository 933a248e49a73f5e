package input

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/batch/job"
)

// A layout is how a table is laid out.
type layout struct {
	separator rune
	header    []string   // nil if there is none
	firstRow  int        // where in the head's lines the titles and the header end
	sample    [][]string // the first rows, if no heading names the URL column
	width     int
	url, id   int // columns; id is -1 if there is none
}

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	return reader
}

func trimCells(cells []string) []string {
	for i := range cells {
		cells[i] = strings.TrimFunc(cells[i], job.IsBlank)
	}
	return cells
}

func splitRow(line string, separator rune) []string {
	cells, _ := newCSVReader(strings.NewReader(line), separator).Read() // a blank line has no cells
	return trimCells(cells)
}

// findLayout looks for a header that names the URL column, and failing that for rows with URLs.
// Of separators that fit equally, it takes the first.
func (s *source) findLayout(h *head, separators string) (layout, error) {
	names := isURLHeading
	if s.options.URLColumn != "" {
		names = func(cell string) bool { return isHeading(cell, s.options.URLColumn) }
	}
	l := namedLayout(h, separators, names)
	if l.width == 0 {
		l = s.guessedLayout(h, separators)
	}
	if l.width == 0 {
		return l, errors.New("no column is named url or link, and none holds URLs; name one with --url-column")
	}
	err := l.chooseColumns(s.options)
	return l, err
}

// namedLayout finds the header among the lines above the first URL. A title can hold the word "URL" too,
// so of several such lines it takes the last.
func namedLayout(h *head, separators string, names func(string) bool) (l layout) {
	for r := range h.records(0) {
		if l.width > 0 && slices.ContainsFunc(splitRow(r.text, l.separator), holdsURL) {
			break
		}
		widest := 0
		for _, separator := range separators {
			cells := splitRow(r.text, separator)
			if slices.ContainsFunc(cells, hasScheme) {
				return l
			}
			if len(cells) > widest && slices.ContainsFunc(cells, names) {
				l, widest = layout{separator: separator, header: cells, firstRow: r.end, width: len(cells)}, len(cells)
			}
		}
	}
	return l
}

// guessedLayout goes by the first row with a URL in it, and the lines around that.
func (s *source) guessedLayout(h *head, separators string) (best layout) {
	var above []record
	for r := range h.records(0) {
		for _, separator := range separators {
			cells := splitRow(r.text, separator)
			if !slices.ContainsFunc(cells, holdsURL) {
				continue
			}
			l := layout{separator: separator, firstRow: r.start, width: len(cells)}
			l.findHeader(above)
			for row := range h.records(r.start) {
				if cells := splitRow(row.text, separator); strings.Join(cells, "") != "" {
					l.sample = append(l.sample, cells)
				}
				if s.live {
					break
				}
			}
			if best.width == 0 || l.fit() > best.fit() {
				best = l
			}
		}
		if best.width > 0 {
			break
		}
		above = append(above, r)
	}
	return best
}

// findHeader takes the highest of the fullest lines that are as wide as a row, so that a row with a bad URL is not
// passed over as a title. With one column all lines are alike, and it takes the lowest.
func (l *layout) findHeader(above []record) {
	most := 0
	for _, r := range above {
		cells := splitRow(r.text, l.separator)
		filled := countFunc(cells, func(cell string) bool { return cell != "" })
		if len(cells) != l.width {
			continue
		}
		if slices.ContainsFunc(cells, isMistypedURL) {
			if l.header == nil {
				l.firstRow = r.start
			}
			return
		}
		if filled > most || filled == 1 && l.width == 1 {
			l.header, l.firstRow, most = cells, r.end, filled
		}
	}
}

// isMistypedURL spares titles that mention a URL, and headings such as "og:url".
func isMistypedURL(cell string) bool {
	return meantAsURL(cell) && strings.Contains(cell, "/") && !strings.Contains(cell, " ")
}

// fit is higher for a separator that splits the header and the rows alike, and low for one that only occurs in some URLs.
func (l *layout) fit() int {
	even := 0
	for _, cells := range l.sample {
		if len(cells) == l.width {
			even++
		}
	}
	switch {
	case l.width == 1:
		return 1
	case 2*even <= len(l.sample):
		return 0
	case l.header != nil:
		return 2 + l.width
	case l.separator == ',' || l.separator == '\t' || even == len(l.sample) && even > 1:
		return 2
	}
	return 0
}
