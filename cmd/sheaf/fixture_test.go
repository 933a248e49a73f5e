//go:build unix

package main

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
)

// A fixture is a database that an earlier version wrote, with what that version said of it. There is one for each format.
func fixturePath(format int) string { return fmt.Sprintf("testdata/format%d.zip", format) }

// migrationSums leaves comments and spacing out, which may change.
func migrationSums(t testing.TB) (sums []string) {
	files, err := filepath.Glob("../../store/migrations/*.sql")
	must(t, err)
	for _, file := range files {
		script, err := os.ReadFile(file)
		must(t, err)
		words := strings.Fields(regexp.MustCompile("--.*").ReplaceAllString(string(script), ""))
		sums = append(sums, fmt.Sprintf("%x %s", sha256.Sum256([]byte(strings.Join(words, " "))), filepath.Base(file)))
	}
	return sums
}

// A fixtureWeb plays shop.test and hook.test as a proxy, so that the stored URLs need no port.
type fixtureWeb struct {
	shop    *site
	hook    *receiver
	price   atomic.Int64
	holding atomic.Bool // /held never answers
}

func (h *home) useFixtureWeb() *fixtureWeb {
	web := &fixtureWeb{hook: newReceiver(h.t)}
	web.shop = newSite(h.t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Host == "hook.test":
			web.hook.Config.Handler.ServeHTTP(w, r)
		case r.URL.Path == "/held" && web.holding.Load():
			<-r.Context().Done()
		default:
			serveFixtureShop(w, r, web.price.Load())
		}
	})
	h.env = append(h.env, "HTTP_PROXY="+web.shop.URL, "HTTPS_PROXY="+web.shop.URL)
	return web
}

// fixtureQuestions gives commands that change nothing, by the name of the file that keeps their answer.
func (h *home) fixtureQuestions() map[string][]string {
	questions := map[string][]string{"jobs.json": {"list", "--json"}, "keys.json": {"keys", "list", "--json"}, "secret.txt": {"webhooks", "secret"}}
	var jobs []struct {
		ID       string
		Expired  bool `json:"results_expired"`
		Progress struct{ Completed int }
	}
	must(h.t, json.Unmarshal([]byte(h.run(0, "list", "--json").stdout.String()), &jobs))
	for _, j := range jobs {
		if !j.Expired && j.Progress.Completed > 0 {
			questions[j.ID+".jsonl"] = []string{"results", j.ID}
		}
	}
	return questions
}

// stillHolds checks that JSON has all that it had. It may have gained members.
func stillHolds(t testing.TB, path string, was, is json.RawMessage) {
	t.Helper()
	var wasObject, isObject map[string]json.RawMessage
	var wasList, isList []json.RawMessage
	switch {
	case json.Unmarshal(was, &wasObject) == nil && json.Unmarshal(is, &isObject) == nil && wasObject != nil:
		delete(wasObject, "spent") // of this month
		for name := range wasObject {
			stillHolds(t, path+"."+name, wasObject[name], isObject[name])
		}
	case json.Unmarshal(was, &wasList) == nil && json.Unmarshal(is, &isList) == nil && len(wasList) == len(isList):
		for i := range wasList {
			stillHolds(t, fmt.Sprint(path, ".", i), wasList[i], isList[i])
		}
	default:
		equal(t, path, string(is), string(was))
	}
}

func TestTheDatabasesOfEarlierVersionsOpenWhole(t *testing.T) {
	sums := migrationSums(t)
	for format := 1; format <= len(sums) || exists(fixturePath(format)); format++ {
		t.Run(fmt.Sprint("format", format), func(t *testing.T) {
			h := newHome(t)
			archive, err := zip.OpenReader(fixturePath(format))
			if err != nil {
				t.Fatalf("%v; a migration needs its fixture: go test ./cmd/sheaf -run MakeFixture -fixture", err)
			}
			defer archive.Close()
			must(t, os.CopyFS(h.path("fixture"), archive))
			if h.read("fixture/migrations.txt") != strings.Join(sums[:min(format, len(sums))], "\n")+"\n" {
				t.Fatal("a migration that databases have been through was changed; put it back, and add a new one")
			}
			h.putDatabase([]byte(h.read("fixture/sheaf.db")))
			web := h.useFixtureWeb()
			h.givesTheSameAnswers()
			h.goesOnWithItsWork(web)
			h.servesItsClients()
			h.leavesNothingBehind()
		})
	}
}

func (h *home) givesTheSameAnswers() {
	questions := h.fixtureQuestions()
	results, err := filepath.Glob(h.path("fixture/*.jsonl"))
	must(h.t, err)
	equal(h.t, "jobs with results", len(questions)-3, len(results))
	for name, command := range questions {
		if was, is := h.read("fixture/"+name), h.run(0, command...).stdout.String(); filepath.Ext(name) == ".json" {
			stillHolds(h.t, name, json.RawMessage(was), json.RawMessage(is))
		} else {
			equal(h.t, name, is, was)
		}
	}
	h.run(4, "results", "expired").says("expired")
}

func (h *home) goesOnWithItsWork(web *fixtureWeb) {
	t := h.t
	lines := eachOnce(t, h.run(0, append(interruptedCommand(), "--resume")...).says("resuming job").lines(), 3)
	equal(t, "requests for the page that was stored", web.shop.hitsOn("/1"), 0)
	equal(t, "the member's page", lines[2].Result.HTML, "<p>Welcome, ada")
	web.hook.await(t, 1)[0].signedWith(strings.TrimSpace(h.read("fixture/secret.txt")), "Sheaf-Signature").has("event job.name", "batch.completed announced")

	h.run(0, "append", "open", "http://shop.test/2", "http://shop.test/1").says("added 1 item")
	h.run(0, "close", "open")
	for name, items := range map[string]int{"queued": 1, "paused": 1, "open": 2} {
		eachOnce(t, h.run(0, "resume", name, "-o", "-").lines(), items)
	}
	equal(t, "attempts", eachOnce(t, h.run(3, "retry", "retried").lines(), 2)[1].Attempts, 3)
	eachOnce(t, h.run(0, "retry", "budget", "--skipped", "--credit-budget", "none").lines(), 3)

	web.price.Store(5)
	equal(t, "changes", changes(h.run(3, append(nightlyCommand(), shopURLs("3 4")...)...).lines()),
		"0:unchanged 1:changed 2:ERR::UPSTREAM::HTTP_STATUS 3:unchanged 4:unchanged 5:new")
}

func (h *home) servesItsClients() {
	word := func(name string) string { return strings.TrimSpace(h.read("fixture/" + name)) }
	s := h.serve("--allow-private").as(word("key.txt"))
	s.as(word("revoked.txt")).call(401, "GET /v1/batch")
	s.call(200, "GET /v1/webhooks").has("webhooks.#", "1")
	s.call(200, "GET /v1/webhooks/deliveries").has("deliveries.0.status", "delivered")
	dialects, err := filepath.Glob(h.path("fixture/dialects-*"))
	must(h.t, err)
	equal(h.t, "dialects", len(dialects), 3)
	for _, file := range dialects {
		equal(h.t, "completed", strings.Contains(s.call(200, "GET "+word(filepath.Base(file))).body, `"completed"`), true)
	}
	open := "/v1/batch/" + h.status("api-open").ID
	s.call(200, "POST "+open+"/items", `{"urls": [%q]}`, newSite(h.t, nil).URL)
	s.call(200, "POST "+open+"/close")
	s.await(open, "status progress.succeeded", "completed 3")
	s.kill()
}
