//go:build unix

package main

import (
	"fmt"
	"os"
	"path"
	"testing"
)

// copyJob gives the database so many more jobs like its first, each with a delivered event and no items.
func (h *home) copyJob(copies int) {
	db := h.openDB()
	var columns string
	must(h.t, db.QueryRow("SELECT group_concat(name) FROM pragma_table_info('jobs') WHERE name NOT IN ('no', 'id')").Scan(&columns))
	_, err := db.Exec(fmt.Sprintf(`WITH RECURSIVE copy(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM copy WHERE n < %d)
		INSERT INTO jobs (id, %[2]s) SELECT lower(hex(randomblob(6))), %[2]s FROM jobs, copy WHERE no = 1 AND n > 0;
		INSERT INTO outbox (job, round, event, status, created_at) SELECT no, 0, 'batch.completed', 'delivered', 1 FROM jobs WHERE no > 1;
		PRAGMA wal_checkpoint(TRUNCATE)`, copies, columns))
	must(h.t, err)
}

type chore struct {
	name string
	do   func()
}

// agedServer has a database in which so many jobs have come and expired. The chores are small things to do with it.
func agedServer(t testing.TB, jobs int) (*server, []chore) {
	h, site := newHome(t), newSite(t, nil)
	s := h.serve("--allow-private")
	endpoint := s.call(201, "POST /v1/webhooks", `{"url": %q}`, site.URL).get("id")
	oldest := s.submit(`{"urls": [%q], "keep": 0, "webhook_endpoint_id": %q}`, site.URL, endpoint)
	s.await(oldest, "webhook.status", "delivered")
	eventually(t, "it is swept", func() bool {
		h.run(0, "gc")
		return queryNumber(t, h.openDB(), "SELECT expired FROM jobs") == 2
	})
	h.copyJob(jobs - 1)
	get := func(path string) func() { return func() { s.call(200, "GET "+path) } }
	work := func(settings string) func() {
		return func() { s.await(s.submit(`{"urls": [%q]%s}`, site.URL, settings), "status", "completed") }
	}
	return s, []chore{
		{"status", get(oldest)}, {"list", get("/v1/batch")}, {"list-failed", get("/v1/batch?status=failed")}, {"list-paused", get("/v1/batches?status=paused")},
		{"metrics", get("/metrics")}, {"job-deliveries", get("/v1/webhooks/deliveries?job=" + path.Base(oldest))},
		{"endpoint-deliveries", get("/v1/webhooks/" + endpoint + "/deliveries")}, {"job", work("")}, {"job-since", work(`, "name": "a", "since": "a"`)},
		{"cli-status", func() { h.run(0, "status", path.Base(oldest)[:10]) }},
		{"cli-run", func() { h.run(0, "run", site.URL) }},
	}
}

// The count of bytes read stands in for time, which no test measures.
func TestAServerDoesNotReadTheRowsOfLongExpiredJobs(t *testing.T) {
	s, chores := agedServer(t, 5000) // 5 MB of rows, of which SQLite keeps 2 in memory
	bytesRead := func() (n int) {
		counts, err := os.ReadFile(fmt.Sprintf("/proc/%d/io", s.cmd.Process.Pid))
		if err != nil {
			t.Skip("this system does not count what a process reads")
		}
		_, err = fmt.Sscanf(string(counts), "rchar: %d", &n)
		must(t, err)
		return n
	}
	for _, chore := range chores {
		before := bytesRead()
		if chore.do(); bytesRead()-before > 2<<20 {
			t.Errorf("%s: the server read %d bytes", chore.name, bytesRead()-before)
		}
	}
}
