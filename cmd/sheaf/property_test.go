//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"
)

// A story is a random sequence of commands and crashes on one open job.
type story struct {
	*home
	random *rand.Rand
	sites  []*site
	worker *process
	items  int
	budget int
}

func TestAnySequenceOfCommandsAndCrashesKeepsTheBooks(t *testing.T) {
	for seed := range effort(12, 200) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			s := &story{home: newHome(t), random: seeded(t, uint64(seed))}
			for range 3 {
				s.sites = append(s.sites, newSite(t, func(w http.ResponseWriter, r *http.Request) {
					time.Sleep(time.Duration(pageNumber(r)%20) * time.Millisecond)
					if pageNumber(r)%7 == 0 {
						w.WriteHeader(http.StatusForbidden)
					}
					servePage(w, r)
				}))
			}
			s.budget = 20 + s.random.IntN(300)
			s.run(0, "submit", s.list(40), "--open", "--name", "job", "--skip-invalid", "-o", "out.jsonl", "--render", "never",
				"--credit-budget", strconv.Itoa(s.budget), "-c", s.concurrency(), "--per-host", "64")
			s.items = 40
			for range 16 {
				s.step()
				s.checkBooks()
			}
			s.crash()
			s.run(0, "close", "job")
			s.anyOf([]int{0, 3, 4}, s.start("resume", "job"))
			s.checkBooks()
			lines, j := eachOnce(t, s.lines("out.jsonl"), s.items), s.status("job")
			equal(t, "succeeded lines", countStatus(lines, "succeeded"), j.Progress.Succeeded)
			equal(t, "failed lines", countStatus(lines, "failed"), j.Progress.Failed)
		})
	}
}

func (s *story) concurrency() string { return strconv.Itoa(1 << s.random.IntN(8)) }

// list writes the next n entries, a few of them invalid.
func (s *story) list(n int) string {
	entries := make([]string, n)
	for i := range entries {
		if entries[i] = fmt.Sprint(s.sites[s.random.IntN(len(s.sites))].URL, "/", s.items+i); s.random.IntN(25) == 0 {
			entries[i] = "http://"
		}
	}
	return s.write("list.txt", entries...)
}

func (s *story) anyOf(codes []int, p *process) int {
	s.t.Helper()
	code := p.wait()
	if !slices.Contains(codes, code) {
		s.t.Fatalf("sheaf %v exited with %d; stderr:\n%s", p.cmd.Args[1:], code, p.stderr.String())
	}
	return code
}

func (s *story) crash() {
	if s.worker != nil {
		s.worker.kill()
		s.anyOf([]int{-1, 0, 3, 4, 11}, s.worker)
		s.worker = nil
	}
}

func (s *story) step() {
	switch roll := s.random.IntN(20); {
	case roll < 5:
		if n := 1 + s.random.IntN(60); s.anyOf([]int{0, 4}, s.start("append", "job", s.list(n))) == 0 {
			s.items += n
		}
	case roll < 10:
		s.crash()
		s.worker = s.start("resume", "job", "-c", s.concurrency())
	case roll < 13:
		s.crash()
		s.budget += s.random.IntN(40)
		s.worker = s.start("retry", "job", "--credit-budget", strconv.Itoa(s.budget), "--skipped="+strconv.FormatBool(s.random.IntN(3) > 0))
	case roll < 15:
		s.crash()
	case roll < 18:
		s.anyOf([]int{0, 4}, s.start("pause", "job"))
	case roll < 19:
		s.anyOf([]int{0, 4}, s.start("cancel", "job"))
	default:
		s.run(0, "close", "job")
	}
	time.Sleep(time.Duration(s.random.IntN(80)) * time.Millisecond)
}

// checkBooks reads in one statement, so it can run while the job does.
func (s *story) checkBooks() {
	s.t.Helper()
	db := s.openDB()
	defer db.Close()
	var counters, rows, status string
	var total, remaining int
	var overspent bool
	must(s.t, db.QueryRow(`SELECT concat_ws(' ', succeeded, failed, skipped, cancelled, credits_micro, bytes, content_bytes, succeeded * 1000000),
		(SELECT concat_ws(' ', count(*) FILTER (WHERE status = 'succeeded'), count(*) FILTER (WHERE status = 'failed'),
			count(*) FILTER (WHERE status = 'skipped'), count(*) FILTER (WHERE status = 'cancelled'), coalesce(sum(credits_micro), 0),
			coalesce(sum(bytes), 0), coalesce(sum(content_bytes), 0), coalesce(sum(credits_micro), 0)) FROM results),
		status, total, (SELECT count(*) FROM item_list WHERE status = 'pending'),
		credits_micro > 1000000 * json_extract(settings, '$.credit_budget') FROM jobs`).Scan(&counters, &rows, &status, &total, &remaining, &overspent))
	equal(s.t, "counters", counters, rows)
	equal(s.t, "items", total, s.items)
	equal(s.t, "overspent", overspent, false)
	if slices.Contains([]string{"completed", "failed", "cancelled"}, status) {
		equal(s.t, "items left in a finished job", remaining, 0)
	}
}
