package render

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/batch/job"
)

func allFormats() job.Shape {
	return formats(job.Markdown, job.HTML, job.Text, job.Links, job.Metadata)
}

func fieldsOf(t testing.TB, text string) (fields job.Fields) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &fields); err != nil {
		t.Fatal(err)
	}
	return fields
}

func TestEveryFormatAskedForIsPresentInAnEmptyPage(t *testing.T) {
	page := htmlPage("")
	page.Body = nil
	content := mustRender(t, page, allFormats()).Content
	for i, want := range []string{"", "", "", "[]", "{}"} {
		part := content.Parts()[i]
		check(t, string(part.Format), *part.Bytes, want)
	}
}

func TestHTMLIsTheBodyItselfUnlessItHadToBeDecoded(t *testing.T) {
	page := htmlPage("<p>é")
	if got := mustRender(t, page, allFormats()).Content.HTML; &got[0] != &page.Body[0] || string(got) != "<p>é" {
		t.Errorf("got a copy or a change: %q", got)
	}
	page.ContentType, page.Body = "text/html; charset=koi8-r", []byte("<p>\xc4\xc1")
	check(t, "decoded", mustRender(t, page, formats(job.HTML)).Content.HTML, "<p>да")
}

func TestBodiesThatAreNotHTML(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR"
	for _, c := range []struct {
		contentType, body string
		binary            bool
	}{
		{"application/vnd.api+json", `{"a":"<b>_x_</b>"}`, false},
		{"text/html", ` [1, "<b>"]`, false},
		{"text/plain", "<html>*a*", false},
		{"application/rss+xml", "<rss><title>a</title></rss>", false},
		{"", "BM is a pair of letters", false},
		{"application/octet-stream", "a,b\n", false},
		{"application/octet-stream", "a\xff\xfd", true},
		{"application/zip", "PK", true},
		{"text/html", png, true},
		{"", png, true},
	} {
		content := mustRender(t, Page{ContentType: c.contentType, Body: []byte(c.body)}, allFormats()).Content
		if c.binary {
			check(t, c.contentType, content.Binary, c.body)
			continue
		}
		for _, part := range [][]byte{content.Markdown, content.HTML, content.Text} {
			check(t, c.contentType, part, c.body)
		}
	}
}

func TestSavedPagesAreKnownByTheirContent(t *testing.T) {
	for _, body := range []string{"\ufeff<title>T</title><h1>A</h1>", `<?xml version="1.0"?><html><head><script src="a"/></head><body><h1><![CDATA[A]]></h1>`} {
		check(t, body, mustRender(t, Page{Body: []byte(body)}, formats(job.Markdown)).Content.Markdown, "# A")
	}
}

func TestADamagedPDFFailsAsTextAndComesWholeAsHTML(t *testing.T) {
	page := Page{ContentType: "application/pdf", Body: []byte("%PDF-1.7 and nothing more")}
	check(t, "binary", mustRender(t, page, formats(job.HTML)).Content.Binary, string(page.Body))
	if _, failure := New().Render(page, compile(t, formats(job.Text))); failure == nil || failure.Code != job.CodeExtractFailed {
		t.Errorf("got %v", failure)
	}
}

func TestLinksAreAbsoluteAndListedOnce(t *testing.T) {
	page := htmlPage(`<a href="b?x&amp;y">1</a><a href="#top">2</a><a href="mailto:a@site.test">3</a><a href="/docs/b?x&y">4</a>
		<template><a href=/t></a></template><map><area href="//other.test#m"></map>`)
	check(t, "links", mustRender(t, page, formats(job.Links)).Content.Links, `["https://site.test/docs/b?x&y","https://other.test/#m"]`)
}

func TestMetadata(t *testing.T) {
	for page, want := range map[string]string{
		`<html lang=fr><title> A
		&amp; B</title><meta name=Description content=D><link rel="x canonical" href=/c><meta property=og:image content=i.png>
		<script type="application/ld+json">{"@graph": [{"@type": "Article", "author": [{"@id": "#p"}, "Bo"], "datePublished": "2020-02-03"},
		{"@id": "#p", "name": "Al", "n": 12345678901234567890}]}</script><script type="application/ld+json">{</script>`: `{"title":"A & B",` +
			`"description":"D","language":"fr","canonical_url":"https://site.test/c","author":"Al, Bo","published":"2020-02-03",` +
			`"image":"https://site.test/docs/i.png","open_graph":{"image":"i.png"},"json_ld":[{"@graph":[{"@type":"Article",` +
			`"author":[{"@id":"#p"},"Bo"],"datePublished":"2020-02-03"},{"@id":"#p","name":"Al","n":12345678901234567890}]}]}`,
		"<script type=application/ld+json>/*<![CDATA[*/[{\"a\":\"x\ny\",},];/*]]>*/</script>": `{"json_ld":[{"a":"x\ny"}]}`,
		`<svg><title>icon</title></svg><div itemprop=review><i itemprop=author>R</i></div>
		<a rel=author href=/a>Al</a><time datetime=2021-04-05>x</time>`: `{"author":"Al","published":"2021-04-05"}`,
	} {
		check(t, page, mustRender(t, htmlPage(page), formats(job.Metadata)).Content.Metadata, want)
	}
}

