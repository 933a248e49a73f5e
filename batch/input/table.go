package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/batch/job"
)

// readTable reads CSV with one of the given separators.
func (s *source) readTable(h *head, separators string) error {
	l, err := s.findLayout(h, separators)
	if err != nil && h.err != nil && (h.first() == "" || !errors.Is(h.err, io.EOF)) {
		all, _ := h.from(0)
		return s.readText(all) // it is empty, or reading it failed
	} else if err != nil {
		return err
	}
	for r := range h.records(0) {
		if r.start >= l.firstRow {
			break
		}
		// The header needs no notice, unless it could be a row.
		if cells := splitRow(r.text, l.separator); strings.Join(cells, "") != "" && (!slices.Equal(cells, l.header) || isURL(cells[l.url])) {
			s.passedOver(r.start+1, strings.TrimSpace(r.text))
		}
	}
	rows, linesAbove := h.from(l.firstRow)
	if l.width == 1 {
		// With one column, a comma can only be part of a URL.
		return eachLine(rows, maxItemBytes, func(line []byte, number int) error {
			if cell := bareURL(string(line)); cell != `""` && (l.header == nil || cell != l.header[0]) {
				return s.add(l.item([]string{cell}), linesAbove+number)
			}
			return nil
		})
	}
	cellCount := &separatorCounter{r: rows, separator: byte(l.separator)}
	reader := newCSVReader(cellCount, l.separator)
	reader.ReuseRecord = true
	for {
		cellCount.inRow = 0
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
		if item.Problem != "" && (isHeaderAgain || isTableComment(cells[0]) || strings.HasPrefix(cells[0], "#") && len(cells) == 1) {
			continue
		}
		line, _ := reader.FieldPos(0)
		if err := s.add(item, linesAbove+line); err != nil {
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

// maxSeparators bounds a row's cells, each of which costs the CSV reader some 50 bytes. It leaves room for a page in a cell.
const maxSeparators = 1_000_000

// A separatorCounter fails in a row that has too many cells.
type separatorCounter struct {
	r         io.Reader
	separator byte
	inRow     int
}

func (c *separatorCounter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	if c.inRow += bytes.Count(p[:n], []byte{c.separator}); c.inRow > maxSeparators {
		return 0, fmt.Errorf("a row holds %q more than %d times", c.separator, maxSeparators)
	}
	return n, err
}
