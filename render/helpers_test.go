package render

import (
	"testing"

	"github.com/sheaf/sheaf/batch/job"
)

func htmlPage(body string) Page {
	return Page{URL: "https://site.test/docs/page?v=1", Status: 200, ContentType: "text/html; charset=utf-8", Body: []byte(body)}
}

func formats(list ...job.Format) job.Shape { return job.Shape{Formats: list} }

func compile(tb testing.TB, shape job.Shape) *Plan {
	tb.Helper()
	plan, err := Compile(shape)
	if err != nil {
		tb.Fatal(err)
	}
	return plan
}

func mustRender(tb testing.TB, page Page, shape job.Shape) Output {
	tb.Helper()
	out, failure := New().Render(page, compile(tb, shape))
	if failure != nil {
		tb.Fatal(failure)
	}
	return out
}

func check(tb testing.TB, name string, got []byte, want string) {
	tb.Helper()
	if got == nil || string(got) != want {
		tb.Errorf("%s\n got %q\nwant %q", name, got, want)
	}
}
