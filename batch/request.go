package batch

import (
	"net/http"
	"strings"
	"time"

	"github.com/sheaf/sheaf/batch/internal/schedule"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/fetcher"
	"github.com/sheaf/sheaf/store"
)

// A work is one item on its way through a run. One goroutine has it at a time.
type work struct {
	run      *run
	queue    *schedule.Queue
	task     *schedule.Task
	plan     *plan // nil for an invalid item
	reserved job.Credits
	engine   job.Engine
	// unrendered, if set, is why a page that needs the browser cannot have it.
	unrendered *job.Failure
	loadTime   time.Duration // of the browser's last attempt

	attempt       *fetcher.Attempt
	underWay      bool // the attempt has more requests to make
	unconditional bool // the content that a 304 would stand for has gone
	response      *fetcher.Response
	fetchedBytes  int64
	answeredHost  bool // its commit records that its host has answered

	record   store.Record
	prepared *[]byte // the result as its sink needs it
	weight   int64   // taken from the run's room
}

// bodyMemory is shared by the bodies in flight of one job. A larger body than its share goes to a temporary file.
const bodyMemory = 256 << 20

// request makes w's next request, on a worker, and reports to the loop.
func (e *engine) request(w *work) {
	r := w.run
	step, err := e.step(w)
	outcome := schedule.Outcome{Job: r.no, Contact: step.Contact, Failure: step.Failure, RetryAfter: step.RetryAfter, CrawlDelay: step.CrawlDelay}
	if step.Free && w.plan != nil {
		outcome.FreeTries = len(w.plan.settings.Proxy)
	}
	w.response, w.underWay = step.Response, step.More
	if step.More {
		outcome.NextHost, outcome.Served = w.attempt.URL().Host, w.attempt.Previous()
	} else if step.Response != nil {
		outcome.Served = step.Response.URL
	}
	if err == nil && step.Failure != nil && step.Contact != job.Answered {
		outcome.HostKnown, err = e.store.HostAnswered(r.no, w.task.Host())
	}
	e.post(func(now time.Time) { r.requested(now, w, outcome, err) })
}

// step makes the request. A panic costs the item only.
func (e *engine) step(w *work) (step fetcher.Step, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			step, err = fetcher.Step{Failure: panicFailure(cause)}, nil
		}
	}()
	r, item := w.run, &w.task.Item
	if w.task.Kind == schedule.Probe {
		return e.probe(w)
	}
	if w.underWay && w.engine == job.EngineFetch {
		return w.attempt.Step(r.requests)
	}
	u, err := job.ParseURL(item.URL)
	if err != nil {
		return fetcher.Step{Failure: job.Fail(job.CodeInvalidURL, "%v", err)}, nil
	}
	request := newRequest(u, item.Policy, &w.plan.settings, r.settings.AllowPrivate)
	_, request.Fragment, _ = strings.Cut(item.URL, "#")
	request.Memory = min(4<<20, bodyMemory/int64(r.settings.Concurrency))
	if item.Baseline.Result != 0 && !w.unconditional && w.queue == r.plain {
		if request.Condition, err = e.condition(item.Baseline, w.plan); err != nil {
			return fetcher.Step{}, err
		}
	}
	// A probe needs the attempt even if the browser makes the requests.
	if w.attempt = e.fetcher.Begin(request); w.engine == job.EngineBrowser {
		return e.load(w, request)
	}
	return w.attempt.Step(r.requests)
}

// probe asks for a page that the host has served, if need be to an earlier process.
func (e *engine) probe(w *work) (fetcher.Step, error) {
	r, lastGood, host := w.run, w.task.LastGood, w.task.Host()
	if lastGood.Host == "" {
		var stored string
		answered, err := e.store.HostAnswered(r.no, host)
		if answered {
			stored, err = e.store.ServedURL(r.no, host, w.task.Item.Seq)
		}
		if err != nil {
			return fetcher.Step{}, err
		}
		if u, err := job.ParseURL(stored); err == nil && u.Host == host {
			lastGood = u
		}
	}
	return w.attempt.Probe(r.requests, lastGood)
}

// newRequest puts the address policy in the fetcher's terms.
func newRequest(u job.URL, policy job.Policy, settings *job.ItemSettings, allowPrivate bool) fetcher.Request {
	request := fetcher.Request{URL: u, Settings: settings, Remote: policy >= job.Remote}
	if policy == job.RemotePrivate || allowPrivate && !request.Remote {
		request.Onward = fetcher.Private
	}
	if request.Reach = request.Onward; policy == job.Named {
		request.Reach = fetcher.Anywhere
	}
	return request
}

// condition gives what to ask the site, if a 304 could be answered with content that is still stored.
func (e *engine) condition(baseline job.Baseline, plan *plan) (fetcher.Condition, error) {
	earlier, err := e.store.Earlier(baseline, false)
	if err != nil || earlier == nil {
		return fetcher.Condition{}, err
	}
	v := earlier.Validators
	if v.SettingsKey != plan.key || v.ETag+v.LastModified == "" || earlier.HTTPStatus != http.StatusOK || earlier.Engine != job.EngineFetch {
		return fetcher.Condition{}, nil
	}
	return fetcher.Condition{URL: earlier.FinalURL, ETag: v.ETag, LastModified: v.LastModified}, nil
}
