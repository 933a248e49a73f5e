package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/tui"
)

// A progressMode is how progress is shown on stderr.
type progressMode string

const (
	progressAuto  progressMode = "auto"
	progressLive  progressMode = "live"
	progressPlain progressMode = "plain"
	progressJSON  progressMode = "json"
	progressNone  progressMode = "none"
)

func (m *progressMode) String() string { return string(*m) }
func (m *progressMode) Type() string   { return "MODE" }

func (m *progressMode) Set(text string) error {
	switch *m = progressMode(strings.ToLower(text)); *m {
	case progressAuto, progressPlain, progressJSON, progressNone:
		return nil
	}
	return errors.New("want auto, plain, json or none")
}

func (a *app) addProgressFlag(cmd *cobra.Command) {
	cmd.Flags().Var(&a.progress, "progress", "auto (the live view on a terminal), plain, json or none")
}

// chooseProgress settles what "auto" means. The live view needs the terminal to itself.
func (a *app) chooseProgress(toStdout, readsStdin bool) progressMode {
	switch mode := cmp.Or(a.progress, progressAuto); {
	case mode != progressAuto:
		return mode
	case a.quiet || toStdout && isTerminal(os.Stdout):
		return progressNone
	case !isTerminal(os.Stderr) || os.Getenv("TERM") == "dumb" || inBackground(os.Stderr) || readsStdin && isTerminal(a.stdin):
		return progressPlain
	case toStdout && pipesToTerminal(os.Stdout):
		return progressPlain
	}
	return progressLive
}

// showProgress shows j until stop is called. controls need no Look.
func (a *app) showProgress(service *batch.Service, j job.Job, mode progressMode, controls tui.Controls) (stop func()) {
	monitor := service.Monitor(j)
	done := make(chan struct{})
	var shower sync.WaitGroup
	switch mode {
	case progressLive:
		controls.Look = monitor.Look
		// A change that fails shows as no change.
		controls.SetConcurrency = func(n int) { _ = service.SetConcurrency(j, n) }
		shower.Go(func() { a.showLive(controls, done) })
	case progressPlain:
		shower.Go(func() { sample(monitor, 10*time.Second, done, a.printProgress) })
	case progressJSON:
		shower.Go(func() { sample(monitor, time.Second, done, a.printProgressEvent) })
	}
	stop = sync.OnceFunc(func() {
		close(done)
		shower.Wait()
	})
	a.signals.beforeExit(stop)
	return stop
}

func (a *app) showLive(controls tui.Controls, done <-chan struct{}) {
	// A job that is over in a moment should not flash the screen.
	select {
	case <-done:
		return
	case <-time.After(300 * time.Millisecond):
	}
	keyboard, err := os.OpenFile(keyboardPath, os.O_RDWR, 0)
	if err == nil {
		defer keyboard.Close()
	}
	defer a.stderr.hold()()
	defer tui.Open(os.Stderr, keyboard, controls).Close()
	<-done
}

// sample prints a snapshot now and then. The pauses grow with the job, so that a night's log stays short.
func sample(monitor *batch.Monitor, every time.Duration, done <-chan struct{}, show func(*job.Snapshot, *tui.Meter)) {
	var meter tui.Meter
	began := time.Now()
	for next, ticks := began.Add(every), time.Tick(time.Second); ; {
		// If the database fails, the work itself will say so.
		if snapshot, err := monitor.Look(); err == nil {
			if meter.Add(&snapshot); snapshot.At.After(next.Add(-every / 20)) {
				show(&snapshot, &meter)
				if next = snapshot.At.Add(every); every > time.Second {
					next = next.Add(time.Since(began) / 20)
				}
			}
		}
		select {
		case <-done:
			return
		case <-ticks:
		}
	}
}

func (a *app) printProgress(s *job.Snapshot, meter *tui.Meter) {
	p, activity := s.Job.Progress, &s.Activity
	pages, _ := meter.Rates()
	line := fmt.Sprintf("%d%% of %s: %s; %s pages/s", int(p.Object().Percent), humanize.Comma(p.Total), describeCounts(p), tui.Rate(pages))
	if left := meter.TimeLeft(); left > 0 {
		line += ", " + tui.Left(left)
	}
	if activity.Waiting > 0 && len(activity.Busiest) > 0 {
		line += fmt.Sprintf("; waiting for %s, such as %s", count(activity.Waiting, "host"), activity.Busiest[0].Name)
	}
	a.warn("%s", line)
}
