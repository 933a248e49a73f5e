package cli

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

func (a *app) webhooksCommand() *cobra.Command {
	secret := &cobra.Command{
		Use:     "secret",
		Short:   "Print the database's secret, which signs events unless SHEAF_WEBHOOK_SECRET is set",
		Example: "  sheaf webhooks secret",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.withService(func(service *batch.Service) error {
				secret, err := service.WebhookSecret()
				if err == nil {
					_, err = fmt.Fprintln(a.stdout, secret)
				}
				return err
			})
		},
	}
	list := &cobra.Command{
		Use:     "list [JOB]",
		Short:   "List the latest 100 events, and how their delivery went",
		Example: "  sheaf webhooks list last",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 {
				return a.withJob(args[0], a.listEvents)
			}
			return a.withService(func(service *batch.Service) error { return a.listEvents(service, job.Job{}) })
		},
	}
	return withSubcommands(&cobra.Command{Use: "webhooks", Short: "Show the signing secret, and deliveries", Example: secret.Example + "\n" + list.Example}, secret, list)
}

func (a *app) listEvents(service *batch.Service, j job.Job) error {
	events, err := service.Events(batch.EventChoice{JobNo: j.No}, math.MaxInt64, 100)
	if err != nil {
		return err
	}
	rows := [][]string{{"JOB", "EVENT", "WRITTEN", "STATUS", "TRIES", "LAST ERROR"}}
	for _, e := range events {
		rows = append(rows, []string{e.Job.ID, string(e.Type), humanize.Time(e.CreatedAt), string(e.Status), strconv.Itoa(e.Attempts), cmp.Or(e.LastError, "-")})
	}
	return printTable(a.stdout, rows)
}
