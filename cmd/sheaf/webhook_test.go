//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sheaf/sheaf/batch/webhook"
)

// A receiver keeps the webhook requests that it gets, and answers them with its status.
type receiver struct {
	*site
	status atomic.Int64
	mu     sync.Mutex
	got    []reply
}

func newReceiver(t testing.TB) *receiver {
	r := &receiver{}
	r.status.Store(http.StatusOK)
	r.site = newSite(t, func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(int(r.status.Load()))
		r.mu.Lock()
		defer r.mu.Unlock()
		r.got = append(r.got, reply{t, request.Header, string(body)})
	})
	return r
}

// await gives the requests once there are n.
func (r *receiver) await(t testing.TB, n int) (got []reply) {
	t.Helper()
	eventually(t, fmt.Sprint(n, " events have come"), func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		got = slices.Clone(r.got)
		return len(got) >= n
	})
	equal(t, "events", len(got), n)
	return got
}

func (r reply) signedWith(secret, header string) reply {
	r.t.Helper()
	must(r.t, webhook.Verify(secret, r.header.Get(header), []byte(r.body), time.Now()))
	return r
}

// makeDue stands in for the wait until the next try, which it returns.
func (h *home) makeDue(attempts int) time.Duration {
	db := h.openDB()
	var wait int64
	eventually(h.t, "the try is recorded", func() bool {
		return db.QueryRow("SELECT due_at - first_try_at FROM outbox WHERE attempts = ?", attempts).Scan(&wait) == nil
	})
	_, err := db.Exec("UPDATE outbox SET due_at = 1 WHERE due_at IS NOT NULL")
	must(h.t, err)
	return time.Duration(wait) * time.Millisecond
}

// need finds a program, and skips the test if there is none, except in CI.
func need(t *testing.T, program string) string {
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(program, " is not installed")
	}
	return path
}

func TestEventsAreSignedAndTheClosingOneComesLast(t *testing.T) {
	h := newHome(t)
	site, hook, s := newSite(t, nil), newReceiver(t), h.serve("--allow-private")
	accepted := s.call(202, "POST /v1/batch", `{"urls": %s, "formats": ["text"], "require": "h1",
		"webhook": {"url": "%s/in?token=hunter2", "events": ["batch.item.completed", "batch.completed"]}}`, jsonList(site.urls(20)), hook.URL)
	secret, got := accepted.get("webhook_secret"), hook.await(t, 21)
	ids := map[string]bool{}
	for _, event := range got {
		event.signedWith(secret, "Sheaf-Signature").signedWith(secret, "X-Spicrawl-Signature").has("event job.id", event.header.Get("Sheaf-Event")+" "+event.header.Get("Sheaf-Job-Id"))
		ids[event.header.Get("Sheaf-Delivery-Id")] = true
	}
	equal(t, "delivery ids", len(ids), 21)
	got[0].has("item.status item.result.text", "succeeded Page "+got[0].get("item.seq")+"\n\nThe ferry leaves at nine.")
	got[20].has("event job.progress.succeeded item", "batch.completed 20 absent")
	if shown := s.await(accepted.get("status_url"), "webhook.status webhook.attempts", "delivered 1").body + got[20].body; strings.Contains(shown, secret) || strings.Contains(shown, "hunter2") {
		t.Errorf("a secret is shown again: %s", shown)
	}
}

func TestTwoServersSendEachEventOnceAndInOrder(t *testing.T) {
	h := newHome(t)
	const items = 600
	var inFlight, most atomic.Int64
	hook, site := newReceiver(t), newSite(t, nil)
	slow := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		if now := inFlight.Add(1); now > 8 {
			most.Store(now)
		}
		time.Sleep(5 * time.Millisecond) // so that the sending outlasts a look at the outbox
		hook.Config.Handler.ServeHTTP(w, r)
		inFlight.Add(-1)
	})
	h.serve("--allow-private")
	s := h.serve("--allow-private")
	s.await(s.submit(`{"urls": %s, "webhook": {"url": %q, "events": ["batch.started", "batch.item.completed", "batch.completed"]}}`,
		jsonList(site.urls(items)), slow.URL), "status webhook.status", "completed delivered")
	got := hook.await(t, items+2)
	got[0].has("event", "batch.started")
	got[items+1].has("event", "batch.completed")
	equal(t, "in flight beyond 8", most.Load(), 0)
}

func TestADamagedPageCostsOnlyItsOwnEvent(t *testing.T) {
	h := newHome(t)
	site, hook, s := newSite(t, nil), newReceiver(t), h.serve("--allow-private")
	hook.status.Store(http.StatusServiceUnavailable)
	path := s.submit(`{"urls": %s, "webhook": {"url": %q, "events": ["batch.item.completed", "batch.completed"]}}`, jsonList(site.urls(2)), hook.URL)
	s.await(path, "status webhook.attempts", "completed 1")
	_, err := h.openDB().Exec("UPDATE results SET html = x'00' WHERE id = (SELECT min(id) FROM results)")
	must(t, err)
	hook.status.Store(http.StatusOK)
	h.makeDue(1)
	s.await("/v1/webhooks/deliveries", "deliveries.0.status deliveries.1.status deliveries.2.status", "delivered delivered failed")
}

