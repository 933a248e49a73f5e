package render

import (
	"bytes"
	"iter"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/sheaf/sheaf/batch/job"
)

// corpus yields the saved pages, NAME.html.gz, in the folder that SHEAF_CORPUS names.
// Each is unpacked into one buffer as its turn comes, as in a job.
func corpus(tb testing.TB) iter.Seq[Page] {
	dir := os.Getenv("SHEAF_CORPUS")
	if dir == "" {
		tb.Skip("set SHEAF_CORPUS to a folder of gzipped pages")
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "*.html.gz"))
	if len(paths) == 0 {
		tb.Fatalf("%s holds no pages", dir)
	}
	packed := make([][]byte, len(paths))
	for i, path := range paths {
		var err error
		if packed[i], err = os.ReadFile(path); err != nil {
			tb.Fatal(err)
		}
	}
	var reader gzip.Reader
	var body bytes.Buffer
	return func(yield func(Page) bool) {
		for i, path := range paths {
			body.Reset()
			err := reader.Reset(bytes.NewReader(packed[i]))
			if err == nil {
				_, err = body.ReadFrom(&reader)
			}
			if err != nil {
				tb.Fatal(path, err)
			}
			page := htmlPage("")
			page.URL, page.Body = "https://site.test/saved/"+filepath.Base(path), body.Bytes()
			if !yield(page) {
				return
			}
		}
	}
}

// BenchmarkCorpus reports as ms/page the time in Render alone. With -cpu 1 that includes collecting garbage.
func BenchmarkCorpus(b *testing.B) {
	pages := corpus(b)
	for _, c := range []struct {
		name  string
		shape job.Shape
	}{
		{"html", formats(job.HTML)},
		{"markdown", formats(job.Markdown)},
		{"text", formats(job.Text)},
		{"all", formats(job.Markdown, job.HTML, job.Text, job.Links, job.Metadata)},
		{"main", job.Shape{Formats: []job.Format{job.Markdown}, MainContent: true}},
		{"exclude", job.Shape{Formats: []job.Format{job.Markdown}, Exclude: []string{"nav, footer, .sidebar"}}},
		{"extract", job.Shape{Extract: fieldsOf(b, `{"title": "h1", "price": ".price", "image": "meta[property='og:image']"}`)}},
		{"contains", job.Shape{Extract: fieldsOf(b, `{"price": "th:contains('Price') + td"}`)}},
	} {
		b.Run(c.name, func(b *testing.B) {
			r, plan := New(), compile(b, c.shape)
			b.ReportAllocs()
			var spent time.Duration
			count := 0
			for b.Loop() {
				for page := range pages {
					start := time.Now()
					if _, failure := r.Render(page, plan); failure != nil && failure.Code != job.CodeChallenge {
						b.Fatal(page.URL, failure)
					}
					spent, count = spent+time.Since(start), count+1
				}
			}
			b.ReportMetric(spent.Seconds()*1000/float64(count), "ms/page")
		})
	}
}
