// Package maincontent cuts a page down to its own content, leaving out menus, footers, banners and sidebars.
//
// Its model was trained on the development split of WCXB, the Web Content Extraction Benchmark, by
// Murrough Foley (CC BY 4.0). docs/main-content.md gives its figures and says how to train it again.
package maincontent

import (
	_ "embed"
	"slices"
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
	model  *model.Model
	page   layout.Page
	scorer model.Scorer
	pruner pruner
}

// New returns a Finder. The model is loaded by the first call of Keep.
func New() *Finder { return &Finder{} }

// NewWithModel returns a Finder that uses another model than the embedded one. It is for the training program.
func NewWithModel(m *model.Model) *Finder { return &Finder{model: m} }

// maxKeptBlocks is the largest page whose buffers are kept for the next.
const maxKeptBlocks = 20_000

// Keep prunes the body of doc, in place, to the page's own content. jsonLD holds the text of the page's
// JSON-LD scripts; content that is only there is added to the body, or replaces a body that is only a shell.
// If it finds no content, Keep returns false and leaves doc unchanged.
func (f *Finder) Keep(doc *html.Node, jsonLD []string) bool {
	if f.model == nil {
		f.model = trained()
	}
	defer f.release()
	f.page.Read(doc, jsonLD)
	if len(f.page.Elements) == 0 {
		return false
	}
	var keep []bool
	if len(f.page.Blocks) > 0 {
		keep = f.scorer.Choose(f.scorer.Score(f.model, &f.page))
	}
	unseen := unseenContent(&f.page, keep, jsonLD)
	if unseen == nil && !slices.Contains(keep, true) {
		return false
	}
	f.pruner.prune(&f.page, keep)
	if unseen != nil {
		f.page.Nodes[0].AppendChild(unseen)
	}
	return true
}

func (f *Finder) release() {
	f.page.Release()
	if cap(f.page.Blocks) > maxKeptBlocks || cap(f.page.Nodes)+cap(f.page.Leaves) > 10*maxKeptBlocks || cap(f.page.Tokens) > 50*maxKeptBlocks {
		*f = Finder{model: f.model}
	}
}
