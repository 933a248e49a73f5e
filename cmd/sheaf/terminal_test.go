//go:build linux

package main

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

const enterView, leaveView = "\x1b[?1049h", "\x1b[?1049l"

// A terminal is a pseudo-terminal that answers no queries.
type terminal struct {
	*process
	keyboard, device *os.File
	screen           syncBuffer
	modes            unix.Termios
}

// onTerminal runs a shell line, in which $0 is sheaf, with a terminal as its stdin, stdout and stderr.
func (h *home) onTerminal(line string) *terminal {
	t := &terminal{process: h.command()}
	var err error
	t.keyboard, t.device, err = pty.Open()
	must(h.t, err)
	must(h.t, pty.Setsize(t.keyboard, &pty.Winsize{Cols: 80, Rows: 24}))
	t.modes = t.currentModes()
	cmd := exec.Command("sh", "-c", line, t.cmd.Path)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = h.dir, slices.Concat(h.env, []string{"TERM=xterm-256color"}), &syscall.SysProcAttr{Setsid: true, Setctty: true}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, t.cmd = t.device, t.device, t.device, cmd
	var copying sync.WaitGroup
	copying.Go(func() { _, _ = io.Copy(&t.screen, t.keyboard) })
	h.t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // the group that the shell leads
		t.device.Close()
		copying.Wait()
		t.keyboard.Close()
	})
	t.start()
	return t
}

func (t *terminal) currentModes() unix.Termios {
	modes, err := unix.IoctlGetTermios(int(t.device.Fd()), unix.TCGETS)
	must(t.t, err)
	return *modes
}

func (t *terminal) shows(text string) *terminal {
	t.t.Helper()
	eventually(t.t, "the terminal shows "+text, func() bool { return strings.Contains(t.screen.String(), text) })
	return t
}

func (t *terminal) press(keys string) *terminal {
	_, err := io.WriteString(t.keyboard, keys)
	must(t.t, err)
	return t
}

// isRestored checks that the command has ended with this code, and left the terminal as it found it.
func (t *terminal) isRestored(code int) {
	t.t.Helper()
	t.exits(code)
	t.shows(leaveView).shows("\x1b[?25h")
	equal(t.t, "the terminal's modes", t.currentModes(), t.modes)
}

func TestTheLiveViewSteersAJobWhoseInputAndOutputArePipes(t *testing.T) {
	h, held := newHome(t), newGate(5)
	s := newSite(t, held.serve)
	h.write("urls.txt", s.urls(20)...)
	view := h.onTerminal(`cat urls.txt | "$0" run -c 2 | cat > out.jsonl`).shows("5 of 20").shows("2 of 2 in flight").shows("/5")
	view.press("+").shows("3 of 3 in flight").press("p").shows("Paused")

	watcher := h.onTerminal(`NO_COLOR=1 exec "$0" watch last`).shows("Paused").shows("5 succeeded")
	watcher.press("q").isRestored(11)
	if colour := regexp.MustCompile(`\x1b\[[0-9;]*[34]\dm`); colour.MatchString(watcher.screen.String()) || !colour.MatchString(view.screen.String()) {
		t.Error("colour does not follow NO_COLOR")
	}

	held.open()
	view.shows("8 of 20")
	equal(t, "requests while paused", s.requests(), 8)
	view.press("p").isRestored(0)
	view.shows("20 succeeded")
	eachOnce(t, h.lines("out.jsonl"), 20)
}

func TestEveryWayOutRestoresTheTerminal(t *testing.T) {
	h := newHome(t)
	s := newSite(t, newGate(0).serve)
	view := h.onTerminal(`exec "$0" run --timeout 1h -o out.jsonl ` + s.URL).shows("1 of 64 in flight")
	view.press("\x03").shows("Stopping").press("\x03").isRestored(130)
	view.shows("sheaf resume")

	view = h.onTerminal(`exec "$0" resume`).shows("1 of 64 in flight")
	must(t, view.cmd.Process.Signal(syscall.SIGTERM))
	view.shows("Stopping")
	must(t, view.cmd.Process.Signal(syscall.SIGTERM))
	view.isRestored(143)

	// The reader leaves while no result is on its way.
	view = h.onTerminal(`mkfifo go; "$0" resume last -o - | { read _ < go; } > /dev/null`).shows("1 of 64 in flight")
	h.write("go")
	view.isRestored(0)
}

func TestTheViewStaysAwayFromResultsOnTheSameTerminal(t *testing.T) {
	for _, pipeline := range []string{"", "| cat | cat"} {
		t.Run(pipeline, func(t *testing.T) {
			h := newHome(t)
			s := newSite(t, nil)
			shown := h.onTerminal(`"$0" run --rate 1 ` + strings.Join(s.urls(2), " ") + pipeline).shows("Page 1").shows("2 succeeded")
			equal(t, "the view opened", strings.Contains(shown.screen.String(), enterView), false)
		})
	}
}

func TestNothingAsksATerminalThatMayNotAnswer(t *testing.T) {
	shown := newHome(t).onTerminal(`exec "$0" version`).shows(")\r\n")
	equal(t, "control sequences", strings.Contains(shown.screen.String(), "\x1b"), false)
}

func TestAStaleJobIsAskedAboutOnATerminal(t *testing.T) {
	h := newHome(t)
	s := newSite(t, nil)
	h.run(1, "run", s.URL, "-o", "/dev/full")
	_, err := h.openDB().Exec("UPDATE jobs SET started_at = 1, active_at = 1")
	must(t, err)
	h.onTerminal(`exec "$0" run ` + s.URL).shows("--resume").shows("--fresh").exits(2)
}

func TestProgressAsJSONIsAllThatStderrHolds(t *testing.T) {
	h, held := newHome(t), newGate(1)
	s := newSite(t, held.serve)
	p := h.start("run", h.write("urls.txt", append([]string{"My list"}, s.urls(2)...)...), "--progress", "json")
	p.awaitMatch(`("completed":1,)`)
	held.open()
	var events []reply
	for line := range strings.Lines(p.exits(0).stderr.String()) {
		equal(t, "valid JSON", json.Valid([]byte(line)), true)
		events = append(events, reply{t: t, body: line})
	}
	events[0].has("event", "notice")
	events[1].has("event activity.in_flight activity.oldest.0.url", "progress 1 "+s.URL+"/1")
	events[len(events)-1].has("event exit_code job.status", "summary 0 completed")
}
