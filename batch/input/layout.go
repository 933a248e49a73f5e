package input

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/batch/job"
)

// A layout is how a table is laid out.
type layout struct {
	separator rune
	header    []string // nil if there is none
	firstRow  int      // the index of the line below the header and any titles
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

func isURLHeading(cell string) bool {
	return strings.EqualFold(cell, "url") || strings.EqualFold(cell, "link")
}

func isHeading(cell, name string) bool {
	return job.NormalKey(strings.ReplaceAll(cell, " ", "_")) == job.NormalKey(strings.ReplaceAll(name, " ", "_"))
}

// findLayout looks for a header that names the URL column, and failing that for a column of URLs.
// Of separators that fit equally, it takes the first.
func findLayout(h *head, separators string, options Options) (l layout, err error) {
	names := isURLHeading
	if options.URLColumn != "" {
		names = func(cell string) bool { return isHeading(cell, options.URLColumn) }
	}
	l, found := namedLayout(h, separators, names)
	if !found {
		l, found = guessedLayout(h, separators)
	}
	if !found {
		return l, errors.New("no column is named url or link, and none holds URLs; name one with --url-column")
	}
	switch {
	case options.URLColumn != "":
		l.url, err = l.column(options.URLColumn, "--url-column")
	case slices.ContainsFunc(l.header, func(cell string) bool { return isHeading(cell, "url") }):
		l.url, err = l.column("url", "--url-column")
	case slices.ContainsFunc(l.header, isURLHeading):
		l.url, err = l.column("link", "--url-column")
	default:
		l.url, err = l.columnOfURLs(h)
	}
	l.id = slices.IndexFunc(l.header, func(cell string) bool { return isHeading(cell, "external_id") })
	if err == nil && options.IDColumn != "" {
		l.id, err = l.column(options.IDColumn, "--id-column")
	}
	return l, err
}

// namedLayout finds the header among the lines above the first URL. A title can hold the word "URL" too,
// so of several such lines it takes the last.
func namedLayout(h *head, separators string, names func(string) bool) (l layout, found bool) {
	for i := 0; ; i++ {
		line, ok := h.line(i)
		if !ok {
			return l, found
		}
		var header []string
		for _, separator := range separators {
			cells := splitRow(line, separator)
			if slices.ContainsFunc(cells, hasScheme) && (found || len(cells) > 1) && !strings.HasPrefix(line, "#") {
				return l, found
			}
			if len(cells) > len(header) && slices.ContainsFunc(cells, names) {
				header = cells
				l, found = layout{separator: separator, header: cells, firstRow: i + 1, width: len(cells)}, true
			}
		}
		if found && header == nil && slices.ContainsFunc(splitRow(line, l.separator), isURL) {
			return l, true
		}
	}
}

// guessedLayout goes by the first row with a URL in it, and the lines around that.
func guessedLayout(h *head, separators string) (layout, bool) {
	for _, holdsURL := range []func(string) bool{hasScheme, isURL} {
		for i := 0; ; i++ {
			line, ok := h.line(i)
			if !ok {
				break
			}
			var best layout
			for _, separator := range separators {
				if cells := splitRow(line, separator); !strings.HasPrefix(line, "#") && slices.ContainsFunc(cells, holdsURL) {
					if l := layoutAt(h, i, separator); best.width == 0 || l.fit(h) > best.fit(h) {
						best = l
					}
				}
			}
			if best.width > 0 {
				return best, true
			}
		}
	}
	return layout{}, false
}

// layoutAt takes line i for a row, and the highest line above it that is as wide and full for the header.
func layoutAt(h *head, i int, separator rune) layout {
	l := layout{separator: separator, firstRow: i, width: len(splitRow(h.lines[i], separator))}
	filled := 0
	for above := i - 1; above >= 0; above-- {
		cells := splitRow(h.lines[above], separator)
		if n := countFunc(cells, func(cell string) bool { return cell != "" }); len(cells) == l.width && n > 0 && n >= filled {
			l.header, l.firstRow, filled = cells, above+1, n
			if l.width == 1 {
				break
			}
		}
	}
	return l
}

// rows gives the cells of the rows that the head holds, without the blank ones.
func (l *layout) rows(h *head) (rows [][]string) {
	for i := l.firstRow; ; i++ {
		line, ok := h.line(i)
		if !ok {
			return rows
		}
		if cells := splitRow(line, l.separator); strings.Join(cells, "") != "" {
			rows = append(rows, cells)
		}
	}
}

// fit is higher for a separator that splits the header and the rows alike, and low for one that only occurs in some URLs.
func (l *layout) fit(h *head) int {
	rows, even := l.rows(h), 0
	for _, cells := range rows {
		if len(cells) == l.width {
			even++
		}
	}
	switch {
	case l.width == 1:
		return 1
	case l.header != nil:
		return 2 + l.width
	case l.separator == ',' || l.separator == '\t' || even == len(rows) && even > 1:
		return 2
	}
	return 0
}

// column finds a column by its heading or its number.
func (l *layout) column(name, flag string) (int, error) {
	is := func(cell string) bool { return isHeading(cell, name) }
	switch countFunc(l.header, is) {
	case 0:
		if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= l.width {
			return n - 1, nil
		}
		return 0, fmt.Errorf("%s: there is no column %q; there are %.200s", flag, name, l.describe(nil))
	case 1:
		return slices.IndexFunc(l.header, is), nil
	}
	return 0, fmt.Errorf("more than one column is named %q; give the number of the right one to %s", name, flag)
}

// columnOfURLs finds the one column that mostly holds URLs. Those with a scheme beat names such as "photo.jpg".
func (l *layout) columnOfURLs(h *head) (int, error) {
	rows := l.rows(h)
	for _, holdsURL := range []func(string) bool{hasScheme, isURL} {
		var columns []int
		for column := range l.width {
			urls := 0
			for _, cells := range rows {
				if column < len(cells) && holdsURL(cells[column]) {
					urls++
				}
			}
			if urls > 0 && 4*urls >= len(rows) {
				columns = append(columns, column)
			}
		}
		if len(columns) == 1 {
			return columns[0], nil
		} else if len(columns) > 1 {
			return 0, fmt.Errorf("the columns %.200s all hold URLs; choose one with --url-column", l.describe(columns))
		}
	}
	return 0, fmt.Errorf("none of the columns %.200s is named url or link or holds URLs; name one with --url-column", l.describe(nil))
}

// describe names the given columns, or all.
func (l *layout) describe(columns []int) string {
	var names []string
	for column := range l.width {
		switch {
		case columns != nil && !slices.Contains(columns, column):
		case l.header != nil:
			names = append(names, strconv.Quote(l.header[column]))
		default:
			names = append(names, strconv.Itoa(column+1))
		}
	}
	return strings.Join(names, ", ")
}
