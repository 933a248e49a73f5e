package input

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sheaf/sheaf/batch/job"
)

func FuzzAnySourceGivesSoundItemsOrAPlacedError(f *testing.F) {
	files := []string{"stdin", "a.txt", "a.json", "a.jsonl", "a.csv", "a.tsv"}
	for _, text := range forms() {
		for i := range files {
			f.Add(text, uint8(i))
		}
	}
	f.Add(`[{"url":"a.com","external_id":1,"meta":{"a": [1]},"headers":{"A":"b"}}]`, uint8(0))
	f.Add("Title,,\n\"a\nb\",page,external_id\n# note\n\"x\"\"\",a.com/1,7\n", uint8(4))
	f.Fuzz(func(t *testing.T, text string, file uint8) {
		list := newList(t, Options{})
		err := list.AddReader(files[int(file)%len(files)], strings.NewReader(text))
		if _, placed := errors.AsType[*Error](err); err != nil && !placed {
			t.Fatalf("%v names no source", err)
		}
		line, defaults := 1, job.Defaults()
		for _, item := range itemsOf(t, list) {
			if item.Place.Line < line {
				t.Fatalf("line %d follows line %d", item.Place.Line, line)
			}
			line = item.Place.Line
			result := job.NewResult("j", &item)
			if out := result.AppendJSON(nil); !json.Valid(out) || !utf8.Valid(out) || bytes.ContainsAny(out, "\r\n") {
				t.Fatalf("its result line is %q", out)
			}
			if item.Problem != "" {
				continue
			}
			if u, err := job.ParseURL(item.URL); err != nil || u.Host != item.Host {
				t.Fatalf("%+v cannot be fetched: %v", item, err)
			}
			_, err := defaults.ForItem(item.Overrides, true)
			if _, named := errors.AsType[*job.SettingError](err); err != nil && !named {
				t.Fatalf("%q: %v", item.Overrides, err)
			}
		}
	})
}

func FuzzWhatACSVWriterWroteIsReadBack(f *testing.F) {
	f.Add("Chair, \"red\"", "x=1,2;3", uint8(0))
	f.Add("a\nb|c", "", uint8(1))
	f.Fuzz(func(t *testing.T, note, query string, separator uint8) {
		u := "https://a.com/?" + query + "x"
		if !isURL(u) || !utf8.ValidString(note) || strings.Contains(note, ".") {
			t.Skip()
		}
		var text bytes.Buffer
		w := csv.NewWriter(&text)
		w.Comma = rune(csvSeparators[int(separator)%len(csvSeparators)])
		if err := w.WriteAll([][]string{{"note", "url", "external_id"}, {note, u, "1"}, {note, u, "2"}}); err != nil {
			t.Fatal(err)
		}
		list := newList(t, Options{})
		if err := list.AddReader("a.csv", bytes.NewReader(text.Bytes())); err != nil {
			t.Fatal(err)
		}
		items := itemsOf(t, list)
		if len(items) != 2 || items[0].URL != u || items[1].URL != u || items[0].ExternalID+items[1].ExternalID != "12" {
			t.Fatalf("%q gave %+v", text.String(), items)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, c := range []struct{ name, start, entry, end string }{
		{"text", "", "%s\n", ""},
		{"csv", "sku,url\n", "1,%s\n", ""},
		{"jsonl", "", `{"url":"%s","external_id":"1","meta":{"n":1}}` + "\n", ""},
		{"json", "[", `{"url":"%s","formats":["text"]},` + "\n", `"a.com"]`},
		{"sitemap", "<urlset>", "<url><loc>%s</loc></url>\n", "</urlset>"},
	} {
		text := c.start + strings.Repeat(fmt.Sprintf(c.entry, "https://example.com/products/1"), 10_000) + c.end
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if err := Stream("stdin", strings.NewReader(text), Options{}, func(job.Item) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
