//go:build unix

package main

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A phase is a stretch of a command in which it is killed, again and again.
type phase struct {
	command []string
	// prepare sets the scene in an empty home. Whenever the command outlives the phase, it is set anew.
	prepare func()
	// progress is 0 outside the phase, or -1 after it if the command does not end. Inside, it changes as the phase goes on.
	// It tells when to kill, and afterwards where the kill fell.
	progress func(db *sql.DB) int
	// finish takes the work to its end, and checks the outcome.
	finish func()
	// These are optional. again runs before each start, aim just before the kill, and audit after it.
	again func(*process)
	aim   func(*process) bool
	audit func(db *sql.DB)
}

// A drill kills the command of one phase.
type drill struct {
	*home
	random *rand.Rand
}

func TestKillsInEveryPhaseLoseNothing(t *testing.T) {
	type named struct {
		name string
		make func(*drill) phase
	}
	phases := []named{
		{"migration", (*drill).migration}, {"import", (*drill).importing}, {"append", (*drill).appending}, {"fetch", (*drill).fetching},
		{"commit", (*drill).committing}, {"stdout", (*drill).printing}, {"retry", (*drill).retrying}, {"delete", (*drill).deleting},
		{"gc", (*drill).collecting}, {"webhooks", (*drill).announcing},
	}
	for _, form := range outputForms() {
		phases = append(phases, named{form.flags[1], func(d *drill) phase { return d.writing(form) }})
	}
	for i, p := range phases {
		t.Run(p.name, func(t *testing.T) {
			d := &drill{newHome(t), seeded(t, uint64(i))}
			d.killIn(p.make(d), effort(2, 13))
		})
	}
}

// killIn goes on until so many kills have fallen inside the phase.
func (d *drill) killIn(p phase, kills int) {
	// The wait before a kill grows while kills hit and shrinks when they miss, so it fits the phase on any machine.
	landed, missed, longest := 0, 0, 4*time.Millisecond
	for landed < kills {
		must(d.t, os.RemoveAll(d.dir))
		must(d.t, os.Mkdir(d.dir, 0o700))
		for p.prepare(); landed < kills; landed++ {
			if !d.killOnce(p, time.Duration(d.random.Int64N(int64(longest)+1))) {
				missed, longest = missed+1, longest/2
				break
			}
			longest = longest * 3 / 2
		}
		p.finish()
		d.leavesNothingBehind()
		if missed > 20*kills {
			d.t.Fatalf("only %d of %d kills fell inside the phase", landed, landed+missed)
		}
	}
	d.t.Logf("%d kills inside the phase, %d after it", landed, missed)
}

func (d *drill) killOnce(p phase, wait time.Duration) (inside bool) {
	live, err := sql.Open("sqlite", "file:"+d.db()+"?mode=ro&_pragma=busy_timeout(60000)") // which never cleans up after sheaf
	must(d.t, err)
	process := d.command(p.command...)
	if p.again != nil {
		p.again(process)
	}
	last := p.progress(live)
	process.start()
	for deadline := time.Now().Add(patience); !process.over(); time.Sleep(200 * time.Microsecond) {
		before := last
		if last = p.progress(live); last != before && last != 0 || last < 0 {
			break
		} else if time.Now().After(deadline) {
			d.t.Fatalf("the phase never began; stderr:\n%s", process.stderr.String())
		}
	}
	time.Sleep(wait)
	aimed := p.aim == nil || p.aim(process)
	process.kill()
	live.Close()
	db := d.auditedCopy()
	defer db.Close()
	if p.audit != nil {
		p.audit(db)
	}
	code := process.wait()
	if code == 1 {
		d.t.Fatalf("sheaf %v could not go on:\n%s", p.command, process.stderr.String())
	}
	return aimed && code == -1 && p.progress(db) > 0
}

func (p *process) over() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (d *drill) query(text string) func(*sql.DB) int {
	return func(db *sql.DB) int { return queryNumber(d.t, db, text) }
}

