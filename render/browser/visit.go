package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/sync/semaphore"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/fetcher"
)

// errSpoiled says that a tab's last page has left it unable to show another. That is no verdict on this one.
var errSpoiled = errors.New("the tab is spoiled")

// errDecided ends a visit whose outcome the answer to a navigation has decided.
var errDecided = errors.New("the outcome is decided")

// A visit is one attempt in a tab. One goroutine drives the page, and another answers its navigations.
type visit struct {
	tab      *tab
	request  fetcher.Request
	traffic  *traffic
	deadline time.Time
	ctx      context.Context // ends with the visit
	cancel   context.CancelCauseFunc

	navigations chan proto.FetchRequestPaused
	navigating  atomic.Int32 // navigations that have no answer yet
	acted       atomic.Bool  // an action has run since the last navigation
	relays      *semaphore.Weighted

	// Of the navigator, until it has ended.
	attempt *fetcher.Attempt
	decided fetcher.Step
	trouble error
	last    fetcher.Step // of the last document that was fetched, without its response

	mu        sync.Mutex
	documents map[proto.NetworkLoaderID]document
	origins   []string
	exit      *fetcher.Exit
	narrowed  bool              // the address policy has changed since the first answer
	refusal   *job.Failure      // of a relayed request, by the address policy
	download  *fetcher.Response // the last file that the page led to

	// Of the driver.
	awaiting string // what an action or wait_for is waiting for
	warnings []string
	gap      *job.Failure
	restless bool
	finished bool
}

// A document is what the fetcher knew of an answer that the browser was given.
type document struct {
	status     int
	challenged bool
}

func newVisit(t *tab, attempt *fetcher.Attempt, request fetcher.Request) *visit {
	return &visit{
		tab: t, attempt: attempt, request: request, traffic: newTraffic(),
		navigations: make(chan proto.FetchRequestPaused, maxQueuedNavigations), relays: semaphore.NewWeighted(maxRelays),
		documents: map[proto.NetworkLoaderID]document{},
	}
}

func (v *visit) run(parent context.Context) (fetcher.Step, error) {
	v.deadline = time.Now().Add(time.Duration(v.request.Settings.Timeout))
	v.ctx, v.cancel = within(parent, v.tab.alive)
	defer v.cancel(nil)
	timed, stop := context.WithDeadline(v.ctx, v.deadline)
	defer stop()

	v.tab.visit.Store(v)
	var navigator sync.WaitGroup
	navigator.Go(func() { v.navigate(timed) })
	response, err := v.drive(timed)
	// A request that is under way at the deadline ends by itself, and then says more than that time ran out.
	expired := err != nil && !time.Now().Before(v.deadline)
	if !expired {
		v.cancel(nil)
	}
	navigator.Wait()
	v.tab.visit.Store(nil)
	v.download.Release()
	if err != nil && parent.Err() == nil && v.trouble == nil {
		return v.explain(err, expired)
	}
	v.decided.Response.Release()
	if err != nil {
		return fetcher.Step{}, errors.Join(parent.Err(), v.trouble)
	}
	v.finished = true
	return fetcher.Step{Contact: v.last.Contact, CrawlDelay: v.last.CrawlDelay, Response: response, Gap: v.gap}, nil
}

