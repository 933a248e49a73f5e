package webhook

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

const (
	tryTimeout = 10 * time.Second
	// A job's events go out this many at once, and this many jobs are served at once, so a dead receiver holds up only its own.
	eventsAtOnce, jobsAtOnce = 8, 32
	lookEvery                = 100 * time.Millisecond
)

// retriesAfter are the times of the later tries, counted from the first.
var retriesAfter = [...]time.Duration{30 * time.Second, 5 * time.Minute}

// An Outbox holds the events and can send them. batch.Service gives one.
type Outbox interface {
	Due() (map[int64]time.Time, error)
	Claim(jobNo int64, limit int, until time.Time) ([]job.Event, error)
	Settle([]job.Event) error
	PassOver(jobNo int64, cause string, second, third time.Duration) error
	Post(ctx context.Context, to *job.Webhook, header http.Header, body []byte, timeout time.Duration) error
}

// A Courier sends the events of an outbox, whichever process wrote them.
type Courier struct {
	Outbox Outbox
	// Encoders has one for each dialect whose events differ from sheaf's own.
	Encoders map[job.Dialect]Encoder
	// Failed is told of each try that fails. The event's DueAt is that of its next, if it gets one.
	Failed func(*job.Event)
	// Trouble is told when the outbox itself fails.
	Trouble func(error)
}

// Run sends what falls due until ctx ends, and then waits for the tries in progress.
// Each job that has a due event at the start gets at least one turn.
func (c *Courier) Run(ctx context.Context) {
	var senders sync.WaitGroup
	defer senders.Wait()
	var mu sync.Mutex
	busy := map[int64]bool{}
	for ticks := time.Tick(lookEvery); ; {
		due, err := c.Outbox.Due()
		if err != nil {
			c.Trouble(err)
		}
		mu.Lock()
		for no, at := range due {
			if busy[no] || len(busy) == jobsAtOnce || at.After(time.Now()) {
				continue
			}
			busy[no] = true
			senders.Go(func() {
				c.sendDue(ctx, no)
				mu.Lock()
				defer mu.Unlock()
				delete(busy, no)
			})
		}
		mu.Unlock()
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

// Await returns once a job has no event left to send, or ctx ends. Run must be going on.
func (c *Courier) Await(ctx context.Context, jobNo int64) error {
	for {
		due, err := c.Outbox.Due()
		if _, pending := due[jobNo]; err != nil || !pending {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lookEvery / 4):
		}
	}
}

func (c *Courier) sendDue(ctx context.Context, jobNo int64) {
	for more := true; more; more = ctx.Err() == nil {
		// A batch can take a try each for the started event, the items and the closing event.
		events, err := c.Outbox.Claim(jobNo, eventsAtOnce, time.Now().Add(3*tryTimeout+time.Second))
		if err == nil && len(events) > 0 {
			began := time.Now()
			c.tryAll(context.WithoutCancel(ctx), events)
			err = c.Outbox.Settle(events)
			// At ten seconds for each eight, a receiver that hangs would keep a large job's events going for days.
			allFailed := !slices.ContainsFunc(events, func(e job.Event) bool { return e.Status == job.Delivered })
			if err == nil && allFailed && len(events) == eventsAtOnce && time.Since(began) >= tryTimeout {
				err = c.Outbox.PassOver(jobNo, "not sent, as the receiver was answering nothing", retriesAfter[0], retriesAfter[1])
			}
		}
		if err != nil {
			c.Trouble(err)
		}
		if err != nil || len(events) == 0 {
			return
		}
	}
}

// tryAll sends item events side by side, and each of the job's own events alone, in its place among them.
func (c *Courier) tryAll(ctx context.Context, events []job.Event) {
	slices.SortFunc(events, func(a, b job.Event) int { return cmp.Compare(a.No, b.No) })
	var tries sync.WaitGroup
	defer tries.Wait()
	for i := range events {
		if e := &events[i]; e.Type == job.EventItem {
			tries.Go(func() { c.try(ctx, e) })
		} else {
			tries.Wait()
			c.try(ctx, e)
		}
	}
}

func (c *Courier) try(ctx context.Context, e *job.Event) {
	if e.Type == job.EventItem && e.Item == nil {
		e.Status, e.LastError, e.DueAt = job.DeliveryFailed, "a retry replaced the item's result before it was sent", time.Time{}
		return
	}
	if e.Attempts++; e.Attempts == 1 {
		e.FirstTryAt = time.Now()
	}
	err := c.Send(ctx, e)
	if e.Status, e.LastError, e.DueAt = job.Delivered, "", (time.Time{}); err == nil {
		return
	}
	if e.Status, e.LastError = job.DeliveryFailed, err.Error(); e.Attempts <= len(retriesAfter) {
		e.Status, e.DueAt = job.DeliveryPending, e.FirstTryAt.Add(retriesAfter[e.Attempts-1])
	}
	if failure, ok := errors.AsType[*job.Failure](err); ok {
		e.LastError = failure.Message
	}
	c.Failed(e)
}

// Send makes one try at an event, signed for now.
func (c *Courier) Send(ctx context.Context, e *job.Event) error {
	encode := c.Encoders[e.Job.Terms.Dialect]
	if encode == nil {
		encode = Encode
	}
	body, header, err := encode(e, time.Now())
	if err != nil || body == nil {
		return err
	}
	header.Set("Content-Type", "application/json")
	header.Set("Sheaf-Delivery-Id", e.ID)
	return c.Outbox.Post(ctx, &e.Job.Settings.Webhook, header, body, tryTimeout)
}