func (d *drill) migration() phase {
	s := newSite(d.t, nil)
	return phase{
		command: []string{"list"},
		prepare: func() {},
		// The live file is left alone: a reader would be in the way of the switch to WAL.
		progress: func(*sql.DB) int {
			if info, err := os.Stat(d.db()); err == nil {
				return int(info.ModTime().UnixNano())
			}
			return 0
		},
		aim: func(p *process) bool {
			p.kill()
			db := d.auditedCopy()
			defer db.Close()
			return queryNumber(d.t, db, "PRAGMA user_version") == 0
		},
		finish: func() { eachOnce(d.t, d.run(0, "run", s.URL).lines(), 1) },
	}
}

// bulkItems is the size of a job whose rows, and not its pages, are the work.
func bulkItems() int { return effort(1500, 40_000) }

// endsWith cancels the newest job, which must then have one result for each of so many items.
func (d *drill) endsWith(items int) {
	d.run(0, "cancel", "last")
	equal(d.t, "results", d.status("last").Progress.Completed, items)
}

func (d *drill) importing() phase {
	urls, command := newSite(d.t, nil).urls(bulkItems()), []string{"submit", "urls.txt"}
	return phase{
		command:  command,
		prepare:  func() { d.write("urls.txt", urls...); d.run(0, "list") },
		progress: d.query("SELECT iif(hidden = 'importing', no, 0) FROM (SELECT hidden, max(no) AS no FROM jobs)"),
		finish: func() {
			if len(d.jobs()) == 0 {
				d.run(0, command...)
			}
			d.endsWith(len(urls))
			equal(d.t, "jobs", len(d.jobs()), 1)
		},
	}
}

func (d *drill) appending() phase {
	urls := newSite(d.t, nil).urls(effort(10_000, 40_000)) // more than one transaction takes
	whole := 0
	return phase{
		command:  []string{"append", "last", "urls.txt"},
		prepare:  func() { d.write("urls.txt", urls...); d.run(0, "submit", urls[0], "--open") },
		progress: d.query("SELECT max(items.id) FROM jobs, items WHERE items.id >= (no << 32) + next_seq"),
		audit: func(db *sql.DB) {
			if whole = queryNumber(d.t, db, "SELECT total FROM jobs"); whole != 1 {
				equal(d.t, "items after an append", whole, 1+len(urls))
			}
		},
		finish: func() { d.endsWith(whole) },
	}
}

const drillPage = 8000 // bytes; enough for a compressor to write before the job ends

// working is a run of a list, which must end with each page once in its output, and never fetch a committed page again.
func (d *drill) working(form outputForm, delay time.Duration) (phase, *site) {
	items := effort(80, 1000)
	s := newSite(d.t, func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(delay)
		serveNoise(drillPage)(w, r)
	})
	command := append([]string{"run", "urls.txt", "--name", "job"}, form.flags...)
	var hitsAtCommit map[string]int
	delivered := false
	return phase{
		command: command,
		prepare: func() {
			hitsAtCommit = map[string]int{}
			d.write("urls.txt", s.urls(items)...)
			d.run(0, "list")
		},
		progress: d.query("SELECT max(last_commit) FROM jobs WHERE delivered_at IS NULL"),
		audit: func(db *sql.DB) {
			delivered = queryNumber(d.t, db, "SELECT count(delivered_at) FROM jobs") > 0
			var urls string
			must(d.t, db.QueryRow("SELECT coalesce(group_concat(url, ' '), '') FROM item_list WHERE status != 'pending'").Scan(&urls))
			for url := range strings.FieldsSeq(urls) {
				if path := strings.TrimPrefix(url, s.URL); hitsAtCommit[path] == 0 {
					hitsAtCommit[path] = s.hitsOn(path)
				}
			}
		},
		finish: func() {
			if !delivered {
				p := d.command(command...)
				if form.flags == nil {
					d.redirect(p, form.file)
				}
				p.start().exits(0).says("resuming job")
			}
			holdsNoise(d.t, form.read(d.home), items, drillPage)
			for path, hits := range hitsAtCommit {
				equal(d.t, "requests for the committed "+path, s.hitsOn(path), hits)
			}
			equal(d.t, "jobs", len(d.jobs()), 1)
		},
	}, s
}

