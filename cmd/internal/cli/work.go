package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/batch/output"
)

type workOptions struct {
	leaveWhenIdle bool
	// listener, if set, gets the API for this one job.
	listener net.Listener
	url      string
	// feed runs while the job is worked. Its context ends when the work does.
	feed func(context.Context) error
	// passing says that the database will not outlast the command, so no other command can be suggested.
	passing bool
}

// work works a claimed job into target, prints the summary, and returns the exit code as an error.
func (a *app) work(service *batch.Service, claim *batch.Claim, target *output.Target, o workOptions) error {
	before, began := claim.Job, time.Now()
	if err := before.CheckContent(); err != nil {
		return err
	}
	sink, err := target.Begin(before.Settings.Shape)
	if err != nil {
		return err
	}
	if before.Open && o.feed == nil && !o.leaveWhenIdle {
		a.notice("job %s is open: add to it with \"%s\", and end it with \"%s\"", before.ID, a.suggest("append", &before, "FILE"), a.suggest("close", &before))
	}
	if o.listener != nil {
		a.notice("showing the job at %s/v1/batch/%s", o.url, before.ID)
		if err := a.ensureKey(service, a.stderr); err != nil {
			return err
		}
	}
	say := ""
	if !a.quiet {
		say = printable(fmt.Sprintf("sheaf: finishing the requests in flight; a second Ctrl-C stops at once, and \"%s\" goes on either way", a.suggest("resume", &before))) + "\n"
	}
	ctx, done := a.signals.drainable(say)
	defer done()

	tally := newTally(&before)
	besideCtx, endBeside := context.WithCancel(ctx)
	var beside errgroup.Group
	if o.feed != nil {
		beside.Go(func() error { return o.feed(besideCtx) })
	}
	if o.listener != nil {
		beside.Go(func() error { return a.expose(besideCtx, service, &before, o.listener) })
	}
	events := a.startDispatch(service, &before)
	defer events.stop()
	stopProgress := a.showProgress(service, before)
	j, err := service.Work(ctx, claim, batch.WorkOptions{Sink: sink, Observe: tally.add, LeaveWhenIdle: o.leaveWhenIdle})
	stopProgress()
	endBeside()
	err = errors.Join(err, beside.Wait())

	switch code := codeOf(err); code {
	case exitOK:
	case exitPipe:
		return errors.Join(err, service.Abandon(before))
	case exitTrouble:
		return fmt.Errorf("%w\nwhat was fetched is kept; once that is put right, go on with \"%s\"", err, a.suggest("resume", &before))
	default:
		return err
	}
	code := outcome(&j)
	if interrupted, ok := errors.AsType[exitCode](context.Cause(ctx)); ok && j.DeliveredAt.IsZero() {
		code = interrupted
	}
	if !a.quiet || code != exitOK {
		a.printSummary(&j, tally, time.Since(began), o.passing)
	}
	if code >= exitUnfinished {
		return code
	}
	done()
	// The job is whole, so another run of its input need not wait for a slow receiver.
	claim.Release()
	target.Release()
	if err := events.finish(); err != nil {
		return err
	}
	if _, err := service.Clean(); err != nil {
		return fmt.Errorf("the job's output is complete, but expired jobs could not be cleared away: %w", err)
	}
	return code
}

// reworkFlags are the flags of the commands that work a stored job.
type reworkFlags struct {
	settings settingFlags
	output   *outputFlags
}

func addReworkFlags(cmd *cobra.Command) reworkFlags {
	return reworkFlags{output: addOutputFlags(cmd), settings: addSettingFlags(cmd.Flags(), adjustableSettings, false)}
}

// rework claims a stored job, gives it the limits and the output of the flags, and works it. check may refuse the job
// before anything has changed, and prepare runs just before the work.
func (a *app) rework(service *batch.Service, j job.Job, flags reworkFlags, o workOptions,
	check func(*job.Job, *job.Settings) error, prepare func(*batch.Claim) error) error {
	claim, err := service.Claim(j)
	if err != nil {
		return err
	}
	defer claim.Release()
	settings, err := flags.settings.adjusted(claim.Job.Settings)
	if err != nil {
		return err
	}
	destination, err := flags.output.destination(claim.Job.Destination, &settings, a.dbPath())
	if err != nil {
		return err
	}
	if err := check(&claim.Job, &settings); err != nil {
		return err
	}
	target, err := output.Reserve(destination, a.stdout)
	if err != nil {
		return err
	}
	defer target.Release()
	if err := service.Adjust(claim, settings, destination); err != nil {
		return err
	}
	if err := prepare(claim); err != nil {
		return err
	}
	return a.work(service, claim, target, o)
}
