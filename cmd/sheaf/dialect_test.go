//go:build unix

package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/sheaf/sheaf/batch/webhook"
)

// A shop refuses page 1, lacks page 2, and holds back the pages from 500 on.
func newShop(t *testing.T) *site { return newGatedShop(t, newGate(500)) }

func newGatedShop(t *testing.T, held *gate) *site {
	return newSite(t, func(w http.ResponseWriter, r *http.Request) {
		if status := map[int]int{1: http.StatusForbidden, 2: http.StatusNotFound}[pageNumber(r)]; status != 0 {
			w.WriteHeader(status)
		}
		held.serve(w, r)
	})
}

func (r reply) inAbout(path string, want time.Duration) {
	r.t.Helper()
	at, err := time.Parse(time.RFC3339, r.get(path))
	if err != nil || (time.Until(at)-want).Abs() > 10*time.Minute {
		r.t.Errorf("%s is %s, want it in %s", path, r.get(path), want)
	}
}

func TestScrapa(t *testing.T) {
	h, held := newHome(t), newGate(500)
	shop, hook, s := newGatedShop(t, held), newReceiver(t), h.serve("--allow-private")
	s.call(400, "POST /v1/batches", `{"urls": [%q, "http://"]}`, shop.URL).has("error.code", "ERR::REQUEST::INVALID_PARAMETER")
	s.call(400, "POST /v1/batches", `{"urls": [%q], "onlyMainContents": false}`, shop.URL)
	s.call(200, "POST /v1/batches/quote", `{"urls": [%q], "browser": {"waitForSelector": "h1"}}`, shop.URL).has("data.total data.cost", "1 3")
	s.call(200, "GET /v1/batches").has("data", "[]")

	accepted := s.call(202, "POST /v1/batches", `{"urls": %s, "formats": ["text", "links"], "webhook": {"url": %q, "events": ["batch.completed"]}}`,
		jsonList(append(shop.urls(250), shop.urls(509)[500:]...)), hook.URL).has("data.total data.pool data.cost", "259 direct 0")
	equal(t, "cost", accepted.header.Get("X-Request-Cost"), "0")
	accepted.inAbout("data.expiresAt", 24*time.Hour)
	path := "/v1/batches/" + accepted.get("data.id")
	s.await(path, "data.completed data.failed data.cost data.items data.webhook", "250 1 249 absent absent")
	s.call(200, "GET "+path+"?items=true").has("data.items.# data.items.0.status data.items.0.result.finalUrl data.items.1.status data.items.1.error.code",
		"200 done "+shop.URL+"/0 failed ERR::UPSTREAM::HTTP_STATUS")
	s.call(200, "GET "+path+"?items=true&from=200").has("data.items.# data.items.50.status", "59 queued")
	eventually(t, "the host is full", func() bool { return shop.requests() == 258 })
	s.call(200, "POST "+path+"/cancel")
	held.open()
	s.await(path+"?items=true&from=258", "data.status data.completed data.skipped data.items.0.status", "cancelled 259 1 skipped")
	hook.await(t, 1)[0].signedWith(accepted.get("data.webhook.secret"), "Scrapa-Signature").has("event data.skipped", "batch.completed 1")

	poor := s.as(h.newKey("--allowance", "5"))
	accepted = poor.call(202, "POST /v1/batches", `{"urls": %s}`, jsonList(shop.urls(40)))
	poor.await("/v1/batches/"+accepted.get("data.id"), "data.status data.cost data.failed data.skipped", "completed 5 1 34")
}

func TestScavio(t *testing.T) {
	h := newHome(t)
	shop, hook, s := newShop(t), newReceiver(t), h.serve("--allow-private")
	large := newSite(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("x", 2_000_001)) })
	const batches = "/api/v1/extract/batch"
	s.call(400, "POST "+batches, `{"urls": ["nothing"]}`).has("invalid_urls.0.url", "nothing")
	s.call(400, "POST "+batches, `{"urls": [%q], "mode": "turbo"}`, shop.URL)

	urls := append(shop.urls(30), shop.URL+"/0", "nothing", large.URL)
	accepted := s.call(202, "POST "+batches, `{"urls": %s, "format": "text", "webhook_url": %q}`, jsonList(urls), hook.URL).
		has("data.type data.mode data.credits_per_page data.urls_count data.invalid_urls.# credits_used", "batch normal 1 31 1 0")
	path := accepted.get("data.status_url")
	first := s.await(path, "data.status data.webhook.status", "completed delivered").
		has("data.pages.discovered data.pages.failed data.credits_used data.results.# data.results.2.status data.results.2.status_code data.results.2.credits", "31 2 29 25 failed 404 0")
	first.inAbout("data.expires_at", 72*time.Hour)
	last := s.call(200, "GET "+path+"?cursor="+first.get("data.next_cursor")).has("data.next_cursor data.results.5.truncated data.results.5.content_length", "null true 2000001")
	equal(t, "served", len(last.get("data.results.5.content")), 2_000_000)
	s.call(200, "GET "+path+"?status=succeeded&limit=2&include_content=false").has("data.results.1.url data.results.1.content", shop.URL+"/3 null")
	s.call(400, "GET "+path+"?limit=101")
	s.call(409, "DELETE "+path)
	event := hook.await(t, 1)[0].signedWith(accepted.get("data.webhook_secret"), "Scavio-Signature")
	event.has("event job.id job.status_url", event.header.Get("Scavio-Event")+" "+event.header.Get("Scavio-Job-Id")+" "+path)
	s.call(200, "GET /v1/batch/"+accepted.get("data.id")).has("params.max_bytes", "250000000")

	poor := s.as(h.newKey("--allowance", "1"))
	path = poor.call(202, "POST "+batches, `{"urls": %s}`, jsonList(shop.urls(9)[3:])).get("data.status_url")
	poor.await(path, "data.status data.stopped_reason data.pages.skipped data.results.5.skip_reason", "completed insufficient_credits 5 insufficient_credits")

	// A job whose hours ran out while the server was down stops when that is back.
	path = batches + "/" + s.call(202, "POST "+batches, `{"urls": ["%s/500"]}`, shop.URL).get("data.id")
	s.kill()
	_, err := h.openDB().Exec(`UPDATE jobs SET terms = json_set(terms, '$.stop_at', '2020-01-01T00:00:00Z') WHERE unixepoch(terms ->> 'stop_at') - submitted_at / 1000 BETWEEN 21590 AND 21610`)
	must(t, err)
	h.serve().await(path, "data.status data.stopped_reason", "completed time_limit")
}

