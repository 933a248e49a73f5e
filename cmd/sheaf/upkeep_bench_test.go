package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/store"
)

// BenchmarkUpkeep times the commands that change a whole job, and how long they hold up another process that writes
// every 5 ms. A hundred of the job's items have failed, or with "all" every one.
func BenchmarkUpkeep(b *testing.B) {
	for _, items := range []int{10_000, 1_000_000} {
		for _, c := range []struct {
			name    string
			failed  int // how many of the items; negative leaves the job open and unworked
			prepare []string
			command []string
			code    int
		}{
			{name: "list", failed: 100, command: []string{"list"}},
			{name: "append-one", failed: -1, command: []string{"append", "big", "http://a.test/"}},
			{name: "append-all", failed: -1, command: []string{"append", "big", "urls.txt"}},
			{name: "cancel", failed: -1, command: []string{"cancel", "big"}},
			{name: "retry", failed: 100, command: []string{"retry", "big", "-o", "out.jsonl", "--keep", "1h"}},
			{name: "retry-all", failed: items, command: []string{"retry", "big", "-o", "/dev/full"}, code: 1},
			{name: "since", failed: 100, prepare: []string{"results", "big"}, command: []string{"submit", "urls.txt", "--since", "big"}},
			{name: "gc", failed: 100, prepare: []string{"resume", "big", "--keep", "1s"}, command: []string{"gc"}},
			{name: "delete", failed: 100, command: []string{"delete", "big"}},
		} {
			b.Run(fmt.Sprint(c.name, "/", items), func(b *testing.B) {
				for range b.N {
					b.StopTimer()
					h := newHome(b)
					db := h.storeBigJob(items, c.failed)
					if c.prepare != nil {
						p := h.command(c.prepare...)
						p.cmd.Stdout = io.Discard
						p.start().wait()
						time.Sleep(time.Second)
					}
					waits := keepWriting(b, db)
					b.StartTimer()
					h.run(c.code, c.command...)
					b.StopTimer()
					b.ReportMetric(milliseconds(slices.Max(waits())), "longest-wait-ms")
				}
			})
		}
	}
}

// storeBigJob submits the job "big" and gives it results without fetching them.
func (h *home) storeBigJob(items, failed int) *store.Store {
	proxy := newSite(h.t, nil)
	var list []byte
	for i := range items {
		list = fmt.Appendf(list, "http://h%d.test/%d\n", i/10, i)
	}
	must(h.t, os.WriteFile(h.path("urls.txt"), list, 0o644))
	h.run(0, "submit", "urls.txt", "--name", "big", "--proxy", proxy.URL, "--render", "never", fmt.Sprint("--open=", failed < 0))
	db, err := store.Open(h.db())
	must(h.t, err)
	h.t.Cleanup(func() { db.Close() })
	j, err := db.Find("big")
	must(h.t, err)
	var page store.Record
	page.Content.Markdown = []byte("# Page\n\nThe ferry leaves at nine.")
	must(h.t, new(store.Codec).Pack(&page, nil))
	for from := int64(0); failed >= 0 && from < j.NextSeq; {
		pending, err := db.Pending(&j, from, 4096)
		must(h.t, err)
		var records []*store.Record
		for _, item := range pending {
			r := page
			r.Result, r.PageKey, r.AnsweredHost = job.NewResult(j.ID, &item), store.PageKey(&item), item.Host
			if r.Status, r.Attempts, r.FinishedAt = job.ItemSucceeded, 1, time.Now(); item.Seq%int64(items/failed) == 0 {
				r.Status, r.Failure = job.ItemFailed, job.Fail(job.CodeHTTPStatus, "the site answered 403")
			}
			records, from = append(records, &r), item.Seq+1
		}
		_, err = db.Commit(j.No, records)
		must(h.t, err)
	}
	return db
}

// keepWriting writes until waits is called, which gives how long each write took.
func keepWriting(t testing.TB, db *store.Store) (waits func() []time.Duration) {
	other := job.Job{ID: "other", Status: job.Queued, Open: true, Settings: job.Defaults(), SubmittedAt: time.Now()}
	lock, err := db.LockJob(other.ID, 0)
	must(t, err)
	must(t, db.CreateJob(&other))
	var took []time.Duration
	var writer sync.WaitGroup
	stop := make(chan struct{})
	writer.Go(func() {
		defer lock.Release()
		for {
			began := time.Now()
			if _, err := db.Commit(other.No, nil); err != nil {
				t.Error(err)
			}
			took = append(took, time.Since(began))
			select {
			case <-stop:
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	})
	return func() []time.Duration {
		close(stop)
		writer.Wait()
		return took
	}
}
