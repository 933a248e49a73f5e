// Package browser loads pages in an installed Chrome, Chromium or Edge.
//
// The browser reaches no site by itself. Each document of the main frame is fetched by a fetcher.Attempt and handed
// to it, so that an answer gets the same verdict as in a plain fetch. All else that a page loads leaves through
// the attempt's fetcher.Exit, which holds it to the address policy.
package browser

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"sync"
	"sync/atomic"

	"github.com/go-rod/rod/lib/launcher"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/fetcher"
)

// Options say which browser to use. The zero value looks for an installed one.
type Options struct {
	Path string // of the program
	URL  string // of a running browser's DevTools endpoint; it beats Path
}

// An Engine starts its browser on first need, and stops it when it has been idle. It is safe for concurrent use.
type Engine struct {
	fetcher *fetcher.Fetcher
	program func() (string, *job.Failure)
	pool    *pool
	// relayTLS is set once a site has shown an authority that this machine trusts and the browser does not, as on Linux,
	// where it has a store of its own. From then on sheaf fetches all that pages load over TLS.
	relayTLS atomic.Bool
}

// New makes an Engine, and starts nothing.
func New(f *fetcher.Fetcher, options Options) *Engine {
	e := &Engine{fetcher: f, program: sync.OnceValues(options.find)}
	e.pool = newPool(e.Tabs(), func(ctx context.Context) (*instance, error) {
		if options.URL != "" {
			return attach(ctx, options.URL)
		}
		path, _ := e.program() // Load has checked it
		return launch(ctx, path)
	})
	return e
}

func (o Options) find() (string, *job.Failure) {
	switch {
	case o.URL != "":
		return "", checkEndpoint(o.URL)
	case o.Path != "":
		path, err := exec.LookPath(o.Path)
		if err != nil {
			return "", job.Fail(job.CodeEngineUnavailable, "--browser names no program that can be run: %v", err)
		}
		return path, nil
	}
	if path, found := launcher.LookPath(); found {
		return path, nil
	}
	return "", job.Fail(job.CodeEngineUnavailable, "the page needs a browser, and none was found; install Chrome, Chromium or Edge, or name one with --browser")
}

// Available gives nil if a browser is installed or configured, and otherwise says what to do.
func (e *Engine) Available() *job.Failure {
	_, failure := e.program()
	return failure
}

// Tabs is how many Loads may run at once. A page waits for the network for most of its time, so a core can serve
// several. The upper limit is for memory: a tab with a large app takes some 200 MB.
func (e *Engine) Tabs() int { return min(max(4*job.Cores(), 4), 16) }

// Load makes one whole attempt, and means by its Step what fetcher.Attempt.Step does. After a Step with More,
// call it again for the same item. An error is ctx's, or trouble on this machine.
func (e *Engine) Load(ctx context.Context, jobID string, request fetcher.Request) (fetcher.Step, error) {
	if failure := e.Available(); failure != nil {
		return fetcher.Step{Failure: failure}, nil
	}
	if failure := checkWaits(request.Settings); failure != nil {
		return fetcher.Step{Failure: failure}, nil
	}
	if step, allowed, err := e.fetcher.Begin(request).Permit(ctx); !allowed {
		return step, err
	}
	key := keyFor(jobID, request)
	for mayReuse := true; ; mayReuse = false {
		key.relayTLS = e.relayTLS.Load()
		t, err := e.pool.take(ctx, key, mayReuse, request)
		if err != nil {
			return withoutTab(ctx, err)
		}
		v := newVisit(t, e.fetcher.Begin(request), request)
		step, err := v.run(ctx)
		e.pool.give(t, v.leave(ctx))
		if err == nil && !key.relayTLS && v.trustsMoreThanBrowser(ctx) {
			if e.relayTLS.Store(true); len(request.Settings.Actions) > 0 {
				return step, nil // they may not be safe to repeat
			}
			step.Response.Release()
		} else if !errors.Is(err, errSpoiled) {
			return step, err
		}
	}
}

// withoutTab gives the outcome of an attempt for which no tab could be had.
func withoutTab(ctx context.Context, err error) (fetcher.Step, error) {
	if errors.Is(err, errNoReturn) {
		return fetcher.Step{}, err
	}
	if err := cmp.Or(ctx.Err(), fetcher.OwnTrouble(err)); err != nil {
		return fetcher.Step{}, err
	}
	failure, ok := errors.AsType[*job.Failure](err)
	if !ok {
		failure = job.FailForNow(job.CodeRenderFailed, "the browser opened no tab: %v", err)
	}
	return fetcher.Step{Failure: failure}, nil
}

// EndJob gives up the tabs that were kept for a job. They close within seconds, or sooner with the browser.
func (e *Engine) EndJob(jobID string) { e.pool.expire(jobID) }

// Close stops the browser, or leaves one that was running before. Loads must have ended.
func (e *Engine) Close() { e.pool.close() }
