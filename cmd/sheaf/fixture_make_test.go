//go:build unix

package main

import (
	"archive/zip"
	"compress/gzip"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

var makeFixture = flag.Bool("fixture", false, "write the fixture of the current database format")

// TestMakeFixture stores every kind of thing that users store, and keeps the database with what this version says of it.
// Run it once for each migration: go test ./cmd/sheaf -run MakeFixture -fixture. It needs Chromium.
func TestMakeFixture(t *testing.T) {
	if !*makeFixture {
		t.Skip("it runs with -fixture")
	}
	h := newHome(t)
	w := h.useFixtureWeb()
	h.storeFinishedJobs()
	h.storeAPIJobs()
	h.storeUnfinishedJobs(w)

	// The event is tried once, and is due again by the time that the fixture is opened.
	w.hook.status.Store(http.StatusServiceUnavailable)
	p := h.start("run", "http://shop.test/1", "--name", "announced", "--keep", "forever", "--webhook", "http://hook.test/")
	p.awaitMatch("(staying to try again)")
	p.kill()
	db := h.openDB()
	_, err := db.Exec("UPDATE outbox SET due_at = 1 WHERE due_at IS NOT NULL")
	must(t, err)
	must(t, db.Close())

	h.run(0, "gc")
	h.write("fixture/migrations.txt", migrationSums(t)...)
	for name, command := range h.fixtureQuestions() {
		must(t, os.WriteFile(h.path("fixture/"+name), []byte(h.run(0, command...).stdout.String()), 0o644))
	}
	must(t, os.Rename(h.db(), h.path("fixture/sheaf.db")))
	if strings.Contains(h.read("fixture/sheaf.db"), h.dir) {
		t.Fatal("the database holds a path of this machine")
	}

	must(t, os.MkdirAll("testdata", 0o755))
	file, err := os.OpenFile(fixturePath(len(migrationSums(t))), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644) // a fixture is never made again
	must(t, err)
	archive := zip.NewWriter(file)
	must(t, archive.AddFS(os.DirFS(h.path("fixture"))))
	must(t, archive.Close())
	must(t, file.Close())
}

// serveFixtureShop plays shop.test. The price on /2 changes.
func serveFixtureShop(w http.ResponseWriter, r *http.Request, price int64) {
	w.Header().Set("Content-Type", "text/html")
	switch r.URL.Path {
	case "/moved":
		http.Redirect(w, r, "/1", http.StatusFound)
	case "/missing":
		http.NotFound(w, r)
	case "/refused":
		w.WriteHeader(http.StatusForbidden)
	case "/member":
		fmt.Fprintf(w, "<p>Welcome, %s", r.Header.Get("Cookie"))
	case "/binary":
		w.Header().Set("Content-Type", "application/octet-stream")
		fmt.Fprint(w, "\x00\x01\xff")
	case "/empty":
	case "/zipped":
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		fmt.Fprint(zipped, "<h1>Crème brûlée</h1>")
	case "/2":
		fmt.Fprintf(w, "<h1>Lamp</h1><p>It costs %d.", price)
	default:
		fmt.Fprintf(w, `<title>Shop</title><h1>Page %s</h1><a href="/2">A lamp</a>`, r.URL.Path[1:])
	}
}

func shopURLs(paths string) (urls []string) {
	for path := range strings.FieldsSeq(paths) {
		urls = append(urls, "http://shop.test/"+path)
	}
	return urls
}

// Both the fixture's maker and its readers give these commands. They ask for html, which no better converter changes.
func nightlyCommand() []string {
	return append([]string{"run", "--name", "night", "--since", "night", "-f", "html", "--ordered", "--keep", "0"}, shopURLs("1 2 refused zipped")...)
}

func interruptedCommand() []string {
	return append([]string{"run", "--name", "interrupted", "-f", "html", "-H", "Cookie: ada", "-c", "1", "--keep", "forever"}, shopURLs("1 held member")...)
}

func (h *home) storeFinishedJobs() {
	run := func(code int, name, paths string, flags ...string) {
		h.run(code, slices.Concat([]string{"run", "--name", name, "--keep", "forever", "--render", "never"}, flags, shopURLs(paths))...)
	}
	h.write("items.jsonl", `{"url": "http://shop.test/1", "external_id": "sku-1", "meta": {"shelf": [1, "é"]}}`,
		`{"url": "http://shop.test/2", "formats": ["text"]}`, `{"url": "http://"}`)
	run(3, "formats", "moved missing refused binary empty zipped", "items.jsonl", "--skip-invalid", "-f", "markdown,html,text,links,metadata", "--extract", "title=h1")
	run(0, "screenshot", "1", "-f", "screenshot", "--render", "always")
	run(3, "retried", "1 refused", "--keep", "36500d")
	h.run(3, "retry", "retried")
	run(3, "budget", "1 2 3", "--credit-budget", "1")
	run(4, "failed", "refused", "--failure-threshold", "1")
	run(0, "expired", "1", "--keep", "0")
	h.run(0, "submit", "http://shop.test/1", "--name", "cancelled", "--keep", "forever")
	h.run(0, "cancel", "cancelled")
	h.run(0, "results", "cancelled")
	// The first night expires, and leaves the series its only memory of /3.
	h.run(3, append(nightlyCommand(), shopURLs("3")...)...)
	h.run(3, nightlyCommand()...)
}

func (h *home) storeUnfinishedJobs(w *fixtureWeb) {
	w.holding.Store(true)
	p := h.start(interruptedCommand()...)
	eventually(h.t, "one result is out", func() bool { return p.stdout.String() != "" })
	p.kill()
	h.run(0, "submit", "http://shop.test/1", "--name", "queued", "-o", "/srv/pages.csv", "--ordered")
	h.run(0, "submit", "http://shop.test/1", "--name", "paused", "--output-dir", "/srv/pages")
	h.run(0, "pause", "paused")
	h.run(0, "submit", "http://shop.test/1", "--name", "open", "--open", "--dedupe")
}

// storeAPIJobs uses a site on loopback, since the server looks names up itself. Nothing is left to fetch from there.
func (h *home) storeAPIJobs() {
	site, hook, s := newSite(h.t, nil), newReceiver(h.t), h.serve("--allow-private", "--keep", "forever")
	s = s.as(h.newKey("--name", "client", "--allowance", "500", "--max-jobs", "9"))
	h.write("fixture/key.txt", s.key)
	h.write("fixture/revoked.txt", h.newKey("--name", "old", "--scope", "read"))
	h.run(0, "keys", "revoke", "old")
	urls, endpoint := jsonList(site.urls(2)), s.call(201, "POST /v1/webhooks", `{"url": "%s/"}`, hook.URL).get("id")
	s.await(s.submit(`{"name": "api", "urls": %s, "webhook_endpoint_id": %q}`, urls, endpoint), "webhook.status", "delivered")
	s.await(s.submit(`{"name": "api-open", "urls": %s, "open": true}`, urls), "progress.succeeded", "2")
	for _, dialect := range []struct {
		status    int
		route, id string
	}{{202, "/v1/batches", "data.id"}, {202, "/api/v1/extract/batch", "data.id"}, {200, "/v2/batch/scrape", "id"}} {
		id := s.call(dialect.status, "POST "+dialect.route, `{"urls": %s}`, urls).get(dialect.id)
		h.run(0, "wait", "last", "--max-wait", time.Minute.String())
		h.write("fixture/dialects"+strings.ReplaceAll(dialect.route, "/", "-")+".txt", dialect.route+"/"+id)
	}
	s.kill()
}
