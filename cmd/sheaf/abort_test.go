package main

import (
	"io"
	"net/http"
	"os"
	"testing"
)

func TestTheTimeLimitEndsAConversionWithNoVerdict(t *testing.T) {
	h := newHome(t)
	cache, err := os.UserCacheDir()
	must(t, err)
	h.env = append(h.env, "XDG_CACHE_HOME="+cache)
	slow := pdfOf(2000, io.LimitReader(withoutEnd("", "q Q "), 1<<20))
	s := newSite(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(slow) })
	lines := h.run(3, "run", s.URL, "--max-duration", "1s").lines()
	equal(t, "skipped", countStatus(lines, "skipped"), 1)
}

func TestASkippedEntryNamesWhatWasWrong(t *testing.T) {
	h := newHome(t)
	list := h.write("list.jsonl", `{"url": "http://127.0.0.1/", "extract": {"a": "p["}}`, `"ftp://127.0.0.1/"`)
	lines := eachOnce(t, h.run(3, "run", list, "--skip-invalid").lines(), 2)
	equal(t, "code", lines[0].Error.Code, "ERR::EXTRACT::INVALID_RULES")
	equal(t, "code", lines[1].Error.Code, "ERR::SECURITY::INVALID_URL")
}
