package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

func (a *app) submitCommand() *cobra.Command {
	var draft *draftFlags
	var out *outputFlags
	cmd := &cobra.Command{
		Use:   "submit [FILE|URL|-]...",
		Short: "Store a job for later, and print its id",
		Example: `  id=$(sheaf submit urls.txt --priority 500 -o pages.jsonl)
  sheaf resume --all

  sheaf submit --open --name feed </dev/null`,
		RunE: func(_ *cobra.Command, args []string) error {
			p, err := a.propose(args, draft)
			if err != nil {
				return err
			}
			defer p.Close()
			destination, err := out.destination(job.Destination{}, &p.asked, append(args, a.dbPath())...)
			if err != nil {
				return err
			}
			if err := p.complete(); err != nil {
				return err
			}
			return a.withService(func(service *batch.Service) error {
				j, err := service.Submit(p.draft, destination)
				if err != nil {
					return err
				}
				for _, warning := range j.Warnings {
					a.notice("%s", warning)
				}
				if _, err := fmt.Fprintln(a.stdout, j.ID); err != nil {
					return fmt.Errorf("job %s is stored, but its id could not be printed: %w", j.ID, err)
				}
				return nil
			})
		},
	}
	out, draft = addOutputFlags(cmd), addDraftFlags(cmd)
	return cmd
}
