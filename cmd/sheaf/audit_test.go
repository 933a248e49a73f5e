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
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// booksDiffer counts the jobs whose counters are not those of their rows, or that are finished with an item left.
const booksDiffer = `SELECT count(*) FROM jobs j WHERE hidden = '' AND expired = 0 AND (
	(succeeded, failed, skipped, cancelled, credits_micro, bytes, content_bytes) != (SELECT
		total(status = 'succeeded'), total(status = 'failed'), total(status = 'skipped'), total(status = 'cancelled'),
		total(credits_micro), total(bytes), total(content_bytes) FROM results WHERE id >> 32 = j.no)
	OR total != (SELECT count(*) FROM items WHERE id >= j.no << 32 AND id < (j.no << 32) + j.next_seq)
	OR finished_at IS NOT NULL AND total != succeeded + failed + skipped + cancelled)`

func queryNumber(t testing.TB, db *sql.DB, query string) int {
	t.Helper()
	var n sql.NullInt64
	must(t, db.QueryRow(query).Scan(&n))
	return int(n.Int64)
}

// auditedCopy checks that the database is sound and that its counters equal its rows. It opens a copy, so that
// the next sheaf meets the files as the last one left them. Close it when done.
func (h *home) auditedCopy() *sql.DB {
	h.t.Helper()
	dir := h.path("audit")
	must(h.t, os.RemoveAll(dir))
	must(h.t, os.CopyFS(dir, os.DirFS(filepath.Dir(h.db()))))
	db, err := sql.Open("sqlite", filepath.Join(dir, "sheaf.db?_pragma=synchronous(OFF)"))
	must(h.t, err)
	var integrity string
	must(h.t, db.QueryRow("PRAGMA integrity_check").Scan(&integrity))
	equal(h.t, "integrity", integrity, "ok")
	if queryNumber(h.t, db, "PRAGMA user_version") > 0 {
		equal(h.t, "jobs whose counters differ from their rows", queryNumber(h.t, db, booksDiffer), 0)
	}
	return db
}

// leavesNothingBehind checks that gc clears away all that no job accounts for.
func (h *home) leavesNothingBehind() {
	h.t.Helper()
	h.run(0, "gc")
	db := h.auditedCopy()
	defer db.Close()
	const live = " NOT IN (SELECT no FROM jobs WHERE expired = 0)"
	for _, rows := range []string{
		"jobs WHERE hidden != '' OR expired = 1", "items WHERE id >> 32" + live, "results WHERE id >> 32" + live, "answered_hosts WHERE job" + live,
		"items JOIN jobs ON no = items.id >> 32 WHERE items.id & 0xffffffff >= next_seq", "outbox WHERE job NOT IN (SELECT no FROM jobs)",
		"history WHERE result >> 32 NOT IN (SELECT no FROM jobs)", "pragma_freelist_count WHERE freelist_count > 0",
	} {
		equal(h.t, rows, queryNumber(h.t, db, "SELECT count(*) FROM "+rows), 0)
	}
	for _, pattern := range []string{h.path("sheaf-*"), h.db() + "-locks/[0-9a-f]*", h.db() + "-journal"} {
		left, err := filepath.Glob(pattern)
		must(h.t, err)
		equal(h.t, "files left behind", strings.Join(left, " "), "")
	}
}

// noise is text that hardly compresses, and is always the same for a page.
func noise(page, length int) string {
	random := rand.New(rand.NewPCG(uint64(page), 0))
	text := make([]byte, length)
	for i := range text {
		text[i] = 'a' + byte(random.IntN(26))
	}
	return string(text)
}

func serveNoise(length int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprint(w, noise(pageNumber(r), length))
	}
}

// holdsNoise checks that lines has each of n pages once, whole, and from its first attempt.
func holdsNoise(t testing.TB, lines []line, n, length int) {
	t.Helper()
	for _, l := range eachOnce(t, lines, n) {
		if l.Result.Markdown != noise(l.Seq, length) || l.Attempts != 1 {
			t.Fatalf("item %d has %d bytes after %d attempts: %s", l.Seq, len(l.Result.Markdown), l.Attempts, l.Error.Message)
		}
	}
}

// An outputForm is a way to write results, and to read them back.
type outputForm struct {
	flags []string // the second is its name
	file  string   // the one that gets its lines
	parse func(h *home, file string) []line
}

func (f outputForm) read(h *home) []line { return f.parse(h, f.file) }

func outputForms() []outputForm {
	compressed := func(open func(io.Reader) (io.Reader, error)) func(*home, string) []line {
		return func(h *home, file string) []line {
			r, err := open(strings.NewReader(h.read(file)))
			must(h.t, err)
			text, err := io.ReadAll(r)
			must(h.t, err)
			return parseLines(h.t, string(text))
		}
	}
	return []outputForm{
		{[]string{"-o", "out.jsonl"}, "out.jsonl", (*home).lines},
		{[]string{"-o", "out.jsonl.gz"}, "out.jsonl.gz", compressed(func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) })},
		{[]string{"-o", "out.jsonl.zst"}, "out.jsonl.zst", compressed(func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) })},
		{[]string{"-o", "out.csv"}, "out.csv", readCSV},
		{[]string{"--output-dir", "pages"}, "pages/index.jsonl", readIndex},
		{[]string{"-o", "ordered.jsonl", "--ordered"}, "ordered.jsonl", func(h *home, file string) []line {
			lines := h.lines(file)
			for i, l := range lines {
				equal(h.t, "order", l.Seq, i)
			}
			return lines
		}},
	}
}

func readCSV(h *home, file string) (lines []line) {
	rows, err := csv.NewReader(strings.NewReader(h.read(file))).ReadAll()
	must(h.t, err)
	for _, row := range rows[1:] {
		var l line
		for i, column := range rows[0] {
			switch column {
			case "seq":
				l.Seq, err = strconv.Atoi(row[i])
			case "attempts":
				l.Attempts, err = strconv.Atoi(row[i])
			case "markdown":
				l.Result.Markdown = row[i]
			}
			must(h.t, err)
		}
		lines = append(lines, l)
	}
	return lines
}

// readIndex also checks that the folder has no page that the index lacks.
func readIndex(h *home, file string) (lines []line) {
	for raw := range strings.Lines(h.read(file)) {
		var entry struct {
			line
			Files struct{ Markdown string }
		}
		must(h.t, json.Unmarshal([]byte(raw), &entry))
		entry.Result.Markdown = h.read("pages/" + entry.Files.Markdown)
		lines = append(lines, entry.line)
	}
	files, err := filepath.Glob(h.path("pages/*/*"))
	must(h.t, err)
	equal(h.t, "files in the folder", len(files), len(lines))
	return lines
}
