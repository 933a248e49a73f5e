package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/tui"
)

// printSummary says how the work ended, why items failed, where the output is, and what to run next.
func (a *app) printSummary(j *job.Job, code exitCode, notes []string, took time.Duration) {
	if a.progress == progressJSON {
		a.printEvent(event{Event: "summary", Job: new(j.Object()), ExitCode: &code, Notes: notes})
		return
	} else if a.quiet && code == exitOK {
		return
	}
	state := string(j.Status)
	switch {
	case j.Status == job.Running:
		state = "stopped"
	case j.StoppedReason != "" && j.StoppedReason != job.StopCancelled:
		state += " at its " + strings.ReplaceAll(string(j.StoppedReason), "_", " ")
	}
	a.warn("job %s %s after %s: %s", j.ID, state, tui.Roughly(took), describeCounts(j.Progress))
	for _, note := range notes {
		fmt.Fprintln(a.stderr, " ", tui.Printable(note))
	}
}

// notes gives the lines of the summary below its first.
func (a *app) notes(j *job.Job, t *tally, passing bool) (lines []string) {
	p := j.Progress
	if j.Settings.Since != "" {
		lines = append(lines, fmt.Sprintf("%s new, %s changed, %s unchanged",
			humanize.Comma(t.changes[job.New]), humanize.Comma(t.changes[job.Changed]), humanize.Comma(t.changes[job.Unchanged])))
	}
	if j.Settings.CreditBudget > 0 {
		lines = append(lines, fmt.Sprintf("%s of %s credits spent", p.Credits, j.Settings.CreditBudget))
	}
	lines = append(append(append(lines, t.topCauses()...), t.doubts(p.Succeeded)...), j.Warnings...)
	if path := j.Destination.Path(); path != "" {
		lines = append(lines, "output: "+path)
	}
	if next := a.nextStep(j, t); next != "" && !passing {
		lines = append(lines, next)
	}
	return lines
}

func (a *app) nextStep(j *job.Job, t *tally) string {
	p := j.Progress
	unreached := p.Skipped + p.Cancelled - t.invalid
	budgets := map[job.StopReason]string{job.StopCreditBudget: "--credit-budget", job.StopTimeLimit: "--max-duration", job.StopStorageLimit: "--max-bytes"}
	switch {
	case j.DeliveredAt.IsZero():
		return "to go on: " + a.suggest("resume", j)
	case budgets[j.StoppedReason] != "":
		return "to run the rest: " + a.suggest("retry", j, "--skipped", budgets[j.StoppedReason], "none")
	case unreached > 0:
		return "to run the rest: " + a.suggest("retry", j, "--skipped")
	case p.Failed > 0:
		return "to try the failed again: " + a.suggest("retry", j)
	}
	return ""
}

// describeCounts leaves out the counts that are zero.
func describeCounts(p job.Progress) string {
	parts := []string{humanize.Comma(p.Succeeded) + " succeeded"}
	if p.Missing > 0 {
		parts[0] += fmt.Sprintf(" (%s missing: 404 or 410)", humanize.Comma(p.Missing))
	}
	for _, c := range []struct {
		n    int64
		what string
	}{{p.Failed, "failed"}, {p.Skipped, "skipped"}, {p.Cancelled, "cancelled"}, {p.Remaining(), "to go"}} {
		if c.n > 0 {
			parts = append(parts, humanize.Comma(c.n)+" "+c.what)
		}
	}
	return strings.Join(parts, ", ")
}
