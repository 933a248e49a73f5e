package main

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

func TestAJobGoesThroughTheAPIAndShowsOnTheCommandLine(t *testing.T) {
	h := newHome(t)
	site, s := newSite(t, nil), h.serve("--allow-private")
	body := fmt.Sprintf(`{"items": [{"url": "%[1]s/0", "external_id": 7, "meta": [1], "links": true}, "%[1]s/1"], "formats": ["text"], "name": "api",
		"concurrency": 99, "stealth": true, "cache": false, "custom_headers": {"Cookie": "hunter2"}}`, site.URL)
	s.call(200, "POST /v1/batch/quote", body).has("total_items estimated_credits", "2 2")
	accepted := s.call(202, "POST /v1/batch", body).has("concurrency params.credit_budget params.render params.headers.Cookie warnings.# warnings.0", "50 2 never *** 2 stealth has no effect here")
	equal(t, "charged", accepted.header.Get("X-Credits-Charged"), "0")
	s.await(accepted.get("status_url"), "status progress.succeeded progress.credits_charged", "completed 2 2")
	results := s.call(200, "GET "+accepted.get("results_url"))
	equal(t, "type", results.header.Get("Content-Type"), "application/x-ndjson")
	results.line(0).has("external_id meta result.links", "7 [1] []")
	equal(t, "the same lines", h.run(0, "results", "api").stdout.String(), results.body)

	submitted := strings.TrimSpace(h.run(0, "submit", site.URL, "-o", "out.jsonl").stdout.String())
	h.run(0, "wait", submitted)
	eventually(t, "it is delivered", func() bool { return s.call(200, "GET /v1/batch/"+submitted).get("delivered_at") != "null" })
	eachOnce(t, h.lines("out.jsonl"), 1)
	page := s.call(200, "GET /v1/batch?limit=1&status=completed").has("batches.# batches.0.id", "1 "+submitted)
	s.call(200, "GET /v1/batch?cursor="+page.get("next_cursor")).has("batches.0.name next_cursor", "api null")
	s.call(200, "GET /v1/batch?status=paused").has("batches", "[]")
	if metrics := s.call(200, "GET /metrics").body; !strings.Contains(metrics, "sheaf_jobs{status=\"completed\"} 2\n") {
		t.Errorf("the metrics lack the jobs: %s", metrics)
	}
	if log := s.stderr.String(); strings.Contains(log, "hunter2") || strings.Contains(log, s.key) {
		t.Errorf("the log shows a secret: %s", log)
	}
}

