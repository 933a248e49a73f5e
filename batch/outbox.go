package batch

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/store"
)

// NewWebhookSecret makes a secret for signing events.
func NewWebhookSecret() string { return "whsec_" + rand.Text() + rand.Text()[:6] }

// WebhookSecret gives the database's own secret, which signs the events of jobs that bring none.
func (s *Service) WebhookSecret() (string, error) {
	return s.store.Secret("webhook", NewWebhookSecret())
}

func (s *Service) signWebhook(w *job.Webhook) (err error) {
	if w.URL != "" && w.Secret == "" {
		w.Secret, err = s.WebhookSecret()
	}
	return err
}

// CreateEndpoint stores a webhook that jobs can name, with a secret of its own.
func (s *Service) CreateEndpoint(key int64, w job.Webhook) (job.Endpoint, error) {
	e := job.Endpoint{ID: "we_" + strings.ToLower(rand.Text()[:16]), Webhook: w, CreatedAt: time.Now()}
	e.Webhook.Secret, e.Webhook.Endpoint = NewWebhookSecret(), e.ID
	return e, s.store.CreateEndpoint(key, &e)
}

// Endpoints lists those that a key made, or with AnyKey all, oldest first.
func (s *Service) Endpoints(key int64) ([]job.Endpoint, error) { return s.store.Endpoints(key) }

// DeleteEndpoint removes an endpoint. Nothing more is sent to it.
func (s *Service) DeleteEndpoint(e job.Endpoint) error { return s.store.DeleteEndpoint(e.ID) }

// An EventChoice narrows a list of events.
type EventChoice = store.EventChoice

// Events lists up to limit events whose No is below before, newest first.
func (s *Service) Events(choice EventChoice, before int64, limit int) ([]job.Event, error) {
	return s.store.Events(choice, before, limit)
}

// An Outbox is the service as package webhook needs it.
type Outbox struct{ service *Service }

// Outbox gives the events that wait to be sent, and the means to send them.
func (s *Service) Outbox() Outbox { return Outbox{s} }

// Due gives, by job number, when each job's next event is due.
func (o Outbox) Due() (map[int64]time.Time, error) { return o.service.store.DueEvents() }

// Claim keeps other processes off a job's events until release is called. That is nil if one of them has them.
func (o Outbox) Claim(jobNo int64) (release func(), err error) {
	lock, err := o.service.store.LockEvents(jobNo)
	if errors.Is(err, store.ErrLocked) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return lock.Release, nil
}

// Next gives up to most of a job's due events, longest due first. If they are large it stops early, but not before least.
func (o Outbox) Next(jobNo int64, least, most int) ([]job.Event, error) {
	events, err := o.service.store.NextEvents(jobNo, least, most)
	if errors.Is(err, ErrNoJob) {
		return nil, nil
	}
	if err == nil && len(events) > 0 {
		// Or a power cut could undo what a receiver was told, and give its event's id to another.
		err = o.service.store.Sync()
	}
	return events, err
}

// Settle stores how the tries at events went.
func (o Outbox) Settle(events []job.Event) error { return o.service.store.SettleEvents(events) }

// PassOver counts a failed try, without making it, for each of a job's item events that is due.
func (o Outbox) PassOver(jobNo int64, cause string, second, third time.Duration) error {
	return o.service.store.PassOverItemEvents(jobNo, cause, second, third)
}

// Post sends a body to a webhook, under its address policy. It fails unless a 2xx comes within timeout.
func (o Outbox) Post(ctx context.Context, to *job.Webhook, header http.Header, body []byte, timeout time.Duration) error {
	u, err := job.ParseURL(to.URL)
	if err != nil {
		return err
	}
	settings := &job.ItemSettings{
		Headers: to.Headers, UserAgent: "sheaf/" + job.Version(), Timeout: job.Duration(timeout), MaxPageBytes: 64 << 10, AcceptStatus: job.Statuses{"2xx"},
	}
	return o.service.fetcher.Post(ctx, newRequest(u, to.Policy, settings, false), header, body)
}
