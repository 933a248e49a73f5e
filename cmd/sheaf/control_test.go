package main

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestPauseAndCancelFromAnotherProcessKeepWhatIsInFlight(t *testing.T) {
	h, third := newHome(t), newGate(2)
	s := newSite(t, third.serve)
	worker := h.start("run", h.write("urls.txt", s.urls(10)...), "-o", "out.jsonl", "-c", "1")
	eventually(t, "the third is in flight", func() bool { return s.requests() == 3 })
	follower := h.start("results", "last", "--follow")
	h.run(11, "wait", "last", "--max-wait", "10ms")
	h.run(0, "pause", "last")
	h.run(11, "wait", "last")
	follower.exits(11)
	time.Sleep(time.Second) // a command takes effect within a second
	third.open()
	worker.exits(11).says("paused", "sheaf resume")
	eachOnce(t, h.lines("out.jsonl"), 3)

	worker = h.start("resume", "--rate", "0.001")
	eventually(t, "the fourth has ended", func() bool { return h.status("last").Progress.Completed == 4 })
	follower = h.start("results", "last", "--follow")
	h.run(0, "cancel", "last")
	worker.exits(4)
	h.run(4, "wait", "last")
	h.run(4, "cancel", "last").says("already cancelled")
	equal(t, "cancelled", countStatus(eachOnce(t, h.lines("out.jsonl"), 10), "cancelled"), 6)
	eachOnce(t, follower.exits(0).lines(), 10)

	h.run(0, "retry", "last", "--skipped", "--rate", "none")
	equal(t, "succeeded", countStatus(eachOnce(t, h.lines("out.jsonl"), 10), "succeeded"), 10)
	equal(t, "requests", s.requests(), 10)
}

func TestCancelAndCloseFinishAJobThatNobodyWorks(t *testing.T) {
	h := newHome(t)
	s := newSite(t, nil)
	id := strings.TrimSuffix(h.run(0, "submit", h.write("urls.txt", s.urls(3)...)).stdout.String(), "\n")
	h.run(4, "retry", id).says("sheaf resume")
	h.run(4, "append", id, s.URL).says("not open")
	h.run(0, "cancel", id[:6])
	equal(t, "cancelled", countStatus(h.run(0, "results", id).lines(), "cancelled"), 3)

	h.run(0, "submit", "--open", "--name", "feed")
	h.run(0, "close", "feed")
	equal(t, "status", h.status("feed").Status, "completed")
	equal(t, "requests", s.requests(), 0)
}

func TestAnOpenJobTakesItemsUntilItIsClosed(t *testing.T) {
	h := newHome(t)
	s := newSite(t, nil)
	urls := s.urls(6)
	worker := h.start("run", urls[0], "--open", "--dedupe", "--name", "feed", "--ordered")
	eventually(t, "the first result is out", func() bool { return worker.stdout.String() != "" })
	h.run(2, "append", "feed", h.write("bad.txt", urls[1], "http://")).says("bad.txt:2")
	h.run(0, "append", "feed", h.write("more.txt", urls[1:]...), urls[0]).says("added 5 items")
	eventually(t, "they have ended", func() bool { return h.status("feed").Progress.Completed == 6 })
	equal(t, "status", h.status("feed").Status, "running")
	h.run(0, "close", "feed")
	eachOnce(t, worker.exits(0).lines(), 6)
	equal(t, "requests", s.requests(), 6)
}

func TestResumeAllGoesByPriority(t *testing.T) {
	h := newHome(t)
	var mu sync.Mutex
	var order string
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		order += r.URL.Path
		servePage(w, r)
	})
	for _, priority := range []string{"100", "900", "5"} {
		h.run(0, "submit", s.URL+"/"+priority, "--priority", priority, "-o", priority+".jsonl")
	}
	h.run(0, "resume", "--all")
	mu.Lock()
	defer mu.Unlock()
	equal(t, "order", order, "/900/100/5")
	equal(t, "url", h.lines("5.jsonl")[0].URL, s.URL+"/5")
	equal(t, "stderr", h.run(0, "resume", "--all", "--quiet").stderr.String(), "")
}

