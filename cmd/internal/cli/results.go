package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/batch/output"
)

type resultsOptions struct {
	statuses []string
	follow   bool
	output   *outputFlags
	shape    settingFlags
}

func (a *app) resultsCommand() *cobra.Command {
	var o resultsOptions
	cmd := &cobra.Command{
		Use:   "results JOB",
		Short: "Print a job's results",
		Long: `Prints the results that a job has so far, in input order.
With --format, --extract or the like, it derives new content from a job that stored html, without fetching again.`,
		Example: `  sheaf results last --status failed | jq -r .url
  sheaf results nightly -o nightly.csv
  sheaf results last --follow
  sheaf results archive --format markdown --main-content`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.withJob(args[0], func(service *batch.Service, j job.Job) error { return a.results(service, j, &o) })
		},
	}
	cmd.Flags().StringSliceVar(&o.statuses, "status", nil, "only results in this `LIST` of succeeded, failed, skipped, cancelled")
	cmd.Flags().BoolVar(&o.follow, "follow", false, "go on printing, in finishing order, until the job ends")
	o.output, o.shape = addOutputFlags(cmd), addSettingFlags(cmd.Flags(), shapeSettings, false)
	return cmd
}

func (a *app) results(service *batch.Service, j job.Job, o *resultsOptions) error {
	destination, err := o.output.destination(job.Destination{}, &j.Settings, a.dbPath())
	if err != nil {
		return err
	}
	options := batch.ExportOptions{Follow: o.follow, Ordered: destination.Ordered, OnlyChanged: destination.OnlyChanged}
	for _, text := range o.statuses {
		status := job.Ending(strings.ToLower(strings.TrimSpace(text)))
		if !slices.Contains(job.Endings(), status) {
			return usagef("--status: %q is none of succeeded, failed, skipped, cancelled", text)
		}
		options.Statuses = append(options.Statuses, status)
	}
	shape := j.Settings.Shape
	if patch, err := o.shape.patch(); err != nil {
		return err
	} else if len(patch) > 0 {
		// What is not given is as the job had it, except that stored html is rarely what is wanted back.
		settings := j.Settings
		if settings.Formats = slices.DeleteFunc(slices.Clone(settings.Formats), func(f job.Format) bool { return f == job.HTML }); len(settings.Formats) == 0 {
			settings.Formats = job.Defaults().Formats
		}
		if err := patch.Apply(&settings); err != nil {
			return err
		}
		shape, options.Shape = settings.Shape, &settings.Shape
	}
	export, err := service.Export(j, options)
	if err != nil {
		return err
	}
	target, err := output.Reserve(destination, a.stdout)
	if err != nil {
		return err
	}
	defer target.Release()
	sink, err := target.Begin(shape)
	if err != nil {
		return err
	}
	ctx, done := a.signals.drainable(nil)
	defer done()
	switch j, err = export.To(ctx, sink); {
	case errors.Is(err, context.Canceled):
		return context.Cause(ctx)
	case errors.Is(err, batch.ErrDamagedContent):
		return fmt.Errorf("%w\n\"%s\" queues such pages to be fetched again", err, a.suggest("resume", &j))
	case err == nil && o.follow && j.Status == job.Paused:
		a.warn("job %s is paused", j.ID)
		return exitUnfinished
	}
	return err
}
