package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// repeated reads as a text over and over, for ever.
type repeated struct {
	text string
	at   int
}

func (r *repeated) Read(p []byte) (int, error) {
	n := copy(p, r.text[r.at:])
	r.at = (r.at + n) % len(r.text)
	return n, nil
}

func withoutEnd(start, filler string) io.Reader {
	return io.MultiReader(strings.NewReader(start), &repeated{text: strings.Repeat(filler, 1+(32<<10)/len(filler))})
}

func TestAListPastALimitIsRefused(t *testing.T) {
	type list struct {
		text io.Reader
		says string
	}
	item := func(meta string) io.Reader { return strings.NewReader(`{"url":"a.test","meta":` + meta + "}\n") }
	lists := map[string]list{
		"line":          {withoutEnd("a.test\n", "x"), "line 2 is longer than 1 MiB"},
		"URL":           {strings.NewReader("http://a.test/" + strings.Repeat("é/", 30_000)), "longer than 65536 bytes"},
		"host":          {strings.NewReader("http://" + strings.Repeat("a@", 3000) + "a.test"), "longer than 4096 bytes"},
		"item":          {item(`"` + strings.Repeat("x", 1<<20) + `"`), "larger than 1 MiB"},
		"meta":          {item(strings.Repeat("[", 101) + strings.Repeat("]", 101)), "nested more than 100 deep"},
		"JSON":          {withoutEnd(`[{"meta":`, "["), "nested more than 10000 deep"},
		"cells":         {withoutEnd("url,n\na.test,1\n", ","), "more than 1000000 times"},
		"sitemap entry": {withoutEnd("<urlset><url", ` a=""`), "no entry ends within 4 MiB"},
		"XML depth":     {withoutEnd("<urlset>", "<a>"), "more than 64 deep"},
	}
	if effort(false, true) {
		const tooLong = "no entry ends within 128 MiB"
		lists["index"] = list{withoutEnd("<sitemapindex>", "<sitemap><loc>http://127.0.0.1/</loc></sitemap>"), "more than 100000 sitemaps"}
		lists["JSON value"] = list{withoutEnd(`[{"meta":"`, "x"), tooLong}
		lists["JSON line"] = list{withoutEnd("\"a.test\"\n{", " "), "128 MiB"}
		lists["cell"] = list{withoutEnd("url,n\na.test,1\n\"", "x\n"), tooLong}
		lists["blank lines"] = list{withoutEnd("a.test\n", "\n"), tooLong}
		lists["index's URLs"] = list{withoutEnd("<sitemapindex>", "<sitemap><loc>http://127.0.0.1/"+strings.Repeat("a", 60_000)+"</loc></sitemap>"), "64 MiB of their URLs"}
	}
	for name, l := range lists {
		t.Run(name, func(t *testing.T) {
			p := newHome(t).command("quote")
			p.cmd.Stdin = l.text
			t.Log(p.capped(2))
			p.says(l.says)
		})
	}
}

func TestASitesSitemapsEndAtTheirLimits(t *testing.T) {
	h := newHome(t)
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/large" {
			_, _ = io.Copy(w, io.LimitReader(withoutEnd("<urlset>", " "), 300<<20)) // sheaf hangs up first
			return
		}
		fmt.Fprintf(w, "<sitemapindex><sitemap><loc>http://%s/%d</loc></sitemap></sitemapindex>", r.Host, pageNumber(r)+1)
	})
	p := h.command("quote", "--sitemap", s.URL+"/0", "--skip-invalid=false")
	p.capped(2)
	p.says("more than 5 indexes deep")
	if effort(false, true) {
		p = h.command("quote", "--sitemap", s.URL+"/large")
		t.Log(p.capped(2))
		p.says("larger than")
	}
}

// A listForm writes a list of n entries.
type listForm struct{ name, start, entry, end string }

var listForms = []listForm{
	{"text", "", "%s\n", ""},
	{"unescaped", "", "%s/é ü\n", ""},
	{"csv", "sku,name,url\n", "7,\"Chair, red\",%s\n", ""},
	{"jsonl", "", `{"url":"%s","external_id":"7","meta":{"shelf":[1,2]}}` + "\n", ""},
	{"json", `{"items":[`, `{"url":"%s","formats":["text"]},`, `"a.test"]}`},
	{"settings", "", `{"url":"%[1]s","headers":{"Referer":"%[1]s"},"exclude_tags":["nav > a"]}` + "\n", ""},
	{"sitemap", "<urlset>", "<url><loc>%s</loc><lastmod>2026-01-01</lastmod></url>\n", "</urlset>"},
}

func (f listForm) write(h *home, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, f.entry, fmt.Sprintf("https://shop%d.test/products/%d", i%1000, i))
	}
	return h.write("list", f.start+text.String()+f.end)
}

// BenchmarkQuote shows growth: the time an entry should not rise with the list's length, nor should memory.
func BenchmarkQuote(b *testing.B) {
	for _, form := range listForms {
		for _, n := range []int{1000, 100_000, 1_000_000} {
			b.Run(fmt.Sprint(form.name, "/", n), func(b *testing.B) {
				h := newHome(b)
				list := form.write(h, n)
				for b.Loop() {
					c := h.command("quote", list).capped(0)
					b.ReportMetric(float64(c.cpu.Microseconds())/float64(n), "µs/entry")
					b.ReportMetric(c.peakMB, "MB")
				}
			})
		}
	}
}
