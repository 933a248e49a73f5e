package webhook

import (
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
	// Tries are stored after so many, or after so long. It is what a crash can make us send again.
	roundEvents, roundTime = 256, time.Second
	// A job is left alone for this long when the outbox fails, or its receiver would get the same events ten times a second.
	troubleRest = 30 * time.Second
)

// retriesAfter are the times of the later tries, counted from the first.
var retriesAfter = [...]time.Duration{30 * time.Second, 5 * time.Minute}

// An Outbox holds the events and can send them. batch.Service gives one.
type Outbox interface {
	Due() (map[int64]time.Time, error)
	Claim(jobNo int64) (release func(), err error)
	Next(jobNo int64, least, most int) ([]job.Event, error)
	Settle([]job.Event) error
	PassOver(jobNo int64, cause string, second, third time.Duration) error
	Post(ctx context.Context, to *job.Webhook, header http.Header, body []byte, timeout time.Duration) error
}

// A Courier sends the events of an outbox, whichever process wrote them.
type Courier struct {
	Outbox Outbox
	// Encoders has one for each dialect whose events differ from sheaf's own.
	Encoders map[job.Dialect]Encoder
	// Failed is told of the first event in each round that will be tried again, at its DueAt, and of the first that is given up.
	Failed func(*job.Event)
	// Trouble is told when the outbox itself fails.
	Trouble func(error)
}

// Run sends what falls due until ctx ends, and then waits for the tries in progress.
// The jobs that have a due event at the start get one turn even if ctx has ended, up to jobsAtOnce of them.
func (c *Courier) Run(ctx context.Context) {
	var senders sync.WaitGroup
	defer senders.Wait()
	busy, left := map[int64]bool{}, make(chan int64, jobsAtOnce)
	for ticks := time.Tick(lookEvery); ; {
		due, err := c.Outbox.Due()
		if err != nil {
			c.Trouble(err)
		}
		for len(left) > 0 {
			delete(busy, <-left)
		}
		for no, at := range due {
			if busy[no] || len(busy) == jobsAtOnce || at.After(time.Now()) {
				continue
			}
			busy[no] = true
			senders.Go(func() {
				c.serve(ctx, no)
				left <- no
			})
		}
		// While jobs wait for a sender, one that comes free is not left idle until the next tick.
		var freed <-chan int64
		if len(busy) == jobsAtOnce {
			freed = left
		}
		select {
		case <-ctx.Done():
			return
		case no := <-freed:
			delete(busy, no)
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

// serve sends a job's due events, unless another process is doing so.
func (c *Courier) serve(ctx context.Context, jobNo int64) {
	rest := lookEvery
	release, err := c.Outbox.Claim(jobNo)
	if release != nil {
		err = c.sendDue(ctx, jobNo)
		if release(); err == nil {
			return
		}
	}
	if err != nil {
		c.Trouble(err)
		rest = troubleRest
	}
	select {
	case <-ctx.Done():
	case <-time.After(rest):
	}
}

func (c *Courier) sendDue(ctx context.Context, jobNo int64) error {
	for more := true; more; more = ctx.Err() == nil {
		events, err := c.Outbox.Next(jobNo, eventsAtOnce, roundEvents)
		if err != nil || len(events) == 0 {
			return err
		}
		began := time.Now()
		tried := c.tryRound(ctx, events)
		if err := c.Outbox.Settle(tried); err != nil {
			return err
		}
		for _, status := range []job.DeliveryStatus{job.DeliveryPending, job.DeliveryFailed} {
			if i := slices.IndexFunc(tried, func(e job.Event) bool { return e.Status == status && e.Attempts > 0 }); i >= 0 {
				c.Failed(&tried[i])
			}
		}
		// At ten seconds for each eight, a receiver that hangs would keep a large job's events going for days.
		allFailed := !slices.ContainsFunc(tried, func(e job.Event) bool { return e.Status == job.Delivered })
		if allFailed && len(tried) >= eventsAtOnce && time.Since(began) >= tryTimeout {
			if err := c.Outbox.PassOver(jobNo, "not sent, as the receiver was answering nothing", retriesAfter[0], retriesAfter[1]); err != nil {
				return err
			}
		}
	}
	return nil
}

// tryRound sends item events side by side, and each of the job's own events alone, in its place among them.
// It starts no more once roundTime is up or ctx ends, and gives those that it has tried.
func (c *Courier) tryRound(ctx context.Context, events []job.Event) (tried []job.Event) {
	round, cancel := context.WithTimeout(ctx, roundTime)
	defer cancel()
	sending, slots := context.WithoutCancel(ctx), make(chan struct{}, eventsAtOnce)
	var tries sync.WaitGroup
	defer tries.Wait()
	for i := range events {
		e := &events[i]
		if e.Type != job.EventItem {
			tries.Wait()
		}
		if slots <- struct{}{}; i >= eventsAtOnce && round.Err() != nil {
			return events[:i]
		}
		tries.Go(func() {
			c.try(sending, e)
			<-slots
		})
		if e.Type != job.EventItem {
			tries.Wait()
		}
	}
	return events
}

func (c *Courier) try(ctx context.Context, e *job.Event) {
	if e.Type == job.EventItem && e.Item == nil {
		e.Status, e.LastError, e.DueAt = job.DeliveryFailed, "the item's result was replaced by a retry, or damaged, before it was sent", time.Time{}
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