func TestRetryKeepsCountingAndTakesNewCredentials(t *testing.T) {
	h := newHome(t)
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		if pageNumber(r) == 1 && r.Header.Get("Cookie") != "session=new" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		servePage(w, r)
	})
	h.run(3, "run", h.write("urls.txt", s.urls(3)...), "-o", "out.jsonl", "-H", "Cookie: session=old")
	h.run(3, "retry", "last")
	h.run(0, "retry", "last", "-H", "Cookie: session=new")
	equal(t, "attempts", eachOnce(t, h.lines("out.jsonl"), 3)[1].Attempts, 3)
	equal(t, "requests", s.requests(), 5)
	equal(t, "credits", h.status("last").Progress.Credits, 3)
}

func TestACreditBudgetChargesOnlySuccessesAndLeavesTheRestForLater(t *testing.T) {
	h := newHome(t)
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		if pageNumber(r) < 3 {
			w.WriteHeader(http.StatusForbidden)
		}
		servePage(w, r)
	})
	h.run(3, "run", h.write("urls.txt", s.urls(40)...), "-o", "out.jsonl", "--credit-budget", "10", "--per-host", "64").says("--skipped")
	j := h.status("last")
	equal(t, "job", fmt.Sprint(j.Status, " ", j.StoppedReason, " ", j.Progress.Credits, j.Progress.Failed, j.Progress.Skipped), "completed credit_budget 10 3 27")
	equal(t, "requests", s.requests(), 13)

	h.run(4, "retry", "last", "--skipped").says("--credit-budget")
	h.run(3, "retry", "last", "--skipped", "--credit-budget", "37")
	equal(t, "succeeded", countStatus(eachOnce(t, h.lines("out.jsonl"), 40), "succeeded"), 37)
	equal(t, "stopped_reason", h.status("last").StoppedReason, "")
}

func TestTheOtherBudgetsStopAJob(t *testing.T) {
	t.Run("failures", func(t *testing.T) {
		h := newHome(t)
		s := newSite(t, nil)
		lines := h.run(4, "run", h.write("urls.txt", s.urls(50)...), "--require", "table", "--failure-threshold", "3", "-c", "1").lines()
		equal(t, "failed", countStatus(eachOnce(t, lines, 50), "failed"), 3)
		equal(t, "requests", s.requests(), 3)
		j := h.status("last")
		equal(t, "job", j.Status+" "+j.StoppedReason, "failed failure_threshold")
	})
	t.Run("time", func(t *testing.T) {
		h := newHome(t)
		s := newSite(t, newGate(0).serve)
		lines := h.run(3, "run", h.write("urls.txt", s.urls(50)...), "--max-duration", "200ms", "--timeout", "1h").lines()
		equal(t, "skipped", countStatus(eachOnce(t, lines, 50), "skipped"), 50)
		equal(t, "stopped_reason", h.status("last").StoppedReason, "time_limit")
	})
	t.Run("bytes", func(t *testing.T) {
		h := newHome(t)
		s := newSite(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("x", 1000)) })
		lines := h.run(3, "run", h.write("urls.txt", s.urls(200)...), "--max-bytes", "5.5kB").lines()
		equal(t, "succeeded", countStatus(eachOnce(t, lines, 200), "succeeded"), 5)
		j := h.status("last")
		equal(t, "job", fmt.Sprint(j.StoppedReason, " ", j.Progress.ContentBytes), "storage_limit 5000")
	})
}

func TestDeleteWithForceEndsTheWorker(t *testing.T) {
	h := newHome(t)
	s := newSite(t, nil)
	worker := h.start("run", h.write("urls.txt", s.urls(5)...), "--rate", "0.001")
	eventually(t, "the job has started", func() bool { return s.requests() == 1 })
	h.run(0, "delete", "last", "--force")
	worker.exits(4)
	equal(t, "jobs", len(h.jobs()), 0)
}
