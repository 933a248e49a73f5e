package render

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/sheaf/sheaf/batch/job"
)

func FuzzAnyBodyGivesSoundParts(f *testing.F) {
	for seed := range uint64(20) {
		f.Add([]byte(soupOf(seed)), uint8(seed))
	}
	f.Add([]byte(`<script type=application/ld+json>[{"@graph":[{"@id":"a","name":"A"}],"author":{"@id":"a"},"articleBody":"<p>One two three</p>",}]</script>`), uint8(0))
	f.Add([]byte("<?xml encoding='gbk'?><html><script/><![CDATA[\xd6\xd0<]]><math><mfrac><mi>a</mi></mfrac></math>"), uint8(2))
	f.Add([]byte(`<title>Just a moment</title><meta http-equiv=refresh content="0;url=a"><div id=app class=menu></div><script>location=1</script>`), uint8(1))
	types := []string{"text/html", "", "application/xhtml+xml", "text/plain", "text/html; charset=shift_jis", "text/html; charset=utf-16", "application/octet-stream"}
	shape := allFormats()
	shape.MainContent, shape.Extract = true, fieldsOf(f, `{"a": ["a@href"], "p": [{"selector": "div", "fields": {"t": "@text", "i": "img@src"}}]}`)
	r, plan := New(), compile(f, shape)
	f.Fuzz(func(t *testing.T, body []byte, contentType uint8) {
		page := Page{URL: "https://site.test/a/", Status: 200, ContentType: types[int(contentType)%len(types)], Body: body}
		if kindOf(page) == pdfKind {
			t.Skip()
		}
		// These two would hide a panic behind NeedsBrowser and IsChallenge.
		new(outline).read(body)
		new(screen).isChallenge(body, 403)
		before := bytes.Clone(body)
		out, failure := r.Render(page, plan)
		if failure != nil && failure.Code == job.CodeExtractFailed || !bytes.Equal(body, before) {
			t.Fatalf("%q became %q: %v", before, body, failure)
		}
		content := out.Content
		for _, text := range [][]byte{content.Markdown, content.Text, content.HTML, content.Links, content.Metadata, content.Data} {
			if !utf8.Valid(text) {
				t.Fatalf("%q gives %q", body, text)
			}
		}
		if line := content.AppendJSON(nil); !json.Valid(line) || bytes.ContainsAny(line, "\r\n") {
			t.Fatalf("%q gives %q", body, line)
		}
		isControl := func(c rune) bool { return unicode.IsControl(c) && c != '\n' && c != '\t' }
		if kindOf(page) == htmlKind && (bytes.ContainsFunc(content.Markdown, isControl) || bytes.ContainsFunc(content.Text, isControl)) {
			t.Fatalf("%q gives a control character in %q", body, content.Markdown)
		}
	})
}

func FuzzMendingJSONKeepsWhatWasValid(f *testing.F) {
	f.Add(`{"a": ["b,]", "\\\"", 1, {}]}`)
	f.Add("//<![CDATA[\n[{\"author\": [\"a\nb\",],}];//]]>")
	f.Fuzz(func(t *testing.T, script string) {
		mended := mendJSON(script)
		if json.Valid(mended) {
			objects := parseJSONLD([]string{string(mended)})
			if out := marshal(metadata{JSONLD: objects, Author: workOf(objects).author}); !json.Valid(out) {
				t.Fatalf("%q gives %q", script, out)
			}
		}
		var got, want bytes.Buffer
		if json.Compact(&want, []byte(script)) != nil || !strings.ContainsAny(want.String()[:1], "[{") || strings.Contains(script, "<![CDATA[") {
			return
		}
		if err := json.Compact(&got, mended); err != nil || got.String() != want.String() {
			t.Fatalf("%q became %q", script, mended)
		}
	})
}
