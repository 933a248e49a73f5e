package fetcher

import (
	"context"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"

	"github.com/sheaf/sheaf/batch/job"
)

// maxRedirects is the limit of the Fetch standard.
const maxRedirects = 20

// A Request is one URL to get.
type Request struct {
	URL job.URL
	// Fragment is what stood after the URL's #. Only a browser has a use for it.
	Fragment string
	Settings *job.ItemSettings
	// Reach limits the URL itself. A page may lead to addresses as private as its own, and to those within Onward.
	Reach, Onward Reach
	// Remote says that the settings are not this machine's user's, so their proxies too must be within Reach.
	Remote bool
	// Condition, if set, makes the request for its URL a conditional one.
	Condition Condition
	// Memory is the size above which the body goes to a temporary file. Zero means 4 MiB.
	Memory int64
}

// A Condition asks for a page only if it differs from one that was fetched earlier.
type Condition struct{ URL, ETag, LastModified string }

// A Step is the outcome of one request of an attempt.
type Step struct {
	Contact job.Contact
	// More says that the attempt goes on with another request, to the host that its URL now has.
	More bool
	// Response is the final answer. It stands beside a Failure if its status is not accepted or its body failed.
	Response *Response
	Failure  *job.Failure
	// Free says that the failure is a proxy's, and that another proxy is ready.
	Free       bool
	RetryAfter time.Duration
	CrawlDelay time.Duration
	// Plain comes from a browser only. It says that the URL is a download or no page, so the Response is what a plain fetch gives.
	Plain bool
	// Gap comes from a browser only, beside a Response. It says that a part of the page failed to load.
	Gap *job.Failure
}

// An Attempt follows one URL to its final answer, a request at a time, so that each request can wait for its own
// host's turn. The time between requests does not count against its timeout.
type Attempt struct {
	fetcher   *Fetcher
	request   Request
	url       job.URL
	previous  job.URL // before the last redirect
	reach     Reach
	public    bool
	post      *post // nil unless the method is POST
	method    string
	spent     time.Duration
	redirects int
	proxy     *proxy
	cookies   *cookiejar.Jar
	robots    *robotsRules // of url's origin
	steering  *steering    // nil unless a browser chooses the requests
}

// Begin makes an attempt, and sends nothing yet.
func (f *Fetcher) Begin(request Request) *Attempt {
	return &Attempt{fetcher: f, request: request, url: request.URL, reach: request.Reach, method: http.MethodGet}
}

// URL is the one that the next request, or the last, is for.
func (a *Attempt) URL() job.URL { return a.url }

// Previous is the URL that gave the last redirect.
func (a *Attempt) Previous() job.URL { return a.previous }

// Spent is the time that the attempt's requests have taken.
func (a *Attempt) Spent() time.Duration { return a.spent }

// Public reports whether a public address has had a say in where the attempt went, or in its answer.
func (a *Attempt) Public() bool { return a.public }

// Step makes the attempt's next request. An error is no verdict on the URL: it is ctx's, or trouble on this machine.
func (a *Attempt) Step(ctx context.Context) (Step, error) {
	if step, allowed, err := a.Permit(ctx); !allowed {
		return step, err
	}
	rules := a.robots // a redirect may drop them
	step, err := a.send(ctx)
	if rules != nil {
		step.CrawlDelay = rules.delay
	}
	return step, err
}

// Finish makes all of the attempt's requests, one straight after the other.
func (a *Attempt) Finish(ctx context.Context) (Step, error) {
	for {
		if step, err := a.Step(ctx); err != nil || !step.More {
			return step, err
		}
	}
}

func isRedirect(response *http.Response) bool {
	switch response.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return response.Header.Get("Location") != ""
	}
	return false
}

// follow moves the attempt to where a redirect points.
func (a *Attempt) follow(response *http.Response) *job.Failure {
	if failure := a.countRedirect(); failure != nil {
		return failure
	}
	target, err := a.url.Resolve(escapeStrayBytes(response.Header.Get("Location")))
	if err != nil {
		return job.Fail(job.CodeInvalidURL, "the site redirected to a URL that cannot be fetched: %v", err)
	}
	if cookies := response.Cookies(); len(cookies) > 0 {
		if a.cookies == nil {
			a.cookies, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it has no error to give
		}
		a.cookies.SetCookies(cookieURL(a.url), cookies)
	}
	a.moveTo(target)
	return nil
}

func (a *Attempt) countRedirect() *job.Failure {
	if a.redirects++; a.redirects > maxRedirects {
		return job.Fail(job.CodeTooManyRedirects, "still redirected after %d redirects", maxRedirects)
	}
	return nil
}

func (a *Attempt) moveTo(target job.URL) {
	if target.Origin() != a.url.Origin() {
		a.robots = nil
	}
	a.url, a.previous = target, a.url
}

// escapeStrayBytes keeps a Location in a legacy encoding as the bytes that the site sent.
func escapeStrayBytes(location string) string {
	if utf8.ValidString(location) {
		return location
	}
	var escaped strings.Builder
	for i := range len(location) {
		if c := location[i : i+1]; c[0] >= utf8.RuneSelf {
			escaped.WriteString(url.QueryEscape(c))
		} else {
			escaped.WriteString(c)
		}
	}
	return escaped.String()
}

func cookieURL(u job.URL) *url.URL {
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path()}
}
