package main

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"

	"github.com/sheaf/sheaf/render/maincontent/internal/layout"
)

// example is a page with a label and a weight for each block.
type example struct {
	record
	site     uint32
	page     layout.Page
	labels   []float32 // the share of the block's words that are main content
	weights  []float32 // about what a mistake on the block costs the page's F1
	blocks   [][]int32 // the words of each block
	truth    []int32
	distinct []uint32 // the tokens of the page, each once
}

// dictionary numbers words.
type dictionary map[string]int32

// split returns the words of text as the benchmark counts them: runs of letters, digits and "_", in lower case.
func (d dictionary) split(text string) []int32 {
	var words []int32
	apart := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsNumber(c) && c != '_' }
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), apart) {
		id, ok := d[word]
		if !ok {
			id = int32(len(d))
			d[strings.Clone(word)] = id
		}
		words = append(words, id)
	}
	return words
}

// readExamples returns the pages of a corpus in order of site.
func readExamples(corpus string) ([]*example, error) {
	records, err := readRecords(corpus)
	if err != nil {
		return nil, err
	}
	var examples []*example
	for _, r := range records {
		doc, jsonLD, err := r.parse(corpus)
		if err != nil {
			return nil, err
		}
		examples = append(examples, newExample(r, doc, jsonLD))
	}
	slices.SortStableFunc(examples, func(a, b *example) int { return cmp.Compare(a.site, b.site) })
	return examples, nil
}

func newExample(r record, doc *html.Node, jsonLD []string) *example {
	d := dictionary{}
	e := &example{record: r, site: r.domain(), truth: d.split(r.Content)}
	e.page.Read(doc, jsonLD)
	texts := make([]strings.Builder, len(e.page.Blocks))
	for _, leaf := range e.page.Leaves {
		switch {
		case leaf.Loose:
		case leaf.Node.Type == html.TextNode:
			texts[leaf.Block].WriteString(leaf.Node.Data)
		default:
			texts[leaf.Block].WriteByte(' ')
		}
	}
	e.page.Nodes, e.page.Leaves = nil, nil
	e.distinct = slices.Clone(slices.Compact(slices.Sorted(slices.Values(e.page.Tokens))))
	for i := range texts {
		e.blocks = append(e.blocks, d.split(texts[i].String()))
	}
	e.label()
	return e
}

// label finds the labelled text among the blocks.
func (e *example) label() {
	found := align(slices.Concat(e.blocks...), e.truth)
	spare := bag(e.truth)
	e.labels = make([]float32, len(e.blocks))
	for i, words := range e.blocks {
		for k, word := range words {
			if found[k] {
				e.labels[i] += 1 / float32(len(words))
				spare[word]--
			}
		}
		found = found[len(words):]
	}
	// Names and values that the label puts in another order are too short to align.
	for i, words := range e.blocks {
		near := slices.Max(e.labels[max(i-3, 0):min(i+4, len(e.labels))]) > 0.5
		if e.labels[i] == 0 && near && len(words) > 0 && !slices.ContainsFunc(words, func(w int32) bool { return spare[w] <= 0 }) {
			e.labels[i] = 1
			for _, word := range words {
				spare[word]--
			}
		}
	}
	e.weigh()
}

func (e *example) weigh() {
	e.weights = make([]float32, len(e.blocks))
	var all, wanted float64
	for i, b := range e.page.Blocks {
		all += float64(b.Words)
		wanted += float64(b.Words) * float64(e.labels[i])
	}
	// A label that is mostly not on its page says little about the page's blocks.
	trust := math.Min(1, 1.5*wanted/float64(len(e.truth)+1))
	for i, b := range e.page.Blocks {
		// A page's F1 turns on the words kept and wanted; a small share of the rest stands for those kept wrongly.
		e.weights[i] = float32(trust * float64(b.Words+1) / (wanted + 0.3*all + 30))
	}
}

// align marks the words of page that are part of truth. It pairs off common runs of words, longest
// first, so that each word of truth vouches for one word of the page.
func align(page, truth []int32) []bool {
	const shortest = 3
	type run struct{ page, truth, length int }
	starts := map[[shortest]int32][]int{}
	for j := 0; j+shortest <= len(truth); j++ {
		key := [shortest]int32(truth[j:])
		starts[key] = append(starts[key], j)
	}
	var runs []run
	for i := 0; i+shortest <= len(page); i++ {
		for _, j := range starts[[shortest]int32(page[i:])] {
			if i > 0 && j > 0 && page[i-1] == truth[j-1] {
				continue
			}
			n := shortest
			for i+n < len(page) && j+n < len(truth) && page[i+n] == truth[j+n] {
				n++
			}
			runs = append(runs, run{i, j, n})
		}
	}
	slices.SortStableFunc(runs, func(a, b run) int { return cmp.Compare(b.length, a.length) })
	found, used := make([]bool, len(page)), make([]bool, len(truth))
	for _, r := range runs {
		for k := range r.length {
			if !found[r.page+k] && !used[r.truth+k] {
				found[r.page+k], used[r.truth+k] = true, true
			}
		}
	}
	return found
}

func bag(words []int32) map[int32]int {
	counts := map[int32]int{}
	for _, word := range words {
		counts[word]++
	}
	return counts
}
