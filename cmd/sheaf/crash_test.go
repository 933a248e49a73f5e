//go:build unix

package main

import (
	"database/sql"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

func (h *home) openDB() *sql.DB {
	db, err := sql.Open("sqlite", h.db()+"?_pragma=busy_timeout(60000)")
	must(h.t, err)
	h.t.Cleanup(func() { db.Close() })
	return db
}

func TestOfTwoCopiesOneWorksAndTheOtherExits5(t *testing.T) {
	h, all := newHome(t), newGate(0)
	s := newSite(t, all.serve)
	command := []string{"run", h.write("urls.txt", s.urls(100)...), "-o", "out.jsonl"}
	worker, refused := h.start(command...), h.start(command...)
	select {
	case <-worker.ended:
		worker, refused = refused, worker
	case <-refused.ended:
	case <-time.After(patience):
	}
	refused.exits(5).says("another process")
	all.open()
	worker.exits(0)
	eachOnce(t, h.lines("out.jsonl"), 100)
	equal(t, "requests", s.requests(), 100)
}

func TestANameOrAnOutputInUseIsRefused(t *testing.T) {
	h, all := newHome(t), newGate(0)
	s := newSite(t, all.serve)
	first := h.start("run", s.URL+"/1", "--name", "night", "-o", "out.jsonl")
	eventually(t, "the job has started", func() bool { return s.requests() > 0 })
	h.run(5, "run", s.URL+"/2", "--name", "night").says(`"night"`)
	h.run(5, "run", s.URL+"/2", "-o", "out.jsonl", "--db", "other.db").says("out.jsonl")
	h.run(5, "resume", "night")
	h.run(5, "delete", "night")
	all.open()
	first.exits(0)
	eachOnce(t, h.lines("out.jsonl"), 1)
}

func TestTheFirstSignalDrainsAndSaysHowToResume(t *testing.T) {
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		t.Run(signal.String(), func(t *testing.T) {
			h, all := newHome(t), newGate(0)
			s := newSite(t, all.serve)
			p := h.start("run", h.write("urls.txt", s.urls(50)...), "-o", "out.jsonl", "-c", "2")
			eventually(t, "two are in flight", func() bool { return s.requests() == 2 })
			must(t, p.cmd.Process.Signal(signal))
			eventually(t, "it drains", func() bool { return strings.Contains(p.stderr.String(), "finishing the requests") })
			id := h.status("last").ID
			all.open()
			p.exits(code).says("sheaf resume " + id)
			eachOnce(t, h.lines("out.jsonl"), 2)

			h.run(0, "resume")
			eachOnce(t, h.lines("out.jsonl"), 50)
			equal(t, "requests", s.requests(), 50)
		})
	}
}

func TestTheSecondSignalExitsAtOnce(t *testing.T) {
	h := newHome(t)
	s := newSite(t, newGate(0).serve)
	p := h.start("run", s.URL, "--timeout", "1h")
	eventually(t, "it is in flight", func() bool { return s.requests() == 1 })
	must(t, p.cmd.Process.Signal(os.Interrupt))
	eventually(t, "it drains", func() bool { return strings.Contains(p.stderr.String(), "finishing the requests") })
	must(t, p.cmd.Process.Signal(os.Interrupt))
	p.exits(130)
}

func TestWhenTheReaderGoesAwayTheNextRunIsANewJob(t *testing.T) {
	h := newHome(t)
	s := newSite(t, nil)
	reader, writer, err := os.Pipe()
	must(t, err)
	reader.Close()
	defer writer.Close()
	p := h.command("run", h.write("urls.txt", s.urls(20)...))
	p.cmd.Stdout = writer
	equal(t, "stderr", p.start().exits(141).stderr.String(), "")

	eachOnce(t, h.run(0, "run", "urls.txt").lines(), 20)
	jobs := h.jobs()
	equal(t, "jobs", len(jobs), 2)
	eachOnce(t, h.run(0, "resume", jobs[1].ID).lines(), 20)
}

func TestAStaleJobIsResumedOnlyWhenAskedFor(t *testing.T) {
	h, second := newHome(t), newGate(1)
	s := newSite(t, second.serve)
	command := []string{"run", h.write("urls.txt", s.urls(2)...)}
	crash := func() string {
		p := h.start(append(command, "--fresh")...)
		eventually(t, "one result is out", func() bool { return p.stdout.String() != "" })
		p.kill()
		_, err := h.openDB().Exec("UPDATE jobs SET started_at = started_at - ?1, active_at = active_at - ?1", (13 * time.Hour).Milliseconds())
		must(t, err)
		return h.status("last").ID
	}
	older, newer := crash(), crash()
	second.open()
	h.run(0, append(command, "--resume")...).says("resuming job " + newer)
	equal(t, "requests for the first page", s.hitsOn("/0"), 2)

	h.run(0, "delete", newer)
	h.run(0, command...).says("starting a new job", older)
	equal(t, "requests for the first page", s.hitsOn("/0"), 3)
}

func TestAnOldJobIsNotResumedOverANewerOutputUnasked(t *testing.T) {
	h, second := newHome(t), newGate(1)
	s := newSite(t, second.serve)
	h.run(0, "submit", h.write("urls.txt", s.urls(2)...), "-o", "out.jsonl")
	p := h.start("resume")
	eventually(t, "it has started", func() bool { return s.requests() == 2 })
	p.kill()
	second.open()
	h.run(0, "run", "urls.txt", "-o", "out.jsonl", "--fresh")
	newer := h.read("out.jsonl")
	h.run(4, "resume").says("a newer job")
	h.serve()
	h.run(0, "wait", strings.TrimSpace(h.run(0, "submit", s.URL, "--priority", "0").stdout.String()))
	equal(t, "output", h.read("out.jsonl"), newer)
}

func TestShardsAddUpToTheListWithOneKilledAndRestarted(t *testing.T) {
	h, half := newHome(t), newGate(5)
	var urls []string
	for range 30 {
		urls = append(urls, newSite(t, half.serve).urls(10)...)
	}
	h.write("urls.txt", urls...)
	shard := func(i int) *process {
		return h.start("run", "urls.txt", "--shard", fmt.Sprint(i, "/3"), "-o", fmt.Sprint(i, ".jsonl"), "-c", "300")
	}
	shards := []*process{shard(0), shard(1), shard(2)}
	eventually(t, "the shard has results", func() bool { return exists(h.path("1.jsonl")) && h.read("1.jsonl") != "" })
	shards[1].kill()
	half.open()
	shards[1] = shard(1)

	var all []line
	shardOf := map[string]int{}
	for i, p := range shards {
		p.exits(0)
		for _, l := range h.lines(fmt.Sprint(i, ".jsonl")) {
			host := strings.Split(l.URL, "/")[2]
			if other, seen := shardOf[host]; seen && other != i {
				t.Fatalf("%s is in shards %d and %d", host, other, i)
			}
			shardOf[host], all = i, append(all, l)
		}
	}
	for i, l := range eachOnce(t, all, len(urls)) {
		equal(t, "url", l.URL, urls[i])
	}
}
