package charset

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestDecode(t *testing.T) {
	late := "<!--" + strings.Repeat("x", 2000) + "-->"
	for _, c := range []struct {
		name, contentType, start, body, want string
		damaged                              bool
	}{
		{name: "undeclared UTF-8 after much ASCII", start: late, body: "naïve", want: "naïve"},
		{name: "undeclared Latin", body: "na\xefve \x80", want: "naïve €"},
		{name: "header", contentType: `text/html;;Charset="EUC-KR"`, body: "\xc7\xd1", want: "한"},
		{name: "header beats meta", contentType: "text/html; charset=koi8-r", start: "<meta charset=gbk>", body: "\xc4\xc1", want: "да"},
		{name: "late meta", start: late + `<META HTTP-EQUIV=Content-Type CONTENT="text/html; charset=sjis">`, body: "\x93\xfa\x96\x7b", want: "日本"},
		{name: "meta in a comment", start: "<!-- <meta charset=gbk> -->", body: "caf\xe9 ", want: "café "},
		{name: "XML declaration", start: `<?xml version="1.0" encoding="windows-1251"?>`, body: "\xe4\xe0", want: "да"},
		{name: "page saved as UTF-8 with its old meta", start: "<meta charset=gbk>", body: "中文", want: "中文"},
		{name: "server's default Latin", contentType: "text/html; charset=ISO-8859-1", body: "café", want: "café"},
		{name: "server's default UTF-8", contentType: "text/html; charset=utf-8", start: "<meta charset=big5>", body: "\xa4\xa4\xa4\xe5", want: "中文"},
		{name: "UTF-8 cut short", body: "éé\xe2\x82", want: "éé\uFFFD", damaged: true},
		{name: "UTF-8 mark beats header", contentType: "text/html; charset=gbk", body: "\ufeffé", want: "é"},
		{name: "UTF-16 mark", body: "\xfe\xff\x00h\x00\xe9", want: "hé"},
		{name: "UTF-16 claimed in ASCII", start: "<meta charset=utf-16>", body: "\xe9 ", want: "é "},
		{name: "escape sequences", start: "<meta charset=iso-2022-jp>", body: "\x1b$BF|\x1b(B", want: "日"},
	} {
		if got, damaged := Decode([]byte(c.start+c.body), c.contentType); string(got) != c.start+c.want || damaged != c.damaged {
			t.Errorf("%s: got %q, %v", c.name, strings.TrimPrefix(string(got), c.start), damaged)
		}
	}
}

func FuzzDecodeGivesUTF8(f *testing.F) {
	f.Add([]byte("<meta charset=gbk>\xd6\xd0"), "text/html")
	f.Add([]byte("\xff\xfea\x00\x00\xd8"), "")
	f.Add([]byte("é\x1b$B"), "text/html; charset=iso-2022-jp")
	f.Fuzz(func(t *testing.T, body []byte, contentType string) {
		text, damaged := Decode(body, contentType)
		if !utf8.Valid(text) || damaged && !bytes.ContainsRune(text, utf8.RuneError) {
			t.Fatalf("%q as %q gives %q, %v", body, contentType, text, damaged)
		}
		if text, _ = Decode(body, "text/html; charset=utf-8"); utf8.Valid(body) && string(text) != strings.TrimPrefix(string(body), "\ufeff") {
			t.Fatalf("%q, which is UTF-8, gives %q", body, text)
		}
	})
}
