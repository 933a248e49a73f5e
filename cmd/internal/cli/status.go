package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/tui"
)

func (a *app) statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status JOB",
		Short: "Show one job",
		Long:  `Shows one job. JOB is an id, a unique prefix of one, a job's name (its newest job), or "last".`,
		Example: `  sheaf status last
  sheaf status nightly --json | jq .progress`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.withJob(args[0], func(service *batch.Service, j job.Job) error {
				if asJSON {
					return printJSON(a.stdout, j)
				}
				state, err := describeState(service, &j)
				if err != nil {
					return err
				}
				return printTable(a.stdout, statusRows(&j, state))
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the job object")
	return cmd
}

func statusRows(j *job.Job, state string) [][]string {
	p := j.Progress
	when := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.Format(time.DateTime) + " (" + humanize.Time(t) + ")"
	}
	credits := p.Credits.String()
	if j.Settings.CreditBudget > 0 {
		credits += " of " + j.Settings.CreditBudget.String()
	}
	rows := [][]string{
		{"id", j.ID},
		{"name", j.Settings.Name},
		{"status", state},
		{"stopped by", string(j.StoppedReason)},
		{"items", fmt.Sprintf("%s of %s done: %s", humanize.Comma(p.Completed()), humanize.Comma(p.Total), describeCounts(p))},
		{"credits", credits},
		{"size", fmt.Sprintf("%s of pages, %s of content", humanize.Bytes(uint64(p.Bytes)), humanize.Bytes(uint64(p.ContentBytes)))},
		{"worked", tui.Roughly(j.Worked)},
		{"output", j.Destination.Path()},
		{"submitted", when(j.SubmittedAt)},
		{"started", when(j.StartedAt)},
		{"finished", when(j.FinishedAt)},
		{"delivered", when(j.DeliveredAt)},
		{"expires", when(j.ExpiresAt)},
	}
	for _, warning := range j.Warnings {
		rows = append(rows, []string{"warning", warning})
	}
	return slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" })
}
