package job

import (
	"encoding/json"
	"errors"
	"slices"
	"time"
)

// An EventType is something that happens to a job.
type EventType string

// The event types.
const (
	EventStarted   EventType = "batch.started"
	EventItem      EventType = "batch.item.completed" // for every item that ends, in any way
	EventCompleted EventType = "batch.completed"
	EventFailed    EventType = "batch.failed"
	EventCancelled EventType = "batch.cancelled"
	EventTest      EventType = "webhook.test"
)

// ClosingEvents lists the events of which one ends each round of a job. A webhook gets them by default.
func ClosingEvents() []EventType { return []EventType{EventCompleted, EventFailed, EventCancelled} }

// A Webhook is where a job's events are sent.
type Webhook struct {
	URL    string      `json:"url"`
	Events []EventType `json:"events,omitempty"`
	// The rest is no setting: whoever makes the job fills it in.
	Secret   string  `json:"secret,omitempty"`
	Headers  Headers `json:"headers,omitempty"`
	Policy   Policy  `json:"policy,omitempty"`
	Endpoint string  `json:"endpoint_id,omitempty"` // of the Endpoint that it was copied from
}

// Wants reports whether events of this type are sent.
func (w *Webhook) Wants(event EventType) bool {
	if len(w.Events) == 0 {
		return w.URL != "" && slices.Contains(ClosingEvents(), event)
	}
	return w.URL != "" && slices.Contains(w.Events, event)
}

// Masked gives the webhook with no secret in it. Many receivers put theirs in the URL, some as a short part of its path,
// so only the origin is shown.
func (w Webhook) Masked() Webhook {
	masked := Webhook{Events: w.Events, Endpoint: w.Endpoint}
	if u, err := ParseURL(w.URL); err == nil {
		if masked.URL = u.Origin() + "/"; u.Target != "/" {
			masked.URL += Masked
		}
	}
	return masked
}

// An Endpoint is a stored webhook that jobs can name.
type Endpoint struct {
	ID        string
	Webhook   Webhook
	CreatedAt time.Time
}

// A Delivery says how far an event has got.
type Delivery struct {
	Status   DeliveryStatus `json:"status"`
	Attempts int            `json:"attempts"`
}

// A DeliveryStatus is the state of one event.
type DeliveryStatus string

// The delivery statuses.
const (
	DeliveryPending DeliveryStatus = "pending"
	Delivered       DeliveryStatus = "delivered"
	DeliveryFailed  DeliveryStatus = "failed"
)

// An Event is one row of the outbox. It knows nothing of wire formats.
type Event struct {
	No   int64
	ID   string // the same for every try
	Type EventType
	Job  Job     // for a closing event, as it ended
	Item *Result // for EventItem; nil if the result has since been deleted

	Delivery
	LastError  string
	CreatedAt  time.Time
	FirstTryAt time.Time
	DueAt      time.Time // zero once it is delivered or given up
}

// An Announcement says when a job's closing event is written.
type Announcement string

// The announcements.
const (
	OnDelivery Announcement = "on_delivery" // a receiver can count on the output being whole
	OnFinish   Announcement = "on_finish"
	Announced  Announcement = "done"
)

// FirstAnnouncement is the one that each round of the job starts with.
func (j *Job) FirstAnnouncement() Announcement {
	if j.Origin == FromRun || j.Destination.Path() != "" {
		return OnDelivery
	}
	return OnFinish
}

// Announce gives the closing event, once, when its time has come.
func (j *Job) Announce() (event EventType, due bool) {
	if !j.Status.Finished() || j.Announcement == Announced || j.Announcement == OnDelivery && j.DeliveredAt.IsZero() {
		return "", false
	}
	j.Announcement = Announced
	return EventType("batch." + j.Status), true
}

func parseWebhookURL(text string) (string, error) {
	item := NewItem(text)
	if item.Problem != "" {
		return "", errors.New(item.Problem)
	}
	return item.URL, nil
}

func webhookEventsField() field {
	return list(func(s *Settings) *[]EventType { return &s.Webhook.Events }, true, oneOf(append(ClosingEvents(), EventItem, EventStarted)...))
}

// webhookField reads a URL, or in JSON also {"url", "events"}.
func webhookField() field {
	f := scalar(func(s *Settings) *string { return &s.Webhook.URL }, "", parseWebhookURL)
	setURL := f.fromJSON
	f.fromJSON = func(s *Settings, value []byte) error {
		if value[0] != '{' {
			return setURL(s, value)
		}
		var members map[string]json.RawMessage
		if err := json.Unmarshal(value, &members); err != nil {
			return err
		}
		url, events := members["url"], members["events"]
		if url == nil || len(members) > 2 || len(members) == 2 && events == nil {
			return errors.New(`want {"url": ..., "events": [...]}`)
		}
		if err := setURL(s, url); err != nil || events == nil || string(events) == "null" {
			return err
		}
		return webhookEventsField().fromJSON(s, events)
	}
	return f
}
