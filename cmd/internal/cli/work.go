package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/batch/output"
	"github.com/sheaf/sheaf/tui"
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

// addWorkFlags adds the flags of every command that works a job in the foreground.
func (a *app) addWorkFlags(cmd *cobra.Command) {
	a.addBrowserFlags(cmd)
	a.addProgressFlag(cmd)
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
	mode := a.chooseProgress(before.Destination.Path() == "", o.feed != nil)
	ctx, done := a.signals.drainable(func() {
		if mode != progressLive { // the view says it itself
			a.notice("finishing the requests in flight; a second Ctrl-C stops at once, and \"%s\" goes on either way", a.suggest("resume", &before))
		}
	})
	defer done()

	tally := newTally(&before)
	abort, endBeside := a.startBeside(ctx, service, &before, o)
	events := a.startDispatch(service, &before)
	defer events.stop()
	stopProgress := a.showProgress(service, before, mode, tui.Controls{
		Pause: func(paused bool) { service.Hold(before, paused) },
		Stop:  func() { a.signals.handle(exitInterrupted) },
	})
	if mode == progressLive {
		a.signals.beforeExit(func() {
			stopProgress()
			a.notice("stopped; to go on: %s", a.suggest("resume", &before))
		})
	}
	j, err := service.Work(ctx, claim, batch.WorkOptions{Sink: sink, Observe: tally.add, LeaveWhenIdle: o.leaveWhenIdle, Clean: true, Abort: abort})
	stopProgress()
	a.signals.beforeExit(nil)
	err = errors.Join(err, endBeside())

	switch code := codeOf(err); code {
	case exitOK:
	case exitPipe:
		return errors.Join(err, service.Abandon(before))
	case exitTrouble:
		if o.passing || errors.Is(err, batch.ErrLost) {
			return err
		}
		return fmt.Errorf("%w\nwhat was fetched is kept; once that is put right, go on with \"%s\"", withRemedy(err), a.suggest("resume", &before))
	default:
		return err
	}
	code := outcome(&j)
	if interrupted, ok := errors.AsType[exitCode](context.Cause(ctx)); ok && j.DeliveredAt.IsZero() {
		code = interrupted
	}
	a.printSummary(&j, code, a.notes(&j, tally, o.passing), time.Since(began))
	if code >= exitUnfinished {
		return code
	}
	done()
	// The job is whole, so another run of its input need not wait for a slow receiver.
	claim.Release()
	target.Release()
	err = events.finish()
	if err == nil && j.Settings.Keep == 0 {
		_, err = service.Clean()
	}
	if err != nil {
		return fmt.Errorf("%w\nthe job's output is complete; a later run or serve sends its webhooks, and clears it away when it has expired", withRemedy(err))
	}
	return code
}

// startBeside starts what goes on beside the work on j: its feed, its API, and the watch on its reader.
// abort ends if the work must stop at once.
func (a *app) startBeside(ctx context.Context, service *batch.Service, j *job.Job, o workOptions) (abort context.Context, end func() error) {
	ctx, stop := context.WithCancel(ctx)
	abort, abortWith := context.WithCancelCause(context.Background())
	var beside errgroup.Group
	if o.feed != nil {
		beside.Go(func() error {
			if err := o.feed(ctx); err != nil {
				abortWith(err)
			}
			return nil
		})
	}
	if o.listener != nil {
		beside.Go(func() error { return a.expose(ctx, service, j, o.listener) })
	}
	beside.Go(func() error {
		if j.Destination.Path() == "" && awaitReaderGone(ctx, a.stdout) {
			abortWith(syscall.EPIPE)
		}
		return nil
	})
	return abort, func() error {
		stop()
		defer abortWith(nil)
		return beside.Wait()
	}
}