func TestBadCallsGetTheirStatusAndCodeAndStoreNothing(t *testing.T) {
	h := newHome(t)
	s := h.serve()
	const url = `"https://shop.example/"`
	for _, c := range []struct {
		status             int
		body, code, detail string
	}{
		{400, `{`, "REQUEST::INVALID_PARAMETER", "the body is not valid JSON"},
		{400, `[]`, "REQUEST::INVALID_PARAMETER", "the body must be"},
		{400, `{}`, "REQUEST::MISSING_PARAMETER", "give urls or items"},
		{400, `{"urls": []}`, "REQUEST::INVALID_PARAMETER", "the list of URLs is empty"},
		{400, `{"urls": 5}`, "REQUEST::INVALID_PARAMETER", "urls: "},
		{400, `{"urls": [U], "items": [U]}`, "REQUEST::INCOMPATIBLE_FLAGS", "give either"},
		{400, `{"urls": [U, "file:///secret"]}`, "REQUEST::INVALID_PARAMETER", "Item 1: only http"},
		{400, `{"items": [U, null]}`, "REQUEST::INVALID_PARAMETER", "Item 1: "},
		{400, `{"items": [{"url": U, "timeout": -1}]}`, "REQUEST::INVALID_PARAMETER", "Item 0: timeout"},
		{400, `{"items": [{"url": U, "engine": "chromium"}]}`, "REQUEST::INVALID_PARAMETER", "Item 0: engine"},
		{400, `{"items": [{"url": U, "user_agent": "` + strings.Repeat("x", 8<<10) + `"}]}`, "REQUEST::INVALID_PARAMETER", "Item 0: its settings are larger"},
		{400, `{"urls": [U], "user_agent": "` + strings.Repeat("x", 64<<10) + `"}`, "REQUEST::INVALID_PARAMETER", "the job's settings are larger"},
		{400, `{"urls": [U` + strings.Repeat(",U", 10_000) + `]}`, "REQUEST::INVALID_PARAMETER", "there are 10001 items"},
		{400, `{"urls": [U], "priorty": 1}`, "REQUEST::INVALID_PARAMETER", `"priorty": unknown setting; did you mean "priority"?`},
		{400, `{"urls": [U], "engine": "chromium"}`, "REQUEST::INVALID_PARAMETER", "engine: "},
		{400, `{"urls": [U], "allow_private": true}`, "REQUEST::INVALID_PARAMETER", `"allow_private"`},
		{400, `{"urls": [U], "headers": "@/etc/hostname"}`, "REQUEST::INVALID_PARAMETER", "headers: "},
		{400, `{"urls": [U], "browser": "/bin/sh"}`, "REQUEST::INVALID_PARAMETER", `"browser"`},
		{400, `{"urls": [U], "webhook": {"url": "http://hooks.example/"}}`, "REQUEST::INVALID_PARAMETER", "webhook: "},
		{400, `{"urls": [U], "webhook": {"url": "https://127.0.0.1/"}}`, "REQUEST::INVALID_PARAMETER", "webhook: "},
		{400, `{"urls": [U], "webhook": {"url": U, "policy": 0}}`, "REQUEST::INVALID_PARAMETER", "webhook: "},
		{400, `{"urls": [U], "webhook_endpoint_id": "we_none"}`, "REQUEST::INVALID_PARAMETER", "webhook_endpoint_id: "},
		{400, `{"urls": [U], "js_render": true, "max_cost": 2}`, "LIMIT::MAX_COST_EXCEEDED", "Item 0: it costs 3"},
		{413, `{"urls": ["` + strings.Repeat("x", 1<<20) + `"]}`, "REQUEST::PAYLOAD_TOO_LARGE", "the body is larger"},
	} {
		// A quote is checked as a submission is, and even if a check were missing it would fetch nothing.
		r := s.call(c.status, "POST /v1/batch/quote", "%s", strings.ReplaceAll(c.body, "U", url)).has("code status retryable", fmt.Sprint("ERR::", c.code, " ", c.status, " false"))
		if !strings.HasPrefix(r.get("detail"), c.detail) || r.header.Get("Content-Type") != "application/problem+json" || r.get("request_id") != r.header.Get("X-Request-Id") {
			t.Errorf("%.80s: got %.300s", c.body, r.body)
		}
	}
	s.call(400, "POST /v1/batch", `{"urls": ["http://localhost/", "http://"]}`)
	for route, status := range map[string]int{"GET /v1/batch/none": 404, "GET /v1/batch/last": 404, "GET /none": 404, "DELETE /v1/batch": 405, "GET /v1/batch?limit=0": 400, "GET /v1/batch?status=odd": 400} {
		s.call(status, route)
	}
	equal(t, "jobs", len(h.jobs()), 0)
}

func TestKeysAndScopes(t *testing.T) {
	h := newHome(t)
	s := h.serve()
	eventually(t, "the first key is printed", func() bool { return strings.HasSuffix(s.stdout.String(), "\n") })
	s.as(strings.TrimSpace(s.stdout.String())).call(200, "GET /v1/batch")
	s.as("").call(200, "GET /healthz").has("status", "ok")
	s.as("").call(401, "GET /metrics").has("code", "ERR::AUTH::MISSING_KEY")
	s.as("sheaf_wrong").call(401, "GET /v1/batch").has("code", "ERR::AUTH::INVALID_KEY")
	reader := s.as(h.newKey("reader", "--scope", "read"))
	reader.call(200, "GET /v1/batch")
	reader.call(403, "POST /v1/batch", "{}").has("code", "ERR::AUTH::INSUFFICIENT_SCOPE")
	reader.call(403, "POST /v1/scrape", "{}")
	s.as(h.newKey("--scope", "scrape")).call(403, "GET /v1/batch")
	h.run(0, "keys", "revoke", "reader")
	reader.call(401, "GET /v1/batch")
	if stored := h.run(0, "keys", "list").stdout.String() + h.read("data/sheaf/sheaf.db") + h.read("data/sheaf/sheaf.db-wal"); strings.Contains(stored, s.key) {
		t.Error("a key is kept in the clear")
	}
}