// redirect does what "> name" does in a shell.
func (h *home) redirect(p *process, name string) {
	file, err := os.Create(h.path(name))
	must(h.t, err)
	h.t.Cleanup(func() { file.Close() })
	p.cmd.Stdout = file
}

func (d *drill) fetching() phase {
	p, s := d.working(outputForms()[0], 5*time.Millisecond)
	pending := d.query("SELECT count(*) FROM jobs WHERE status = 'running'")
	p.progress = func(db *sql.DB) int { return pending(db) * s.requests() }
	return p
}

// committing freezes the process at random moments, until it is found in a transaction.
func (d *drill) committing() phase {
	p, _ := d.working(outputForms()[0], 5*time.Millisecond)
	p.aim = func(process *process) bool {
		db, err := sql.Open("sqlite", d.db())
		must(d.t, err)
		defer db.Close() // while the process still has the file open, so that this is not the one to clean up
		for process.cmd.Process.Signal(syscall.SIGSTOP) == nil {
			frozen := 0
			for ; frozen < 10; frozen++ { // a signal takes a moment, and so does a commit
				if _, err := db.Exec("BEGIN IMMEDIATE; ROLLBACK"); err == nil || !strings.Contains(err.Error(), "SQLITE_BUSY") {
					break
				}
				time.Sleep(2 * time.Millisecond)
			}
			if frozen == 10 {
				return true
			}
			_ = process.cmd.Process.Signal(syscall.SIGCONT) // it may have ended
			time.Sleep(time.Duration(d.random.IntN(1000)) * time.Microsecond)
		}
		return false
	}
	return p
}

// writing kills once the output has begun to change: as it is written anew after the last kill, or as it grows.
func (d *drill) writing(form outputForm) phase {
	p, _ := d.working(form, time.Millisecond)
	undelivered := d.query("SELECT count(*) FROM jobs WHERE delivered_at IS NULL")
	p.progress = func(db *sql.DB) int {
		info, err := os.Stat(d.path(form.file))
		if err != nil {
			return 0
		}
		return undelivered(db) * int(info.Size())
	}
	return p
}

func (d *drill) printing() phase {
	form := outputForms()[0]
	form.flags = nil
	p := d.writing(form)
	p.again = func(process *process) { d.redirect(process, form.file) }
	return p
}

// stored gives a prepare that makes its scene once, and copies it after that.
func (d *drill) stored(build func()) func() {
	kept := d.t.TempDir()
	made := false
	return func() {
		if made {
			must(d.t, os.CopyFS(d.dir, os.DirFS(kept)))
			return
		}
		build()
		must(d.t, os.CopyFS(kept, os.DirFS(d.dir)))
		made = true
	}
}

func (d *drill) retrying() phase {
	// The failures that are still to be queued are above the threshold, which must not stop the job.
	command := []string{"retry", "big", "-o", "out.jsonl", "--credit-budget", "20", "--failure-threshold", "10"}
	items, queued := effort(5000, 40_000), false // more than one transaction takes
	return phase{
		command:  command,
		prepare:  d.stored(func() { d.storeBigJob(items, items).Close() }),
		progress: d.query("SELECT iif(round = 1, failed, 0) FROM jobs"),
		audit:    func(db *sql.DB) { queued = queryNumber(d.t, db, "SELECT failed FROM jobs") == 0 },
		finish: func() {
			if queued {
				d.run(3, "resume", "big")
			} else {
				d.run(3, command...)
			}
			lines := eachOnce(d.t, d.lines("out.jsonl"), items)
			equal(d.t, "succeeded", countStatus(lines, "succeeded"), 20)
			equal(d.t, "failed", countStatus(lines, "failed"), 0)
		},
	}
}

