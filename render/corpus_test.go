package render

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/batch/job"
)

// corpus reads the saved pages, NAME.html or NAME.html.gz, in the folder that SHEAF_CORPUS names.
func corpus(tb testing.TB) (pages []Page) {
	dir := os.Getenv("SHEAF_CORPUS")
	if dir == "" {
		tb.Skip("set SHEAF_CORPUS to a folder of saved pages")
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "*.html*"))
	if len(paths) == 0 {
		tb.Fatalf("%s holds no pages", dir)
	}
	for _, path := range paths {
		body, err := os.ReadFile(path)
		if err == nil && strings.HasSuffix(path, ".gz") {
			var plain *gzip.Reader
			if plain, err = gzip.NewReader(bytes.NewReader(body)); err == nil {
				body, err = io.ReadAll(plain)
			}
		}
		if err != nil {
			tb.Fatal(err)
		}
		page := htmlPage("")
		page.URL, page.Body = "https://site.test/saved/"+filepath.Base(path), body
		pages = append(pages, page)
	}
	return pages
}

func BenchmarkCorpus(b *testing.B) {
	pages := corpus(b)
	size := 0
	for _, page := range pages {
		size += len(page.Body)
	}
	for _, c := range []struct {
		name  string
		shape job.Shape
	}{
		{"html", formats(job.HTML)},
		{"markdown", formats(job.Markdown)},
		{"text", formats(job.Text)},
		{"all", formats(job.Markdown, job.HTML, job.Text, job.Links, job.Metadata)},
		{"main", job.Shape{Formats: []job.Format{job.Markdown}, MainContent: true}},
		{"selectors", job.Shape{Formats: []job.Format{job.Markdown}, Exclude: []string{"nav"}}},
	} {
		b.Run(c.name, func(b *testing.B) {
			r, plan := New(), compile(b, c.shape)
			b.ReportAllocs()
			b.SetBytes(int64(size))
			for b.Loop() {
				for _, page := range pages {
					if _, failure := r.Render(page, plan); failure != nil && failure.Code != job.CodeChallenge {
						b.Fatal(page.URL, failure)
					}
				}
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*len(pages)), "ms/page")
		})
	}
}
