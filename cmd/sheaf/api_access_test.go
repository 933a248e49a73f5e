//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/batch/webhook"
)

func TestAKeyWithLimitsOrWithoutReadSeesOnlyItsOwn(t *testing.T) {
	h := newHome(t)
	site, hook, operator := newSite(t, nil), newReceiver(t), h.serve("--allow-private")
	endpoint := operator.call(201, "POST /v1/webhooks", `{"url": %q}`, hook.URL).get("id")
	theirs := path.Base(operator.submit(`{"urls": [%q], "webhook_endpoint_id": %q}`, site.URL, endpoint))
	operator.await("/v1/batch/"+theirs, "webhook.status", "delivered")
	typed := strings.TrimSpace(h.run(0, "submit", "--open").stdout.String())

	for i, flags := range [][]string{{"--allowance", "10"}, {"--scope", "batch"}} {
		guest := operator.as(h.newKey(flags...))
		for _, id := range []string{theirs, typed} {
			for _, route := range []string{
				"GET /v1/batch/ID", "GET /v1/batch/ID/results", "GET /v1/batch/ID/events", "GET /v1/batch/ID/tasks/0/content", "POST /v1/batch/ID/items",
				"POST /v1/batch/ID/retry", "POST /v1/batch/ID/pause", "POST /v1/batch/ID/resume", "POST /v1/batch/ID/close", "POST /v1/batch/ID/cancel",
				"GET /v1/batches/ID", "POST /v1/batches/ID/cancel", "GET /api/v1/extract/batch/ID", "DELETE /api/v1/extract/batch/ID",
				"GET /v2/batch/scrape/ID", "GET /v2/batch/scrape/ID/errors", "DELETE /v2/batch/scrape/ID", "GET /v1/webhooks/deliveries?job=ID",
			} {
				guest.call(404, strings.Replace(route, "ID", id, 1))
			}
			guest.call(404, "POST /v2/batch/scrape", `{"urls": [%q], "appendToId": %q}`, site.URL, id)
		}
		for _, route := range []string{"DELETE /v1/webhooks/ID", "POST /v1/webhooks/ID/test", "GET /v1/webhooks/ID/deliveries"} {
			guest.call(404, strings.Replace(route, "ID", endpoint, 1))
		}
		for _, setting := range []string{`"webhook_endpoint_id": "` + endpoint + `"`, `"since": "` + theirs[:8] + `"`, `"since": "last"`} {
			guest.call(400, "POST /v1/batch", `{"urls": [%q], %s}`, site.URL, setting)
		}
		guest.call(403, "GET /metrics")
		guest.call(200, "GET /v1/webhooks").has("webhooks", "[]")

		// Its events are not signed with the database's secret, which it is not to know.
		started := guest.call(200, "POST /v2/batch/scrape", `{"urls": [%q], "webhook": {"url": %q, "events": ["completed"]}}`, site.URL, hook.URL)
		own, event := started.get("id"), hook.await(t, 2+i)[1+i]
		equal(t, "signature", event.header.Get("X-Firecrawl-Signature"), "sha256="+webhook.MAC(started.get("webhookSecret"), []byte(event.body)))
		equal(t, "the database's secret", strings.Contains(h.run(0, "webhooks", "secret").stdout.String(), started.get("webhookSecret")), false)
		guest.call(200, "GET /v1/batch?status=completed").has("batches.# batches.0.id", "1 "+own)
		guest.call(200, "GET /v1/batches").has("data.#", "1")
		guest.call(200, "GET /v1/webhooks/deliveries").has("deliveries.# deliveries.0.job_id", "1 "+own)
		guest.call(200, "POST /v1/batch/quote", `{"urls": [%q], "since": %q}`, site.URL, own)
	}
	operator.as(h.newKey("--scope", "read")).call(200, "GET /v1/batch").has("batches.#", "4")
	operator.call(200, "GET /v1/webhooks/deliveries").has("deliveries.#", "3")
	operator.call(200, "GET /v1/webhooks/deliveries?job="+theirs).has("deliveries.#", "1")
}

