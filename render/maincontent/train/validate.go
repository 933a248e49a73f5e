package main

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/sheaf/sheaf/render/maincontent"
	"github.com/sheaf/sheaf/render/maincontent/internal/model"
	"github.com/sheaf/sheaf/render/markdown"
)

const folds = 5

// tally sums the F1 of some pages.
type tally struct {
	pages int
	sum   float64
}

func (t tally) plus(f1 float64) tally { return tally{t.pages + 1, t.sum + f1} }
func (t tally) String() string        { return fmt.Sprintf("%5d  %.4f", t.pages, t.sum/float64(t.pages)) }

// crossValidate scores each page with a model that saw no page of its domain.
func crossValidate(report io.Writer, corpus string, examples []*example, split uint64) error {
	var all, wordless tally
	byType := map[string]tally{}
	for k := range folds {
		heldOut := func(e *example) bool { return fold(e.site, outerSalt+split, folds) == k }
		m := fit(without(examples, heldOut))
		finder := maincontent.NewWithModel(m)
		stranger := maincontent.NewWithModel(&model.Model{Lexicon: withoutWords(m.Lexicon), First: m.First, Second: m.Second})
		for _, e := range examples {
			if !heldOut(e) {
				continue
			}
			score, err := e.score(corpus, finder)
			if err != nil {
				return err
			}
			all, byType[e.Type] = all.plus(score), byType[e.Type].plus(score)
			if score, err = e.score(corpus, stranger); err != nil {
				return err
			}
			wordless = wordless.plus(score)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byType)) {
		fmt.Fprintf(report, "%-22s%v\n", name, byType[name])
	}
	_, err := fmt.Fprintf(report, "%-22s%v\n%-22s%v\n", "all", all, "all, no word known", wordless)
	return err
}

// score is the F1 of the text that a user would get.
func (r record) score(corpus string, finder *maincontent.Finder) (float64, error) {
	doc, jsonLD, err := r.parse(corpus)
	if err != nil {
		return 0, err
	}
	finder.Keep(doc, jsonLD)
	text, err := markdown.New().Append(nil, doc, markdown.Text, nil)
	d := dictionary{}
	return f1(d.split(string(text)), d.split(r.Content)), err
}

// f1 is the harmonic mean of precision and recall over bags of words.
func f1(got, want []int32) float64 {
	if len(got)+len(want) == 0 {
		return 1
	}
	spare, common := bag(want), 0
	for _, word := range got {
		if spare[word]--; spare[word] >= 0 {
			common++
		}
	}
	return 2 * float64(common) / float64(len(got)+len(want))
}