func TestRunStaysForTwoMoreTriesAndSendsOnlyAfterItsOutputIsWhole(t *testing.T) {
	h := newHome(t)
	site, hook := newSite(t, nil), newReceiver(t)
	hook.status.Store(http.StatusFound)
	p := h.start("run", site.URL, "-o", "out.jsonl", "--webhook", hook.URL, "--quiet")
	if first := hook.await(t, 1)[0]; first.get("job.delivered_at") == "null" {
		t.Error("the event came before the delivery")
	}
	equal(t, "the second try", h.makeDue(1), 30*time.Second)
	equal(t, "the third try", h.makeDue(2), 5*time.Minute)
	p.exits(0).says("staying to try again", "gave up on the webhook after 3 tries")
	secret, got := strings.TrimSpace(h.run(0, "webhooks", "secret").stdout.String()), hook.await(t, 3)
	equal(t, "the id", got[2].signedWith(secret, "Sheaf-Signature").header.Get("Sheaf-Delivery-Id"), got[0].header.Get("Sheaf-Delivery-Id"))
	equal(t, "the secret is in the mail", strings.Contains(p.stderr.String(), secret), false)
	equal(t, "redirects followed", hook.requests(), 0)

	hook.status.Store(http.StatusNoContent)
	h.env = append(h.env, "SHEAF_WEBHOOK_SECRET=mine")
	h.run(0, "submit", "--open", "--webhook", hook.URL, "-o", "never.jsonl")
	h.run(0, "cancel", "last")
	hook.await(t, 4)[3].signedWith("mine", "Sheaf-Signature").has("event", "batch.cancelled")
}

func TestAServerKilledBeforeADeliveryStillDelivers(t *testing.T) {
	h := newHome(t)
	site, hook, s := newSite(t, nil), newReceiver(t), h.serve("--allow-private")
	hook.status.Store(http.StatusServiceUnavailable)
	accepted := s.call(202, "POST /v1/batch", `{"urls": [%q], "webhook": %q}`, site.URL, hook.URL)
	s.await(accepted.get("status_url"), "status webhook.attempts", "completed 1")
	s.kill()
	hook.status.Store(http.StatusOK)
	h.makeDue(1)
	h.serve().await("/v1/batch/"+accepted.get("id"), "webhook.status webhook.attempts", "delivered 2")
	hook.await(t, 2)[1].signedWith(accepted.get("webhook_secret"), "Sheaf-Signature")
}

func TestAnEndpointServesManyJobsUntilItIsDeleted(t *testing.T) {
	h := newHome(t)
	hook, s := newReceiver(t), h.serve("--allow-private")
	s.call(400, "POST /v1/webhooks", `{"url": %q, "events": ["batch.odd"]}`, hook.URL)
	created := s.call(201, "POST /v1/webhooks", `{"url": %q}`, hook.URL)
	id, secret := created.get("id"), created.get("secret")
	s.call(200, "GET /v1/webhooks").has("webhooks.0.id webhooks.0.secret webhooks.0.events.#", id+" absent 3")
	s.call(200, "POST /v1/webhooks/"+id+"/test").has("status", "delivered")
	first, second := s.submit(`{"open": true, "webhook_endpoint_id": %q}`, id), s.submit(`{"open": true, "webhook_endpoint_id": %q}`, id)
	s.call(200, "POST "+first+"/cancel")
	s.await("/v1/webhooks/"+id+"/deliveries", "deliveries.0.event deliveries.0.status", "batch.cancelled delivered")
	got := hook.await(t, 2)
	got[0].signedWith(secret, "Sheaf-Signature").has("event job", "webhook.test null")
	got[1].signedWith(secret, "Sheaf-Signature")

	s.call(204, "DELETE /v1/webhooks/"+id)
	s.call(404, "DELETE /v1/webhooks/"+id)
	s.call(200, "POST "+second+"/cancel").has("webhook", "null")
	s.call(200, "GET /v1/webhooks/deliveries").has("deliveries.#", "1")
}

func TestTheDocumentedReceiversTakeARealDeliveryAndNoOther(t *testing.T) {
	manual, err := os.ReadFile("../../docs/webhooks.md")
	must(t, err)
	for _, sample := range []struct{ language, program, file, call string }{
		{"python", "python3", "verify.py", "import sys\nprint(str(verify(sys.argv[1], sys.argv[2], sys.argv[3].encode())).lower())"},
		{"js", "node", "verify.mjs", "console.log(String(verify(process.argv[2], process.argv[3], Buffer.from(process.argv[4]))))"},
		{language: "go"},
	} {
		t.Run(sample.language, func(t *testing.T) {
			h := newHome(t)
			verify := func(secret, signature, body string) bool {
				return webhook.Verify(secret, signature, []byte(body), time.Now()) == nil
			}
			if sample.program != "" {
				program := need(t, sample.program)
				h.write(sample.file, string(regexp.MustCompile("(?s)```" + sample.language + "\n(.*?)```").FindSubmatch(manual)[1]), sample.call)
				verify = func(secret, signature, body string) bool {
					out, err := exec.Command(program, h.path(sample.file), secret, signature, body).Output()
					must(t, err)
					return string(out) == "true\n"
				}
			}
			hook := newReceiver(t)
			h.env = append(h.env, "SHEAF_WEBHOOK_SECRET=whsec_1")
			h.run(0, "run", newSite(t, nil).URL, "--name", "café", "--webhook", hook.URL)
			sent := hook.await(t, 1)[0]
			signature := sent.header.Get("Sheaf-Signature")
			equal(t, "real", verify("whsec_1", signature, sent.body), true)
			equal(t, "altered", verify("whsec_1", signature, sent.body+" "), false)
			equal(t, "another secret", verify("whsec_2", signature, sent.body), false)
			equal(t, "old", verify("whsec_1", webhook.Sign("whsec_1", []byte(sent.body), time.Now().Add(-6*time.Minute)), sent.body), false)
			equal(t, "malformed", verify("whsec_1", "t=é,v1=", sent.body), false)
		})
	}
}
