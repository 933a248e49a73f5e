package pdf

import (
	"cmp"
	"slices"
	"unicode"
)

const maxColumns = 64

// grid is a run of lines with gaps that pass through all of them: a table, or columns of prose.
type grid struct {
	columns []stretch // left to right
	rows    [][]line  // the cells of each line
}

type stretch struct{ left, right float32 }

// gridAt returns the grid that starts with the first of lines. It has no rows if that line has no gap.
func gridAt(lines []line) grid {
	var g grid
	for i := range lines {
		l, cells := &lines[i], lines[i].cells()
		if i > 0 {
			drop := l.baseline - lines[i-1].baseline
			if l.turns != lines[0].turns || drop <= 0 || drop > 3.2*l.size || abs(l.size-lines[0].size) > 0.15*l.size {
				break
			}
			// A line with one cell is the rest of a long cell, if it is set close.
			if len(cells) == 1 && drop > 1.5*l.size {
				break
			}
		}
		columns := widen(g.columns, cells, l.size)
		if len(columns) < max(2, len(g.columns)) || len(columns) > maxColumns {
			break
		}
		g.columns, g.rows = columns, append(g.rows, cells)
	}
	return g
}

// widen returns the columns that hold both columns and cells.
func widen(columns []stretch, cells []line, em float32) []stretch {
	all := slices.Clone(columns)
	for _, cell := range cells {
		all = append(all, stretch{cell.left, cell.right})
	}
	slices.SortFunc(all, func(a, b stretch) int { return cmp.Compare(a.left, b.left) })
	merged := all[:1]
	for _, s := range all[1:] {
		if last := &merged[len(merged)-1]; s.left < last.right+em/2 {
			last.right = max(last.right, s.right)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

func (g *grid) columnOf(cell *line) int {
	return max(0, slices.IndexFunc(g.columns, func(s stretch) bool { return cell.left <= s.right && cell.right >= s.left }))
}

// isProse reports whether every column is filled with wide lines, many of which go on from the line above.
func (g *grid) isProse() bool {
	if len(g.rows) < 4 {
		return false
	}
	cells, wide, runOn := make([]int, len(g.columns)), make([]int, len(g.columns)), make([]int, len(g.columns))
	for _, row := range g.rows {
		for _, cell := range row {
			at := g.columnOf(&cell)
			cells[at]++
			if width := cell.right - cell.left; width > 10*cell.size && width > 0.7*(g.columns[at].right-g.columns[at].left) {
				wide[at]++
			}
			if unicode.IsLower(cell.first()) || isUnspaced(cell.first()) {
				runOn[at]++
			}
		}
	}
	for at := range cells {
		if 3*wide[at] < 2*cells[at] || 3*runOn[at] < cells[at] {
			return false
		}
	}
	return true
}

// table returns the text of g's cells by row and column, and the number of lines that they came from,
// which is 0 if g is too slight to be a table.
func (g *grid) table(words lexicon) (rows [][]string, lines int) {
	lines = len(g.rows)
	for lines > 0 && len(g.rows[lines-1]) == 1 && g.columnOf(&g.rows[lines-1][0]) == 0 {
		lines-- // text that follows the table
	}
	var table [][][]line
	split, cells, marked := 0, 0, 0
	for _, row := range g.rows[:lines] {
		if len(table) == 0 || len(row) > 1 || g.columnOf(&row[0]) == 0 {
			table = append(table, make([][]line, len(g.columns)))
		}
		for _, cell := range row {
			at := &table[len(table)-1][g.columnOf(&cell)]
			*at = append(*at, cell)
		}
		if len(row) > 1 {
			split, cells = split+1, cells+len(row)
		}
		if _, ok := markerOf(&row[0]); ok || isNumbered(row[0].words[0].text) {
			marked++
		}
	}
	isList := len(g.columns) == 2 && marked >= split
	if split < 2 || cells < 6 || 3*cells < len(table)*len(g.columns) || isList {
		return nil, 0
	}
	for _, row := range table {
		texts := make([]string, len(row))
		for at, parts := range row {
			texts[at] = words.join(parts)
		}
		rows = append(rows, texts)
	}
	return rows, lines
}