func TestAKeyThatSeesOnlyItsOwnHasItsOwnHistory(t *testing.T) {
	h := newHome(t)
	site, operator := newSite(t, nil), h.serve("--allow-private")
	guest := operator.as(h.newKey("--max-jobs", "5"))
	for i, s := range []*server{operator, guest, guest, operator.as(h.newKey("--max-jobs", "5")), operator.as(h.newKey())} {
		path := s.submit(`{"urls": [%q], "name": "nightly", "since": "nightly"}`, site.URL)
		s.await(path, "status", "completed")
		s.call(200, "GET "+path+"/results").has("change", []string{"new", "new", "unchanged", "new", "unchanged"}[i])
	}
	theirs := h.status("nightly").ID
	guest.await(guest.submit(`{"urls": [%q], "name": "nightly"}`, site.URL), "status", "completed")
	equal(t, "what the name and last stand for", h.status("nightly").ID+h.status("last").ID, theirs+theirs)
}

func TestRevokingAKeyEndsItsStreams(t *testing.T) {
	h := newHome(t)
	s := h.serve()
	events := s.stream(s.submit(`{"open": true}`) + "/events")
	defer events.Close()
	h.run(0, "keys", "revoke", s.key)
	ended := make(chan error, 1)
	go func() {
		_, err := io.ReadAll(events)
		ended <- err
	}()
	eventually(t, "the stream ends", func() bool { return len(ended) == 1 })
	equal(t, "its end", <-ended, io.ErrUnexpectedEOF)
}

func TestAJobsNameNeverStandsForAnotherJobsID(t *testing.T) {
	h := newHome(t)
	id := strings.TrimSpace(h.run(0, "submit", "--open").stdout.String())
	h.serve().submit(`{"open": true, "name": %q}`, id)
	equal(t, "job", h.status(id).ID, id)
}

func TestEachDialectRefusesABodyPastALimit(t *testing.T) {
	h := newHome(t)
	s := h.serve("--max-items", "3")
	const url = `"http://localhost/"`
	for _, route := range []string{"/v1/batch", "/v1/batches", "/api/v1/extract/batch", "/v2/batch/scrape"} {
		for body, detail := range map[string]string{
			`{"urls": [U, U, U, "none"]}`:                      "there are 4 items, and one call takes at most 3",
			`{"urls": [U], "urls": [U]}`:                       "duplicate object member name",
			`{"urls": ["http://localhost/caf` + "\xe9" + `"]}`: "invalid UTF-8",
			`{"urls": [U], "a": ` + strings.Repeat("[", 1<<19): "nested more than 100 deep at byte",
		} {
			if answer := s.call(400, "POST "+route, "%s", strings.ReplaceAll(body, "U", url)); !strings.Contains(answer.body, detail) {
				t.Errorf("%s %.60s: %s", route, body, answer.body)
			}
		}
		s.as(s.key, "Idempotency-Key", strings.Repeat("x", 256)).call(400, "POST "+route, `{"urls": [%s]}`, url)
	}
	s.call(400, "POST /v2/batch/scrape", `{"urls": [%s], "webhook": {"url": "https://app.localhost", "metadata": %q}}`, url, strings.Repeat("x", 64<<10))
	var madeUp string
	for i := range 1000 {
		madeUp += fmt.Sprintf(`, "screenshot_%d": 1`, i)
	}
	s.call(200, "POST /v1/batch/quote", `{"urls": [%s]%s}`, url, madeUp).has("warnings.#", "40")
	for range 100 {
		s.call(201, "POST /v1/webhooks", `{"url": "https://app.localhost"}`)
	}
	s.call(409, "POST /v1/webhooks", `{"url": "https://app.localhost"}`)
	equal(t, "jobs", len(h.jobs()), 0)
}

func TestAClientThatStopsReadingIsCutOff(t *testing.T) {
	h := newHome(t)
	page := strings.Repeat("0123456789abcdef", 1<<16)
	site := newSite(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) })
	h.run(0, "run", h.write("urls.txt", site.urls(12)...), "-f", "text", "-o", "out.jsonl") // more than the sockets' buffers hold
	s := h.serve("--client-timeout", "3s")
	answer := s.stream("/v1/batches/" + h.status("last").ID + "?items=true")
	defer answer.Close()
	s.awaitMatch(`(cause="cut short")`)
	_, err := io.Copy(io.Discard, answer)
	equal(t, "what is left ends with an error", err != nil, true)
}
