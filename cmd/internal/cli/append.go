package cli

import (
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

func (a *app) appendCommand() *cobra.Command {
	var flags *inputFlags
	var skipInvalid bool
	cmd := &cobra.Command{
		Use:   "append JOB [FILE|URL|-]...",
		Short: "Add items to an open job",
		Long:  "Checks an input whole and adds it to a job that was made with --open, whichever process is working it.",
		Example: `  sheaf run first.txt --open --name feed -o pages.jsonl &
  sheaf append feed more.txt
  sheaf close feed`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.withJob(args[0], func(service *batch.Service, j job.Job) error {
				r, err := a.read(args[1:], flags)
				if err != nil {
					return err
				}
				defer r.Close()
				if len(r.Settings) > 0 {
					return usagef("%s: appended items take the job's settings, or their own; put this one in each item", r.Settings[0].Label)
				}
				if err := r.fetchSitemaps(r.sitemaps, j.Settings); err != nil {
					return err
				}
				j, quote, err := service.Feed(j).Append(r.input, skipInvalid)
				if err != nil {
					return err
				}
				if quote.Entries == 0 {
					return usagef("the input has no URL")
				}
				a.notice("added %s to job %s, which now has %s", count(quote.Items, "item"), j.ID, humanize.Comma(j.Progress.Total))
				return nil
			})
		},
	}
	flags = addInputFlags(cmd.Flags())
	cmd.Flags().BoolVar(&skipInvalid, "skip-invalid", false, "give each bad entry a skipped result, where it would refuse the input")
	return cmd
}
