package input

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/batch/job"
)

func isHeading(cell, name string) bool {
	return job.NormalKey(strings.ReplaceAll(cell, " ", "_")) == job.NormalKey(strings.ReplaceAll(name, " ", "_"))
}

func isURLHeading(cell string) bool { return isHeading(cell, "url") || isHeading(cell, "link") }

// named gives the first column with this heading, or -1.
func (l *layout) named(name string) int {
	return slices.IndexFunc(l.header, func(cell string) bool { return isHeading(cell, name) })
}

// chooseColumns finds the columns of the URL and the id.
func (l *layout) chooseColumns(options Options) (err error) {
	switch {
	case options.URLColumn != "":
		l.url, err = l.column(options.URLColumn, "--url-column")
	case l.named("url") >= 0:
		l.url, err = l.column("url", "--url-column")
	case l.named("link") >= 0:
		l.url, err = l.column("link", "--url-column")
	default:
		l.url, err = l.columnOfURLs()
	}
	l.id = l.named("external_id")
	if err == nil && options.IDColumn != "" {
		l.id, err = l.column(options.IDColumn, "--id-column")
	}
	return err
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

// columnOfURLs finds the one column that holds URLs. Those with a scheme beat a column of bare domains beside them.
func (l *layout) columnOfURLs() (int, error) {
	for _, is := range []func(string) bool{hasScheme, holdsURL} {
		var columns []int
		for column := range l.width {
			urls := 0
			for _, cells := range l.sample {
				if column < len(cells) && is(cells[column]) {
					urls++
				}
			}
			// Fewer than a quarter are links that stray into a column of notes.
			if urls > 0 && 4*urls >= len(l.sample) {
				columns = append(columns, column)
			}
		}
		// A crawler's export has the page under "Address", and beside it canonical and redirect URLs.
		if address := l.named("address"); slices.Contains(columns, address) {
			return address, nil
		} else if len(columns) == 1 {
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
