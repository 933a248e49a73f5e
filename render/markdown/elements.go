package markdown

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
)

func (w *writer) children(parent *html.Node) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode && w.keepsLines:
			w.textLines(n.Data)
		case n.Type == html.TextNode:
			w.text(n.Data)
		case n.Type != html.ElementNode:
		case len(n.Attr) == 0:
			w.element(n)
		default:
			w.hinted(n)
		}
	}
}

// hinted writes an element as its class and style say that it looks.
func (w *writer) hinted(n *html.Node) {
	hints := hintsOf(n)
	if hints&decoration != 0 {
		if w.seam = apartSeam; dom.IsBlock(n.DataAtom) {
			w.owe(paragraphGap)
		}
		return
	}
	language, kept := w.language, w.keepsLines
	w.keepsLines = kept || hints&keepsLines != 0
	if hints&namesLanguage != 0 {
		w.language = languageOf(n)
	}
	if hints&standsApart != 0 {
		w.seam = apartSeam
	}
	pushed := hints&struckThrough != 0 && w.push(mark{kind: struck})
	w.element(n)
	if pushed {
		w.pop()
	}
	if hints&standsApart != 0 {
		w.seam = apartSeam
	}
	w.language, w.keepsLines = language, kept
}

func (w *writer) element(n *html.Node) {
	switch n.DataAtom {
	case atom.Div:
		w.block(n)
	case atom.Span:
		w.inline(n, noMark)
	case atom.A:
		w.link(n)
	case atom.Li:
		w.item(n)
	case atom.P:
		if w.headed {
			w.leaveHeading()
		}
		w.block(n)
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		w.leaveHeading()
		w.owe(paragraphGap)
		w.heading = dom.HeadingLevel(n.DataAtom)
		w.children(n)
		w.leaveHeading()
		w.owe(paragraphGap)
	case atom.Ul, atom.Ol, atom.Menu, atom.Dir, atom.Table, atom.Blockquote, atom.Pre, atom.Listing, atom.Xmp, atom.Plaintext:
		w.leaveHeading()
		w.ctx.RenderNodes(w.ctx, w.sink, n)
	case atom.Br:
		w.lineBreak()
	case atom.Hr:
		w.rule()
	case atom.B, atom.Strong:
		w.inline(n, strong)
	case atom.I, atom.Em:
		w.inline(n, emphasis)
	case atom.Del, atom.S, atom.Strike:
		w.apart(n, struck)
	case atom.Sup:
		w.script(n, raised, supSeam)
	case atom.Sub:
		w.script(n, lowered, subSeam)
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		w.inlineCode(n)
	case atom.Q:
		w.enclosed("“", n, "”")
	case atom.Rt:
		w.enclosed("(", n, ")")
	case atom.Img:
		w.image(n)
	case atom.Iframe, atom.Video, atom.Audio:
		w.embed(n)
	case atom.Math:
		w.math(n)
	case atom.Input:
		w.input(n)
	case atom.Select:
		w.options(n)
	case atom.Svg:
		w.seam = apartSeam
	case atom.Button, atom.Label, atom.Option, 0: // custom elements are mostly styled as blocks
		w.apart(n, noMark)
	case atom.Wbr, atom.Meta, atom.Link:
	default:
		if dom.IsBlock(n.DataAtom) {
			w.block(n)
		} else if !dom.IsUnseen(n) {
			w.inline(n, noMark)
		}
	}
}

func (w *writer) block(n *html.Node) {
	w.owe(paragraphGap)
	w.children(n)
	w.owe(paragraphGap)
}

func (w *writer) lineBreak() {
	if w.gap == breakGap {
		w.owe(paragraphGap)
	}
	w.owe(breakGap)
}

func (w *writer) quote(n *html.Node) { w.within(container{kind: quoted}, n) }

func (w *writer) rule() {
	w.owe(paragraphGap)
	// In a menu's list a rule is a divider, and "- ---" would end the list.
	if w.style == Markdown && !w.inCell && w.heading == 0 && len(w.containers) == 0 && len(w.out) > w.ruleEnd {
		w.rawLine(paragraphGap)
		w.out = append(w.out, "---"...)
		w.gap, w.ruleEnd = paragraphGap, len(w.out)
	}
}

func (w *writer) inline(n *html.Node, kind markKind) {
	switch w.ended {
	case linkEnding:
		w.seam = max(w.seam, linkSeam)
	case inlineEnding:
		w.seam = max(w.seam, touchSeam)
	}
	if kind == noMark {
		w.children(n)
	} else {
		w.marked(kind, n)
	}
	w.ended = max(w.ended, inlineEnding)
}

func (w *writer) apart(n *html.Node, kind markKind) {
	// Struck letters can be part of a word, and a struck price is never part of the next.
	edge := apartSeam
	if kind == struck && w.style != Value {
		edge = touchSeam
	}
	w.seam = max(w.seam, edge)
	w.inline(n, kind)
	w.seam = max(w.seam, edge)
}

func (w *writer) script(n *html.Node, kind markKind, plain seam) {
	if w.style != Markdown {
		w.seam = plain
	}
	w.marked(kind, n)
	if w.seam == plain {
		w.seam = noSeam
	}
}

func (w *writer) inlineCode(n *html.Node) {
	w.code++
	w.inline(n, noMark)
	if w.code--; w.code == 0 {
		w.endCode()
	}
}

func (w *writer) enclosed(opener string, n *html.Node, closer string) {
	w.text(opener)
	w.children(n)
	owed := w.gap
	w.gap = noGap
	w.text(closer)
	w.gap = owed
}

// input shows the tick of a task list; other fields hold nothing that the page says.
func (w *writer) input(n *html.Node) {
	kind := dom.Attr(n, "type")
	if strings.EqualFold(kind, "hidden") {
		return
	}
	w.seam = apartSeam
	last := len(w.containers) - 1
	if _, disabled := dom.Lookup(n, "disabled"); !disabled || !strings.EqualFold(kind, "checkbox") ||
		w.style != Markdown || last < 0 || w.containers[last].opened || len(w.marks) > 0 {
		return
	}
	w.begin("[")
	if _, checked := dom.Lookup(n, "checked"); checked {
		w.out = append(w.out, "[x]"...)
	} else {
		w.out = append(w.out, "[ ]"...)
	}
	w.gap = spaceGap
}

// options writes the choices of a select on one line.
func (w *writer) options(n *html.Node) {
	w.owe(spaceGap)
	start := len(w.out)
	for option := n.FirstChild; option != nil; option = dom.Next(option, n, option.DataAtom != atom.Option && !dom.IsUnseen(option)) {
		if option.DataAtom != atom.Option || !hasText(option) {
			continue
		}
		if len(w.out) > start {
			w.gap = noGap
			w.text(", ")
		}
		w.children(option)
	}
	w.owe(spaceGap)
}

func hasText(root *html.Node) bool {
	for n := root.FirstChild; n != nil; n = dom.Next(n, root, !dom.IsUnseen(n)) {
		if n.Type == html.TextNode && !isBlank(n.Data) {
			return true
		}
	}
	return false
}
