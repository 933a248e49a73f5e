package cli

import (
	"cmp"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

func (a *app) listCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the jobs, newest first",
		Example: `  sheaf list
  sheaf list --json | jq -r '.[] | select(.status == "paused") | .id'`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.withService(func(service *batch.Service) error {
				jobs, err := service.Jobs()
				switch {
				case err != nil:
					return err
				case asJSON:
					return printJSON(a.stdout, append([]job.Job{}, jobs...))
				case len(jobs) == 0:
					a.notice("there are no jobs in %s", a.dbPath())
					return nil
				}
				rows := [][]string{{"ID", "NAME", "STATUS", "ITEMS", "SUCCEEDED", "FAILED", "SKIPPED", "SUBMITTED"}}
				for _, j := range jobs {
					state, err := describeState(service, &j)
					if err != nil {
						return err
					}
					p := j.Progress
					rows = append(rows, []string{j.ID, cmp.Or(j.Settings.Name, "-"), state, humanize.Comma(p.Total), humanize.Comma(p.Succeeded),
						humanize.Comma(p.Failed), humanize.Comma(p.Skipped + p.Cancelled), humanize.Time(j.SubmittedAt)})
				}
				return printTable(a.stdout, rows)
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print an array of job objects")
	return cmd
}

// describeState adds to a job's status what a person would otherwise misread.
func describeState(service *batch.Service, j *job.Job) (string, error) {
	state := string(j.Status)
	if j.Status == job.Running {
		if worked, err := service.Worked(*j); err != nil {
			return "", err
		} else if !worked {
			state += ", no process"
		}
	}
	switch {
	case j.Open:
		state += ", open"
	case j.Expired:
		state += ", expired"
	}
	return state, nil
}
