package cli

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

func (a *app) resumeCommand() *cobra.Command {
	var flags reworkFlags
	var all bool
	cmd := &cobra.Command{
		Use:   "resume [JOB]",
		Short: "Work an unfinished or paused job",
		Long: `Works a job that was interrupted, paused or submitted; with no argument, the newest of those.
Its output gets every result of the job, earlier ones included, each once.`,
		Example: `  sheaf resume
  sheaf resume nightly --per-host 2
  sheaf resume --all`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.withService(func(service *batch.Service) error { return a.resumeUnnamed(service, flags, all) })
			}
			if all {
				return usagef("give either a job or --all")
			}
			return a.withJob(args[0], func(service *batch.Service, j job.Job) error { return a.resume(service, j, flags, workOptions{}) })
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "work every such job, highest priority first")
	flags = a.addReworkFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("all", "output")
	cmd.MarkFlagsMutuallyExclusive("all", "output-dir")
	return cmd
}

func (a *app) resume(service *batch.Service, j job.Job, flags reworkFlags, o workOptions) error {
	return a.rework(service, j, flags, o,
		func(j *job.Job, _ *job.Settings) error { return j.CheckContent() },
		func(claim *batch.Claim) error {
			if !claim.Job.StartedAt.IsZero() {
				a.noticeResuming(&claim.Job)
			}
			return nil
		})
}

func (a *app) resumeUnnamed(service *batch.Service, flags reworkFlags, all bool) error {
	jobs, err := service.Jobs()
	if err != nil {
		return err
	}
	waiting, err := a.waitingJobs(service, jobs)
	switch {
	case err != nil:
		return err
	case len(waiting) == 0 && all:
		a.notice("no job is unfinished")
		return nil
	case len(waiting) == 0:
		return &job.StateError{Message: `no job is unfinished; "sheaf list" shows them all`}
	case !all:
		return a.resume(service, waiting[0], flags, workOptions{})
	}
	slices.SortFunc(waiting, func(a, b job.Job) int {
		return cmp.Or(cmp.Compare(b.Settings.Priority, a.Settings.Priority), cmp.Compare(a.No, b.No))
	})
	worst := exitOK
	for _, j := range waiting {
		// An open job would keep all after it waiting.
		err := a.resume(service, j, flags, workOptions{leaveWhenIdle: true})
		switch code := codeOf(err); {
		case code == exitBusy:
			a.notice("left job %s alone: %v", j.ID, err)
		case errors.Is(err, batch.ErrNoJob): // deleted meanwhile
		case code > exitUnfinished || code == exitUsage:
			return err
		case exitCode(a.exit(err)) == exitTrouble || worst == exitTrouble:
			worst = exitTrouble
		default:
			worst = max(worst, code)
		}
	}
	return worst
}

// waitingJobs keeps the jobs that have items left to work, or output left to write.
func (a *app) waitingJobs(service *batch.Service, jobs []job.Job) (waiting []job.Job, err error) {
	for _, j := range jobs {
		if j.Status.Finished() && (!j.DeliveredAt.IsZero() || j.Status == job.Cancelled || j.Destination.Path() == "") {
			continue
		}
		if superseded, err := service.Superseded(j); err != nil {
			return nil, err
		} else if superseded {
			a.notice("left job %s alone: a newer job has since written %s", j.ID, j.Destination.Path())
		} else {
			waiting = append(waiting, j)
		}
	}
	return waiting, nil
}
