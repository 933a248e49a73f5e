package cli

import (
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

// steerCommand completes a command that changes a job's state, whichever process is working it.
func (a *app) steerCommand(cmd *cobra.Command, steer func(*batch.Service, job.Job) (job.Job, error)) *cobra.Command {
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return a.withJob(args[0], func(service *batch.Service, j job.Job) (err error) {
			if j, err = steer(service, j); err != nil {
				return err
			}
			a.notice("job %s is %s: %s", j.ID, j.Status, describeCounts(j.Progress))
			if j.Status.Finished() && j.Settings.Webhook.URL != "" {
				a.startDispatch(service, &j).stop() // one try; a later run or serve makes the others
			}
			return nil
		})
	}
	return cmd
}

func (a *app) pauseCommand() *cobra.Command {
	return a.steerCommand(&cobra.Command{
		Use:     "pause JOB",
		Short:   "Stop working a job until it is resumed",
		Long:    "Makes the process that works a job finish its requests in flight and exit with code 11.",
		Example: "  sheaf pause last\n  sheaf resume last",
	}, (*batch.Service).Pause)
}

func (a *app) cancelCommand() *cobra.Command {
	return a.steerCommand(&cobra.Command{
		Use:     "cancel JOB",
		Short:   "End a job early, and keep what it has fetched",
		Long:    "Ends a job. Requests in flight finish and are kept, and the other items get the result \"cancelled\".",
		Example: "  sheaf cancel last",
	}, (*batch.Service).Cancel)
}

func (a *app) closeCommand() *cobra.Command {
	return a.steerCommand(&cobra.Command{
		Use:     "close JOB",
		Short:   "Let an open job finish once its items have ended",
		Example: "  sheaf close feed",
	}, (*batch.Service).CloseJob)
}
