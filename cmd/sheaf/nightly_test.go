package main

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

func changes(lines []line) string {
	var all []string
	for _, l := range lines {
		all = append(all, fmt.Sprint(l.Seq, ":", l.Change, l.Error.Code))
	}
	return strings.Join(all, " ")
}

func TestOneCronLineReportsEachChangeOnce(t *testing.T) {
	h := newHome(t)
	var price, refuse atomic.Int64
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		if pageNumber(r) == 1 && refuse.Load() != 0 {
			w.WriteHeader(http.StatusForbidden)
		}
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, "<script>token=%q</script><p>The price is %d.</p>", rand.Text(), price.Load()*int64(pageNumber(r)))
	})
	h.write("urls.txt", s.urls(2)...)
	night := func(code int) string {
		p := h.run(code, "run", "urls.txt", "--name", "night", "--since", "night", "--only-changed", "--ordered", "--keep", "0", "--render", "never", "-o", "out.jsonl", "--quiet")
		equal(t, "silent", p.stderr.String()+p.stdout.String() == "", code == 0)
		return changes(h.lines("out.jsonl"))
	}
	equal(t, "first night", night(0), "0:new 1:new")
	equal(t, "a new token", night(0), "")
	price.Store(5)
	equal(t, "a new price", night(0), "1:changed")
	refuse.Store(1)
	equal(t, "a failure", night(3), "1:ERR::UPSTREAM::HTTP_STATUS")
	refuse.Store(0)
	equal(t, "compared with its last success, which has expired", night(0), "")

	// A night whose output was never written has told nobody.
	price.Store(6)
	h.run(0, "submit", "urls.txt", "--name", "night", "--since", "night", "--open")
	h.run(11, "resume", "--all")
	equal(t, "after an undelivered night", night(0), "1:changed")
}

func TestA304CarriesContentForwardOnlyUnderTheSameSettings(t *testing.T) {
	h := newHome(t)
	var notModified atomic.Int64
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		const date = "Mon, 01 Jan 2024 00:00:00 GMT"
		switch {
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/0", http.StatusFound)
		case r.Header.Get("If-None-Match") == `"v1"` || r.Header.Get("If-Modified-Since") == date:
			notModified.Add(1)
			w.WriteHeader(http.StatusNotModified)
		case r.URL.Path == "/0":
			w.Header().Set("ETag", `"v1"`)
			servePage(w, r)
		default:
			w.Header().Set("Last-Modified", date)
			servePage(w, r)
		}
	})
	command := []string{"run", s.URL + "/moved", s.URL + "/1", "--ordered", "--since", "last"}
	first := h.run(0, command...).lines()
	for night := range int64(2) {
		next := h.run(0, command...).says("2 unchanged").lines()
		equal(t, "answers of 304", notModified.Load(), 2+2*night)
		for i, l := range next {
			equal(t, "content", l.Result.Markdown, first[i].Result.Markdown)
			equal(t, "http_status", l.HTTPStatus, 200)
		}
	}
	equal(t, "text", h.run(0, append(command, "-f", "text")...).lines()[1].Result.Text, "Page 1\n\nThe ferry leaves at nine.")
	equal(t, "answers of 304", notModified.Load(), 4)
}

func TestRetentionReturnsDiskSpaceAndForgetsCredentials(t *testing.T) {
	h := newHome(t)
	s := newSite(t, func(w http.ResponseWriter, _ *http.Request) {
		for range 4000 {
			fmt.Fprint(w, rand.Text())
		}
	})
	size := func() int64 {
		info, err := os.Stat(h.db())
		must(t, err)
		return info.Size()
	}
	h.run(0, "submit", h.write("urls.txt", s.urls(50)...), "--keep", "0", "--name", "big", "-H", "Cookie: hunter2", "--open")
	h.run(11, "resume", "--all")
	h.run(0, "close", "big")
	if kept := h.run(0, "gc").stdout.String(); !strings.Contains(kept, "never delivered") || size() < 3_000_000 {
		t.Fatalf("an undelivered job was not kept: %d bytes, %q", size(), kept)
	}
	h.run(0, "results", "big", "--status", "failed")
	eachOnce(t, h.run(0, "results", "big").lines(), 50)

	h.run(0, "gc").says("1 job expired")
	if size() > 300_000 || strings.Contains(h.read("data/sheaf/sheaf.db"), "hunter2") {
		t.Errorf("the database still has %d bytes, or the cookie", size())
	}
	equal(t, "the job object", h.status("big").Progress.Succeeded, 50)
	h.write("out.jsonl", "precious")
	for _, command := range []string{"results", "resume", "retry"} {
		h.run(4, command, "big", "-o", "out.jsonl").says("expired")
	}
	equal(t, "output", h.read("out.jsonl"), "precious\n")
}

func TestOneURLAskedForInTwoWaysHasTwoHistories(t *testing.T) {
	h := newHome(t)
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get("Accept-Language")) })
	for _, want := range []string{"0:new 1:new", "0:unchanged 1:unchanged"} {
		item := `{"url": "` + s.URL + `", "headers": {"Accept-Language": %q, "Cookie": %q}}`
		h.write("items.jsonl", fmt.Sprintf(item, "de", rand.Text()), fmt.Sprintf(item, "fr", rand.Text()))
		equal(t, "changes", changes(h.run(0, "run", "items.jsonl", "--since", "last", "--ordered").lines()), want)
	}
	h.run(0, "run", s.URL, "--keep", "0")
	equal(t, "after an expired job", changes(h.run(0, "run", s.URL, "--since", "last").says("has expired").lines()), "0:new")
}
