package main

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
)

// A hardPage is a shape that is costly to convert: its part over and over, between a start and an end.
// A part with a %d is numbered.
type hardPage struct {
	name, start, part, end string
	contentType            string
	refusal                string // at 30 MB, for markdown
	quickSize              int    // at which it is refused too, if that takes no time
}

func (p hardPage) body(size int) []byte {
	body := []byte(p.start)
	for i, numbered := 0, strings.Contains(p.part, "%d"); len(body) < size; i++ {
		if numbered {
			body = fmt.Appendf(body, p.part, i)
		} else {
			body = append(body, p.part...)
		}
	}
	return append(body, p.end...)
}

const (
	tooManyNodes = "more than 2000000 elements"
	tooMuchText  = "MB of text"
	fewWords     = "a few words of text to fill it "
)

var hardPages = []hardPage{
	{name: "prose", part: "<p>" + strings.Repeat("The ferry leaves at nine. ", 20)},
	{name: "one text", start: "<p>", part: "w%d "},
	{name: "markup characters", start: "<p>", part: "*"},
	{name: "cells", start: "<table>", part: "<tr>" + strings.Repeat("<td>"+fewWords, 10)},
	{name: "paragraphs", part: "<p>" + fewWords},
	{name: "links", part: `<a href="/é/%d">` + fewWords + "</a>"},
	{name: "deep", part: strings.Repeat("<div>", 500) + strings.Repeat(fewWords, 300) + strings.Repeat("</div>", 500)},
	{name: "never closed", part: "<div>" + fewWords},
	{name: "stray tags", start: strings.Repeat("<span>", 500), part: "</xxxxxx>"},
	{name: "noscripts", part: "<img><noscript><img src=a></noscript>" + fewWords, refusal: tooManyNodes},
	{name: "meta tags", part: "<meta property=og:%d content='" + fewWords + "'>"},
	{name: "one link", start: `<a href="http://`, part: "é@", end: `a/">x</a>`},
	{name: "title", start: "<title>", part: "a "},
	{name: "JSON-LD", start: "<script type=application/ld+json>[", part: "{},", end: "{}]</script>"},
	{name: "scripts", start: `<div id="x"></div>`, part: "<script>location.x</script>    "},
	{name: "hidden from the census", start: "<svg><p><script><!--</script><p>" + string(hardPage{part: "<b id=%d>"}.body(4000)), part: "<p>x", refusal: tooManyNodes},
	{name: "tiny paragraphs", part: "<p>x", refusal: tooManyNodes, quickSize: 4_100_000},
	{name: "attributes", part: "<p a b c d e f g h i j k l m n o p q r s t u v w x y z class=line>"},
	{name: "prefixes", start: strings.Repeat("<ol start=999999999><li>", 16) + "<pre>", part: "x\n", refusal: tooMuchText, quickSize: 250_000},
	{name: "spanning cells", start: "<table><tr>" + strings.Repeat("<th rowspan=0>"+strings.Repeat("z", 190), 14) + "<th>h",
		part: "<tr><td>" + fewWords + fewWords, refusal: tooMuchText, quickSize: 500_000},
	{name: "long base", start: `<base href="/` + strings.Repeat("x", 60_000) + `/">`, part: "<a href=a></a>" + fewWords + fewWords, refusal: "MB", quickSize: 200_000},
	{name: "bytes that grow", start: "<p>", part: "\x80", refusal: "as HTML in UTF-8"},
	{name: "plain text", contentType: "text/plain", part: "\"a\",\x80\n"},
	{name: "control characters", contentType: "text/plain", start: strings.Repeat("a", 600), part: "\x01", refusal: "MB of JSON"},
	{name: "JSON", contentType: "text/html", start: "[", part: `["a"],`, end: "1]"},
}

// convertAll has sheaf fetch a body several times at once, and then a small page, which must come through.
func convertAll(h *home, contentType string, body []byte, copies int, flags ...string) ([]line, cost) {
	h.t.Helper()
	s := newSite(h.t, func(w http.ResponseWriter, r *http.Request) {
		if pageNumber(r) == copies {
			servePage(w, r)
			return
		}
		w.Header().Set("Content-Type", cmp.Or(contentType, "text/html"))
		_, _ = w.Write(body)
	})
	p := h.command(append([]string{"run", h.write("urls", s.urls(copies+1)...), "--render", "never"}, flags...)...)
	results := &shortLines{}
	p.cmd.Stdout, p.cmd.Env = results, append(p.cmd.Env, "GOMAXPROCS=2")
	c := p.measured()
	lines := parseLines(h.t, results.kept.String())
	equal(h.t, "results", len(lines)+results.long, copies+1)
	var failed []line
	for _, l := range lines {
		if l.Status != "succeeded" {
			equal(h.t, "the small page failed", l.Seq == copies, false)
			failed = append(failed, l)
		}
	}
	p.exits(min(len(failed), 1) * 3)
	return failed, c
}

// shortLines keeps the lines of under 4 KB, and counts the rest.
type shortLines struct {
	kept, line bytes.Buffer
	long       int
}

func (s *shortLines) Write(p []byte) (int, error) {
	const short = 4 << 10
	for piece := range bytes.Lines(p) {
		s.line.Write(piece[:min(len(piece), short-s.line.Len())])
		if piece[len(piece)-1] != '\n' {
			continue
		}
		if s.line.Len() < short {
			s.kept.Write(s.line.Bytes())
		} else {
			s.long++
		}
		s.line.Reset()
	}
	return len(p), nil
}