func (d *drill) deleting() phase {
	first := true
	return phase{
		command: []string{"delete", "big"},
		prepare: d.stored(func() {
			d.storeBigJob(bulkItems(), 100).Close()
			d.run(0, "results", "big", "-o", os.DevNull)
			d.run(0, "submit", "http://h0.test/1", "--name", "other", "--since", "big")
		}),
		// Once the job is hidden, it is gc that goes on with it.
		again: func(p *process) {
			if !first {
				p.cmd.Args = []string{p.cmd.Args[0], "gc"}
			}
			first = false
		},
		progress: d.query("SELECT max(hidden = 'deleting') * ((SELECT count(*) FROM items) + (SELECT count(*) FROM results) + (SELECT count(*) FROM history)) FROM jobs"),
		finish: func() {
			first = true
			d.run(2, "status", "big")
			equal(d.t, "jobs", len(d.jobs()), 1)
		},
	}
}

func (d *drill) collecting() phase {
	items := bulkItems()
	return phase{
		command: []string{"gc"},
		prepare: d.stored(func() {
			d.storeBigJob(items, 100).Close()
			db := d.openDB()
			_, err := db.Exec("UPDATE jobs SET delivered_at = 1")
			must(d.t, err)
			must(d.t, db.Close())
		}),
		progress: d.query(`SELECT iif(expired = 2, (SELECT * FROM pragma_freelist_count),
			(SELECT count(*) FROM history_sources) * (1 + expired + (SELECT count(*) FROM history) + (SELECT count(*) FROM results))) FROM jobs`),
		finish: func() {
			d.run(0, "gc")
			db := d.auditedCopy()
			defer db.Close()
			equal(d.t, "pages that --since remembers", queryNumber(d.t, db, "SELECT count(*) FROM history"), items-100)
			equal(d.t, "expired", queryNumber(d.t, db, "SELECT expired FROM jobs"), 2)
		},
	}
}

func (d *drill) announcing() phase {
	items := effort(600, 2000) // tries are stored 256 at a time
	s, hook := newSite(d.t, nil), newReceiver(d.t)
	serve := []string{"serve", "--listen", "127.0.0.1:0"}
	const allSent = "(SELECT count(*) FROM outbox WHERE status = 'delivered') = (SELECT total + 2 FROM jobs)"
	return phase{
		command: serve,
		prepare: func() {
			d.run(0, "submit", d.write("urls.txt", s.urls(items)...), "-o", "out.jsonl", "--webhook", hook.URL,
				"--webhook-events", "batch.started,batch.item.completed,batch.completed")
		},
		progress: d.query("SELECT iif(" + allSent + ", -1, count(*)) FROM outbox WHERE status = 'delivered'"),
		finish: func() {
			p, db := d.start(serve...), d.openDB()
			defer db.Close()
			eventually(d.t, "every event is sent", func() bool { return queryNumber(d.t, db, "SELECT "+allSent) == 1 })
			p.kill()
			eachOnce(d.t, d.lines("out.jsonl"), items)
			id := d.status("last").ID
			ids := map[string]string{}
			hook.mu.Lock()
			defer hook.mu.Unlock()
			for _, event := range hook.got {
				if event.get("job.id") != id { // of an earlier scene, or cut off by a kill
					continue
				}
				what, delivery := event.get("event item.seq"), event.header.Get("Sheaf-Delivery-Id")
				if earlier, seen := ids[what]; seen {
					equal(d.t, fmt.Sprint("the id of a repeat of ", what), delivery, earlier)
				}
				ids[what] = delivery
			}
			equal(d.t, "events that arrived", len(ids), items+2)
		},
	}
}
