package layout

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
)

// Kind is the sort of box that a block stands in.
type Kind uint8

// The kinds. Trees split on ranges of them, so like kinds are neighbours.
const (
	Other Kind = iota
	Caption
	Cell
	Item
	Definition
	Paragraph
	Preformatted
	MinorHeading
	Heading3
	Heading2
	Heading1
)

// IsHeading reports whether k is one of h1 to h6.
func (k Kind) IsHeading() bool { return k >= MinorHeading }

// kindOf returns the kind of an element, and whether it starts a block.
func kindOf(tag atom.Atom) (Kind, bool) {
	switch tag {
	case atom.P, atom.Blockquote:
		return Paragraph, true
	case atom.Li:
		return Item, true
	case atom.Td, atom.Th:
		return Cell, true
	case atom.Dt, atom.Dd, atom.Summary:
		return Definition, true
	case atom.Figcaption, atom.Caption:
		return Caption, true
	case atom.Pre:
		return Preformatted, true
	case atom.H1:
		return Heading1, true
	case atom.H2:
		return Heading2, true
	case atom.H3:
		return Heading3, true
	case atom.H4, atom.H5, atom.H6:
		return MinorHeading, true
	}
	return Other, dom.IsBlock(tag)
}

// isLeaf reports whether an element shows none of its children as text of the page.
func isLeaf(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Img, atom.Picture, atom.Br, atom.Hr, atom.Input, atom.Embed, atom.Select, atom.Textarea:
		return true
	}
	return dom.IsUnseen(n)
}

// Region is a set of the surroundings that an element can be in.
type Region uint32

// The regions.
const (
	InNav Region = 1 << iota
	InHeader
	InFooter
	InAside
	InMain
	InArticle
	InForm
	InList
	InTable
	InFigure
	InQuote
	InDialog
	InDetails
	InHidden
	InLink
	InAnchorLink // a link to a place on the same page
	InBold
	InControl
	InCode
	InTime

	// Regions is the number of regions.
	Regions = iota
)

func regionOf(n *html.Node) Region {
	region := regionOfTag(n.DataAtom)
	for i := range n.Attr {
		switch a := &n.Attr[i]; a.Key {
		case "href":
			region |= InLink
			if strings.HasPrefix(a.Val, "#") {
				region |= InAnchorLink
			}
		case "role":
			region |= regionOfRole(a.Val)
		case "hidden":
			region |= InHidden
		case "aria-hidden":
			if a.Val == "true" {
				region |= InHidden
			}
		case "style":
			if strings.Contains(a.Val, "display:none") || strings.Contains(a.Val, "display: none") {
				region |= InHidden
			}
		}
	}
	return region
}

func regionOfTag(tag atom.Atom) Region {
	switch tag {
	case atom.Nav:
		return InNav
	case atom.Header:
		return InHeader
	case atom.Footer:
		return InFooter
	case atom.Aside:
		return InAside
	case atom.Main:
		return InMain
	case atom.Article:
		return InArticle
	case atom.Form:
		return InForm
	case atom.Li:
		return InList
	case atom.Table:
		return InTable
	case atom.Figure:
		return InFigure
	case atom.Blockquote:
		return InQuote
	case atom.Dialog:
		return InDialog
	case atom.Details:
		return InDetails
	case atom.B, atom.Strong:
		return InBold
	case atom.Button, atom.Label:
		return InControl
	case atom.Pre, atom.Code:
		return InCode
	case atom.Time:
		return InTime
	}
	return 0
}

func regionOfRole(role string) Region {
	switch role {
	case "navigation", "menu", "menubar":
		return InNav
	case "banner":
		return InHeader
	case "contentinfo":
		return InFooter
	case "complementary":
		return InAside
	case "main":
		return InMain
	case "article":
		return InArticle
	case "dialog", "alertdialog":
		return InDialog
	case "button", "tab":
		return InControl
	}
	return 0
}