func checkRefusal(t *testing.T, failed []line, copies int, code, says string) {
	t.Helper()
	if says == "" {
		copies = 0
	}
	if len(failed) != copies || copies > 0 && (failed[0].Error.Code != code || !strings.Contains(failed[0].Error.Message, says)) {
		t.Errorf("want %d failures with %q, got %+v", copies, says, failed)
	}
}

func TestAPagePastALimitCostsOnlyItself(t *testing.T) {
	for _, page := range hardPages {
		if page.quickSize > 0 {
			t.Run(page.name, func(t *testing.T) {
				failed, _ := convertAll(newHome(t), "", page.body(page.quickSize), 1)
				checkRefusal(t, failed, 1, "ERR::UPSTREAM::TOO_LARGE", page.refusal)
			})
		}
	}
}

var everything = []string{"-f", "markdown,text,html,links,metadata", "--main-content", "--exclude", "nav, p:nth-child(9n) b", "--extract", "all[]=p, td"}

func TestTheHardestPagesStayUnderAGigabyte(t *testing.T) {
	if effort(true, false) {
		t.Skip("takes minutes; set LONG=1")
	}
	for _, page := range hardPages {
		t.Run(page.name, func(t *testing.T) {
			h, body := newHome(t), page.body(30_000_000)
			failed, c := convertAll(h, page.contentType, body, 2)
			checkRefusal(t, failed, 2, "ERR::UPSTREAM::TOO_LARGE", page.refusal)
			failed, all := convertAll(h, page.contentType, body, 2, everything...)
			t.Logf("markdown: %v; everything: %v, %d refused", c, all, len(failed))
		})
	}
}

func TestATableOf50000RowsIsWithinTheLimits(t *testing.T) {
	if effort(true, false) {
		t.Skip("takes 400 MB; set LONG=1")
	}
	h := newHome(t)
	for _, cells := range []string{strings.Repeat("\n  <td>12.5</td>", 12), strings.Repeat("<td>12.5</td>", 18)} {
		failed, c := convertAll(h, "", []byte("<table>"+strings.Repeat("<tr>"+cells+"</tr>\n", 50_000)), 1)
		checkRefusal(t, failed, 0, "", "")
		t.Log(c)
	}
}

// pdfOf makes a PDF whose pages all show one content stream. It has no index, which readers rebuild.
func pdfOf(pages int, content io.Reader) []byte {
	var packed bytes.Buffer
	z, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
	_, _ = io.Copy(z, content)
	z.Close()
	out := fmt.Appendf(nil, "%%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n3 0 obj <</Filter/FlateDecode/Length %d>> stream\n%s\nendstream endobj\n", packed.Len(), packed.Bytes())
	var kids []byte
	for i := range pages {
		kids = fmt.Appendf(kids, "%d 0 R ", 4+i)
		out = fmt.Appendf(out, "%d 0 obj <</Type/Page/Parent 2 0 R/Contents 3 0 R>> endobj\n", 4+i)
	}
	const shared = "/MediaBox[0 0 612 792]/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
	return fmt.Appendf(out, "2 0 obj <</Type/Pages/Count %d/Kids[%s]%s>> endobj\ntrailer <</Root 1 0 R>>\n%%%%EOF\n", pages, kids, shared)
}

func TestTheHardestPDFsStayUnderAGigabyte(t *testing.T) {
	if effort(true, false) {
		t.Skip("takes minutes; set LONG=1")
	}
	rows := func(n int, row string) io.Reader {
		return strings.NewReader("BT /F 6 Tf 7 TL 20 780 Td " + strings.Repeat(row+" T* ", n) + "ET")
	}
	cache, err := os.UserCacheDir()
	must(t, err)
	for _, c := range []struct {
		name    string
		pages   int
		content io.Reader
		refusal string
	}{
		{"book", 1000, rows(50, "(The harbour reopened on Monday, three weeks after a storm tore away its wall) Tj"), ""},
		{"tables", 590, rows(100, "["+strings.Repeat("(a) -3000 ", 10)+"] TJ"), ""},
		{"short words", 490, rows(100, "("+strings.Repeat("a ", 50)+") Tj"), ""},
		{"pages", 20_001, rows(1, "(a) Tj"), "more than 20000 pages"},
		{"lines", 7000, rows(100, "(ab) Tj"), "lines and cells"},
		{"one page", 1, rows(20_000, "("+strings.Repeat("a", 30)+") Tj"), "characters on one page"},
		{"inflating stream", 1, io.LimitReader(withoutEnd("", " "), 1<<30), "256 MB of memory"},
		{"objects", 1, io.LimitReader(withoutEnd("", "0 0 1 1 re f "), 50<<20), "256 MB of memory"},
		{"slow", 20_000, io.LimitReader(withoutEnd("", "q Q "), 1<<20), "it took more than"},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := newHome(t)
			h.env = append(h.env, "XDG_CACHE_HOME="+cache)
			failed, spent := convertAll(h, "application/pdf", pdfOf(c.pages, c.content), 2, "-f", "markdown,text,metadata")
			checkRefusal(t, failed, 2, "ERR::EXTRACT::FAILED", c.refusal)
			t.Log(spent)
		})
	}
}

// BenchmarkGrowth shows that ten times a page takes about ten times as long, whatever its shape.
func BenchmarkGrowth(b *testing.B) {
	for _, page := range hardPages {
		for _, size := range []int{300_000, 3_000_000} {
			b.Run(fmt.Sprint(page.name, "/", size), func(b *testing.B) {
				h, body := newHome(b), page.body(size)
				for b.Loop() {
					_, c := convertAll(h, page.contentType, body, 1, everything...)
					b.ReportMetric(float64(c.cpu.Nanoseconds())/float64(size), "ns/byte")
					b.ReportMetric(c.peakMB, "MB")
				}
			})
		}
	}
}
