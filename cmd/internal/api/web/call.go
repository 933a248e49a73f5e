// Package web is what the API's dialects share: routes, calls, problems, and the way from a request to a job.
package web

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"reflect"
	"strconv"
	"strings"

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

// Reply sends the route's success, with value as JSON.
func Reply[T any](c *Call, value T) error { return Send(c.W, c.status, "application/json", value) }

// Send writes a whole answer.
func Send[T any](w http.ResponseWriter, status int, mediaType string, value T) error {
	body, err := job.Marshal(value)
	if err != nil {
		return err
	}
	return SendBytes(w, status, mediaType, append(body, '\n'))
}

// SendBytes writes a whole answer that is already encoded.
func SendBytes(w http.ResponseWriter, status int, mediaType string, body []byte) error {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, err := w.Write(body)
	return err
}

// BaseURL is the server as the client sees it.
func (c *Call) BaseURL() string {
	if c.R.TLS != nil || c.R.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + c.R.Host
	}
	return "http://" + c.R.Host
}

// Job gives the job that the path names.
func (c *Call) Job() (job.Job, error) { return c.JobByID(c.R.PathValue("id")) }

// JobByID gives a job that this server shows.
func (c *Call) JobByID(id string) (job.Job, error) {
	if c.OnlyJob != "" && id != c.OnlyJob {
		return job.Job{}, batch.ErrNoJob
	}
	return c.Service.Job(id)
}

// JobWithResults is Job for a route that reads results.
func (c *Call) JobWithResults() (job.Job, error) {
	j, err := c.Job()
	if err == nil && j.Expired {
		err = NewProblem(BeyondRetention, "the results of job %s have expired", j.ID)
	}
	return j, err
}

// Steer changes the job that the path names, and gives it as it then stands.
func (c *Call) Steer(change func(*batch.Service, job.Job) (job.Job, error)) (job.Job, error) {
	j, err := c.Job()
	if err != nil {
		return j, err
	}
	return change(c.Service, j)
}

// Members reads the body as a JSON object.
func (c *Call) Members() (members Members, err error) {
	body, err := io.ReadAll(http.MaxBytesReader(c.W, c.R.Body, int64(c.Limits.BodyBytes)))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, NewProblem(PayloadTooLarge, "the body is larger than %d bytes", c.Limits.BodyBytes)
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, NewProblem(RequestTimeout, "the body took too long to arrive")
	} else if err != nil {
		return nil, Invalid("cannot read the body: %v", err)
	}
	if err := json.Unmarshal(body, &members); err != nil || members == nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, Invalid("the body is not valid JSON at byte %d: %v", syntax.Offset, err)
		}
		return nil, Invalid("the body must be a JSON object")
	}
	return members, nil
}

// Number reads a whole number from the query.
func (c *Call) Number(name string, absent, low, high int64) (int64, error) {
	text := c.R.URL.Query().Get(name)
	if text == "" {
		return absent, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < low || n > high {
		return 0, Invalid("%s: want a whole number from %d to %d", name, low, high)
	}
	return n, nil
}

// Switch reads true or false from the query.
func (c *Call) Switch(name string, absent bool) (bool, error) {
	text := c.R.URL.Query().Get(name)
	if text == "" {
		return absent, nil
	}
	on, err := job.ParseSwitch(text)
	if err != nil {
		return false, Invalid("%s: %v", name, err)
	}
	return on, nil
}

// Choices reads a list from the query, separated by commas.
func Choices[T ~string](c *Call, name string, choices ...T) (chosen []T, err error) {
	for text := range strings.FieldsFuncSeq(c.R.URL.Query().Get(name), func(r rune) bool { return r == ',' }) {
		choice, err := OneOf(name, text, choices...)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, choice)
	}
	return chosen, nil
}
