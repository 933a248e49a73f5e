package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

func (a *app) waitCommand() *cobra.Command {
	var maxWait string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "wait JOB",
		Short:   "Wait until a job ends, and exit with its code",
		Example: `  sheaf wait nightly --max-wait 2h && sheaf results nightly`,
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			ctx := context.Background()
			if maxWait != "" {
				limit, err := job.ParseDuration(maxWait)
				if err != nil {
					return usagef("--max-wait: %w", err)
				}
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, time.Duration(limit))
				defer cancel()
			}
			return a.withJob(args[0], func(service *batch.Service, j job.Job) error { return a.wait(ctx, service, j, asJSON) })
		},
	}
	cmd.Flags().StringVar(&maxWait, "max-wait", "", "give up after this `TIME`, with exit code 11")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the job object at the end")
	return cmd
}

func (a *app) wait(ctx context.Context, service *batch.Service, j job.Job, asJSON bool) error {
	if j.Status == job.Queued || j.Status == job.Running {
		if worked, err := service.Worked(j); err != nil {
			return err
		} else if !worked {
			a.notice("no process is working job %s yet; \"%s\" would", j.ID, a.suggest("resume", &j))
		}
	}
	j, err := service.Wait(ctx, j)
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	code := outcome(&j)
	if !a.quiet || code != exitOK {
		a.warn("job %s is %s: %s", j.ID, j.Status, describeCounts(j.Progress))
	}
	if asJSON {
		if err := printJSON(a.stdout, j); err != nil {
			return err
		}
	}
	return code
}
