package main

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// limited starts sheaf after "ulimit" with these words.
func (h *home) limited(ulimit string, args ...string) *process {
	p := h.command(args...)
	p.cmd.Path, p.cmd.Args = "/bin/sh", append([]string{"sh", "-c", "ulimit " + ulimit + ` && exec "$0" "$@"`}, p.cmd.Args...)
	return p.start()
}

// cramped starts sheaf on a disk that is full once a file has so many bytes.
func (h *home) cramped(bytes int, args ...string) *process {
	return h.limited(fmt.Sprint("-f ", bytes/512), args...)
}

// unprivileged starts sheaf without root's right to ignore the permissions of files.
func (h *home) unprivileged(args ...string) *process {
	p, failed := h.command(args...), make(chan error)
	go func() {
		runtime.LockOSThread() // for good, so that the thread ends with this goroutine
		if os.Getuid() == 0 {
			if err := unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_DAC_OVERRIDE, 0, 0, 0); err != nil {
				failed <- err
				return
			}
		}
		p.start()
		failed <- nil
	}()
	must(h.t, <-failed)
	return p
}

// setWritable changes a folder and all that is in it.
func (h *home) setWritable(dir string, writable bool) {
	mode := map[bool]fs.FileMode{false: 0o500, true: 0o700}[writable]
	must(h.t, filepath.WalkDir(h.path(dir), func(path string, _ fs.DirEntry, _ error) error { return os.Chmod(path, mode) }))
}

// blamesNoURL checks the books, and gives the number of results, none of which may be a failure.
func (h *home) blamesNoURL() int {
	h.t.Helper()
	db := h.auditedCopy()
	defer db.Close()
	if queryNumber(h.t, db, "PRAGMA user_version") == 0 {
		return 0
	}
	equal(h.t, "results that are not successes", queryNumber(h.t, db, "SELECT count(*) FROM results WHERE status != 'succeeded'"), 0)
	return queryNumber(h.t, db, "SELECT count(*) FROM results")
}

func TestAFullDiskUnderTheDatabaseStopsARunAndLosesNothing(t *testing.T) {
	h, random := newHome(t), seeded(t, 0)
	const length = 20_000
	items := effort(100, 1500)
	// The rest wait until the first pages are printed, so that no single commit holds them all.
	rest, openRest := context.WithCancel(t.Context())
	defer openRest()
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		if pageNumber(r) >= 2 {
			<-rest.Done()
		}
		serveNoise(length)(w, r)
	})
	h.write("urls.txt", s.urls(items)...)
	// The disk has a little more room each time: not enough for the log's index, then for the schema, and then for the job.
	printed, stops := 0, 0
	for room := 8 << 10; ; room += random.IntN(min(2*room, effort(1<<20, 200<<10))) {
		p := h.cramped(room, "run", "urls.txt", "-c", "2")
		if eventually(t, "it prints or ends", func() bool { return p.over() || p.stdout.String() != "" }); p.stdout.String() != "" {
			openRest()
		}
		if p.wait() == 0 {
			holdsNoise(t, p.lines(), items, length)
			break
		}
		p.exits(1).says("the database "+h.db(), "full", "free 100 MB")
		if printed = max(printed, len(p.lines())); printed > h.blamesNoURL() {
			t.Fatalf("%d results were printed, and fewer are stored", printed)
		}
		stops++
	}
	equal(t, "some stop came in mid-job", printed > 0, true)
	equal(t, "jobs", len(h.jobs()), 1)
	h.leavesNothingBehind()
	t.Logf("%d stops", stops)
}

func TestAFullDiskUnderTheDatabaseFailsEveryCommandThatWrites(t *testing.T) {
	h := newHome(t)
	s := newSite(t, nil)
	h.write("urls.txt", s.urls(1500)...)
	h.run(0, "submit", s.URL, "--open", "--name", "open")
	h.newKey("--name", "old")
	h.write("out.jsonl", "precious")
	for _, command := range []string{"submit urls.txt", "append open urls.txt", "run urls.txt -o out.jsonl"} {
		equal(t, "stdout", h.cramped(80<<10, strings.Fields(command)...).exits(1).says("full").stdout.String(), "")
	}
	equal(t, "the earlier output", h.read("out.jsonl"), "precious\n")

	// While another process has the database open, its log stays, and this limit leaves it no room to grow.
	db := h.openDB()
	equal(t, "visible items", queryNumber(t, db, "SELECT count(*) FROM item_list"), 1)
	h.run(0, "append", "open", "urls.txt")
	for _, command := range []string{"pause open", "cancel open", "close open", "delete open", "resume open", "keys create", "keys revoke old", "webhooks secret"} {
		equal(t, "stdout", h.cramped(64<<10, strings.Fields(command)...).exits(1).says("full").stdout.String(), "")
	}
	h.cramped(64<<10, "status", "open").exits(0)
	must(t, db.Close())
	equal(t, "the job", fmt.Sprint(h.status("open").Status, len(h.jobs())), "queued1")
	h.leavesNothingBehind()
}

