package fetcher

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// An Exit is the way out for what a page loads: the address policy and the proxy of its document.
// It is safe for concurrent use.
type Exit struct {
	fetcher *Fetcher
	request Request
	reach   Reach
	proxy   *proxy // nil unless the settings name some
}

// Exit gives the way out for the document that the attempt has got last. One from another origin than the
// item's own cannot have the user's headers sent anywhere.
func (a *Attempt) Exit() Exit {
	settings := *a.request.Settings
	settings.Robots, settings.AcceptStatus = false, job.Statuses{"2xx", "3xx", "4xx", "5xx", "6xx", "7xx", "8xx", "9xx"}
	e := Exit{fetcher: a.fetcher, request: a.request, reach: a.reach}
	e.request.Settings, e.request.Condition = &settings, Condition{}
	if !isOwnOrigin(a.request.URL, a.url) {
		settings.Headers, e.request.URL.User = nil, nil
	}
	if len(settings.Proxy) > 0 {
		e.proxy = a.proxy
	}
	return e
}

// Reach holds the addresses that the page may load from.
func (e Exit) Reach() Reach { return e.reach }

// Same reports whether a connection that was made through e may serve other.
func (e Exit) Same(other Exit) bool { return e.reach == other.reach && e.proxy == other.proxy }

// IsBlocked reports whether an error of an Exit is the address policy's refusal.
func IsBlocked(err error) bool {
	_, blocked := errors.AsType[*blockedError](err)
	return blocked
}

func (e Exit) begin(u job.URL) *Attempt {
	a := e.fetcher.Begin(e.request)
	a.url, a.reach, a.proxy = u, e.reach, e.proxy
	return a
}

// Relay makes one request, with the user's headers if it is for the item's own origin, and reads its whole answer.
// Every status is accepted. A redirect comes as it does from Navigate.
func (e Exit) Relay(ctx context.Context, out Outgoing) (Step, Answer, error) {
	a := e.begin(out.URL)
	a.steering = &steering{}
	return a.steer(ctx, out)
}

// RoundTrip passes on a request that came to a proxy, and adds nothing to it.
func (e Exit) RoundTrip(request *http.Request) (*http.Response, error) {
	u, err := job.ParseURL(request.RequestURI)
	if err != nil {
		return nil, err
	}
	a := e.begin(u)
	transport, _, err := a.route(request.Context())
	if err != nil {
		return nil, err
	}
	request = request.WithContext(withDialBudget(request.Context(), a.dialDeadline()))
	request.URL = a.wireURL()
	answer, err := transport.RoundTrip(request)
	if err == nil && answer.StatusCode == http.StatusProxyAuthRequired {
		answer.Body.Close()
		return nil, &tunnelError{answer.StatusCode}
	}
	return answer, err
}

func (a *Attempt) dialDeadline() time.Time {
	return time.Now().Add(time.Duration(a.request.Settings.Timeout))
}
