package tui

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/sheaf/sheaf/batch/job"
)

const hostile = "evil\x1b]0;title\x07\x9b2J\r\n\u202e"

// busyModel has seen a job do 100 pages in each of five seconds.
func busyModel(controls Controls) *model {
	m := newModel(controls, newStyles(io.Discard))
	s := job.Snapshot{Job: job.Job{ID: "abc", Settings: job.Defaults()}, Activity: job.Activity{Brake: job.BrakeHosts, InFlight: 9, Hosts: 30, Waiting: 1}}
	s.Job.Settings.CreditBudget = 900 * job.Credit
	s.Activity.Busiest = []job.HostActivity{{Name: "slow.example", Pending: 7, Rest: 12 * time.Second, Trouble: job.HostThrottled}}
	var causes job.Causes
	for i := range 23 {
		s.Activity.Busiest = append(s.Activity.Busiest, job.HostActivity{Name: fmt.Sprint("港", i, ".example"), Latency: time.Second})
		causes.Add(&job.Result{URL: fmt.Sprint("https://a.example/", strings.Repeat("long/", 30), hostile, i), HTTPStatus: 500 + i%2, Failure: job.Fail(job.CodeHTTPStatus, hostile)})
	}
	s.Activity.Oldest, s.Causes = []job.Request{{URL: "https://stuck.example/" + hostile, Age: 25 * time.Second}}, causes.Sorted()
	for second := range int64(6) {
		s.At, s.Job.Progress = time.Unix(second, 0), job.Progress{Total: 2000, Succeeded: 100 * second, Bytes: 2e6 * second, Credits: 500 * job.Credit}
		m.Update(look{snapshot: s})
	}
	return m
}

func press(m *model, key rune) {
	if command := m.press(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{key}}); command != nil {
		command()
	}
}

func TestAStandardTerminalShowsHowFastAndWhy(t *testing.T) {
	view := busyModel(Controls{}).View()
	for _, want := range []string{
		"500 of 2,000, 15s left", " 25%", "500 of 900 credits", "100 pages/s", "2.0 MB/s", "█████", "9 of 64 in flight, all that the hosts allow",
		"resting 12s after 429", "25s  stuck.example/", "12  HTTP 500", "q stop",
	} {
		if !strings.Contains(view, want) {
			t.Errorf("the view lacks %q:\n%s", want, view)
		}
	}
}

func TestTheViewFitsAnyTerminalAndSendsNoControlsOfAPage(t *testing.T) {
	m := busyModel(Controls{})
	for width := 1; width < 140; width += 3 {
		for height := 1; height < 50; height += 2 {
			m.Update(tea.WindowSizeMsg{Width: width, Height: height})
			press(m, 'f')
			lines := strings.Split(m.View(), "\n")
			for _, line := range lines {
				if len(lines) != height || ansi.StringWidth(line) > width || Printable(line) != line {
					t.Fatalf("at %d×%d, in %d lines: %q", width, height, len(lines), line)
				}
			}
		}
	}
}

func TestKeysSteerTheJobAndScrollTheFailures(t *testing.T) {
	var did []string
	m := busyModel(Controls{
		Pause: func(paused bool) { did = append(did, fmt.Sprint(paused)) }, SetConcurrency: func(n int) { did = append(did, fmt.Sprint(n)) },
		Stop: func() { did = append(did, "stop") },
	})
	for _, key := range "pp++---qf" + strings.Repeat("j", 100) {
		press(m, key)
	}
	if got := strings.Join(did, " "); got != "true false 96 128 96 64 48 stop" {
		t.Errorf("the keys did: %s", got)
	}
	if view := m.View(); !strings.Contains(view, "\ufffd1\n") || strings.Contains(view, "HTTP 500") {
		t.Errorf("the list is not at its end:\n%s", view)
	}
}
