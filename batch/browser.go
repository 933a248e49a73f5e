package batch

import (
	"context"
	"time"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/fetcher"
)

// A Browser loads pages that need JavaScript. Package render/browser has one.
type Browser interface {
	// Available gives nil if Load can be tried, and otherwise says what to install. It is cheap.
	Available() *job.Failure
	// Tabs is how many Loads may run at once.
	Tabs() int
	// Load makes one attempt, as fetcher.Attempt.Step does.
	Load(ctx context.Context, jobID string, request fetcher.Request) (fetcher.Step, error)
	// EndJob frees what the browser holds for a job.
	EndJob(jobID string)
	Close()
}

// noBrowser serves a Service that was given none.
type noBrowser struct{}

func (noBrowser) Available() *job.Failure {
	return job.Fail(job.CodeEngineUnavailable, "the page needs a browser, and this program has none")
}

func (b noBrowser) Load(context.Context, string, fetcher.Request) (fetcher.Step, error) {
	return fetcher.Step{Failure: b.Available()}, nil
}

func (noBrowser) Tabs() int     { return 1 }
func (noBrowser) EndJob(string) {}
func (noBrowser) Close()        {}

// load makes the next step of an item in the browser's queue.
func (e *engine) load(w *work, request fetcher.Request) (fetcher.Step, error) {
	started := time.Now()
	step, err := e.browser.Load(w.run.requests, w.run.id, request)
	w.loadTime = time.Since(started)
	if step.Plain {
		w.engine = job.EngineFetch
	}
	// A page with a gap gets one more try, and no more, since some sites always have one. Actions may not be safe to repeat.
	if step.Gap != nil && w.task.Attempts == 0 && w.run.settings.MaxAttempts > 1 && len(w.plan.settings.Actions) == 0 {
		step.Failure = step.Gap
	}
	// An item that only auto sent here keeps at least what a plain fetch gives.
	if err == nil && step.Failure != nil && step.Failure.Code == job.CodeEngineUnavailable && w.plan.settings.Render == job.RenderAuto {
		w.engine, w.unrendered = job.EngineFetch, step.Failure
		return fetcher.Step{More: true}, nil
	}
	return step, err
}

// escalate moves an item whose plain page was a shell to the browser's queue. It gives up its reservation,
// and is admitted there at the browser's price, so that any number of such items can wait in little memory.
func (r *run) escalate(now time.Time, w *work) {
	r.committed(now, []*work{w}, nil)
	item := w.task.Item
	item.Attempts += w.task.Attempts - 1
	r.browsing.Add(now, []job.Item{item})
}
