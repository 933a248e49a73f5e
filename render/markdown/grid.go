package markdown

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
)

// A grid is a table's cells in the places that a browser gives them.
type grid struct {
	rows   [][]cell
	width  int  // columns up to the last one in which a cell starts
	headed bool // the first row holds the headings
}

type cell struct {
	node   *html.Node
	column int
	rows   int // how many it spans; never past its section's end
}

// newGrid lays a table out. It reports false for one that serves to arrange the page rather than to relate
// values, or that would be nearly all empty cells; such a table is written as plain blocks.
func newGrid(table *html.Node) (g grid, ok bool) {
	if role := dom.Attr(table, "role"); role == "presentation" || role == "none" {
		return g, false
	}
	sections, count := sectionsOf(table)
	// Spans and ragged rows make empty cells. The bound keeps the output linear in the table's size.
	budget := 16*count + 64
	for _, rows := range sections {
		if !g.place(rows, &budget) {
			return g, false
		}
	}
	if g.width < 2 || g.width*len(g.rows) > 16*count+64 {
		return g, false
	}
	g.headed = isHeadingRow(g.rows[0], len(g.rows))
	for _, row := range g.rows {
		for _, c := range row {
			if holdsPage(c.node, g.headed) {
				return g, false
			}
		}
	}
	return g, true
}

// sectionsOf gives the rows of each section in the order shown, and the number of cells.
func sectionsOf(table *html.Node) (sections [][]*html.Node, cells int) {
	for _, tag := range [...]atom.Atom{atom.Thead, atom.Tbody, atom.Tfoot} {
		for section := table.FirstChild; section != nil; section = section.NextSibling {
			if section.DataAtom != tag {
				continue
			}
			var rows []*html.Node
			for row := section.FirstChild; row != nil; row = row.NextSibling {
				if row.DataAtom != atom.Tr {
					continue
				}
				rows = append(rows, row)
				for n := row.FirstChild; n != nil; n = n.NextSibling {
					if isCell(n) {
						cells++
					}
				}
			}
			sections = append(sections, rows)
		}
	}
	return sections, cells
}

func isCell(n *html.Node) bool { return n.DataAtom == atom.Td || n.DataAtom == atom.Th }

// place adds one section's rows, and reports false once that has taken more steps than budget.
func (g *grid) place(rows []*html.Node, budget *int) bool {
	var freeFrom []int // for each column, the first row that no cell above reaches
	for y, row := range rows {
		var cells []cell
		x := 0
		for n := row.FirstChild; n != nil; n = n.NextSibling {
			if !isCell(n) {
				continue
			}
			for x < len(freeFrom) && freeFrom[x] > y {
				x++
				*budget--
			}
			across, down := min(max(number(n, "colspan", 1), 1), 1000), number(n, "rowspan", 1)
			if down == 0 || down > len(rows)-y {
				down = len(rows) - y
			}
			if down > 1 {
				*budget -= across
			}
			if *budget < 0 || x > *budget+len(freeFrom)+len(cells) {
				return false
			}
			for column := x; down > 1 && column < x+across; column++ {
				for len(freeFrom) <= column {
					freeFrom = append(freeFrom, 0)
					*budget--
				}
				freeFrom[column] = y + down
			}
			cells = append(cells, cell{n, x, down})
			g.width = max(g.width, x+1)
			x += across
		}
		g.rows = append(g.rows, cells)
	}
	return true
}

// isHeadingRow also knows the tables whose authors made the first row bold instead of using th.
func isHeadingRow(row []cell, rows int) bool {
	headings, bold := 0, 0
	for _, c := range row {
		switch {
		case c.node.DataAtom == atom.Th || c.node.Parent.Parent.DataAtom == atom.Thead:
			headings++
		case !hasText(c.node):
		case isBold(c.node):
			bold++
		default:
			return false
		}
	}
	return headings > 0 || bold > 0 && rows > 1
}

func isBold(cell *html.Node) bool {
	for n := cell.FirstChild; n != nil; {
		if n.DataAtom == atom.Table || n.Type == html.TextNode && !isBlank(n.Data) {
			return false
		}
		n = dom.Next(n, cell, n.DataAtom != atom.B && n.DataAtom != atom.Strong && !dom.IsUnseen(n))
	}
	return true
}

// holdsPage reports whether a cell holds what a table's row cannot show well: part of a page rather than a value.
// A table with headings is data whatever its cells hold, short of a whole article.
func holdsPage(cell *html.Node, headed bool) bool {
	length, blocks := 0, 0
	for n := cell.FirstChild; n != nil; {
		switch {
		case n.Type == html.TextNode:
			for i := range len(n.Data) {
				if n.Data[i] > ' ' {
					length++
				}
			}
		case n.DataAtom == atom.Table || n.DataAtom == atom.Pre || n.DataAtom == atom.Blockquote || n.DataAtom == atom.H1:
			if !headed {
				return true
			}
		case n.DataAtom == atom.P || n.DataAtom == atom.Br || n.DataAtom == atom.Li || dom.HeadingLevel(n.DataAtom) > 0:
			blocks++
		}
		n = dom.Next(n, cell, n.DataAtom != atom.Table && !dom.IsUnseen(n))
	}
	if headed {
		return length > 5000 && blocks > 10
	}
	return length > 1500 || length > 600 && blocks > 3
}
