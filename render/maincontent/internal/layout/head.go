package layout

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
)

// Head is what a page says about itself.
type Head struct {
	Title, Description Span // in Page.Tokens
	Claims             Claim
}

// Claim is a set of the types that a page gives itself in Open Graph or JSON-LD.
type Claim uint8

// The claims.
const (
	ClaimsArticle Claim = 1 << iota
	ClaimsProduct
	ClaimsList
	ClaimsDiscussion
	ClaimsQuestions

	// Claims is the number of claims.
	Claims = iota
)

func (p *Page) readHead(head *html.Node, jsonLD []string) {
	p.Head = Head{}
	for _, script := range jsonLD {
		for found := true; found; {
			if _, script, found = strings.Cut(script, `@type"`); found {
				name, _, _ := strings.Cut(strings.TrimLeft(script, ": \t\r\n[\""), `"`)
				p.Head.Claims |= claimOf(name)
			}
		}
	}
	if head == nil {
		return
	}
	for n := range head.ChildNodes() {
		switch {
		case n.DataAtom == atom.Title && n.FirstChild != nil:
			p.Head.Title = p.addWords(n.FirstChild.Data)
		case n.DataAtom != atom.Meta:
		case dom.Attr(n, "property") == "og:type":
			p.Head.Claims |= claimOf(dom.Attr(n, "content"))
		case dom.Attr(n, "name") == "description":
			p.Head.Description = p.addWords(dom.Attr(n, "content"))
		}
	}
}

func claimOf(name string) Claim {
	switch name {
	case "article", "Article", "NewsArticle", "BlogPosting", "TechArticle":
		return ClaimsArticle
	case "product", "Product", "ProductGroup":
		return ClaimsProduct
	case "product.group", "ItemList", "CollectionPage":
		return ClaimsList
	case "DiscussionForumPosting", "QAPage":
		return ClaimsDiscussion
	case "FAQPage":
		return ClaimsQuestions
	}
	return 0
}

func (p *Page) addWords(text string) Span {
	start := len(p.Tokens)
	r := reader{Page: p}
	r.scan(text)
	r.endWord()
	return Span{int32(start), int32(len(p.Tokens))}
}