func TestIncludeAndExcludeShapeTheContentButNotTheMetadata(t *testing.T) {
	page := htmlPage(`<title>T</title><nav><a href=/n>N</a><main>gone</main></nav><main>a<div class=ad>x</div>b <a href=/m>M</a></main><i>1</i><i>2</i>`)
	shape := allFormats()
	shape.Include, shape.Exclude = []string{"main", "i, main a"}, []string{".ad", "nav"}
	content := mustRender(t, page, shape).Content
	check(t, "markdown", content.Markdown, "a b [M](https://site.test/m)\n\n*1*\n\n*2*")
	check(t, "html", content.HTML, "<main>a\nb <a href=\"/m\">M</a></main>\n<i>1</i>\n<i>2</i>")
	check(t, "links", content.Links, `["https://site.test/m"]`)
	check(t, "metadata", content.Metadata, `{"title":"T"}`)

	shape.Include = []string{"tr"}
	rows := mustRender(t, htmlPage("x<table><tr><th>A<th>B<tr><td>1<td>2</table>"), shape)
	check(t, "rows", rows.Content.Markdown, "| A | B |\n| --- | --- |\n| 1 | 2 |")
	if out := mustRender(t, page, shape); len(out.Content.Text) != 0 || len(out.Warnings) != 1 {
		t.Errorf("with no match: %q, warnings %q", out.Content.Text, out.Warnings)
	}
}

func TestRequireFailsAPageWithoutTheElementUnlessItIsMissing(t *testing.T) {
	plan := compile(t, job.Shape{Formats: []job.Format{job.HTML}, Require: ".price"})
	for _, c := range []struct {
		body   string
		status int
		fails  bool
	}{
		{"<b class=price>", 200, false},
		{"<template><b class=price></b></template>", 200, true},
		{"{}", 200, true},
		{"<p>Not found", 404, false},
	} {
		page := htmlPage(c.body)
		page.Status = c.status
		if _, failure := New().Render(page, plan); (failure != nil) != c.fails || c.fails && failure.Code != job.CodeExtractFailed {
			t.Errorf("%+v: got %v", c, failure)
		}
	}
}

func TestExtract(t *testing.T) {
	page := htmlPage(`<title>Shop</title><meta name=sku content=7><h1> Tea <b>pots</b></h1><script id=s> {"a":"<"} </script>
		<div class=p data-id=1><del>9</del><a>x</a><a href=one>A</a><img src="data:," data-src=/1.jpg><ul><li>S<li>M</ul></div><div class=p></div>`)
	out := mustRender(t, page, job.Shape{Extract: fieldsOf(t, `{"title": "title", "h1": "h1", "inner": "h1@html", "sku": "[name=sku]", "script": "#s",
		"none": "h2", "nones": ["h2"], "group": {"fields": {"a": "h2"}},
		"all": [{"selector": ".p", "fields": {"id": "@data-id", "was": "del", "url": "a@href", "img": "img@src", "sizes": ["li"]}}]}`)})
	check(t, "data", out.Content.Data, `{"title":"Shop","h1":"Tea pots","inner":" Tea <b>pots</b>","sku":"7","script":"{\"a\":\"<\"}",`+
		`"none":null,"nones":null,"group":null,"all":[{"id":"1","was":"9","url":"https://site.test/docs/one","img":"https://site.test/1.jpg",`+
		`"sizes":["S","M"]},{"id":null,"was":null,"url":null,"img":null,"sizes":null}]}`)
	if want := []string{"none", "nones", "group"}; !slices.Equal(out.Unmatched, want) {
		t.Errorf("unmatched: %q", out.Unmatched)
	}
}

func TestCompileNamesTheSettingAndTheSelector(t *testing.T) {
	for want, shape := range map[string]job.Shape{
		`include_tags: "a["`:                   {Include: []string{"p", "a["}},
		`exclude_tags: ""`:                     {Exclude: []string{""}},
		`require: "//h1"`:                      {Require: "//h1"},
		`extract: field "a": field "b": "p >"`: {Extract: fieldsOf(t, `{"a": {"fields": {"b": "p >"}}}`)},
		`extract: field "a" is given twice`:    {Extract: job.Fields{{Name: "a", Selector: "p"}, {Name: "a", Selector: "b"}}},
		`formats: "pdf"`:                       formats("pdf"),
	} {
		if _, err := Compile(shape); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