func TestAnAllowanceIsHeldAndGivenBack(t *testing.T) {
	h, held := newHome(t), newGate(2)
	site := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		if pageNumber(r) == 0 {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		held.serve(w, r)
	})
	s := h.serve("--allow-private").as(h.newKey("--allowance", "6", "--max-items", "5", "--max-jobs", "2"))
	remaining := func() string {
		return s.call(200, "POST /v1/batch/quote", `{"open": true}`).header.Get("X-Credits-Remaining")
	}
	s.call(400, "POST /v1/batch", `{"urls": %s}`, jsonList(site.urls(6)))
	first := s.submit(`{"urls": %s}`, jsonList(site.urls(4)))
	s.await(first, "progress.completed", "2")
	equal(t, "after one failure and one success", remaining(), "3")
	s.call(402, "POST /v1/batch", `{"urls": %s}`, jsonList(site.urls(4))).has("code", "ERR::LIMIT::QUOTA_EXCEEDED")
	open := s.submit(`{"open": true}`)
	s.call(429, "POST /v1/batch", `{"open": true}`).has("code retryable", "ERR::LIMIT::CONCURRENCY_EXCEEDED true")
	s.call(402, "POST "+open+"/items", `{"urls": %s}`, jsonList(site.urls(4)))
	held.open()
	s.await(first, "status", "completed")
	equal(t, "after a retry", s.call(200, "POST "+first+"/retry").has("items_reset", "1").header.Get("X-Credits-Charged"), "0")
	s.await(first, "status", "completed")
	s.call(200, "POST "+open+"/items", `{"urls": %s}`, jsonList(site.urls(4)[1:]))
	s.call(402, "POST "+first+"/retry")
	s.call(402, "POST /v1/scrape", `{"url": %q}`, site.URL)
	equal(t, "at the end", remaining(), "0")
	equal(t, "jobs", len(h.jobs()), 2)
}

func TestABudgetedJobKeepsItsHoldAndOnlyItsKeyAddsToIt(t *testing.T) {
	h, held := newHome(t), newGate(4)
	site := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		if pageNumber(r) < 4 {
			w.WriteHeader(http.StatusForbidden)
		}
		held.serve(w, r)
	})
	other := h.serve("--allow-private")
	s := other.as(h.newKey("--allowance", "4"))
	path := s.submit(`{"urls": %s, "credit_budget": 4, "open": true}`, jsonList(site.urls(8)))
	s.await(path, "progress.failed", "4")
	s.call(402, "POST /v1/batch", `{"urls": [%q]}`, site.URL)
	other.call(403, "POST "+path+"/items", `{"urls": [%q]}`, site.URL)

	// A job that pays page by page waits for what another holds.
	metered := "/v1/batch/" + s.call(202, "POST /v1/batches", `{"urls": [%q]}`, newSite(t, nil).URL).get("data.id")
	s.await(metered, "status", "running")
	eventually(t, "the rest is in flight", func() bool { return site.requests() == 8 })
	s.call(200, "POST "+path+"/cancel")
	held.open()
	s.await(metered, "status stopped_reason", "completed insufficient_credits")
	s.await(path, "status progress.credits_charged", "cancelled 4")
}

func TestAJobIsSteeredThroughTheAPI(t *testing.T) {
	h, held := newHome(t), newGate(3)
	site, s := newSite(t, held.serve), h.serve("--allow-private", "--max-open-items", "8")
	urls := site.urls(9)
	once := s.as(s.key, "Idempotency-Key", "once")
	path := once.submit(`{"urls": [%q], "open": true, "concurrency": 1}`, urls[0])
	equal(t, "the same job", once.submit(`{"urls": [%q]}`, urls[1]), path)
	s.await(path, "progress.completed params.credit_budget", "1 absent")

	s.call(200, "POST "+path+"/pause").has("status", "paused")
	s.call(200, "POST "+path+"/items", `{"urls": %s}`, jsonList(urls[1:8])).has("items_added items_dispatched job.total_items", "7 7 8")
	s.call(400, "POST "+path+"/items", `{"urls": [%q]}`, urls[8])
	s.call(409, "GET "+path+"/tasks/1/content")
	s.call(409, "POST "+path+"/retry")
	equal(t, "requests while paused", site.requests(), 1)
	s.call(200, "POST "+path+"/close").has("open", "false")
	s.call(409, "POST "+path+"/items", `{"urls": [%q]}`, urls[8]).has("code", "ERR::REQUEST::CONFLICT")

	s.call(200, "POST "+path+"/resume")
	eventually(t, "the fourth is in flight", func() bool { return site.requests() == 4 })
	s.call(200, "POST "+path+"/cancel").has("status", "cancelling")
	held.open()
	s.await(path, "status stopped_reason progress.succeeded progress.cancelled", "cancelled cancelled 4 4")
	s.call(409, "POST "+path+"/cancel")
	s.call(200, "POST "+path+"/retry").has("items_reset job.status", "0 cancelled")
}

