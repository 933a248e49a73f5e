//go:build unix

package main

import (
	"net/http"
	"testing"
)

func TestAStoredPageThatIsDamagedIsFetchedAgain(t *testing.T) {
	h := newHome(t)
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("ETag", `"1"`); r.Header.Get("If-None-Match") != "" {
			w.WriteHeader(http.StatusNotModified)
		} else {
			serveNoise(500)(w, r)
		}
	})
	damage := func() {
		_, err := h.openDB().Exec("UPDATE results SET markdown = CAST(substr(markdown, 1, 99) || '?' || substr(markdown, 101) AS BLOB) WHERE item & 7 IN (1, 3)")
		must(t, err)
	}
	night := []string{"run", h.write("urls.txt", s.urls(5)...), "--name", "night", "--since", "night", "-o", "out.jsonl"}
	h.run(0, night...)
	damage()
	h.run(1, "results", "night").says("of item", "is damaged", "sheaf resume")
	h.run(1, "resume", "night").says("is damaged", "fetched again: 2", "sheaf resume")
	holdsNoise(t, h.lines("out.jsonl"), 5, 500)
	h.run(0, "resume")
	for _, l := range eachOnce(t, h.lines("out.jsonl"), 5) {
		equal(t, "content", l.Result.Markdown, noise(l.Seq, 500))
	}
	equal(t, "requests", s.requests(), 7)

	damage()
	h.run(0, night...).says("5 unchanged")
	holdsNoise(t, h.lines("out.jsonl"), 5, 500)
	h.leavesNothingBehind()
}
