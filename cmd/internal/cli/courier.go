package cli

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/batch/webhook"
	"github.com/sheaf/sheaf/cmd/internal/api"
)

func newCourier(service *batch.Service, failed func(*job.Event), trouble func(error)) *webhook.Courier {
	return &webhook.Courier{Outbox: service.Outbox(), Encoders: api.Encoders(), Failed: failed, Trouble: trouble}
}

// signWithVariable makes SHEAF_WEBHOOK_SECRET, if that is set, the secret of a job from the command line.
func signWithVariable(settings *job.Settings) {
	if secret := os.Getenv("SHEAF_WEBHOOK_SECRET"); secret != "" && settings.Webhook.URL != "" && settings.Webhook.Policy == job.Named {
		settings.Webhook.Secret = secret
	}
}

// A dispatch sends due events, of any job, while a command works on one.
type dispatch struct {
	*webhook.Courier
	jobNo int64
	stop  func()
}

// startDispatch tells the user of the first failed try at one of j's events, and of the first that is given up.
func (a *app) startDispatch(service *batch.Service, j *job.Job) *dispatch {
	var retrying, givenUp, trouble sync.Once
	no := j.No
	d := &dispatch{jobNo: no, Courier: newCourier(service, func(e *job.Event) {
		switch {
		case e.Job.No != no:
		case e.Status == job.DeliveryPending:
			retrying.Do(func() {
				a.warn("the webhook failed: %s\nstaying to try again in %s, and once more after 5m; if you stop sheaf, a later run or serve sends it",
					e.LastError, time.Until(e.DueAt).Round(time.Second))
			})
		default:
			givenUp.Do(func() { a.warn("gave up on the webhook after %s: %s", count(e.Attempts, "try"), e.LastError) })
		}
	}, func(err error) { trouble.Do(func() { a.warn("cannot send webhooks: %v", err) }) })}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { d.Run(ctx) })
	d.stop = func() {
		cancel()
		running.Wait()
	}
	return d
}

// finish returns once the job's own events are delivered or given up.
func (d *dispatch) finish() error { return d.Await(context.Background(), d.jobNo) }