func TestPagingSkipsNothingWhileTheJobRuns(t *testing.T) {
	h, slow := newHome(t), newGate(0)
	site := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		if pageNumber(r) == 3 {
			slow.serve(w, r)
		} else {
			servePage(w, r)
		}
	})
	s := h.serve("--allow-private")
	path := s.submit(`{"urls": %s, "formats": ["markdown"]}`, jsonList(site.urls(7)))
	s.await(path, "progress.completed", "6")
	page := func(query string) string {
		r := s.call(200, "GET "+path+"/results?"+query)
		equal(t, "a link beside the cursor", r.header.Get("Link") == "", r.header.Get("X-Next-Cursor") == "")
		return fmt.Sprint(len(parseLines(t, r.body)), " then ", r.header.Get("X-Next-Cursor"))
	}
	equal(t, "a full page", page("limit=2"), "2 then 2")
	equal(t, "up to the pending item", page("cursor=2"), "1 then 3")
	equal(t, "at the pending item", page("cursor=3"), "0 then 3")
	s.call(400, "GET "+path+"/results?limit=5001")

	stream := make(chan string)
	go func() { stream <- s.as(s.key, "Last-Event-ID", "5").call(200, "GET "+path+"/events").body }()
	slow.open()
	events := <-stream
	if !strings.HasPrefix(events, "id: 6\nevent: result\ndata: {") || strings.Count(events, "event: result") != 2 || !strings.Contains(events, "event: done") {
		t.Errorf("the events are %s", events)
	}
	equal(t, "the last page", page("cursor=3&limit=4"), "4 then ")
	equal(t, "a filter", page("status=failed"), "0 then ")
}

func TestTheHostedFormCapsContentAndTheContentRouteGivesAll(t *testing.T) {
	h := newHome(t)
	big := `<p>"é"` + strings.Repeat("é", 300<<10)
	site := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		switch w.Header().Set("Content-Type", "text/html; charset=utf-8"); pageNumber(r) {
		case 0:
			fmt.Fprint(w, `<p>"a"`)
		case 1:
			w.Header().Set("Content-Type", "image/png")
			fmt.Fprint(w, "\x89PNG\x00")
		default:
			fmt.Fprint(w, big)
		}
	})
	s := h.serve("--allow-private")
	path := s.submit(`{"urls": %s}`, jsonList(site.urls(7)))
	s.await(path, "status", "completed")
	r := s.call(200, "GET "+path+"/results")
	r.line(0).has("result.content result.bytes result.truncated", `"<p>\"a\"" 10 absent`)
	r.line(1).has("result.unavailable", "true")
	prefix := r.line(4).has("result.truncated result.bytes", fmt.Sprint("true ", len(big)+4)).get("result.content")
	equal(t, "the prefix", prefix, (`"<p>\"é\"` + strings.Repeat("é", 300<<10))[:512<<10])
	r.line(5).has("result.omitted result.content", "true absent")
	s.call(200, "GET "+path+"/results?cursor=5").line(0).has("result.truncated", "true")

	whole := s.call(200, "GET "+path+"/tasks/6/content")
	equal(t, "content", whole.body == big, true)
	equal(t, "headers", whole.header.Get("Content-Type")+" "+whole.header.Get("X-Content-Type-Options"), "text/plain; charset=utf-8 nosniff")
	equal(t, "a binary body", s.call(200, "GET "+path+"/tasks/1/content").body, "\x89PNG\x00")
	s.call(404, "GET "+path+"/tasks/7/content")
	s.call(404, "GET "+path+"/tasks/0/content?format=links")

	s.call(200, "POST /v1/scrape", `{"url": %q, "response_format": "markdown", "external_id": "x"}`, site.URL).has("status external_id result.content", `succeeded x "a"`)
	expiring := s.submit(`{"urls": [%q], "keep": 0}`, site.URL)
	s.await(expiring, "status results_expired", "completed true")
	s.call(410, "GET "+expiring+"/results").has("code", "ERR::REQUEST::BEYOND_RETENTION")
	equal(t, "jobs, of which a scrape leaves none", len(h.jobs()), 2)
}

