package input

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/batch/job"
)

// readTable reads CSV with one of the given separators.
func (s *source) readTable(h *head, separators string) error {
	if h.first() == "" {
		return s.readText(h.from(0))
	}
	l, err := findLayout(h, separators, s.options)
	if err != nil {
		return err
	}
	for i, line := range h.lines[:l.firstRow] {
		cells := splitRow(line, l.separator)
		if text := strings.Join(cells, ""); text != "" && !slices.Equal(cells, l.header) {
			s.passedOver(i+1, strings.TrimSpace(line))
		}
	}
	if l.width == 1 {
		// With one column, a comma can only be part of a URL.
		return eachLine(h.from(l.firstRow), maxItemBytes, func(line []byte, number int) error {
			if cell := bareURL(string(line)); cell != `""` && (l.header == nil || cell != l.header[0]) {
				return s.add(l.item([]string{cell}), l.firstRow+number)
			}
			return nil
		})
	}
	reader := newCSVReader(h.from(l.firstRow), l.separator)
	reader.ReuseRecord = true
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for cells = trimCells(cells); len(cells) > 0 && cells[len(cells)-1] == ""; {
			cells = cells[:len(cells)-1]
		}
		if len(cells) == 0 {
			continue
		}
		item := l.item(cells)
		isHeaderAgain := l.header != nil && item.URL == l.header[l.url]
		if item.Problem != "" && (isHeaderAgain || strings.HasPrefix(cells[0], "#") && len(cells) < l.width) {
			continue
		}
		line, _ := reader.FieldPos(0)
		if err := s.add(item, l.firstRow+line); err != nil {
			return err
		}
	}
}

func (l *layout) item(cells []string) job.Item {
	cell := func(column int) string {
		if column < 0 || column >= len(cells) {
			return ""
		}
		return cells[column]
	}
	item := job.NewItem(cell(l.url))
	item.ExternalID = cell(l.id)
	if len(cells) > l.width {
		item.Problem = fmt.Sprintf("the row has %d cells and the table %d columns; put a cell that holds %q in quotes", len(cells), l.width, l.separator)
	} else if slices.ContainsFunc(cells, l.swallowsRows) {
		item.Problem = "a quote in this row is not closed, so the rows below it would be lost"
	}
	return item
}

// swallowsRows reports whether a cell of several lines holds what can only be a row of the table.
func (l *layout) swallowsRows(cell string) bool {
	_, below, _ := strings.Cut(cell, "\n")
	for line := range strings.Lines(below) {
		if cells := strings.Split(line, string(l.separator)); len(cells) == l.width && isURL(strings.Trim(cells[l.url], "\" \n")) {
			return true
		}
	}
	return false
}