func TestGCOnAFullDiskGoesOnOnceThereIsRoom(t *testing.T) {
	h := newHome(t)
	s := newSite(t, serveNoise(100))
	h.storeBigJob(bulkItems(), 100).Close()
	kept := h.run(0, "run", s.URL+"/0").stdout.String()
	db := h.openDB()
	_, err := db.Exec("UPDATE jobs SET delivered_at = 1 WHERE name = 'big'")
	must(t, err)
	must(t, db.Close())
	h.cramped(64<<10, "gc").exits(1).says("full")
	must(t, h.auditedCopy().Close())
	equal(t, "the job that is kept", h.run(0, "results", "last").stdout.String(), kept)
	h.leavesNothingBehind()
}

func TestAFullDiskUnderEachOutputStopsTheJobUntilThereIsRoom(t *testing.T) {
	const items, length = 2, 150_000
	for _, form := range outputForms() {
		t.Run(form.flags[1], func(t *testing.T) {
			h := newHome(t)
			s := newSite(t, serveNoise(length))
			must(t, os.Mkdir(h.path("pages"), 0o777))
			must(t, os.Symlink("/dev/full", h.path(form.file)))
			h.run(1, append([]string{"run", h.write("urls.txt", s.urls(items)...)}, form.flags...)...).says(form.file, "no space left", "make room", "sheaf resume")
			h.blamesNoURL()
			must(t, os.Remove(h.path(form.file)))
			h.run(0, "resume")
			holdsNoise(t, form.read(h), items, length)

			// A delivered job whose output is being written anew is delivered no more.
			must(t, os.Remove(h.path(form.file)))
			requests := s.requests()
			h.cramped(120_000, "resume", "last").exits(1).says("cannot write the output", "make room")
			h.run(0, "resume")
			holdsNoise(t, form.read(h), items, length)
			equal(t, "requests", s.requests(), requests)
		})
	}
}

func TestATemporaryFolderThatIsFullOrGoneIsNobodysFailure(t *testing.T) {
	h := newHome(t)
	const length = 5 << 20 // so it goes to a file
	s := newSite(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("a", length)) })
	h.cramped(1<<20, "run", s.URL).exits(1).says("temporary folder", "make room", "TMPDIR", "sheaf resume")
	h.write("urls.txt", s.urls(25_000)...)
	h.cramped(512<<10, "run", "urls.txt").exits(1).says("temporary folder", "make room", "TMPDIR")
	h.env = append(h.env, "TMPDIR="+h.path("gone"))
	h.run(1, "resume").says("temporary folder", "TMPDIR")
	equal(t, "results", h.blamesNoURL(), 0)

	must(t, os.Mkdir(h.path("gone"), 0o700))
	l := h.run(0, "resume").lines()[0]
	equal(t, "length and attempts", fmt.Sprint(len(l.Result.Markdown), l.Attempts), fmt.Sprint(length, 1))
	h.leavesNothingBehind()
}

func TestNoCommandExits0WhenStdoutIsFull(t *testing.T) {
	h := newHome(t)
	s := newSite(t, nil)
	h.run(0, "run", s.URL, "--name", "done", "--keep", "forever")
	h.write("page.html", "<p>text")
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	must(t, err)
	defer full.Close()
	for _, command := range []string{
		"serve --listen 127.0.0.1:0", "run " + s.URL, "resume last", "retry done", "submit " + s.URL, "quote " + s.URL, "quote --json " + s.URL, "demo", "convert page.html",
		"list", "list --json", "status done", "status done --json", "results done", "results done --follow", "wait done --json", "watch done --json", "gc",
		"keys create", "keys list", "keys list --json", "webhooks secret", "webhooks list", "doctor --browser /none",
		"version", "--version", "", "--help", "help run", "run --help", "keys", "completion bash",
	} {
		p := h.command(strings.Fields(command)...)
		p.cmd.Stdout = full
		p.start().exits(1).says("no space left")
	}
	h.cramped(0, "man", "man").exits(1).says("make room")
}

func TestAReadOnlyFolderIsNamedAndHarmsNothing(t *testing.T) {
	h := newHome(t)
	s := newSite(t, serveNoise(100))
	h.write("out/pages.jsonl", "precious")
	h.run(0, "submit", h.write("urls.txt", s.urls(5)...), "-o", "out/pages.jsonl")
	t.Cleanup(func() { h.setWritable(".", true) })

	h.setWritable("out", false)
	for _, command := range []string{"resume", "resume -o out/new.csv", "resume --output-dir out/pages", "results last -o out/new.jsonl"} {
		h.unprivileged(strings.Fields(command)...).exits(1).says("cannot write the output", h.path("out"), "writable")
	}
	h.unprivileged("run", s.URL, "--db", "out/new.db").exits(1).says("database", "out/new.db", "writable")
	h.setWritable("out", true)

	h.setWritable("data", false)
	for _, command := range []string{"resume", "run urls.txt -o out/pages.jsonl", "delete last"} {
		h.unprivileged(strings.Fields(command)...).exits(1).says("the database "+h.db(), "writable")
	}
	must(t, os.Chmod(filepath.Dir(h.db()), 0o700))
	h.unprivileged("resume").exits(1).says("database", "writable")
	equal(t, "the earlier output", h.read("out/pages.jsonl"), "precious\n")

	h.setWritable("data", true)
	h.unprivileged("resume", "last", "-o", "out/pages.jsonl").exits(0)
	holdsNoise(t, h.lines("out/pages.jsonl"), 5, 100)
}

