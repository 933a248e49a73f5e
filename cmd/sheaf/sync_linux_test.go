package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// Only what was synced is sure to outlast a power cut, so the order of the system calls shows what one can cost.
func TestNothingIsPromisedBeforeItIsOnDisk(t *testing.T) {
	strace, err := exec.LookPath("strace")
	if err != nil || exec.Command(strace, "-o", "/dev/null", "true").Run() != nil {
		t.Skip("strace is not installed, or may not trace")
	}
	h := newHome(t)
	s := newSite(t, nil)
	// While another process has the database open, sheaf's exit brings no checkpoint, which would sync everything.
	h.run(0, "list")
	equal(t, "jobs", queryNumber(t, h.openDB(), "SELECT count(*) FROM jobs"), 0)

	steps := regexp.MustCompile(`(?P<commit>pwrite64\(\d+<.*-wal>)|(?P<sync_log>fsync\(\d+<.*-wal>)|(?P<print> write\(1<)|(?P<sync_stdout>fsync\(1<)|` +
		`(?P<change_file>(?:write|ftruncate)\(\d+<.*\.jsonl>)|(?P<sync_file>fsync\(\d+<.*\.jsonl>)|(?P<sync_folder>syncfs\()`)
	for _, c := range []struct{ command, order string }{
		{"submit --open " + s.URL, `commit sync_log print $`},
		{"append last " + s.URL, `commit sync_log $`},
		{"close last", `commit sync_log $`},
		{"resume last", `print (commit )?sync_stdout commit $`},
		{"resume last -o out.jsonl", `^(sync_log )?commit sync_log .*change_file (commit )?sync_file commit $`},
		{"resume last --output-dir pages", `sync_folder commit $`},
		{"delete last", `commit sync_log `},
	} {
		p := h.command(strings.Fields(c.command)...)
		p.cmd.Path, p.cmd.Args = strace, append([]string{"strace", "-fy", "--seccomp-bpf", "-o", "trace", "-e", "trace=write,pwrite64,ftruncate,fsync,syncfs"}, p.cmd.Args...)
		h.redirect(p, "stdout")
		p.start().exits(0)
		order := ""
		for _, call := range steps.FindAllStringSubmatch(h.read("trace"), -1) {
			for i, step := range steps.SubexpNames() {
				if step != "" && call[i] != "" && !strings.HasSuffix(order, step+" ") {
					order += step + " "
				}
			}
		}
		if !regexp.MustCompile(c.order).MatchString(order) {
			t.Errorf("sheaf %s: got %q, want %q", c.command, order, c.order)
		}
	}
}
