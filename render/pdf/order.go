package pdf

import "slices"

// maxSortedFlows bounds a sort that takes quadratic time. A page with more is a map or a chart.
const maxSortedFlows = 400

// flow is lines that were drawn one under another: a column, or a part of one.
type flow struct {
	lines       []line
	left, right float32
}

// inReadingOrder keeps the order in which a page was drawn, which most producers make the reading order,
// except where the places of its lines rule that out.
func inReadingOrder(lines []line) []line {
	var flows []flow
	for _, l := range untangleColumns(lines) {
		if len(flows) == 0 || !flows[len(flows)-1].takes(&l) {
			flows = append(flows, flow{left: l.left, right: l.right})
		}
		f := &flows[len(flows)-1]
		f.lines, f.left, f.right = append(f.lines, l), min(f.left, l.left), max(f.right, l.right)
	}
	for i := 1; i < len(flows) && len(flows) <= maxSortedFlows; i++ {
		moved := flows[i]
		if at := slices.IndexFunc(flows[:i], moved.precedes); at >= 0 {
			copy(flows[at+1:], flows[at:i])
			flows[at] = moved
		}
	}
	ordered := make([]line, 0, len(lines))
	for _, f := range flows {
		f.lines[0].opensFlow = true
		for i := range f.lines {
			f.lines[i].margin = f.lines[i].right
			for _, near := range f.lines[max(i-4, 0):min(i+5, len(f.lines))] {
				if near.sameSize(&f.lines[i]) {
					f.lines[i].margin = max(f.lines[i].margin, near.right)
				}
			}
		}
		ordered = append(ordered, f.lines...)
	}
	return ordered
}

func (f *flow) takes(l *line) bool {
	last := &f.lines[len(f.lines)-1]
	drop := l.baseline - last.baseline
	return l.turns == last.turns && drop > 0 && drop < 4*max(l.size, last.size) && l.left < f.right+2*l.size && l.right > f.left
}

func (f flow) top() float32    { return f.lines[0].baseline }
func (f flow) bottom() float32 { return f.lines[len(f.lines)-1].baseline }

// precedes reports whether f must be read before other: it is right above it, or is the column before it.
func (f flow) precedes(other flow) bool {
	const column = 4 // lines; fewer may be a cell or a label
	switch {
	case f.lines[0].turns != other.lines[0].turns:
		return false
	case f.left < other.right && other.left < f.right:
		// A column that goes on from the one beside it is also above whatever spans both.
		return f.bottom() < other.top() && (other.left > f.left-(f.right-f.left)/2 || len(f.lines) < column || len(other.lines) < column)
	case len(f.lines) < column || len(other.lines) < column || f.lines[0].isRightToLeft():
		return false
	}
	return f.right <= other.left && f.top() < other.bottom() && other.top() < f.bottom()
}

// untangleColumns finds columns of prose that were drawn a line of each at a time, and puts one after another.
func untangleColumns(lines []line) []line {
	var out []line
	for len(lines) > 0 {
		g := gridAt(lines)
		if !g.isProse() {
			out, lines = append(out, lines[:max(len(g.rows), 1)]...), lines[max(len(g.rows), 1):]
			continue
		}
		columns := make([][]line, len(g.columns))
		for _, row := range g.rows {
			for _, cell := range row {
				at := g.columnOf(&cell)
				columns[at] = appendLine(columns[at], cell)
			}
		}
		out, lines = append(out, slices.Concat(columns...)...), lines[len(g.rows):]
	}
	return out
}
