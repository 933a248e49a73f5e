package markdown

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
)

func (w *writer) link(n *html.Node) {
	href := dom.Attr(n, "href")
	if isPermalink(n, href) {
		return
	}
	if w.ended == linkEnding && w.code == 0 {
		w.seam = max(w.seam, apartSeam)
	} else if w.ended == inlineEnding {
		w.seam = max(w.seam, linkSeam)
	}
	pushed := false
	if w.style == Markdown && href != "" && href != "#" {
		url := w.links.Resolve(href)
		pushed = url != "" && w.push(mark{kind: linked, url: url})
	}
	w.inline(n, noMark)
	if pushed {
		if w.marks[len(w.marks)-1].uses == 0 && href[0] != '#' {
			w.label(n)
		}
		w.pop()
	}
	w.ended = linkEnding
}

// label names a link that holds only an icon.
func (w *writer) label(n *html.Node) {
	label := dom.Attr(n, "aria-label")
	if label == "" {
		label = dom.Attr(n, "title")
	}
	w.seam = apartSeam
	w.text(label)
	w.seam = apartSeam
}

// isPermalink knows the sign that documentation puts beside each heading.
func isPermalink(n *html.Node, href string) bool {
	if !strings.Contains(href, "#") {
		return false
	}
	sign := ""
	for at, left := n.FirstChild, 2; at != nil; at = dom.Next(at, n, !dom.IsUnseen(at)) {
		if at.DataAtom == atom.Img || at.DataAtom == atom.A {
			return false
		}
		if text := strings.TrimSpace(at.Data); at.Type == html.TextNode && text != "" {
			if sign, left = text, left-1; left == 0 || len(text) > len("🔗") {
				return false
			}
		}
	}
	return sign == "#" || sign == "¶" || sign == "§" || sign == "🔗" || sign == "\uf0c1"
}

func (w *writer) image(n *html.Node) {
	w.seam = max(w.seam, apartSeam)
	if w.style != Markdown || isSpeck(n) {
		return
	}
	alt, url := dom.Attr(n, "alt"), ""
	if src := dom.ImageSource(n); src != "" {
		url = w.links.Resolve(src)
	}
	if url == "" {
		w.text(alt)
	} else {
		w.picture(alt, url)
	}
	w.seam = apartSeam
}

// embed links to what a frame or a player shows.
func (w *writer) embed(n *html.Node) {
	w.seam = max(w.seam, apartSeam)
	if w.style != Markdown || isSpeck(n) || strings.HasPrefix(styleValue(dom.Attr(n, "style"), "display"), "none") {
		return
	}
	src := dom.ImageSource(n)
	if source := dom.Child(n, atom.Source); src == "" && source != nil {
		src = dom.ImageSource(source)
	}
	if src == "" {
		return
	}
	if url := w.links.Resolve(src); url != "" && w.push(mark{kind: linked, url: url}) {
		title := dom.Attr(n, "title")
		if strings.TrimSpace(title) == "" {
			title = n.Data
		}
		w.text(title)
		w.pop()
		w.seam = apartSeam
	}
}

// isSpeck knows tracking pixels and spacers. A lazy image can be as small until it loads.
func isSpeck(n *html.Node) bool {
	if !isTiny(dom.Attr(n, "width")) || !isTiny(dom.Attr(n, "height")) {
		return false
	}
	src := dom.ImageSource(n)
	return src == "" || src == dom.Attr(n, "src")
}

func isTiny(size string) bool { return size == "0" || size == "1" || size == "1px" }

func (w *writer) picture(text, url string) {
	w.endCode()
	w.begin("x")
	w.out = append(w.out, "!["...)
	start, space := len(w.out), false
	for i := 0; i < len(text); i++ {
		kind := byteKinds[text[i]]
		if kind >= blankByte {
			if size, wide := blankAt(text[i:]); size > 0 {
				i, space = i+size-1, space || wide
				continue
			}
		}
		if space && len(w.out) > start {
			w.out = append(w.out, ' ')
		}
		if space = false; kind == markupByte && len(w.notes) < maxNotes {
			w.notes = append(w.notes, note{at: len(w.out), linked: true})
		} else if kind == markupByte {
			w.out = append(w.out, '\\')
		}
		w.out = append(w.out, text[i])
	}
	w.out = append(w.out, "]("...)
	w.destination(url)
	w.lastText = ""
}

// destination writes a link's URL and the closing parenthesis.
func (w *writer) destination(url string) {
	const hex = "0123456789ABCDEF"
	balanced := isBalanced(url)
	done := 0
	for i := range len(url) {
		c := url[i]
		if byteKinds[c] == plainByte && c != '(' && c != ')' {
			continue
		}
		switch {
		case c <= ' ', c == 0x7f, c == '<', c == '`', c == '|' && w.inCell:
			w.out = append(append(w.out, url[done:i]...), '%', hex[c>>4], hex[c&15])
			done = i + 1
		case c == '\\', c == '&' && isEntity(url[i+1:]), !balanced && (c == '(' || c == ')'):
			w.out = append(append(w.out, url[done:i]...), '\\')
			done = i
		}
	}
	w.out = append(append(w.out, url[done:]...), ')')
}

func isBalanced(url string) bool {
	if !strings.Contains(url, "(") {
		return !strings.Contains(url, ")")
	}
	depth := 0
	for i := 0; i < len(url) && 0 <= depth && depth <= 3; i++ { // CommonMark promises three levels
		switch url[i] {
		case '(':
			depth++
		case ')':
			depth--
		}
	}
	return depth == 0
}
