package cli

import (
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

func (a *app) retryCommand() *cobra.Command {
	var flags reworkFlags
	var skipped bool
	cmd := &cobra.Command{
		Use:   "retry JOB",
		Short: "Try a finished job's failed items again",
		Long: `Queues a finished job's failed items again, with --max-attempts more tries each, and works them.
Its output gets every result of the job, each once. A budget counts the whole job, earlier rounds included.`,
		Example: `  sheaf retry last
  sheaf retry last -H "Cookie: session=new" --timeout 2m
  sheaf retry prices --skipped --credit-budget 2000`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.withJob(args[0], func(service *batch.Service, j job.Job) error {
				return a.rework(service, j, flags, workOptions{},
					func(j *job.Job, settings *job.Settings) error { return batch.CheckRetry(j, settings, skipped) },
					func(claim *batch.Claim) error {
						requeued, err := service.Retry(claim, skipped)
						if err == nil {
							a.notice("job %s: queued %s again", j.ID, count(requeued, "item"))
						}
						return err
					})
			})
		},
	}
	cmd.Flags().BoolVar(&skipped, "skipped", false, "also run the items that were never reached")
	flags = a.addReworkFlags(cmd)
	return cmd
}
