package api

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

// An idleServer stores jobs, but works none and sends no event, so no URL in a request is ever dialled.
type idleServer struct {
	service *batch.Service
	mux     *http.ServeMux
	key     string
	log     bytes.Buffer
}

func newIdleServer(f *testing.F) *idleServer {
	service, err := batch.Open(filepath.Join(f.TempDir(), "sheaf.db"), batch.Options{})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { service.Close() })
	s := &idleServer{service: service}
	if s.key, err = service.CreateKey(job.Key{Scopes: []job.KeyScope{job.ScopeBatch, job.ScopeRead}}); err != nil {
		f.Fatal(err)
	}
	server := &Server{Site: web.Site{Service: service, Limits: web.DefaultLimits(), Defaults: job.Defaults()}, Patience: time.Minute,
		Log: slog.New(slog.NewTextHandler(&s.log, &slog.HandlerOptions{Level: slog.LevelError}))}
	s.mux = server.mux(f.Context(), server.allDialects()...)
	return s
}

// call fails if the server blames itself, or says that it sends JSON and does not.
func (s *idleServer) call(t testing.TB, method, path, query, body string) *httptest.ResponseRecorder {
	t.Helper()
	request, answer := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.URL.RawQuery = query
	request.Header.Set("Authorization", "Bearer "+s.key)
	s.mux.ServeHTTP(answer, request)
	mediaType := answer.Header().Get("Content-Type")
	if answer.Code >= 500 || strings.HasSuffix(mediaType, "json") && mediaType != "application/x-ndjson" && !json.Valid(answer.Body.Bytes()) {
		t.Fatalf("%s %s: %d %.300s\n%s", method, path, answer.Code, answer.Body, &s.log)
	}
	return answer
}

func (s *idleServer) jobs(t testing.TB) []job.Job {
	jobs, err := s.service.Jobs()
	if err != nil {
		t.Fatal(err)
	}
	return jobs
}

var readingPaths = []string{
	"/v1/batch/ID", "/v1/batch/ID/results", "/v1/batch/ID/tasks/0/content", "/v1/batches/ID", "/api/v1/extract/batch/ID", "/v2/batch/scrape/ID",
	"/v2/batch/scrape/ID/errors", "/v1/batch", "/v1/batches", "/v1/webhooks/deliveries",
}

// FuzzBodies holds that a refusal stores nothing, and that every dialect can show, and cancel can end, what was accepted.
// Fuzz it with -fuzzminimizetime 0: the database makes coverage vary, so minimizing would take all the time.
func FuzzBodies(f *testing.F) {
	paths := []string{"/v1/batch", "/v1/batches", "/api/v1/extract/batch", "/v2/batch/scrape", "/v1/batch/ID/items", "/v1/webhooks"}
	for path, bodies := range [][]string{
		{
			`{"urls": ["a.example"], "response_format": "text", "links": true, "allowed_status_codes": [403], "mode": "auto", "cache": false, "keep": "1h"}`,
			`{"items": [{"url": "a.example", "meta": {"a": [1]}, "screenshot": true, "custom_headers": {"A": "b"}}, 7], "skip_invalid": true, "dedupe": true}`,
			`{"open": true, "name": "a", "since": "a", "extract": {"a": "h1"}, "actions": [{"type": "click", "selector": "a"}], "credit_budget": 1.5}`,
			`{"urls": ["a.example"], "webhook": {"url": "https://a.example", "events": ["batch.item.completed"]}, "proxy": ["socks5://u:p@a.example"], "rate": 2}`,
		},
		{`{"urls": ["a.example"], "formats": ["links"], "browser": {"actions": [{"type": "scroll"}], "waitForSelector": "a"}, "webhook": {"url": "http://a.example", "events": ["batch.completed"]}}`},
		{`{"urls": ["a.example", "a.example", ""], "format": "text", "mode": "ultra", "webhook_url": "https://a.example"}`},
		{
			`{"urls": ["a.example", ""], "formats": [{"type": "rawHtml"}], "waitFor": 1, "maxConcurrency": 2, "webhook": {"url": "https://a.example", "headers": {"A": "b"}, "metadata": {}, "events": ["page"]}}`,
			`{"urls": ["a.example"], "appendToId": "ID", "headers": {"Cookie": "a"}, "headerHosts": ["a.example"], "includeTags": ["p"], "mobile": false}`,
			`{"urls": ["a.example"], "webhook": {"url": "https://a.example", "metadata": ` + strings.Repeat("[", 2000) + strings.Repeat("]", 2000) + `}}`,
		},
		{`{"items": [{"url": "a.example", "external_id": 1, "timeout": "1s", "links": true}]}`},
		{`{"url": "https://a.example", "events": ["batch.failed"]}`},
	} {
		for _, body := range bodies {
			f.Add(uint8(path), body)
		}
	}
	s := newIdleServer(f)
	f.Fuzz(func(t *testing.T, path uint8, body string) {
		if len(s.jobs(t)) == 0 {
			s.call(t, http.MethodPost, "/v1/batch", "", `{"open": true}`)
		}
		id := s.jobs(t)[0].ID
		withID := strings.NewReplacer("/ID", "/"+id, `"ID"`, `"`+id+`"`)
		answer := s.call(t, http.MethodPost, withID.Replace(paths[int(path)%len(paths)]), "", withID.Replace(body))
		jobs := s.jobs(t)
		if answer.Code >= 400 {
			if len(jobs) > 1 || jobs[0].Progress.Total > 0 {
				t.Errorf("a refused call was stored: %s", answer.Body)
			}
			return
		}
		for _, j := range jobs {
			s.call(t, http.MethodPost, "/v1/batch/"+j.ID+"/cancel", "", "")
			for _, path := range readingPaths {
				s.call(t, http.MethodGet, strings.Replace(path, "ID", j.ID, 1), "items=true", "")
			}
			if err := s.service.Delete(j, false); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func FuzzQueries(f *testing.F) {
	for path := range readingPaths {
		f.Add(uint8(path), "limit=1&cursor=1&status=failed,skipped&items=true&from=1&skip=1&include_content=no&format=html")
		f.Add(uint8(path), "limit=100&cursor=9223372036854775807&from=4294967295&skip=4294967295&after=4294967295&job=%00&items=1")
	}
	s := newIdleServer(f)
	s.call(f, http.MethodPost, "/v1/batch", "", `{"urls": ["a.example", "b.example", "c.example"]}`)
	id := s.jobs(f)[0].ID
	s.call(f, http.MethodPost, "/v1/batch/"+id+"/cancel", "", "")
	f.Fuzz(func(t *testing.T, path uint8, query string) {
		s.call(t, http.MethodGet, strings.Replace(readingPaths[int(path)%len(readingPaths)], "ID", id, 1), query, "")
	})
}
