package render

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
)

// A byline is the author and the date as a page's body marks them up, for pages whose head is silent.
type byline struct {
	author    *html.Node
	published string
}

// isBylineAttribute lists what bylineOf reads.
func isBylineAttribute(tag atom.Atom, key string) bool {
	return key == "itemprop" || key == "datetime" || key == "content" || key == "rel" && tag == atom.A
}

func bylineOf(root *html.Node) (b byline) {
	onlyTime, times := "", 0
	for n := root.FirstChild; n != nil; {
		property := dom.Attr(n, "itemprop")
		moment := oneLine(cmp.Or(dom.Attr(n, "datetime"), dom.Attr(n, "content")))
		switch {
		case dom.IsUnseen(n):
		case b.author == nil && (hasWord(property, "author") || n.DataAtom == atom.A && hasWord(dom.Attr(n, "rel"), "author")):
			b.author = nameIn(n)
		case hasWord(property, "datePublished"):
			b.published = cmp.Or(b.published, moment)
		case n.DataAtom == atom.Time && property == "" && moment != onlyTime && len(moment) >= len("2006-01-02"):
			onlyTime, times = moment, times+1
		}
		// A review has an author and a date of its own.
		n = dom.Next(n, root, !hasWord(property, "review") && !hasWord(property, "comment") && !dom.IsInert(n) && n.Namespace == "")
	}
	if b.published == "" && times == 1 && b.author != nil {
		b.published = onlyTime
	}
	return b
}

func nameIn(author *html.Node) *html.Node {
	for n := range dom.Elements(author) {
		if hasWord(dom.Attr(n, "itemprop"), "name") && !dom.IsUnseen(n) {
			return n
		}
	}
	return author
}

func hasWord(list, word string) bool {
	for w := range strings.FieldsSeq(list) {
		if strings.EqualFold(w, word) {
			return true
		}
	}
	return false
}