// explain gives the outcome of a visit that gave no page.
func (v *visit) explain(err error, expired bool) (fetcher.Step, error) {
	if v.decided.Failure != nil || v.decided.Response != nil {
		return v.decided, nil
	}
	step := fetcher.Step{Contact: v.last.Contact, CrawlDelay: v.last.CrawlDelay}
	failure, isVerdict := errors.AsType[*job.Failure](err)
	gone, timeout := context.Cause(v.tab.alive), v.request.Settings.Timeout
	switch {
	case isVerdict:
		if step.Failure = failure; failure.Code == job.CodeRateLimited {
			step.Contact = job.Throttled
		}
	case v.isSpoiled():
		return fetcher.Step{}, errSpoiled
	case gone != nil:
		step.Failure = job.FailForNow(job.CodeRenderFailed, "%v", gone)
	case expired && v.awaiting != "":
		step.Failure = job.FailForNow(job.CodeTimeout, "%s within %s", v.awaiting, timeout)
	case expired:
		step.Failure = job.FailForNow(job.CodeTimeout, "the page was not ready within %s: it was still loading, or its scripts never paused", timeout)
	default:
		step.Failure = job.FailForNow(job.CodeRenderFailed, "the browser could not show the page: %.300v", err)
	}
	return step, nil
}

func (v *visit) drive(ctx context.Context) (*fetcher.Response, error) {
	page, address := v.tab.caller(ctx), v.request.URL.String()
	if v.request.Fragment != "" {
		address += "#" + v.request.Fragment
	}
	// Going to a fragment of the URL that the last page ended at would not load anything.
	if v.request.Fragment != "" && v.tab.pages > 0 {
		if err := v.tab.empty(ctx); err != nil {
			return nil, err
		}
	}
	navigated, err := proto.PageNavigate{URL: address}.Call(page)
	if err != nil {
		return nil, err
	}
	if navigated.ErrorText != "" {
		return nil, refused(navigated.ErrorText)
	}
	// Until the document is in, any question would be put to the last item's page.
	for !v.shows(v.traffic.activity().document) {
		if err := v.awaitNews(ctx, v.deadline); err != nil {
			return nil, err
		}
	}
	if err := v.perform(ctx); err != nil {
		return nil, err
	}
	return v.capture(ctx)
}

// refused turns Chromium's name for a failed navigation into an error.
func refused(name string) error {
	if name == "net::ERR_TOO_MANY_REDIRECTS" { // it gives up one redirect before the fetcher does
		return job.Fail(job.CodeTooManyRedirects, "the page redirects more often than a browser follows")
	}
	return errors.New(name)
}

// shows reports whether a document is one that this visit fetched.
func (v *visit) shows(loader proto.NetworkLoaderID) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	_, ok := v.documents[loader]
	return ok
}

func (v *visit) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(v.warnings, warning) {
		v.warnings = append(v.warnings, warning)
	}
}

// Left to itself, a renderer keeps a megabyte or more of each page that it has shown.
const pagesPerCollection = 10

// leaveTimeout is how long a tab gets to drop its page before it is closed instead.
const leaveTimeout = 2 * time.Second

// leave clears the tab of all but its cache, and reports whether it can serve another item.
func (v *visit) leave(ctx context.Context) bool {
	activity := v.traffic.activity()
	// A page that could not be fetched, or was a file, never reached the tab.
	if untouched := errors.Is(context.Cause(v.ctx), errDecided) && len(v.documents) == 0; !v.finished && !untouched || v.narrowed || activity.popup {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, leaveTimeout)
	defer cancel()
	if v.finished {
		if _, err := call(ctx, v.tab, "retire", 0); err != nil || (v.restless || activity.lively) && v.tab.empty(ctx) != nil {
			return false
		}
	}
	commands := []command{proto.NetworkClearBrowserCookies{}}
	if (v.tab.pages+1)%pagesPerCollection == 0 {
		commands = append(commands, proto.HeapProfilerCollectGarbage{})
	}
	for _, origin := range v.origins {
		commands = append(commands, proto.StorageClearDataForOrigin{Origin: origin, StorageTypes: "local_storage,indexeddb,cache_storage,file_systems,service_workers"})
	}
	return len(v.origins) <= 1 && !slices.ContainsFunc(commands, func(c command) bool { return c.Call(v.tab.caller(ctx)) != nil })
}

func (t *tab) empty(ctx context.Context) error {
	_, err := proto.PageNavigate{URL: "about:blank"}.Call(t.caller(ctx))
	return err
}
