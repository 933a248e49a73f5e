package maincontent

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
	"github.com/sheaf/sheaf/render/maincontent/internal/layout"
)

const (
	// A page that shows this many words of content needs nothing from its JSON-LD.
	ampleWords = 300
	// A page with fewer words in all is a shell that a script would have filled.
	shellWords = 30
	// The tree of that content stands beside the page's own. A book's chapter has a tenth as many nodes.
	maxUnseenNodes = 50_000
)

// unseenContent returns an element with the content that a page has only in its JSON-LD, or nil.
// It takes out of keep the blocks that this content repeats or replaces.
func unseenContent(p *layout.Page, keep []bool, jsonLD []string) *html.Node {
	kept, all := 0, 0
	for i, b := range p.Blocks {
		if all += int(b.Words); keep[i] {
			kept += int(b.Words)
		}
	}
	if kept >= ampleWords {
		return nil
	}
	title, content := described(jsonLD)
	if content == "" {
		return nil
	}
	doc, err := (&dom.Parser{Limit: maxUnseenNodes}).Parse([]byte("<body>"+content), nil)
	if err != nil {
		return nil
	}
	var data layout.Page
	data.Read(doc.Root, nil)
	phrases := phrasesOf(&data)
	shown := 0
	for phrase := range phrasesOf(p) {
		if phrases[phrase] {
			shown++
		}
	}
	if unseen := len(phrases) - shown; unseen <= shown || unseen <= kept && all >= shellWords {
		return nil
	}

	titled := false
	for i, b := range p.Blocks {
		isTitle := p.Owner(i).Kind == layout.Heading1
		keep[i] = keep[i] && all >= shellWords && (isTitle || !isAmong(p.Words(b.Tokens), phrases))
		titled = titled || keep[i] && isTitle
	}
	body := data.Nodes[0]
	body.Parent.RemoveChild(body)
	body.DataAtom, body.Data, body.Attr = atom.Div, "div", nil
	if !titled && title != "" {
		heading := &html.Node{Type: html.ElementNode, DataAtom: atom.H1, Data: "h1"}
		heading.AppendChild(&html.Node{Type: html.TextNode, Data: title})
		body.InsertBefore(heading, body.FirstChild)
	}
	return body
}

// phrase is two words in a row.
type phrase [2]uint32

func phrasesOf(p *layout.Page) map[phrase]bool {
	phrases := map[phrase]bool{}
	for _, b := range p.Blocks {
		for words := p.Words(b.Tokens); len(words) > 1; words = words[1:] {
			phrases[phrase(words)] = true
		}
	}
	return phrases
}

// isAmong reports whether nearly all of a text's phrases are known. A teaser may end in half a word.
func isAmong(words []uint32, known map[phrase]bool) bool {
	found := 0
	for i := 1; i < len(words); i++ {
		if known[phrase(words[i-1:])] {
			found++
		}
	}
	return found > 0 && 5*found >= 4*(len(words)-1)
}