func TestFirecrawl(t *testing.T) {
	h := newHome(t)
	shop, hook, s := newShop(t), newReceiver(t), h.serve("--allow-private")
	const batches = "/v2/batch/scrape"
	s.as("").call(401, "GET "+batches+"/none").has("success", "false")
	s.call(400, "POST "+batches, `{"urls": [%q], "formats": [{"type": "summary"}]}`, shop.URL).has("success", "false")
	s.call(400, "POST "+batches, `{"urls": [%q, "nothing"], "ignoreInvalidURLs": false}`, shop.URL)

	started := s.call(200, "POST "+batches, `{"urls": %s, "formats": ["markdown", {"type": "rawHtml"}], "maxConcurrency": 1, "origin": "test",
		"webhook": {"url": %q, "headers": {"X-Token": "t"}, "metadata": {"a": "b"}}}`, jsonList(append(shop.urls(4), "nothing")), hook.URL).has("success invalidURLs", `true ["nothing"]`)
	path := started.get("url")
	all := s.await(path, "status completed total creditsUsed data.# next data.0.metadata.title data.0.html", "completed 3 4 3 3 null A page absent")
	all.inAbout("expiresAt", 72*time.Hour)
	next := s.call(200, "GET "+path+"?skip=1&limit=1").has("data.0", all.get("data.1")).get("next")
	s.call(200, "GET "+next).has("data.0 next", all.get("data.2 next"))
	s.call(200, "GET "+path+"/errors").has("errors.# errors.0.url robotsBlocked", "1 "+shop.URL+"/1 []")

	secret, got := strings.TrimSpace(h.run(0, "webhooks", "secret").stdout.String()), hook.await(t, 6)
	for _, event := range got {
		equal(t, "headers", event.header.Get("X-Firecrawl-Signature")+event.header.Get("X-Token"), "sha256="+webhook.MAC(secret, []byte(event.body))+"t")
	}
	got[0].has("type metadata.a", "batch_scrape.started b")
	got[1].has("type", "batch_scrape.page")
	got[5].has("type success", "batch_scrape.completed true")

	s.call(200, "POST "+batches, `{"urls": ["%s/9"], "appendToId": %q}`, shop.URL, started.get("id")).has("id", started.get("id"))
	s.await(path, "status total data.3.metadata.sourceURL", "completed 5 "+shop.URL+"/9")
	s.call(500, "POST /v2/scrape", `{"url": "%s/1"}`, shop.URL).has("success code", "false ERR::UPSTREAM::HTTP_STATUS")
}

func TestTheFirecrawlClientWorksUnchanged(t *testing.T) {
	folder := os.Getenv("FIRECRAWL_FOLDER")
	if folder == "" && os.Getenv("CI") == "" {
		t.Skip(`set FIRECRAWL_FOLDER to a folder in which "npm install firecrawl" was run`)
	}
	node := need(t, "node")
	for name, flag := range map[string]string{"polling": "--no-experimental-websocket", "websocket": "--experimental-websocket"} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			s := h.serve("--allow-private", "--verbose")
			out, err := exec.CommandContext(t.Context(), node, flag, "../../testdata/firecrawl_client.cjs", folder, s.url, s.key, newShop(t).URL).CombinedOutput()
			if err != nil || !strings.HasSuffix(string(out), "all done\n") {
				t.Fatalf("%v: %s", err, out)
			}
			if name == "websocket" {
				s.awaitMatch("(status=101)")
			}
		})
	}
}

func TestTheBrowserIsHeldToTheServersAddressPolicy(t *testing.T) {
	need(t, "chromium")
	h := newHome(t)
	inside := newSite(t, nil)
	strict, open := h.serve(), h.serve("--allow-private")
	for _, s := range []*server{strict, open} {
		defer s.exits(0)                         // so that its browser is gone before its folder is
		defer s.cmd.Process.Signal(os.Interrupt) //nolint:errcheck // exits would tell
	}
	strict.call(200, "POST /v1/scrape", `{"url": %q, "js_render": true}`, inside.URL).has("engine error.code", "browser ERR::SECURITY::SSRF_BLOCKED")
	equal(t, "requests", inside.requests(), 0)
	open.call(200, "POST /v1/scrape", `{"url": "%s/7", "js_render": true, "formats": ["text"]}`, inside.URL).
		has("engine credits_micro result.text", "browser 3000000 Page 7\n\nThe ferry leaves at nine.")
}