func TestTheAPIReachesNoPrivateAddressByDefault(t *testing.T) {
	h := newHome(t)
	inside := newSite(t, nil)
	byName := strings.Replace(inside.URL, "127.0.0.1", "app.localhost", 1)
	s := h.serve()
	for _, settings := range []string{
		fmt.Sprintf(`"url": %q`, inside.URL),
		fmt.Sprintf(`"url": %q, "robots": true`, byName),
		fmt.Sprintf(`"url": %q, "proxy": %q`, byName, inside.URL),
	} {
		s.call(200, "POST /v1/scrape", "{%s}", settings).has("status error.code", "failed ERR::SECURITY::SSRF_BLOCKED")
	}
	hook := s.submit(`{"open": true, "webhook": %q}`, strings.Replace(byName, "http:", "https:", 1))
	s.call(200, "POST "+hook+"/close")
	s.await(hook, "webhook.attempts", "1")
	if cause := s.call(200, "GET /v1/webhooks/deliveries").get("deliveries.0.last_error"); !strings.Contains(cause, "private address") {
		t.Errorf("the webhook failed with %q", cause)
	}
	equal(t, "requests", inside.requests(), 0)

	// In a job from the command line, each item keeps the policy of whoever added it.
	path := "/v1/batch/" + strings.TrimSpace(h.run(0, "submit", inside.URL, "--open", "--allow-private", "-H", "Cookie: a=1").stdout.String())
	s.call(400, "POST "+path+"/items", `{"items": [{"url": %q, "header_hosts": ["app.localhost"]}]}`, byName)
	s.call(200, "POST "+path+"/items", `{"urls": [%q]}`, inside.URL)
	s.await(path, "progress.succeeded progress.failed", "1 1")
	equal(t, "requests", inside.requests(), 1)
}

func TestAHighPriorityJobOvertakesOnASharedHost(t *testing.T) {
	h := newHome(t)
	turns := make(chan struct{})
	site := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-turns:
			servePage(w, r)
		case <-r.Context().Done():
		}
	})
	s := h.serve("--allow-private")
	large := s.submit(`{"urls": %s, "per_host": 2}`, jsonList(site.urls(1000)))
	eventually(t, "the host is full", func() bool { return site.requests() == 2 })
	small := s.submit(`{"urls": ["%[1]s/a", "%[1]s/b", "%[1]s/c"], "per_host": 2, "priority": 900}`, site.URL)
	s.await(small, "status", "running")
	for turn := 1; s.call(200, "GET "+small).get("status") != "completed"; turn++ {
		turns <- struct{}{}
		eventually(t, "the slot is taken", func() bool { return site.requests() >= 2+turn })
		if equal(t, "requests on the host", site.requests(), 2+turn); turn == 200 {
			t.Fatal("the small job is not ahead")
		}
	}
	s.call(200, "GET "+large).has("status", "running")
}

func TestTheServerSpeaksTLS(t *testing.T) {
	h := newHome(t)
	lender := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	h.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	h.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	h.run(2, "serve", "--tls-cert", "cert.pem")
	response, err := lender.Client().Get(h.serve("--tls-cert", "cert.pem", "--tls-key", "key.pem").url + "/healthz")
	must(t, err)
	defer response.Body.Close()
	equal(t, "a secure answer", response.TLS != nil && response.StatusCode == http.StatusOK, true)
}

