//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func readManual(t *testing.T, name string) string {
	text, err := os.ReadFile("../../" + name)
	must(t, err)
	return string(text)
}

// shell runs a line as a user's shell would, with sheaf on the PATH.
func (h *home) shell(line string) {
	h.t.Helper()
	p := h.command()
	if link := h.path("bin/sheaf"); !exists(link) {
		must(h.t, os.MkdirAll(h.path("bin"), 0o755))
		must(h.t, os.Symlink(p.cmd.Path, link))
	}
	p.cmd.Path, _ = exec.LookPath("sh")
	p.cmd.Args, p.cmd.Env = []string{"sh", "-ec", line}, slices.Concat(h.env, []string{"PATH=" + h.path("bin") + ":" + os.Getenv("PATH")})
	p.start().exits(0)
}

func TestTheExamplesOfTheREADMEAndTheCronLineWork(t *testing.T) {
	h := newHome(t)
	h.write("urls.txt", newSite(t, nil).urls(3)...)
	examples := regexp.MustCompile(`(?m)^(?:go run \./cmd/)?((?:cat .*\| )?sheaf .*)$`).FindAllStringSubmatch(readManual(t, "README.md"), -1)
	if len(examples) < 6 {
		t.Fatalf("found only %d examples", len(examples))
	}
	for _, example := range examples {
		h.shell(example[1])
	}
	eachOnce(t, h.lines("pages.jsonl"), 3)
	eachOnce(t, readCSV(h, "prices.csv"), 3)

	h.write("scrape/urls.txt", h.read("urls.txt"))
	cron := regexp.MustCompile(`(?m)^\d+ \d+ \* \* \* (.*)$`).FindStringSubmatch(readManual(t, "docs/scripting.md"))[1]
	h.shell(strings.ReplaceAll(cron, "/usr/local/bin/", ""))
	equal(t, "written", exists(h.path("scrape/changes.jsonl")), true)
}

func TestEveryCommandHasAnExampleAndAManPageAndEveryFlagIsInTheManual(t *testing.T) {
	h := newHome(t)
	h.run(0, "man", "man")
	pages, err := filepath.Glob(h.path("man/sheaf*.1"))
	if err != nil || len(pages) < 25 {
		t.Fatalf("found %d man pages, %v", len(pages), err)
	}
	var manual string
	names, _ := filepath.Glob("../../docs/*.md")
	for _, name := range names {
		manual += readManual(t, "docs/"+filepath.Base(name))
	}
	for _, page := range pages {
		words := strings.Split(strings.TrimSuffix(filepath.Base(page), ".1"), "-")[1:]
		help := h.run(0, append(words, "--help")...).stdout.String()
		if !strings.Contains(help, "Examples:\n") {
			t.Errorf("sheaf %s has no example", words)
		}
		for _, flag := range regexp.MustCompile(`(?m)^  (?:-\w, |    )(--[\w-]+)`).FindAllStringSubmatch(help, -1) {
			if !strings.Contains(manual, flag[1]) && !slices.Contains([]string{"--help", "--version", "--no-descriptions"}, flag[1]) {
				t.Errorf("the manual does not have %s of sheaf %s", flag[1], words)
			}
		}
	}
}

func TestAMistypedCommandOrFlagGetsASuggestion(t *testing.T) {
	h := newHome(t)
	h.run(2, "resmue").says("resume")
	h.run(2, "keys", "craete").says("did you mean create?")
	h.run(2, "completion", "bsh").says("did you mean bash?")
	h.run(2, "results", "last", "--folow").says("did you mean --follow?")
}

func TestCompletionKnowsJobsAndFlagValues(t *testing.T) {
	h := newHome(t)
	complete := func(words ...string) string {
		return regexp.MustCompile(`\t.*|:\d+\n$`).ReplaceAllString(h.run(0, append([]string{"__complete"}, words...)...).stdout.String(), "")
	}
	equal(t, "with no database", complete("status", ""), "")
	equal(t, "database made", exists(h.db()), false)
	id := h.run(0, "submit", "--open", "--name", "nightly").stdout.String()
	equal(t, "jobs", complete("status", ""), "last\nnightly\n"+id)
	equal(t, "since", complete("run", "--since", "n"), "nightly\n")
	equal(t, "formats", complete("run", "-f", "text,m"), "text,markdown\ntext,metadata\n")
}

func TestDoctorFailsOnlyForWhatIsBroken(t *testing.T) {
	h := newHome(t)
	proxy := newSite(t, nil)
	h.write("config.toml", `proxy = "me:hunter2@`+proxy.Listener.Addr().String()+`"`)
	report := h.run(0, "doctor", "--config", "config.toml").stdout.String()
	if !regexp.MustCompile(`^ok +database.*\n(ok|note) +browser.*\nok +proxy +1 proxy reached.*\n(ok|note) +open files`).MatchString(report) {
		t.Errorf("the report is:\n%s", report)
	}
	proxy.Close()
	report = h.run(1, "doctor", "--config", "config.toml", "--db", "config.toml", "--browser", "none").stdout.String()
	if strings.Count(report, "FAIL") != 3 || strings.Contains(report, "hunter2") {
		t.Errorf("the report is:\n%s", report)
	}
}
