// Package maincontent cuts a page down to its own content, leaving out menus, footers, banners and sidebars.
//
// Its model was trained on the development split of WCXB, the Web Content Extraction Benchmark, by
// Murrough Foley (CC BY 4.0). docs/main-content.md gives its figures and says how to train it again.
package maincontent

import (
	_ "embed"
	"sync"

	"golang.org/x/net/html"

	"github.com/sheaf/sheaf/render/maincontent/internal/layout"
	"github.com/sheaf/sheaf/render/maincontent/internal/model"
)

//go:embed model.bin
var storedModel string

var trained = sync.OnceValue(func() *model.Model {
	m, err := model.Decode([]byte(storedModel))
	if err != nil {
		panic(err) // the file is part of the program
	}
	return m
})

// Finder finds the main content of one page at a time. It is not safe for concurrent use.
type Finder struct {
	page   layout.Page
	scorer model.Scorer
	pruner pruner
}

// New returns a Finder. The model is loaded by the first call of Keep.
func New() *Finder { return &Finder{} }

// Keep prunes the body of doc, in place, to the page's own content. jsonLD holds the text of the page's
// JSON-LD scripts; where the content is only there, it replaces the body.
// If it finds no content, Keep returns false and leaves doc unchanged.
func (f *Finder) Keep(doc *html.Node, jsonLD []string) bool {
	defer f.page.Release()
	f.page.Read(doc, jsonLD)
	if len(f.page.Blocks) == 0 {
		return false
	}
	keep := f.scorer.Choose(f.scorer.Score(trained(), &f.page))
	f.pruner.prune(&f.page, keep)
	return true
}
