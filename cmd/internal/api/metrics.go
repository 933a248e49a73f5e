package api

import (
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"runtime"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

type health struct {
	Status  string `json:"status"`
	Version string `json:"version"`
}

// ownRoutes are those about the server itself.
func (s *Server) ownRoutes() web.Dialect {
	return web.Dialect{Name: "server", Routes: []web.Route{
		{Pattern: "GET /healthz", Summary: "Say whether the server can read its database", Response: reflect.TypeFor[health](), OneJob: true,
			Handle: func(c *web.Call) error {
				if _, err := c.Service.JobsOfKey(batch.AnyKey, "", 0, 1); err != nil {
					return err
				}
				return web.Reply(c, health{"ok", job.Version()})
			}},
		{Pattern: "GET /openapi.json", Summary: "Describe this API", MediaType: "application/json", OneJob: true, Handle: s.describe},
		{Pattern: "GET /metrics", Summary: "Give metrics for Prometheus", Scope: job.ScopeRead, MediaType: "text/plain", OneJob: true, Handle: s.metrics},
	}}
}

// answerCounts counts the calls by their labels.
type answerCounts struct {
	mu     sync.Mutex
	counts map[string]int64
}

func (a *answerCounts) add(route string, status int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.counts == nil {
		a.counts = map[string]int64{}
	}
	a.counts[fmt.Sprintf(`{route=%q,status="%d"}`, route, status)]++
}

func (a *answerCounts) all() map[string]int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return maps.Clone(a.counts)
}

func (s *Server) metrics(c *web.Call) error {
	if c.Confined() {
		return web.NewProblem(web.InsufficientScope, "the metrics are about all jobs, and this key sees only its own")
	}
	jobs, sum, err := c.Service.Counts()
	if err != nil {
		return err
	}
	var text []byte
	family := func(name, kind, help string, byLabels map[string]int64) {
		text = fmt.Appendf(text, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
		for _, labels := range slices.Sorted(maps.Keys(byLabels)) {
			text = fmt.Appendf(text, "%s%s %d\n", name, labels, byLabels[labels])
		}
	}
	byStatus := map[string]int64{}
	for _, status := range job.AllStatuses() {
		byStatus[fmt.Sprintf("{status=%q}", status)] = jobs[status]
	}
	family("sheaf_jobs", "gauge", "Jobs in the database, but for those whose content has been cleared away.", byStatus)
	family("sheaf_items", "gauge", "Items of those jobs.", map[string]int64{
		`{status="pending"}`: sum.Remaining(), `{status="succeeded"}`: sum.Succeeded, `{status="failed"}`: sum.Failed,
		`{status="skipped"}`: sum.Skipped, `{status="cancelled"}`: sum.Cancelled,
	})
	family("sheaf_page_bytes", "gauge", "Decoded size of the pages of those jobs.", map[string]int64{"": sum.Bytes})
	family("sheaf_api_calls_total", "counter", "Calls that this process has answered.", s.answers.all())
	family("go_goroutines", "gauge", "Goroutines of this process.", map[string]int64{"": int64(runtime.NumGoroutine())})
	return web.SendBytes(c.W, http.StatusOK, "text/plain; version=0.0.4; charset=utf-8", text)
}
