//go:build unix

package main

import (
	"bytes"
	"os"
	"testing"
)

// putDatabase replaces the database, and the files beside it.
func (h *home) putDatabase(content []byte) {
	must(h.t, os.RemoveAll(h.path("data")))
	must(h.t, os.MkdirAll(h.path("data/sheaf"), 0o700))
	must(h.t, os.WriteFile(h.db(), content, 0o600))
}

func TestADatabaseThatCannotBeReadIsRefusedUntouched(t *testing.T) {
	h := newHome(t)
	s := newSite(t, nil)
	h.run(0, "submit", h.write("urls.txt", s.urls(5)...), "-o", "out.jsonl")
	h.write("out.jsonl", "precious")
	sound := []byte(h.read("data/sheaf/sheaf.db"))
	with := func(offset int, text string) []byte {
		content := bytes.Clone(sound)
		copy(content[offset:], text)
		return content
	}
	// The offsets are those of SQLite's header.
	for _, c := range []struct {
		content     []byte
		what, hence string
	}{
		{with(0, "not a database"), "damaged", "backup"},
		{with(100, noise(0, 500)), "damaged", "backup"},
		{sound[:len(sound)/2], "damaged", "backup"},
		{sound[:50], "damaged", "backup"},
		{with(60, "\x00\x00\x03\xe7"), "newer sheaf", "upgrade sheaf"},
		{with(68, "else"), "another program", "--db"},
	} {
		h.putDatabase(c.content)
		for _, command := range effort([][]string{{"resume"}}, [][]string{{"resume"}, {"run", "urls.txt", "-o", "out.jsonl"}, {"list"}, {"gc"}, {"serve", "--listen", "127.0.0.1:0"}}) {
			h.run(1, command...).says("the database "+h.db(), c.what, c.hence)
		}
		equal(t, "the file is as it was", h.read("data/sheaf/sheaf.db") == string(c.content), true)
	}
	equal(t, "the earlier output", h.read("out.jsonl"), "precious\n")
	h.putDatabase(sound)
	h.run(0, "resume")
	eachOnce(t, h.lines("out.jsonl"), 5)
}

func TestADamagedPageOfTheDatabaseNeverGivesWrongResults(t *testing.T) {
	h, random := newHome(t), seeded(t, 0)
	const pageSize = 8192
	items := effort(20, 200)
	s := newSite(t, serveNoise(20_000))
	h.run(0, "run", h.write("urls.txt", s.urls(items)...), "-o", "out.jsonl", "--ordered")
	want, sound := h.read("out.jsonl"), []byte(h.read("data/sheaf/sheaf.db"))
	pages, noticed := random.Perm(len(sound)/pageSize), 0
	for _, page := range pages[:effort(6, len(pages))] {
		content := bytes.Clone(sound)
		if damaged := content[page*pageSize:][:pageSize]; random.IntN(2) == 0 {
			clear(damaged)
		} else {
			copy(damaged, noise(page, pageSize))
		}
		h.putDatabase(content)
		p := h.start("results", "last")
		if p.wait() == 0 {
			equal(t, "the results are as they were", p.stdout.String() == want, true)
			continue
		}
		p.exits(1).says("damaged")
		noticed++
	}
	equal(t, "some damage was in the way", noticed > 0, true)
	t.Logf("damage to %d of %d pages was in the way", noticed, len(pages))
}

func TestAJobThatHasLostAResultIsNotDelivered(t *testing.T) {
	h := newHome(t)
	h.run(0, "run", h.write("urls.txt", newSite(t, nil).urls(5)...))
	_, err := h.openDB().Exec("DELETE FROM results WHERE item & 7 = 2")
	must(t, err)
	h.run(1, "resume", "last", "-o", "out.jsonl").says("damaged", "4 of its 5 results")
	h.run(1, "results", "last").says("damaged", "4 of its 5 results")
}

// A supervisor answers exit code 1 with the same command, which must not put a new job over this one's output.
func TestTroubleWithAnExpiredJobExits1AndLeavesTheNewOneToResume(t *testing.T) {
	h := newHome(t)
	s := newSite(t, nil)
	h.run(0, "list")
	_, err := h.openDB().Exec("CREATE TRIGGER broken BEFORE DELETE ON results BEGIN SELECT RAISE(FAIL, 'broken'); END")
	must(t, err)
	eachOnce(t, h.run(1, "run", s.URL+"/old", "--keep", "0", "--quiet").says("output is complete").lines(), 1)
	h.run(1, "gc")
	h.run(1, "run", s.URL+"/new", "-o", "out.jsonl").says("cannot clear expired jobs away", "sheaf resume")
	_, err = h.openDB().Exec("DROP TRIGGER broken")
	must(t, err)
	h.run(0, "run", s.URL+"/new", "-o", "out.jsonl")
	eachOnce(t, h.lines("out.jsonl"), 1)
	equal(t, "requests", s.hitsOn("/new"), 1)
}

func TestACopyMadeByVacuumIntoWorks(t *testing.T) {
	h := newHome(t)
	h.run(0, "submit", newSite(t, nil).URL)
	_, err := h.openDB().Exec("VACUUM INTO ?", h.path("backup.db"))
	must(t, err)
	h.run(0, "pause", "last", "--db", "backup.db")
	eachOnce(t, h.run(0, "resume", "--db", "backup.db").lines(), 1)
}
