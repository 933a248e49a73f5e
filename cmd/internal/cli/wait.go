package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/tui"
)

func (a *app) waitCommand() *cobra.Command {
	return a.waitingCommand(&cobra.Command{
		Use:     "wait JOB",
		Short:   "Wait until a job ends, and exit with its code",
		Example: "  sheaf wait nightly --max-wait 2h && sheaf results nightly",
	}, false)
}

func (a *app) watchCommand() *cobra.Command {
	cmd := a.waitingCommand(&cobra.Command{
		Use:     "watch JOB",
		Short:   "Show the live view of a job that another process works",
		Long:    "Shows a job's progress until it ends, and exits with its code. Its keys can pause the job and change its concurrency.",
		Example: "  sheaf watch last",
	}, true)
	a.addProgressFlag(cmd)
	return cmd
}

func (a *app) waitingCommand(cmd *cobra.Command, watch bool) *cobra.Command {
	maxWait := cmd.Flags().String("max-wait", "", "give up after this `TIME`, with exit code 11")
	asJSON := cmd.Flags().Bool("json", false, "print the job object at the end")
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		ctx, leave := context.WithCancel(context.Background())
		defer leave()
		if *maxWait != "" {
			limit, err := job.ParseDuration(*maxWait)
			if err != nil {
				return usagef("--max-wait: %w", err)
			}
			defer time.AfterFunc(time.Duration(limit), leave).Stop()
		}
		return a.withJob(args[0], func(service *batch.Service, j job.Job) error {
			if err := a.noticeUnworked(service, &j); err != nil {
				return err
			}
			stop := func() {}
			if watch {
				stop = a.showProgress(service, j, a.chooseProgress(false, false), tui.Controls{
					Watching: true, Stop: leave, Pause: func(bool) { _, _ = service.Pause(j) }, // it fails for a job that is ending anyway
				})
			}
			ended, err := service.Wait(ctx, j)
			if stop(); err != nil && !errors.Is(err, context.Canceled) {
				return err
			}
			return a.reportWait(&ended, *asJSON)
		})
	}
	return cmd
}

func (a *app) noticeUnworked(service *batch.Service, j *job.Job) error {
	if j.Status != job.Queued && j.Status != job.Running {
		return nil
	}
	worked, err := service.Worked(*j)
	if err == nil && !worked {
		a.notice("no process is working job %s yet; \"%s\" would", j.ID, a.suggest("resume", j))
	}
	return err
}

func (a *app) reportWait(j *job.Job, asJSON bool) error {
	code := outcome(j)
	if a.progress == progressJSON {
		a.printEvent(event{Event: "summary", Job: new(j.Object()), ExitCode: &code})
	} else if !a.quiet || code != exitOK {
		a.warn("job %s is %s: %s", j.ID, j.Status, describeCounts(j.Progress))
	}
	if asJSON {
		if err := printJSON(a.stdout, j); err != nil {
			return err
		}
	}
	return code
}
