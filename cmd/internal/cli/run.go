package cli

import (
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/batch/output"
)

// An undelivered job is resumed without a question if it is younger than the first, or was working within the second.
const (
	freshFor  = 12 * time.Hour
	activeFor = time.Hour
)

type runOptions struct {
	draft                 *draftFlags
	output                *outputFlags
	listen                *listenFlags
	work                  workOptions
	resume, fresh, stream bool
}

func (a *app) runCommand() *cobra.Command {
	var o runOptions
	cmd := &cobra.Command{
		Use:   "run [FILE|URL|-]...",
		Short: "Scrape a list of URLs",
		Long: `Stores a job, works it, and writes one result for each URL.

The input is text, JSON, JSON Lines, CSV, TSV or a sitemap, gzipped or not; with no argument it comes from stdin.
If the run is interrupted in any way, the same command takes it up where it stopped.`,
		Example: `  sheaf run urls.txt -o pages.jsonl
  sheaf run products.csv --id-column sku --extract price=.price -o prices.csv
  sheaf run --sitemap https://example.com/sitemap.xml --main-content --output-dir site
  sheaf run urls.txt --name nightly --since nightly --only-changed -o changes.jsonl --quiet`,
		RunE: func(_ *cobra.Command, args []string) error {
			if o.listen.address != "" {
				var err error
				if o.work.listener, o.work.url, err = o.listen.listen(); err != nil {
					return err
				}
				defer o.work.listener.Close()
			}
			if o.stream {
				return a.runStream(args, &o)
			}
			return a.run(args, &o)
		},
	}
	o.output, o.draft = addOutputFlags(cmd), addDraftFlags(cmd)
	cmd.Flags().BoolVar(&o.resume, "resume", false, "take up an unfinished run of this input, however old")
	cmd.Flags().BoolVar(&o.fresh, "fresh", false, "start a new job, even if a run of this input is unfinished")
	cmd.Flags().BoolVar(&o.stream, "stream", false, "start on stdin before it ends")
	a.addWorkFlags(cmd)
	o.listen = addListenFlags(cmd, "", "show this job over the HTTP API at this `ADDRESS` while it runs")
	cmd.MarkFlagsMutuallyExclusive("resume", "fresh")
	cmd.MarkFlagsMutuallyExclusive("resume", "stream")
	cmd.MarkFlagsMutuallyExclusive("sitemap", "stream")
	return cmd
}

func (a *app) run(args []string, o *runOptions) error {
	p, err := a.propose(args, o.draft)
	if err != nil {
		return err
	}
	defer p.Close()
	destination, err := o.output.destination(job.Destination{}, &p.asked, append(args, a.dbPath())...)
	if err != nil {
		return err
	}
	return a.withDraft(p.draft, destination, func(service *batch.Service, claim *batch.Claim, target *output.Target) error {
		earlier, resume, err := a.chooseEarlier(service, p.draft, o)
		switch {
		case err != nil:
		case resume:
			if err = claim.Adopt(earlier); err == nil {
				err = service.Adjust(claim, p.draft.Settings, destination)
			}
			if err == nil {
				a.noticeResuming(&claim.Job)
			}
		default:
			if err = p.complete(); err == nil {
				err = service.Create(claim, p.draft, destination)
			}
		}
		if err != nil {
			return err
		}
		return a.work(service, claim, target, o.work)
	})
}

// chooseEarlier decides whether this run takes up an earlier one.
func (a *app) chooseEarlier(service *batch.Service, draft *batch.Draft, o *runOptions) (j job.Job, resume bool, err error) {
	j, found, err := service.Undelivered(draft)
	if !found || o.fresh {
		return j, false, err
	}
	// A job that never started holds no pages, stale or otherwise.
	if o.resume || j.StartedAt.IsZero() || time.Since(j.StartedAt) < freshFor || time.Since(j.ActiveAt) < activeFor {
		return j, true, nil
	}
	if isTerminal(os.Stderr) {
		return j, false, usagef("job %s on this input stopped %s with %s of %s done, and its pages may be stale\nadd --resume to go on with it, or --fresh to start again",
			j.ID, humanize.Time(j.ActiveAt), humanize.Comma(j.Progress.Completed()), humanize.Comma(j.Progress.Total))
	}
	a.warn("starting a new job, as job %s on this input stopped %s; \"%s\" finishes that one", j.ID, humanize.Time(j.ActiveAt), a.suggest("resume", &j))
	return j, false, nil
}

func (a *app) noticeResuming(j *job.Job) {
	a.notice("resuming job %s: %s of %s done", j.ID, humanize.Comma(j.Progress.Completed()), humanize.Comma(j.Progress.Total))
}
