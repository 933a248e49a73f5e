package fetcher

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/sheaf/sheaf/batch/job"
)

func compress(encoding, text string) string {
	var out bytes.Buffer
	var w io.WriteCloser
	switch encoding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "br":
		w = brotli.NewWriterLevel(&out, 1)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	case "deflate":
		w = zlib.NewWriter(&out)
	default:
		w, _ = flate.NewWriter(&out, 1)
	}
	_, _ = io.WriteString(w, text)
	w.Close()
	return out.String()
}

func (r *rig) serveEncoded(encoding, body string) string {
	return r.serve(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Encoding", encoding)
		say(body)(w, req)
	}).URL
}

func TestEveryEncodingIsUndoneInMemoryAndFromDisk(t *testing.T) {
	r := newRig(t)
	page := strings.Repeat("The tide turns at noon. ", 1000)
	for _, c := range []struct{ header, body string }{
		{"gzip", compress("gzip", page)},
		{"X-GZIP", compress("gzip", page[:9]) + compress("gzip", page[9:])},
		{"gzip", compress("gzip", page) + "<!-- served in 3 ms -->"},
		{"br", compress("br", page)},
		{"zstd", compress("zstd", page)},
		{"deflate", compress("deflate", page)},
		{"deflate", compress("raw", page)},
		{"gzip, br", compress("br", compress("gzip", page))},
		{"utf-8", page},
	} {
		request := r.request(r.serveEncoded(c.header, c.body))
		for _, request.Memory = range []int64{0, 16} {
			if step, got := r.do(request); got != page {
				t.Errorf("%s, with %d bytes of memory: got %.40q, %v", c.header, request.Memory, got, step.Failure)
			}
		}
	}
	expect(r, r.serveEncoded("gzip", ""), "")
}

func TestAPageIsNeverCutSilently(t *testing.T) {
	r := newRig(t)
	r.settings.MaxPageBytes = 100_000
	fits := strings.Repeat("x", 100_000)
	for _, encoding := range []string{"gzip", "br", "zstd", "deflate"} {
		whole := compress(encoding, fits)
		expect(r, r.serveEncoded(encoding, whole), fits)
		expect(r, r.serveEncoded(encoding, compress(encoding, fits+"x")), job.CodeTooLarge)
		expect(r, r.serveEncoded(encoding, whole[:len(whole)-3]), job.CodeConnectionReset)
	}
	expect(r, r.serve(say(fits)).URL, fits)
	expect(r, r.serve(say(fits+"x")).URL, job.CodeTooLarge)
	endless := r.serve(func(w http.ResponseWriter, req *http.Request) {
		for req.Context().Err() == nil {
			_, _ = io.WriteString(w, fits)
		}
	})
	expect(r, endless.URL, job.CodeTooLarge)
}

func TestOnlyACleanGzipStreamIsOfferedForStorage(t *testing.T) {
	clean := compress("gzip", "page")
	for sent, want := range map[string]string{clean: clean, clean + "\n": ""} {
		page, failure, err := new(Decoder).Decode(&Response{encoding: "gzip", body: body{data: []byte(sent)}}, 100)
		if failure != nil || err != nil || string(page.Bytes) != "page" || string(page.Gzip) != want {
			t.Errorf("got %q and %q, %v, %v", page.Bytes, page.Gzip, failure, err)
		}
	}
}
