package pdf

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// composer builds an HTML tree from lines, for package markdown to write and escape as it does any page.
type composer struct {
	style style
	words lexicon
	root  *html.Node
	lists []openList // outermost first
}

func compose(pages [][]line) *html.Node {
	lines := slices.Concat(pages...)
	c := composer{style: styleOf(lines), words: newLexicon(lines), root: addElement(&html.Node{}, atom.Body)}
	tables := c.findTables(lines)
	for at := 0; at < len(lines); {
		end := len(lines)
		if len(tables) > 0 {
			end = tables[0].start
		}
		switch {
		case at == end:
			c.addTable(tables[0].rows)
			at, tables = tables[0].end, tables[1:]
		case c.style.has(&lines[at], monospaced):
			at += c.addCode(lines[at:end])
		default:
			at += c.addParagraph(lines[at:end])
		}
	}
	return c.root
}

func addElement(parent *html.Node, tag atom.Atom) *html.Node {
	n := &html.Node{Type: html.ElementNode, DataAtom: tag, Data: tag.String()}
	parent.AppendChild(n)
	return n
}

func addText(parent *html.Node, text string) {
	parent.AppendChild(&html.Node{Type: html.TextNode, Data: text})
}

// table is the lines from start to before end, as cells.
type table struct {
	start, end int
	rows       [][]string
}

func (c *composer) findTables(lines []line) []table {
	var tables []table
	for at := 0; at < len(lines); {
		if c.style.has(&lines[at], monospaced) {
			at++
			continue
		}
		g := gridAt(lines[at:])
		if rows, used := g.table(c.words); used > 0 {
			tables = append(tables, table{at, at + used, rows})
		}
		at += max(len(g.rows), 1)
	}
	return tables
}

func (c *composer) addTable(rows [][]string) {
	c.lists = nil
	body, tag := addElement(addElement(c.root, atom.Table), atom.Tbody), atom.Th
	for _, cells := range rows {
		row := addElement(body, atom.Tr)
		for _, cell := range cells {
			addText(addElement(row, tag), cell)
		}
		tag = atom.Td
	}
}

// addParagraph adds the paragraph, heading or list item that lines start with, and returns how many it took.
func (c *composer) addParagraph(lines []line) int {
	n, starts := 1, []int{0}
	for ; n < len(lines); n++ {
		same, broken := c.style.continues(lines[:n], &lines[n])
		if !same {
			break
		}
		if broken {
			starts = append(starts, n)
		}
	}
	lines = lines[:n]
	m, marked := markerOf(&lines[0])
	var node *html.Node
	switch level := c.style.headingLevel(lines); {
	case level > 0 && (!marked || m.number != ""):
		c.lists, starts = nil, starts[:1]
		node = addElement(c.root, [...]atom.Atom{atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6}[level-1])
	case marked:
		node = c.addItem(m, &lines[0])
		lines[0].words = lines[0].words[1:]
	default:
		node = addElement(c.container(&lines[0]), atom.P)
	}
	for i, end := range append(starts[1:], n) {
		if i > 0 {
			addElement(node, atom.Br)
		}
		addText(node, c.words.join(lines[starts[i]:end]))
	}
	return n
}

// addCode adds the run of monospaced lines that lines start with, spaced as on the page, and returns how many it took.
func (c *composer) addCode(lines []line) int {
	const widestGap = 80 // spaces, whatever the file says
	n, left := 0, lines[0].left
	for ; n < len(lines) && c.style.has(&lines[n], monospaced) && abs(lines[n].left-left) < 20*lines[n].size; n++ {
		left = min(left, lines[n].left)
	}
	n = max(n, 1)
	var code strings.Builder
	for i, l := range lines[:n] {
		if i > 0 && l.baseline-lines[i-1].baseline > 1.8*l.size {
			code.WriteByte('\n')
		}
		first, end := l.words[0], left
		pitch := max((first.right-first.left)/float32(utf8.RuneCountInString(first.text)), l.size/3)
		for k, w := range l.words {
			code.WriteString(strings.Repeat(" ", min(max(int((w.left-end)/pitch+0.5), min(k, 1)), widestGap)))
			code.WriteString(w.text)
			end = w.right
		}
		code.WriteByte('\n')
	}
	addText(addElement(c.container(&lines[0]), atom.Pre), code.String())
	return n
}
