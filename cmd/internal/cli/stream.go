package cli

import (
	"context"
	"slices"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/input"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/batch/output"
)

// streamChunk is the most entries that one append takes from stdin.
const streamChunk = 4096

// runStream works an open job while it feeds stdin to it, and closes it at the end of the input.
func (a *app) runStream(args []string, o *runOptions) error {
	if len(args) > 0 && !slices.Equal(args, []string{"-"}) {
		return usagef("--stream reads stdin, and takes no file or URL")
	}
	options, in, err := o.draft.input.parse(func(message string) { a.notice("%s", message) })
	if err != nil {
		return err
	}
	given, err := o.draft.settings.patch()
	if err != nil {
		return err
	}
	settings, err := a.settings(job.Defaults(), given)
	if err != nil {
		return err
	}
	settings.Open, settings.SkipInvalid = true, true
	draft, err := batch.Check(batch.Items(), settings)
	if err != nil {
		return err
	}
	destination, err := o.output.destination(job.Destination{}, &settings, a.dbPath())
	if err != nil {
		return err
	}
	return a.withDraft(draft, destination, func(service *batch.Service, claim *batch.Claim, target *output.Target) error {
		s := stream{entries: make(chan job.Item, streamChunk), input: in}
		// Nothing can interrupt a read of stdin, so this goroutine may last until the process ends.
		go s.read(a, options)
		first, ok := <-s.entries
		if !ok && s.err != nil {
			return s.err
		} else if !ok {
			return usagef("the input has no URL")
		}
		if err := service.Create(claim, draft, destination); err != nil {
			return err
		}
		j := claim.Job
		o.work.feed = func(ctx context.Context) error { return s.feed(ctx, service, j, first) }
		err = a.work(service, claim, target, o.work)
		// Nothing will feed a job that was interrupted, so resume must not wait for that.
		if _, closeErr := service.CloseJob(j); closeErr != nil && codeOf(err) == exitOK {
			return closeErr
		}
		return err
	})
}

// A stream carries entries from stdin to an open job.
type stream struct {
	input   batch.Input
	entries chan job.Item
	err     error // set before entries is closed
}

func (s *stream) read(a *app, options input.Options) {
	defer close(s.entries)
	started := false
	s.err = input.Stream("stdin", a.stdin, options, func(item job.Item) error {
		s.entries <- item
		started = true
		return nil
	})
	// It is too late to refuse the job, so its results must say that some are missing.
	if s.err != nil && started {
		s.entries <- job.Item{Problem: "the rest of the input is lost: " + s.err.Error()}
	}
}

// feed appends whatever has been read, and closes the job at the end of the input.
func (s *stream) feed(ctx context.Context, service *batch.Service, j job.Job, first job.Item) error {
	feed := service.Feed(j)
	for chunk := []job.Item{first}; ; {
		for range len(s.entries) {
			chunk = append(chunk, <-s.entries)
		}
		s.input.Entries = batch.Items(chunk...).Entries
		if _, _, err := feed.Append(s.input, true); is[*job.StateError](err) {
			return nil // a budget or a command has closed the job, and the summary says so
		} else if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case item, more := <-s.entries:
			if chunk = append(chunk[:0], item); !more {
				_, err := service.CloseJob(j)
				return err
			}
		}
	}
}
