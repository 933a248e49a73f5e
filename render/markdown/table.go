package markdown

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxRepeated is the longest cell that is written again in each row that it spans.
const maxRepeated = 200

// A span is a written cell that reaches into later rows.
type span struct{ start, end, untilRow int }

func (w *writer) table(n *html.Node) {
	var g grid
	ok := !w.inCell // Markdown's tables do not nest
	if ok {
		g, ok = newGrid(n)
	}
	if !ok {
		w.block(n)
		return
	}
	w.owe(paragraphGap)
	for caption := n.FirstChild; caption != nil; caption = caption.NextSibling {
		if caption.DataAtom == atom.Caption {
			w.block(caption)
		}
	}
	spans := make([]span, g.width)
	before := paragraphGap
	if w.style == Markdown && !g.headed {
		// Markdown demands a heading row. An empty one keeps the first values from reading as headings.
		w.repeatRow(before, "|  ", g.width)
		w.repeatRow(rowGap, "| --- ", g.width)
		before = rowGap
	}
	for y, row := range g.rows {
		if len(row) == 0 {
			continue
		}
		w.rawLine(before)
		w.row(row, y, spans)
		if before = rowGap; y == 0 && g.headed && w.style == Markdown {
			w.repeatRow(rowGap, "| --- ", g.width)
		}
	}
	w.gap = paragraphGap
}

func (w *writer) repeatRow(before gap, cell string, width int) {
	w.rawLine(before)
	for range width {
		w.out = append(w.out, cell...)
	}
	w.out = append(w.out, '|')
}

func (w *writer) row(row []cell, y int, spans []span) {
	for x := range spans {
		if w.style == Markdown {
			w.out = append(w.out, "| "...)
		} else if x > 0 {
			w.out = append(w.out, '\t')
		}
		if len(row) > 0 && row[0].column == x {
			start := len(w.out)
			w.tableCell(row[0].node)
			spans[x], row = span{start, len(w.out), y + row[0].rows}, row[1:]
		} else if s := spans[x]; y < s.untilRow && s.end-s.start <= maxRepeated && w.style == Markdown {
			w.out = append(w.out, w.out[s.start:s.end]...)
		}
		if w.style == Markdown {
			w.out = append(w.out, ' ')
		}
	}
	if w.style == Markdown {
		w.out = append(w.out, '|')
	}
}

func (w *writer) tableCell(n *html.Node) {
	containers, items := w.containers, w.items
	w.containers, w.items, w.inCell, w.cell = containers[len(containers):], nil, true, len(w.out)
	w.hinted(n)
	w.endLine()
	w.containers, w.items, w.inCell = containers, items, false
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
