package input

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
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

// Each form is written by the standard library, and must give the URL and the id back whatever they hold.
func FuzzWhatAnEncoderWroteIsReadBack(f *testing.F) {
	f.Add(`a=1&b=<"é">`, "7\"\n", `{"a": [1, "\u0000"]}`)
	f.Fuzz(func(t *testing.T, query, id, meta string) {
		u := "https://a.com/?" + query + "x=x"
		var compact bytes.Buffer
		if !isURL(u) || !utf8.ValidString(id+" "+meta) || json.Compact(&compact, []byte(meta)) != nil || len(meta) > 200 || compact.String() == "null" {
			t.Skip()
		}
		quoted := func(text string) []byte { return job.AppendQuoted(nil, []byte(text)) }
		entry := fmt.Sprintf(`{"url": %s, "external_id": %s, "meta": %s}`, quoted(u), quoted(id), compact.Bytes())
		var escaped bytes.Buffer
		_ = xml.EscapeText(&escaped, []byte(u))
		for form, text := range map[Form]string{
			JSONL: entry + "\r\n", JSON: `{"items": [` + entry + "]}", Text: u + "\n", Sitemap: "<urlset><url><loc>" + escaped.String() + "</loc></url></urlset>",
		} {
			// A space before # starts a comment, and XML cannot hold these two characters.
			if form == Text && strings.Contains(u, " #") || form == Sitemap && strings.ContainsAny(u, "\ufffe\uffff") {
				continue
			}
			var items []job.Item
			err := Stream("stdin", strings.NewReader(text), Options{Form: form}, func(item job.Item) error {
				items = append(items, item)
				return nil
			})
			if err != nil || len(items) != 1 || items[0].URL != u || items[0].Problem != "" ||
				(form == JSON || form == JSONL) && (items[0].ExternalID != id || !bytes.Equal(items[0].Meta, compact.Bytes())) {
				t.Fatalf("%q gave %+v, %v", text, items, err)
			}
		}
	})
}