// halfway starts a run, and returns once the second half of its pages waits at the gate.
func (h *home) halfway(items int, flags ...string) (*process, *gate) {
	half := newGate(items / 2)
	s := newSite(h.t, half.serve)
	p := h.start(append([]string{"run", h.write("urls.txt", s.urls(items)...)}, flags...)...)
	eventually(h.t, "the job has started", func() bool { return s.requests() > 0 })
	eventually(h.t, "half is committed", func() bool { return h.status("last").Progress.Completed == items/2 })
	return p, half
}

func TestAnOutputThatIsDeletedOrReplacedIsWrittenAgain(t *testing.T) {
	forms := outputForms()
	for _, form := range effort([]outputForm{forms[0], forms[4]}, forms) {
		for _, replaced := range []bool{false, true} {
			t.Run(fmt.Sprint(form.flags[1], replaced), func(t *testing.T) {
				h := newHome(t)
				p, half := h.halfway(20, form.flags...)
				must(t, os.Rename(h.path(form.flags[1]), h.path("moved")))
				if replaced {
					h.write(form.file, "another")
				} else {
					eventually(t, "it is deleted", func() bool { return os.RemoveAll(h.path("moved")) == nil })
				}
				half.open()
				p.exits(1).says("cannot write the output", h.path(form.flags[1]), "sheaf resume")
				h.blamesNoURL()
				h.run(0, "resume")
				eachOnce(t, form.read(h), 20)
			})
		}
	}
}

func TestADatabaseThatIsDeletedStopsItsWorker(t *testing.T) {
	for _, gone := range []string{"data", "data/sheaf/sheaf.db"} {
		t.Run(gone, func(t *testing.T) {
			h := newHome(t)
			p, half := h.halfway(20, "-o", "out.jsonl")
			eventually(t, "it is deleted", func() bool { return os.RemoveAll(h.path(gone)) == nil })
			half.open()
			p.exits(1).says("the database "+h.db(), "moved or deleted")
			equal(t, "it offers a resume", strings.Contains(p.stderr.String(), "sheaf resume"), false)
			eachOnce(t, h.lines("out.jsonl"), 10)
			h.run(0, "run", "urls.txt", "-o", "out.jsonl")
			eachOnce(t, h.lines("out.jsonl"), 20)
		})
	}
}

func TestFewOpenFilesSlowAJobOrRefuseIt(t *testing.T) {
	h := newHome(t)
	items := effort(45, 300)
	var urls []string
	for range items / 3 {
		// By name, so that look-ups need descriptors too.
		urls = append(urls, strings.Fields(strings.ReplaceAll(strings.Join(newSite(t, nil).urls(3), " "), "127.0.0.1", "localhost"))...)
	}
	h.write("urls.txt", urls...)
	for limit := 8; limit <= 72; limit += effort(16, 1) {
		p := h.limited(fmt.Sprint("-n ", limit), "run", "urls.txt", "--output-dir", "pages", "--name", "job", "--since", "job", "-c", "500", "--max-attempts", "1")
		if limit < 40 {
			p.exits(1).says(fmt.Sprintf("only %d files", limit), "ulimit -n")
		} else {
			p.exits(0)
			eachOnce(t, h.lines("pages/index.jsonl"), items)
		}
	}
}

func TestAServerOutlastsADiskThatFillsAndEmpties(t *testing.T) {
	h, half := newHome(t), newGate(10)
	site, hook, s := newSite(t, half.serve), newReceiver(t), h.serve("--allow-private")
	setRoom := func(bytes uint64) {
		must(t, unix.Prlimit(s.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}
	path := s.submit(`{"urls": %s, "webhook": %q}`, jsonList(site.urls(20)), hook.URL)
	s.await(path, "progress.succeeded", "10")
	setRoom(64 << 10)
	half.open()
	s.awaitMatch(`(cannot work the job).*full`)
	s.call(500, "POST /v1/batch", `{"urls": [%q]}`, site.URL).has("retryable", "true")
	s.call(200, "GET "+path).has("status progress.succeeded progress.failed", "running 10 0")

	setRoom(unix.RLIM_INFINITY)
	s.await(s.submit(`{"urls": [%q]}`, site.URL), "status", "completed")
	if effort(true, false) {
		h.start("resume").wait() // spares the ten seconds for which the server rests a job in trouble
	}
	s.await(path, "status progress.succeeded webhook.status", "completed 20 delivered")
	equal(t, "jobs", len(h.jobs()), 2)
}
