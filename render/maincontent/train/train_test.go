package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sheaf/sheaf/render/maincontent"
	"github.com/sheaf/sheaf/render/maincontent/internal/model"
)

func TestF1CountsWordsAsABag(t *testing.T) {
	d := dictionary{}
	if got := f1(d.split("Café, café_2 a a"), d.split("a CAFÉ")); got != 2.0*2/6 {
		t.Errorf("got %v", got)
	}
}

func TestAlignGivesRepeatedTextToItsLongestMatch(t *testing.T) {
	d := dictionary{}
	got := align(d.split("a b c menu a b c d end"), d.split("a b c d"))
	if want := []bool{false, false, false, false, true, true, true, true, false}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestSubdomainsShareASite(t *testing.T) {
	shop, blog, other := record{URL: "https://shop.example.co.uk/a"}, record{URL: "http://blog.example.co.uk"}, record{URL: "https://other.co.uk"}
	if shop.domain() != blog.domain() || shop.domain() == other.domain() {
		t.Error("a site should be a registered domain")
	}
}

func writeGzip(t *testing.T, path string, data []byte) {
	t.Helper()
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, _ = z.Write(data)
	z.Close()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, packed.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
}

// The labels mark the links and not the prose, which only a model that learns from them would get right.
func TestTrainingLearnsItsLabelsAndRepeats(t *testing.T) {
	corpus := t.TempDir()
	var truth []byte
	for i := range 30 {
		r := record{ID: fmt.Sprint(i), URL: fmt.Sprintf("https://site%d.example", i), Content: fmt.Sprint("quay wall boat ", i)}
		page := `<div class="odd"><a href="/">` + r.Content + `</a></div><div class="even"><p>A long sentence, which nobody asked for.</p></div>`
		writeGzip(t, filepath.Join(corpus, "html", r.ID+".html.gz"), []byte(page))
		line, _ := json.Marshal(r)
		truth = append(append(truth, line...), '\n')
	}
	writeGzip(t, filepath.Join(corpus, "truth.jsonl.gz"), truth)
	examples, err := readExamples(corpus)
	if err != nil {
		t.Fatal(err)
	}
	quick := func() []byte {
		data, err := fitWith(examples[1:], recipe{4, model.FirstFeatures, 0.5}, recipe{8, model.Features, 0.5}).Encode()
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	data := quick()
	if !bytes.Equal(data, quick()) {
		t.Error("two runs gave different models")
	}
	m, err := model.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	if score, err := examples[0].score(corpus, maincontent.NewWithModel(m)); score != 1 || err != nil {
		t.Errorf("the held-out page scored %v, %v", score, err)
	}
}
