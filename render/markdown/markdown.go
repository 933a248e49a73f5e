// Package markdown writes an HTML tree as GitHub Flavored Markdown, or as plain text.
//
// It is a set of plugins for html-to-markdown's converter. They share one output buffer and write each byte
// once, where the stock plugins render every element to a string and then trim, indent and escape it again.
package markdown

import (
	"errors"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
	"github.com/sheaf/sheaf/render/link"
)

// A Style is a way to write a tree.
type Style uint8

// The styles.
const (
	Markdown Style = iota
	Text           // no markup, but for the numbers of lists and the ~~ around struck text
	Value          // the words alone, as the value of a field
)

// ErrTooLong ends a text that passes its Converter's Limit.
var ErrTooLong = errors.New("the text is too long")

// A Converter writes one tree at a time.
type Converter struct {
	// Limit bounds a text, to within one line. Prefixes and repeated cells can make it far longer than its page.
	Limit int

	converter *converter.Converter
	writer    writer
	start     html.Node // stands for the root, which must reach the base plugin whatever element it is
}

// New makes a Converter.
func New() *Converter {
	c := &Converter{Limit: 64 << 20, start: html.Node{Type: html.DocumentNode}}
	w := &c.writer
	c.converter = converter.NewConverter(converter.WithPlugins(
		base{w},
		block{"list", w.list, []atom.Atom{atom.Ul, atom.Ol, atom.Menu, atom.Dir}},
		block{"table", w.table, []atom.Atom{atom.Table}},
		block{"code", w.codeBlock, []atom.Atom{atom.Pre, atom.Listing, atom.Xmp, atom.Plaintext}},
		block{"quote", w.quote, []atom.Atom{atom.Blockquote}},
	))
	return c
}

// Append writes what root holds to out, and leaves the tree as it was. Only Markdown needs links.
func (c *Converter) Append(out []byte, root *html.Node, style Style, links *link.Resolver) (_ []byte, err error) {
	w := &c.writer
	*w = writer{
		out: out, origin: len(out), ruleEnd: len(out), root: root, style: style, links: links, limit: len(out) + c.Limit,
		notes: w.notes[:0], marks: w.marks[:0], containers: w.containers[:0], scratch: w.scratch[:0],
	}
	defer func() {
		full := w.isFull()
		if w.release(); full {
			_, err = recover(), ErrTooLong // see checkRoom
		}
	}()
	return c.converter.ConvertNode(&c.start)
}

// release lets go of the page, and of buffers that only a rare page needs.
func (w *writer) release() {
	clear(w.marks[:cap(w.marks)])
	if cap(w.scratch) > 1<<20 || cap(w.notes) > 1<<16 {
		w.scratch, w.notes = nil, nil
	}
	*w = writer{notes: w.notes, marks: w.marks, containers: w.containers, scratch: w.scratch}
}

// base is the plugin for white space, escaping and inline elements. It walks the tree itself and passes only
// the blocks that have a plugin back to the converter, which copies and sorts its handlers for every node.
type base struct{ w *writer }

func (base) Name() string { return "base" }

func (p base) Init(conv *converter.Converter) error {
	conv.Register.Renderer(func(ctx converter.Context, sink converter.Writer, _ *html.Node) converter.RenderStatus {
		p.w.ctx, p.w.sink = ctx, sink
		if root := p.w.root; dom.IsBlock(root.DataAtom) || root.DataAtom == atom.Select || root.DataAtom == atom.Math {
			p.w.element(root)
		} else {
			p.w.children(root)
		}
		return converter.RenderSuccess
	}, converter.PriorityLate)
	conv.Register.PostRenderer(func(converter.Context, []byte) []byte {
		p.w.endLine()
		return p.w.out
	}, converter.PriorityStandard)
	return nil
}

// block is the plugin for one kind of block.
type block struct {
	name  string
	write func(*html.Node)
	tags  []atom.Atom
}

func (p block) Name() string { return p.name }

func (p block) Init(conv *converter.Converter) error {
	conv.Register.Renderer(func(_ converter.Context, _ converter.Writer, n *html.Node) converter.RenderStatus {
		for _, tag := range p.tags {
			if n.DataAtom == tag {
				p.write(n)
				return converter.RenderSuccess
			}
		}
		return converter.RenderTryNext
	}, converter.PriorityStandard)
	return nil
}
