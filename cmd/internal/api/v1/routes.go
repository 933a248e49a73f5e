// Package v1 is sheaf's own API, /v1/batch, whose wire format is also that of Spicrawl's.
package v1

import (
	"net/http"
	"reflect"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/batch/webhook"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

// Dialect gives the routes. The courier sends the tests of webhook endpoints.
func Dialect(courier *webhook.Courier) web.Dialect {
	jobType, listQuery := reflect.TypeFor[jobObject](), []string{"limit", "cursor"}
	steer := func(verb, summary string, change func(*batch.Service, job.Job) (job.Job, error)) web.Route {
		return web.Route{Pattern: "POST /v1/batch/{id}/" + verb, Summary: summary, Scope: job.ScopeBatch, Response: jobType, OneJob: true,
			Handle: func(c *web.Call) error { return steerJob(c, change) }}
	}
	return web.Dialect{Name: "sheaf", Routes: []web.Route{
		{Pattern: "POST /v1/batch", Summary: "Submit a job", Scope: job.ScopeBatch, Request: reflect.TypeFor[batchRequest](),
			Response: jobType, Status: http.StatusAccepted, Handle: submit},
		{Pattern: "POST /v1/batch/quote", Summary: "Give a job's highest cost, and store nothing", Scope: job.ScopeBatch,
			Request: reflect.TypeFor[batchRequest](), Response: reflect.TypeFor[quoteObject](), Handle: quote},
		{Pattern: "POST /v1/scrape", Summary: "Get one page", Scope: job.ScopeScrape, Request: reflect.TypeFor[scrapeRequest](),
			Response: reflect.TypeFor[resultLine](), Handle: scrape},
		{Pattern: "GET /v1/batch", Summary: "List jobs, newest first", Scope: job.ScopeRead, Query: append(listQuery, "status"),
			Response: reflect.TypeFor[jobList](), OneJob: true, Handle: list},
		{Pattern: "GET /v1/batch/{id}", Summary: "Show a job", Scope: job.ScopeRead, Response: jobType, OneJob: true, Handle: show},
		{Pattern: "GET /v1/batch/{id}/results", Summary: "Page through results, in seq order", Scope: job.ScopeRead, Query: append(listQuery, "status"),
			Response: reflect.TypeFor[resultLine](), MediaType: "application/x-ndjson", OneJob: true, Handle: results},
		{Pattern: "GET /v1/batch/{id}/tasks/{seq}/content", Summary: "Get one item's whole content", Scope: job.ScopeRead, Query: []string{"format"},
			MediaType: "text/plain", OneJob: true, Handle: content},
		{Pattern: "GET /v1/batch/{id}/events", Summary: "Follow a job's progress and results", Scope: job.ScopeRead,
			MediaType: "text/event-stream", OneJob: true, Handle: events},
		{Pattern: "POST /v1/batch/{id}/items", Summary: "Add items to an open job", Scope: job.ScopeBatch, Request: reflect.TypeFor[lists](),
			Response: reflect.TypeFor[appended](), OneJob: true, Handle: appendItems},
		{Pattern: "POST /v1/batch/{id}/retry", Summary: "Queue a finished job's failed items again", Scope: job.ScopeBatch,
			Response: reflect.TypeFor[retried](), OneJob: true, Handle: retry},
		steer("close", "Let an open job finish", (*batch.Service).CloseJob),
		steer("pause", "Pause a job", (*batch.Service).Pause),
		steer("resume", "Resume a paused job", unpause),
		steer("cancel", "Cancel a job", (*batch.Service).Cancel),

		{Pattern: "POST /v1/webhooks", Summary: "Create a webhook endpoint", Scope: job.ScopeBatch, Request: reflect.TypeFor[endpointRequest](),
			Response: reflect.TypeFor[endpointObject](), Status: http.StatusCreated, Handle: createEndpoint},
		{Pattern: "GET /v1/webhooks", Summary: "List webhook endpoints", Scope: job.ScopeRead, Response: reflect.TypeFor[endpointList](), Handle: listEndpoints},
		{Pattern: "DELETE /v1/webhooks/{id}", Summary: "Delete a webhook endpoint", Scope: job.ScopeBatch, Status: http.StatusNoContent, Handle: deleteEndpoint},
		{Pattern: "POST /v1/webhooks/{id}/test", Summary: "Send an endpoint a test event", Scope: job.ScopeBatch, Response: reflect.TypeFor[deliveryObject](),
			Handle: func(c *web.Call) error { return testEndpoint(c, courier) }},
		{Pattern: "GET /v1/webhooks/{id}/deliveries", Summary: "List an endpoint's deliveries", Scope: job.ScopeRead, Query: listQuery,
			Response: reflect.TypeFor[deliveryList](), Handle: listDeliveries},
		{Pattern: "GET /v1/webhooks/deliveries", Summary: "List all deliveries, or one job's", Scope: job.ScopeRead, Query: append(listQuery, "job"),
			Response: reflect.TypeFor[deliveryList](), Handle: listDeliveries},
	}}
}
