//go:build unix

package main

import (
	"compress/gzip"
	"database/sql"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
)

func (h *home) openDB() *sql.DB {
	db, err := sql.Open("sqlite", h.db()+"?_pragma=busy_timeout(60000)")
	must(h.t, err)
	h.t.Cleanup(func() { db.Close() })
	return db
}

// committedURLs also checks that the database is sound, and that its counters equal its rows.
func (h *home) committedURLs() (urls []string) {
	h.t.Helper()
	if !exists(h.db()) {
		return nil
	}
	db := h.openDB()
	defer db.Close()
	var integrity string
	var version, counted int
	must(h.t, db.QueryRow("SELECT * FROM pragma_integrity_check, pragma_user_version").Scan(&integrity, &version))
	if equal(h.t, "integrity", integrity, "ok"); version == 0 {
		return nil
	}
	rows, err := db.Query("SELECT url FROM item_list WHERE status != 'pending'")
	must(h.t, err)
	for rows.Next() {
		var url string
		must(h.t, rows.Scan(&url))
		urls = append(urls, url)
	}
	must(h.t, rows.Err())
	must(h.t, db.QueryRow("SELECT total(succeeded + failed + skipped + cancelled) FROM job_list").Scan(&counted))
	equal(h.t, "counters", counted, len(urls))
	return urls
}

func TestTwentyKillsLoseNothingAndRefetchNothingCommitted(t *testing.T) {
	h := newHome(t)
	const items, kills = 3000, 20
	// The last page is held back, so that no run can finish before it is killed.
	last := newGate(items - 1)
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(2 * time.Millisecond)
		last.serve(w, r)
	})
	command := []string{"run", h.write("urls.txt", s.urls(items)...), "-o", "out.jsonl", "--render", "never", "--timeout", "10m"}

	random := rand.New(rand.NewPCG(20, 0))
	hitsAtCommit := map[string]int{}
	for kill := range kills {
		before, p := s.requests(), h.start(command...)
		// A third of the kills fall in the start: the migration, the import, or the rewriting of the output.
		if kill%3 == 0 {
			time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
		} else if more := 1 + random.IntN(items/kills); len(hitsAtCommit)+more < items {
			eventually(t, "more is fetched", func() bool { return s.requests() >= before+more })
		}
		p.kill()
		for _, url := range h.committedURLs() {
			if path := strings.TrimPrefix(url, s.URL); hitsAtCommit[path] == 0 {
				hitsAtCommit[path] = s.hitsOn(path)
			}
		}
	}
	last.open()
	h.run(0, command...).says("resuming job")

	for _, l := range eachOnce(t, h.lines("out.jsonl"), items) {
		equal(t, "content", l.Result.Markdown, fmt.Sprintf("# Page %d\n\nThe ferry leaves at nine.", l.Seq))
		equal(t, "attempts", l.Attempts, 1)
	}
	if len(hitsAtCommit) == 0 {
		t.Fatal("no kill came after a commit")
	}
	for path, hits := range hitsAtCommit {
		// A request that a killed run had sent may be counted late, but only a second fetch can add to a later count.
		equal(t, "requests for the committed "+path, s.hitsOn(path), hits)
	}
	equal(t, "jobs", len(h.jobs()), 1)
	t.Logf("%d items took %d requests over %d kills", items, s.requests(), kills)
}

func TestEveryOutputFormHoldsEachResultOnceAfterAKill(t *testing.T) {
	const items = 120
	decompressed := func(open func(io.Reader) (io.Reader, error)) func(*home, string) []line {
		return func(h *home, name string) []line {
			r, err := open(strings.NewReader(h.read(name)))
			must(h.t, err)
			text, err := io.ReadAll(r)
			must(h.t, err)
			return parseLines(h.t, string(text))
		}
	}
	for _, form := range []struct {
		flags []string
		read  func(*home, string) []line
	}{
		{[]string{"-o", "ordered.jsonl", "--ordered"}, func(h *home, name string) []line {
			lines := h.lines(name)
			for i, l := range lines {
				equal(h.t, "order", l.Seq, i)
			}
			return lines
		}},
		{[]string{"-o", "out.jsonl.gz"}, decompressed(func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) })},
		{[]string{"-o", "out.jsonl.zst"}, decompressed(func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) })},
		{[]string{"-o", "out.csv"}, readCSV},
		{[]string{"--output-dir", "pages"}, readFolder},
	} {
		t.Run(form.flags[1], func(t *testing.T) {
			h, half := newHome(t), newGate(items/2)
			s := newSite(t, half.serve)
			command := append([]string{"run", h.write("urls.txt", s.urls(items)...), "--render", "never"}, form.flags...)
			p := h.start(command...)
			eventually(t, "the job has started", func() bool { return s.requests() > 0 })
			eventually(t, "half is committed", func() bool { return h.status("last").Progress.Completed == items/2 })
			p.kill()
			half.open()
			h.run(0, command...)
			for _, l := range eachOnce(t, form.read(h, form.flags[1]), items) {
				equal(t, "heading", strings.Split(l.Result.Markdown, "\n")[0], fmt.Sprint("# Page ", l.Seq))
			}
			equal(t, "requests for a committed page", s.hitsOn("/0"), 1)
		})
	}
}

func readCSV(h *home, name string) (lines []line) {
	rows, err := csv.NewReader(strings.NewReader(h.read(name))).ReadAll()
	must(h.t, err)
	for _, row := range rows[1:] {
		var l line
		for i, column := range rows[0] {
			switch column {
			case "seq":
				l.Seq, err = strconv.Atoi(row[i])
				must(h.t, err)
			case "markdown":
				l.Result.Markdown = row[i]
			}
		}
		lines = append(lines, l)
	}
	return lines
}

func readFolder(h *home, name string) (lines []line) {
	for raw := range strings.Lines(h.read(name + "/index.jsonl")) {
		var entry struct {
			line
			Files struct{ Markdown string }
		}
		must(h.t, json.Unmarshal([]byte(raw), &entry))
		entry.Result.Markdown = h.read(name + "/" + entry.Files.Markdown)
		lines = append(lines, entry.line)
	}
	return lines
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

func TestAFullDiskUnderTheOutputExits1AndCanBeResumed(t *testing.T) {
	h := newHome(t)
	if !exists("/dev/full") {
		t.Skip("this system has no /dev/full")
	}
	s := newSite(t, nil)
	h.run(1, "run", h.write("urls.txt", s.urls(5)...), "-o", "/dev/full").says("no space left", "sheaf resume")
	h.run(0, "resume", "last", "-o", "out.jsonl")
	equal(t, "succeeded", countStatus(eachOnce(t, h.lines("out.jsonl"), 5), "succeeded"), 5)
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
