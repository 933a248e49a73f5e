package cli

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

func (a *app) deleteCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "delete JOB...",
		Short:   "Remove jobs and their results from the database",
		Long:    "Removes jobs and their results from the database. Their output files stay.",
		Example: "  sheaf delete last",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, refs []string) error {
			return a.withService(func(service *batch.Service) (err error) {
				// All are found first, since "last" and a name stand for another job after each deletion.
				jobs := make([]job.Job, len(refs))
				for i, ref := range refs {
					if jobs[i], err = service.Find(ref); err != nil {
						return err
					}
				}
				before, err := service.DatabaseSize()
				if err != nil {
					return err
				}
				for _, j := range jobs {
					if err := service.Delete(j, force); errors.Is(err, batch.ErrBusy) {
						return fmt.Errorf("%w; --force cancels it first", err)
					} else if err != nil && !errors.Is(err, batch.ErrNoJob) {
						return err
					}
				}
				if _, err := service.Clean(); err != nil {
					return err
				}
				after, err := service.DatabaseSize()
				if err == nil {
					a.notice("deleted %s, and freed %s", count(len(jobs), "job"), humanize.Bytes(uint64(max(0, before-after))))
				}
				return err
			})
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "cancel a job that a process is working, and then delete it")
	return cmd
}
