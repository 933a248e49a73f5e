package cli

import (
	"cmp"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

func (a *app) gcCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "gc",
		Short: "Free the disk space of expired jobs",
		Long: `Deletes the content and credentials of jobs whose --keep has run out, as every finished run does too,
and lists the jobs that will never expire by themselves.`,
		Example: "  sheaf gc",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.withService(func(service *batch.Service) error {
				cleanup, err := service.Clean()
				if err != nil {
					return err
				}
				a.notice("%s expired, and %s were freed", count(cleanup.Expired, "job"), humanize.Bytes(uint64(cleanup.FreedBytes)))
				jobs, err := service.Jobs()
				if err != nil || a.quiet {
					return err
				}
				rows := [][]string{{"ID", "NAME", "CONTENT", "KEPT BECAUSE"}}
				for _, j := range jobs {
					if j.ExpiresAt.IsZero() && !j.Expired {
						rows = append(rows, []string{j.ID, cmp.Or(j.Settings.Name, "-"), humanize.Bytes(uint64(j.Progress.ContentBytes)), whyKept(&j)})
					}
				}
				if len(rows) == 1 {
					return nil
				}
				a.notice(`these will not expire by themselves; "sheaf delete" removes them`)
				return printTable(a.stdout, rows)
			})
		},
	}
}

func whyKept(j *job.Job) string {
	switch {
	case !j.Status.Finished():
		return "it is unfinished"
	case j.DeliveredAt.IsZero():
		return "its results were never delivered"
	case j.Settings.Keep == job.Forever:
		return "it has --keep forever"
	}
	return "--since follows its name"
}
