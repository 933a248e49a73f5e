package markdown

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
)

func (w *writer) codeBlock(n *html.Node) {
	w.owe(paragraphGap)
	source := preformatted{language: w.language}
	source.add(n)
	code := bytes.TrimRight(source.text, " \t\n")
	code = code[bytes.LastIndexByte(code[:len(code)-len(bytes.TrimLeft(code, " \t\n"))], '\n')+1:]
	switch {
	case len(code) == 0:
	case w.inCell:
		w.code++
		for line := range bytes.Lines(code) {
			w.text(string(line))
			w.owe(breakGap)
		}
		w.endCode()
		w.code--
	case w.style == Markdown:
		fence := strings.Repeat("`", max(3, longestBackticks(code)+1))
		w.rawLine(paragraphGap)
		w.out = append(append(w.out, fence...), source.language...)
		w.codeLines(rowGap, code)
		w.rawLine(rowGap)
		w.out = append(w.out, fence...)
	default:
		w.codeLines(paragraphGap, code)
	}
	w.owe(paragraphGap)
}

func (w *writer) codeLines(first gap, code []byte) {
	for line := range bytes.SplitSeq(code, []byte("\n")) {
		if len(line) == 0 {
			w.blankLine(len(w.containers))
			continue
		}
		w.rawLine(first)
		w.out, first = append(w.out, line...), rowGap
	}
}

// preformatted gathers the text of a code block. Highlighters put each line in an element of its own,
// with or without a line end between.
type preformatted struct {
	text     []byte
	language string
	owed     bool // a line end
	blanks   int  // empty lines, owed unless the text has line ends of its own
}

func (p *preformatted) add(parent *html.Node) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode:
			p.write(n.Data)
		case n.Type != html.ElementNode, n.DataAtom == atom.Button, dom.IsUnseen(n):
		case n.DataAtom == atom.Br:
			p.text, p.owed, p.blanks = append(p.text, '\n'), false, 0
		default:
			p.element(n)
		}
	}
}

func (p *preformatted) element(n *html.Node) {
	hints := hintsOf(n)
	if hints&decoration != 0 {
		return
	}
	if hints&namesLanguage != 0 {
		p.language = languageOf(n)
	}
	if n.DataAtom == atom.Td || n.DataAtom == atom.Th {
		p.add(n)
		p.write(" ")
		return
	}
	block := dom.IsBlock(n.DataAtom) || hints&(standsApart|codeLine) != 0
	length := len(p.text)
	p.owed = p.owed || block
	p.add(n)
	p.owed = p.owed || block
	if hints&codeLine != 0 && len(p.text) == length {
		p.blanks++
	}
}

func (p *preformatted) write(s string) {
	if s == "" {
		return
	}
	if p.owed && s[0] != '\n' && !bytes.HasSuffix(p.text, []byte("\n")) {
		p.text = append(p.text, '\n')
	}
	for ; p.blanks > 0 && s[0] != '\n'; p.blanks-- {
		p.text = append(p.text, '\n')
	}
	p.owed, p.blanks = false, 0
	for i := 0; i < len(s); i++ {
		if c := s[i]; byteKinds[c] >= blankByte && c != ' ' && c != '\n' && c != '\t' {
			if size, space := blankAt(s[i:]); size > 0 {
				if i += size - 1; space {
					p.text = append(p.text, ' ')
				}
				continue
			}
		}
		p.text = append(p.text, s[i])
	}
}

// languageOf reads the language that an element names for the code in it.
func languageOf(n *html.Node) (language string) {
	for _, attr := range n.Attr {
		if hint(n.DataAtom, attr.Key, attr.Val)&namesLanguage == 0 {
			continue
		}
		if attr.Key != "class" {
			language = attr.Val
			continue
		}
		for rest := attr.Val; rest != ""; {
			var name string
			if name, rest = nextClass(rest); name == "brush:" {
				name, _ = nextClass(rest)
				return cleanLanguage(strings.TrimSuffix(name, ";"))
			}
			if named := cleanLanguage(classLanguage(name)); named != "" {
				return named
			}
		}
	}
	return cleanLanguage(language)
}

func cleanLanguage(name string) string {
	name = strings.ToLower(name)
	switch name {
	case "none", "default", "plaintext", "undefined", "auto", "override":
		return ""
	}
	if len(name) > 24 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789+#._-") != "" {
		return ""
	}
	return name
}