func TestASlowRequestIsCutOff(t *testing.T) {
	h := newHome(t)
	s := h.serve("--client-timeout", "1500ms")
	for sent, want := range map[string]string{
		"GET /healthz HTTP/1.1\r\nHost: a": "",
		"POST /v1/batch HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\nAuthorization: Bearer " + s.key + "\r\n\r\n{": "HTTP/1.1 408",
	} {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
		must(t, err)
		fmt.Fprint(conn, sent)
		answer, err := io.ReadAll(conn)
		if conn.Close(); err != nil || !strings.HasPrefix(string(answer), want) || strings.Contains(string(answer), "200 OK") {
			t.Errorf("got %q, %v", answer, err)
		}
	}
}

func TestAnswersFitTheOpenAPIDocument(t *testing.T) {
	h := newHome(t)
	site, s := newSite(t, nil), h.serve("--allow-private")
	type content struct {
		Content map[string]struct{ Schema jsonschema.Schema }
	}
	var document struct {
		Paths map[string]map[string]struct {
			RequestBody content
			Responses   map[string]content
		}
	}
	must(t, json.Unmarshal([]byte(s.as("").call(200, "GET /openapi.json").body), &document))
	fits := func(described content, text string) {
		t.Helper()
		equal(t, "media types", len(described.Content), 1)
		for _, media := range described.Content {
			var value any
			schema, err := media.Schema.Resolve(nil)
			must(t, err)
			must(t, json.Unmarshal([]byte(text), &value))
			must(t, schema.Validate(value))
		}
	}
	for _, d := range []struct{ path, id, status string }{
		{"/v1/batch", "id", "202"}, {"/v1/batches", "data.id", "202"}, {"/api/v1/extract/batch", "data.id", "202"}, {"/v2/batch/scrape", "id", "200"},
	} {
		body, status := fmt.Sprintf(`{"urls": [%q]}`, site.URL), map[string]int{"200": 200, "202": 202}[d.status]
		submit := document.Paths[d.path]["post"]
		accepted := s.call(status, "POST "+d.path, body)
		fits(submit.RequestBody, body)
		fits(submit.Responses[d.status], accepted.body)
		fits(submit.Responses["default"], s.call(400, "POST "+d.path, "{").body)
		id := accepted.get(d.id)
		s.await("/v1/batch/"+id, "status", "completed")
		fits(document.Paths[d.path+"/{id}"]["get"].Responses["200"], s.call(200, "GET "+d.path+"/"+id+"?items=true").body)
		fits(document.Paths["/v1/batch/{id}/results"]["get"].Responses["200"], s.call(200, "GET /v1/batch/"+id+"/results").body)
	}
}

func TestRunCanShowItsOwnJob(t *testing.T) {
	h, held := newHome(t), newGate(1)
	site := newSite(t, held.serve)
	other := strings.TrimSpace(h.run(0, "submit", site.URL).stdout.String())
	s := &server{home: h, process: h.start("run", h.write("urls.txt", site.urls(2)...), "--listen", "127.0.0.1:0")}
	s.url, s.key = s.awaitMatch(`at (http://[^/]+)/`), s.awaitMatch(`(?m)^(sheaf_\w+)\n`)
	s.await("/v1/batch", "batches.# batches.0.progress.succeeded", "1 1")
	s.call(404, "GET /v1/batch/"+other)
	s.call(409, "POST /v1/batch", "{}")
	held.open()
	eachOnce(t, s.exits(0).lines(), 2)
}

func TestAServerDrainsAndTakesUpItsOwnJobsOnly(t *testing.T) {
	h, held := newHome(t), newGate(1)
	site := newSite(t, held.serve)
	run := h.start("run", site.URL+"/9")
	eventually(t, "the run has started", func() bool { return site.requests() == 1 })
	run.kill()

	s := h.serve("--allow-private")
	path := s.submit(`{"urls": %s, "concurrency": 1}`, jsonList(site.urls(4)))
	eventually(t, "the second is in flight", func() bool { return site.hitsOn("/1") == 1 })
	if s.cmd.Process.Signal(os.Interrupt) != nil {
		t.Skip("this system has no signals")
	}
	s.awaitMatch("(finishing)")
	held.open()
	s.exits(0)
	h.serve().await(path, "status progress.succeeded", "completed 4")
	equal(t, "requests", site.requests(), 5)
	equal(t, "the run's job", h.jobs()[1].Progress.Completed, 0)
}
