package job

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"
)

func FuzzQuotedTextDecodesAsWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{"", "plain text of some length", "\"\\\n\x00\x1b\x7f\u0085\u2028é😀", "\xff\xe2\x82",
		strings.Repeat("\x01", 9000), strings.Repeat("a", 63) + "😀" + strings.Repeat("\"#", 90), strings.Repeat("a", 63) + "\u2028\xf0\x9f"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		quoted, kept := bytes.CutPrefix(AppendQuoted([]byte("x"), text), []byte("x"))
		reference, _ := json.Marshal(string(text))
		var got, want string
		if !kept || json.Unmarshal(quoted, &got) != nil || json.Unmarshal(reference, &want) != nil || got != want {
			t.Fatalf("%q became %s", text, quoted)
		}
		if !utf8.Valid(quoted) || bytes.ContainsFunc(quoted, unicode.IsControl) || bytes.ContainsAny(quoted, "\u2028\u2029") {
			t.Fatalf("%q is not safe to print", quoted)
		}
	})
}

func BenchmarkQuote(b *testing.B) {
	page := strings.Repeat("<li class=\"item\"><a href=\"/products/kettle\">A kettle for the café, with a lid</a></li>\n", 3500)
	b.Run("AppendQuoted", func(b *testing.B) {
		b.SetBytes(int64(len(page)))
		text, dst := []byte(page), []byte(nil)
		for b.Loop() {
			dst = AppendQuoted(dst[:0], text)
		}
	})
	b.Run("encoding/json", func(b *testing.B) {
		b.SetBytes(int64(len(page)))
		var dst bytes.Buffer
		encoder := json.NewEncoder(&dst)
		encoder.SetEscapeHTML(false)
		for b.Loop() {
			dst.Reset()
			_ = encoder.Encode(page)
		}
	})
}

func TestResultLineHasItsKeysInOrder(t *testing.T) {
	now := time.Date(2027, 1, 2, 7, 0, 0, 0, time.FixedZone("", 3600))
	good, bad := NewItem("https://me:pw@a.com/"), NewItem("word")
	const unreached = `"attempts":0,"credits_micro":0,"bytes":0,"duration_ms":0,`
	for want, r := range map[string]Result{
		`{"seq":1,"external_id":"x","url":"u","final_url":"f","status":"succeeded","change":"new","attempts":2,"http_status":200,` +
			`"content_type":"text/html","engine":"fetch","request_id":"j-1-2","credits_micro":1000000,"bytes":9,"duration_ms":1000,` +
			`"result":{"markdown":"a\n","text":"","links":["l"],"base64":"/w=="},"warnings":["v","w"],"meta":{"n":1.50},`: {
			JobID: "j", Seq: 1, ExternalID: "x", URL: "u", FinalURL: "f", Status: ItemSucceeded, Change: New, Attempts: 2, HTTPStatus: 200,
			ContentType: "text/html", Engine: EngineFetch, Credits: Credit, Bytes: 9, Duration: time.Second, FinishedAt: now,
			Content:  Content{Markdown: []byte("a\n"), Text: []byte{}, Links: []byte(`["l"]`), Binary: []byte{255}},
			Warnings: []string{"v", "w"}, Meta: []byte(`{"n":1.50}`),
		},
		`{"seq":0,"url":"https://***@a.com/","status":"skipped",` + unreached:   Unreached("j", &good, StopCreditBudget, now),
		`{"seq":0,"url":"https://***@a.com/","status":"cancelled",` + unreached: Unreached("j", &good, StopCancelled, now),
		`{"seq":0,"url":"word","status":"skipped",` + unreached +
			`"error":{"code":"ERR::SECURITY::INVALID_URL","message":"not a URL","retryable":false},`: Unreached("j", &bad, StopCancelled, now),
	} {
		if got, want := string(r.AppendJSON(nil)), want+`"finished_at":"2027-01-02T06:00:00Z"}`; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
