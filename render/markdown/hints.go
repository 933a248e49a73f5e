package markdown

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
)

// hints are what an element's class or style tells of its look. No style sheet is read, so only the
// names that the common frameworks and highlighters fix are known.
type hints uint8

const (
	struckThrough hints = 1 << iota
	standsApart         // a block, or text that is shown in place of its neighbour
	decoration          // an icon's name, a line number, or the second rendering of a formula
	namesLanguage
	codeLine   // one line of a code block
	keepsLines // line ends in its text show
)

func hintsOf(n *html.Node) (all hints) {
	for i := range n.Attr {
		all |= hint(n.DataAtom, n.Attr[i].Key, n.Attr[i].Val)
	}
	return all
}

func hint(tag atom.Atom, key, value string) (found hints) {
	switch tag {
	case atom.Span, atom.I, atom.Small, atom.Strong, atom.B, atom.Em, atom.Div, atom.P, atom.Td, atom.Pre, atom.Code, atom.Figure:
	default:
		return 0
	}
	switch key {
	case "class":
		for value != "" {
			var name string
			name, value = nextClass(value)
			found |= classHint(name)
		}
	case "style":
		if strings.Contains(value, "line-through") {
			found |= struckThrough
		}
		if display := styleValue(value, "display"); display != "" && !strings.HasPrefix(display, "inline") {
			found |= standsApart
		}
		if strings.HasPrefix(styleValue(value, "white-space"), "pre") {
			found |= keepsLines
		}
	case "hidden":
		found = standsApart
	case "data-a-strike":
		found = struckThrough
	case "data-lang", "data-language", "lang":
		if tag == atom.Pre || tag == atom.Code {
			found = namesLanguage
		}
	}
	if tag == atom.Div || tag == atom.P || tag == atom.Td || tag == atom.Figure {
		found &^= standsApart
	}
	return found
}

func nextClass(list string) (name, rest string) {
	for i := range len(list) {
		if list[i] <= ' ' {
			return list[:i], list[i+1:]
		}
	}
	return list, ""
}

func classHint(name string) hints {
	switch name {
	case "line-through", "text-decoration-line-through", "strike", "strikethrough", "strike-through", "a-text-strike":
		return struckThrough
	case "block", "d-block", "flex", "d-flex", "hidden", "badge", "sr-only", "visually-hidden", "screen-reader-text", "a-offscreen":
		return standsApart
	case "material-icons", "material-icons-outlined", "material-symbols-outlined", "material-symbols-rounded", "google-symbols",
		"katex-html", "lineno", "linenos", "linenodiv", "lnt", "rouge-gutter", "react-syntax-highlighter-line-number":
		return decoration
	case "line", "code-line", "token-line", "cm-line", "ec-line", "gatsby-highlight-code-line":
		return codeLine
	case "whitespace-pre", "whitespace-pre-wrap", "whitespace-pre-line":
		return keepsLines
	case "brush:":
		return namesLanguage
	}
	if name != "" && (name[0] == 'l' || name[0] == 'h') && classLanguage(name) != "" {
		return namesLanguage
	}
	return 0
}

func classLanguage(name string) string {
	for _, prefix := range [...]string{"language-", "lang-", "highlight-source-", "highlight-"} {
		if language, found := strings.CutPrefix(name, prefix); found {
			return language
		}
	}
	return ""
}

// styleValue is the text after a property's colon in an inline style, or "".
func styleValue(style, property string) string {
	_, rest, _ := strings.Cut(style, property)
	if rest, found := strings.CutPrefix(strings.TrimSpace(rest), ":"); found {
		return strings.TrimSpace(rest)
	}
	return ""
}

// Reads reports whether an attribute of the Lexer's current tag could change what a Converter writes.
func Reads(tag *dom.Lexer, attr dom.Attribute) bool {
	key := attr.Key
	switch tag.Atom {
	case atom.A:
		return key == "href" || key == "aria-label" || key == "title"
	case atom.Img, atom.Image, atom.Source, atom.Iframe, atom.Video, atom.Audio:
		return readsOfMedia(tag, attr)
	case atom.Base, atom.Area:
		return key == "href"
	case atom.Table:
		return key == "role"
	case atom.Td, atom.Th:
		if key == "colspan" || key == "rowspan" {
			return true
		}
	case atom.Ol:
		return key == "start" || key == "reversed"
	case atom.Li:
		return key == "value"
	case atom.Input:
		// The parser puts a hidden input in another place.
		return key == "checked" || key == "disabled" || key == "type" && attr.Value != "text" && attr.Value != "radio" && attr.Value != "submit"
	case atom.Template:
		return key == "shadowrootmode"
	}
	if hint(tag.Atom, key, attr.Value) != 0 {
		return true
	}
	// A character reference can spell a hint, or the space before one.
	return (key == "class" || key == "style") && strings.Contains(attr.Value, "&") &&
		hint(tag.Atom, key, html.UnescapeString(attr.Value)) != 0
}

func readsOfMedia(tag *dom.Lexer, attr dom.Attribute) bool {
	switch key := attr.Key; {
	case key == "src":
		return dom.IsAddress(attr.Value)
	case key == "width" || key == "height":
		return isTiny(attr.Value) || strings.Contains(attr.Value, "&")
	case key == "alt" || dom.IsLazySource(key):
		return true
	case key == "title" || key == "style":
		return tag.Atom != atom.Img
	case dom.IsSourceSet(key):
		// These are long, and matter only for want of a src.
		return tag.Atom == atom.Source || !dom.IsAddress(html.UnescapeString(tag.Get("src")))
	}
	return false
}
