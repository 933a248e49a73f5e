package render

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/render/dom"
)

// hardPages each have about n parts, in a shape that is costly for parsers or converters. All end in "last".
func hardPages(n int) map[string]string {
	times := func(part string) string { return strings.Repeat(part, n) }
	numbered := func(format string, count int) string {
		var page strings.Builder
		for i := range count {
			fmt.Fprintf(&page, format, i)
		}
		return page.String()
	}
	pages := map[string]string{
		"open blocks":        times("<div>x "),
		"open fonts":         times("<font size=2>x "),
		"open tables":        times("<table><tr><td>x "),
		"open groups":        times("<dl><dd><span>x "),
		"open svg":           times("<svg><g>") + "<p>",
		"reopened marks":     "<p>" + numbered("<b id=%d>", 400) + times("<p>x "),
		"shielded marks":     "<p>" + numbered("<b id=%d><select></b></select>", 400) + times("<p>x "),
		"deep quotes":        strings.Repeat("<blockquote>", 400) + times("x<br>"),
		"deep lists":         strings.Repeat("<ul><li>", 200) + times("<li>x"),
		"wide spans":         "<table>" + times("<tr><td colspan=1000 rowspan=1000>x") + "</table>",
		"one wide row":       "<table><tr>" + times("<td>x") + times("<tr><td>y") + "</table>",
		"one long cell":      "<table><tr><th>a<th>b<tr><td rowspan=0>" + times("x ") + times("<tr><td>y") + "</table>",
		"reopened link":      `<p><a class="` + times("y ") + `" href="/` + times("y") + `">` + times("<p>x"),
		"long link":          `<a href="/` + times("x") + `">` + times("<p>x"),
		"many attributes":    "<p" + numbered(" a%d", n) + ">" + times("<br a>"),
		"many roots":         numbered("<html a%d>", n),
		"many marks":         times("<b>(</b>a<i>*</i>`<code>`</code>&amp;<"),
		"many images":        "<picture>" + times("<source><img>"),
		"many noscripts":     times("<img><noscript><img src=a></noscript>"),
		"many authors":       `<script type=application/ld+json>{"author":[` + numbered(`"%d",`, n) + `"x"]}</script>`,
		"closed forms":       times("<form><div></form>x "),
		"many comments":      times("x<!---->"),
		"template in an svg": "<svg><foreignObject><template></template></foreignObject></svg>",
	}
	for name := range pages {
		pages[name] += " last"
	}
	return pages
}

func TestHardPagesKeepTheirTextAtBoundedCost(t *testing.T) {
	selecting := allFormats()
	selecting.Exclude = []string{"nav"}
	for name, body := range hardPages(4000) {
		for _, shape := range []job.Shape{allFormats(), selecting} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			content := mustRender(t, htmlPage(body), shape).Content
			runtime.ReadMemStats(&after)
			if text := string(content.Text); !strings.HasSuffix(text, "last") || strings.Count(text, "x") < strings.Count(body, ">x") {
				t.Errorf("%s: text is lost; it ends %q", name, text[max(len(text)-40, 0):])
			}
			if spent := int(after.TotalAlloc - before.TotalAlloc); spent > 500*len(body)+1<<16 || len(content.Markdown) > 10*len(body) {
				t.Errorf("%s: %d bytes took %d of memory and made %d", name, len(body), spent, len(content.Markdown))
			}
		}
	}
}

func TestPagesPastALimitAreRefused(t *testing.T) {
	for name, c := range map[string]struct {
		body  string
		shape job.Shape
	}{
		"tags":   {strings.Repeat("<br>", dom.MaxNodes+1), formats(job.Text)},
		"base":   {`<base href="/` + strings.Repeat("x", 60_000) + `/">` + strings.Repeat("<a href=a></a>", 2000), formats(job.Markdown)},
		"result": {"<p>" + strings.Repeat("\x01", 23<<20), formats(job.HTML)},
		"fields": {strings.Repeat("<div>", 400) + strings.Repeat("x", 100_000), job.Shape{Extract: fieldsOf(t, `{"all": ["div"]}`)}},
	} {
		if _, failure := New().Render(htmlPage(c.body), compile(t, c.shape)); failure == nil || failure.Code != job.CodeTooLarge {
			t.Errorf("%s: got %v", name, failure)
		}
	}
}

func TestAPanicCostsOnePage(t *testing.T) {
	r, broken := New(), compile(t, formats(job.Markdown))
	broken.needs.Attribute = func(*dom.Lexer, dom.Attribute) bool { panic("a fault") }
	if _, failure := r.Render(htmlPage("<div><a href=x>y"), broken); failure == nil || !strings.Contains(failure.Message, "inside sheaf: a fault") {
		t.Errorf("got %v", failure)
	}
	out, _ := r.Render(htmlPage("<p>Next."), compile(t, formats(job.Markdown)))
	check(t, "the next page", out.Content.Markdown, "Next.")
}

func TestARendererLetsGoOfALargePage(t *testing.T) {
	held := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	shape := allFormats()
	shape.MainContent = true
	r, plan := New(), compile(t, shape)
	mustRender(t, htmlPage("<p>The model is loaded once."), shape)
	before := held()
	if _, failure := r.Render(htmlPage("<title>big</title><div><p>"+strings.Repeat("a*b c ", 700_000)), plan); failure != nil {
		t.Fatal(failure)
	}
	if grown := held() - before; grown > 1<<20 {
		t.Errorf("it holds %d more bytes", grown)
	}
	runtime.KeepAlive(r)
}

func TestJSONLDPastItsLimitIsLeftOutWithAWarning(t *testing.T) {
	script := func(text string) string { return "<script type=application/ld+json>" + text + "</script>" }
	out := mustRender(t, htmlPage(script("["+strings.Repeat("{},", maxJSONLDCommas)+"{}]")+script(`{"a":1}`)), formats(job.Metadata))
	if check(t, "metadata", out.Content.Metadata, `{"json_ld":[{"a":1}]}`); len(out.Warnings) != 1 {
		t.Errorf("warnings: %q", out.Warnings)
	}
}

// BenchmarkHardPages shows growth: a page's MB/s should not fall with its size.
func BenchmarkHardPages(b *testing.B) {
	for _, n := range []int{5000, 50_000} {
		for name, body := range hardPages(n) {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				b.SetBytes(int64(len(body)))
				for b.Loop() {
					mustRender(b, htmlPage(body), allFormats())
				}
			})
		}
	}
}

func BenchmarkSmallPage(b *testing.B) {
	page := htmlPage("<!doctype html><title>Item</title><script src=/a.js></script><h1>Item 7</h1>" + strings.Repeat(`<p>A few <a href="/w">words</a> about it.</p>`, 20))
	for _, format := range []job.Format{job.HTML, job.Markdown} {
		b.Run(string(format), func(b *testing.B) {
			r, plan := New(), compile(b, formats(format))
			b.ReportAllocs()
			for b.Loop() {
				if _, failure := r.Render(page, plan); failure != nil {
					b.Fatal(failure)
				}
			}
		})
	}
}
