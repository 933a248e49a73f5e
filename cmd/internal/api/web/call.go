// Package web is what the API's dialects share: routes, calls, problems, and the way from a request to a job.
package web

import (
	"context"
	"net/http"
	"reflect"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

// A Route is one operation, with all that serving it and describing it need.
type Route struct {
	Pattern string // as http.ServeMux takes it, with the method
	Summary string
	Scope   job.KeyScope // empty for a route that needs no key
	Query   []string
	// Request and Response are the types of the JSON bodies, if there are any.
	Request, Response reflect.Type
	MediaType         string // of the response, if that is not JSON
	Status            int    // of a success, if that is not 200
	// OneJob says that the route is there also on a server that shows only one job.
	OneJob bool
	Handle func(*Call) error
}

// A Dialect is a set of routes, and its way of reporting a problem.
type Dialect struct {
	Name   string
	Routes []Route
	// Problem gives the body of an error. If it is nil, the Problem itself is sent.
	Problem func(*Problem) any
}

// Limits bound what one call can ask for.
type Limits struct {
	BodyBytes, JobSettingsBytes, ItemSettingsBytes int
	Items, OpenItems                               int
	Concurrency                                    int
}

// DefaultLimits are those of a server that was given no flags.
func DefaultLimits() Limits {
	return Limits{BodyBytes: 1 << 20, JobSettingsBytes: 64 << 10, ItemSettingsBytes: 8 << 10, Items: 10_000, OpenItems: 100_000, Concurrency: 50}
}

// A Site is what all calls share.
type Site struct {
	Service *batch.Service
	Limits  Limits
	// Defaults are the settings that a job starts from.
	Defaults     job.Settings
	AllowPrivate bool
	// Keep, if not nil, overrides each dialect's retention.
	Keep *job.Duration
	// OnlyJob, if set, is the id of the one job that is shown.
	OnlyJob string
}

// A Call is one request being answered.
type Call struct {
	*Site
	W   http.ResponseWriter
	R   *http.Request
	Key job.Key
	// Secret is the key as the client sent it.
	Secret string
	// Ending is done when the server shuts down, which ends streams.
	Ending context.Context

	status int
}

// NewCall starts a call on a route.
func NewCall(ending context.Context, site *Site, route *Route, w http.ResponseWriter, r *http.Request) *Call {
	return &Call{Site: site, W: w, R: r, Ending: ending, status: max(route.Status, http.StatusOK)}
}

// BaseURL is the server as the client sees it.
func (c *Call) BaseURL() string {
	if c.R.TLS != nil || c.R.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + c.R.Host
	}
	return "http://" + c.R.Host
}
