package v1

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"slices"
	"time"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/batch/webhook"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

// mostEndpoints bounds a list that has no pages.
const mostEndpoints = 100

type endpointRequest struct {
	URL    string          `json:"url"`
	Events []job.EventType `json:"events,omitempty"`
}

type endpointObject struct {
	ID string `json:"id"`
	endpointRequest
	Secret    string     `json:"secret,omitempty"`
	CreatedAt *time.Time `json:"created_at"`
}

type endpointList struct {
	Webhooks []endpointObject `json:"webhooks"`
}

func endpointObjectOf(e *job.Endpoint) endpointObject {
	shown := e.Webhook.Masked()
	if len(shown.Events) == 0 {
		shown.Events = job.ClosingEvents()
	}
	return endpointObject{ID: e.ID, endpointRequest: endpointRequest{shown.URL, shown.Events}, CreatedAt: job.Stamp(e.CreatedAt)}
}

func createEndpoint(c *web.Call) error {
	var request endpointRequest
	if err := web.Body(c, &request); err != nil {
		return err
	}
	if request.URL == "" {
		return web.NewProblem(web.MissingParameter, "give url")
	}
	settings, m := c.Settings(), web.Members{}
	web.Put(m, "webhook", request)
	if err := m.Apply(&settings); err != nil {
		return err
	}
	if err := c.Approve(&settings.Webhook, false); err != nil {
		return err
	}
	if own, err := c.Service.Endpoints(c.Key.No); err != nil || len(own) >= mostEndpoints {
		return cmp.Or[error](err, web.NewProblem(web.Conflict, "a key can have %d webhook endpoints; delete one first", mostEndpoints))
	}
	endpoint, err := c.Service.CreateEndpoint(c.Key.No, settings.Webhook)
	if err != nil {
		return err
	}
	object := endpointObjectOf(&endpoint)
	object.Secret = endpoint.Webhook.Secret
	return web.Reply(c, object)
}

func listEndpoints(c *web.Call) error {
	endpoints, err := c.Service.Endpoints(c.Owner())
	if err != nil {
		return err
	}
	objects := make([]endpointObject, len(endpoints))
	for i := range endpoints {
		objects[i] = endpointObjectOf(&endpoints[i])
	}
	return web.Reply(c, endpointList{objects})
}

func findEndpoint(c *web.Call, id string) (job.Endpoint, error) {
	endpoints, err := c.Service.Endpoints(c.Owner())
	if i := slices.IndexFunc(endpoints, func(e job.Endpoint) bool { return e.ID == id }); i >= 0 {
		return endpoints[i], err
	} else if err == nil {
		err = web.NewProblem(web.NotFound, "there is no such webhook endpoint")
	}
	return job.Endpoint{}, err
}

func deleteEndpoint(c *web.Call) error {
	endpoint, err := findEndpoint(c, c.R.PathValue("id"))
	if err == nil {
		err = c.Service.DeleteEndpoint(endpoint)
	}
	if err == nil {
		c.W.WriteHeader(http.StatusNoContent)
	}
	return err
}

type deliveryObject struct {
	ID    string        `json:"id"`
	Event job.EventType `json:"event"`
	JobID *string       `json:"job_id"`
	job.Delivery
	LastError *string    `json:"last_error"`
	CreatedAt *time.Time `json:"created_at"`
	NextTryAt *time.Time `json:"next_attempt_at"`
}

type deliveryList struct {
	Deliveries []deliveryObject `json:"deliveries"`
	NextCursor *string          `json:"next_cursor"`
}

func deliveryOf(e *job.Event) deliveryObject {
	return deliveryObject{e.ID, e.Type, job.OrNull(e.Job.ID), e.Delivery, job.OrNull(e.LastError), job.Stamp(e.CreatedAt), job.Stamp(e.DueAt)}
}

func testEndpoint(c *web.Call, courier *webhook.Courier) error {
	endpoint, err := findEndpoint(c, c.R.PathValue("id"))
	if err != nil {
		return err
	}
	e := job.Event{ID: "evt_test_" + rand.Text(), Type: job.EventTest, CreatedAt: time.Now(), Delivery: job.Delivery{Status: job.Delivered, Attempts: 1}}
	e.Job.Settings.Webhook, e.Job.Terms.Dialect = endpoint.Webhook, job.DialectV1
	if err := courier.Send(c.R.Context(), &e); err != nil {
		e.Status, e.LastError = job.DeliveryFailed, err.Error()
	}
	return web.Reply(c, deliveryOf(&e))
}

func listDeliveries(c *web.Call) error {
	choice := batch.EventChoice{Endpoint: c.R.PathValue("id"), Key: c.Owner()}
	limit, before, err := c.Backwards()
	if err == nil && choice.Endpoint != "" {
		_, err = findEndpoint(c, choice.Endpoint)
	}
	if id := c.R.URL.Query().Get("job"); err == nil && id != "" {
		var j job.Job
		j, err = c.JobByID(id)
		choice.JobNo = j.No
	}
	if err != nil {
		return err
	}
	events, err := c.Service.Events(choice, before, limit+1)
	if err != nil {
		return err
	}
	page := deliveryList{Deliveries: []deliveryObject{}}
	if len(events) > limit {
		events, page.NextCursor = events[:limit], web.Cursor(&events[limit-1].No)
	}
	for i := range events {
		page.Deliveries = append(page.Deliveries, deliveryOf(&events[i]))
	}
	return web.Reply(c, page)
}
