package cli

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
)

func (a *app) quoteCommand() *cobra.Command {
	var draft *draftFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "quote [FILE|URL|-]...",
		Short: "Check an input, and count its items, hosts and highest cost",
		Long:  "Checks an input as run would. It stores nothing and fetches no page; only sitemaps are read.",
		Example: `  sheaf quote urls.txt
  sheaf quote products.csv --dedupe --render never --json`,
		RunE: func(_ *cobra.Command, args []string) error {
			p, err := a.propose(args, draft)
			if err != nil {
				return err
			}
			defer p.Close()
			if err := p.complete(); err != nil {
				return err
			}
			quote := p.draft.Quote
			hosts, err := p.draft.Hosts()
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.stdout, struct {
					batch.Quote
					Hosts int `json:"hosts"`
				}{quote, hosts})
			}
			rows := [][]string{{"items", strconv.FormatInt(quote.Items, 10)}, {"hosts", strconv.Itoa(hosts)}}
			if quote.Invalid > 0 {
				rows = append(rows, []string{"invalid", strconv.FormatInt(quote.Invalid, 10)})
			}
			if quote.Repeats > 0 {
				rows = append(rows, []string{"duplicates", strconv.FormatInt(quote.Repeats, 10)})
			}
			return printTable(a.stdout, append(rows, []string{"highest cost", quote.Estimate.String() + " credits"}))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON object")
	draft = addDraftFlags(cmd)
	return cmd
}
