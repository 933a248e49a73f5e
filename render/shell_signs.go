package render

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
)

// loadingWords are what a page says while it waits for its content, in the web's largest languages.
var loadingWords = [...]string{
	"loading", "please wait", "one moment", "redirecting", "cargando", "carregando", "chargement", "wird geladen", "laden",
	"caricamento", "загрузка", "加载中", "正在加载", "読み込み中", "로딩",
}

var trimWords = [...]string{"cookie", "consent", "footer", "navbar", "menu", "sidebar", "newsletter"}

// isTrim reports whether the current start tag opens what stands around the content on every page of a site.
func isTrim(l *dom.Lexer) bool {
	if l.Atom != atom.Div && l.Atom != atom.Section {
		return l.Atom == atom.Aside
	}
	id, class := l.Get("id"), l.Get("class")
	return slices.ContainsFunc(trimWords[:], func(word string) bool { return strings.Contains(id, word) || strings.Contains(class, word) })
}

// isPlaceholder reports whether a run of text only stands in for content.
func isPlaceholder(text string) bool {
	if strings.HasPrefix(text, "{{") && strings.HasSuffix(text, "}}") {
		return true
	}
	if len(text) > 160 {
		return false
	}
	if strings.Contains(text, "cript") {
		lower := strings.ToLower(text)
		return strings.Contains(lower, "javascript") && (strings.Contains(lower, "enable") || strings.Contains(lower, "require"))
	}
	// "Loading docks" is a heading, and "Loading products..." is not.
	bare := strings.TrimRight(strings.TrimSuffix(text, "&hellip;"), ".… ")
	trails := len(text)-len(bare) > 1
	return len(bare) <= 40 && slices.ContainsFunc(loadingWords[:], func(word string) bool {
		return (len(bare) == len(word) || trails && len(bare) > len(word)) && strings.EqualFold(bare[:len(word)], word)
	})
}

// redirects reports whether a script leaves the page without waiting for a click.
func redirects(script string) bool {
	if strings.Contains(script, "click") {
		return false
	}
	hasFunction := strings.Contains(script, "function") || strings.Contains(script, "=>")
	if hasFunction && !strings.Contains(script, "setTimeout") && !strings.Contains(strings.ToLower(script), "load") && !strings.Contains(script, ")()") {
		return false
	}
	for rest, found := script, true; found; {
		_, rest, found = strings.Cut(rest, "location")
		after := strings.TrimLeft(strings.TrimPrefix(rest, ".href"), " ")
		if strings.HasPrefix(after, "=") && !strings.HasPrefix(after, "==") ||
			strings.HasPrefix(rest, ".replace(") || strings.HasPrefix(rest, ".assign(") || strings.HasPrefix(rest, ".reload(") {
			return true
		}
	}
	return strings.Contains(script, ".submit()")
}
