package fetcher

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// The body of a redirect or a refusal is read only to keep its connection and to recognise a bot check.
const (
	sideBodyBytes = 256 << 10
	sideBodyTime  = time.Second
)

// send makes one request, within the time that the attempt has left.
func (a *Attempt) send(parent context.Context) (Step, error) {
	settings, from, started := a.request.Settings, a.url, time.Now()
	deadline := started.Add(time.Duration(settings.Timeout) - a.spent)
	ctx, cancel := context.WithDeadline(withDialBudget(parent, deadline), deadline)
	defer cancel()

	step, err := a.exchange(ctx, cancel)
	a.spent += time.Since(started)
	if err == nil {
		origin := witness{from.Scheme, from.Host, a.proxy, a.request.Reach, a.request.Remote}
		if step.Contact != job.Erring { // which may be a proxy's word for a network that has gone
			a.fetcher.network.worked(origin, started)
		}
		if step.Contact == job.Throttled || step.RetryAfter > 0 {
			a.fetcher.network.excuse(origin)
		}
		return step, nil
	}
	if err := cmp.Or(parent.Err(), OwnTrouble(err)); err != nil {
		return Step{}, err
	}
	if a.proxy != nil {
		if failure := proxyFailure(a.proxy, err); failure != nil {
			if step = a.fetcher.proxies.blame(a.proxy, settings.Proxy, failure); !step.Free && a.fetcher.neverReached(err) {
				step.Contact = job.Offline
			}
			return step, nil
		}
	}
	headers := step
	step = classify(err, from.Host, ctx.Err() != nil, settings.Timeout)
	if step.Response = headers.Response; step.Response != nil && !step.Failure.Retryable {
		step.Contact = headers.Contact // the page is too large, and the host is fine
	}
	if len(settings.Proxy) > 1 && step.Response == nil && step.Contact != job.NoContact && a.fetcher.proxies.mute(a.proxy) {
		failure := job.FailForNow(job.CodeProxyUnreachable, "nothing comes through the proxy %s", a.proxy.address())
		return a.fetcher.proxies.blame(a.proxy, settings.Proxy, failure), nil
	}
	if (step.Contact == job.Silent || step.Contact == job.Unreachable) && a.offline(parent, from, started, step.Contact, err) {
		step.Contact = job.Offline
	}
	return step, nil
}

// exchange sends the request and reads its answer. If the body fails, the step stands beside the error.
func (a *Attempt) exchange(ctx context.Context, abort func()) (_ Step, err error) {
	transport, needs, err := a.route(ctx)
	if err != nil {
		return Step{}, err
	}
	defer func() {
		if err != nil && a.url.Scheme == "https" && ctx.Err() != nil { // a browser's page that runs out of time cancels its requests
			a.fetcher.timedOut.put(a.url.Host, struct{}{}, len(a.url.Host))
		}
	}()
	answer, err := transport.RoundTrip(a.newRequest(ctx))
	if err != nil {
		return Step{}, err
	}
	defer answer.Body.Close()
	status := answer.StatusCode
	if a.steering != nil {
		a.steering.answer = Answer{status, answer.Header}
	}
	if a.proxy != nil {
		if status == http.StatusProxyAuthRequired && a.url.Scheme == "http" {
			return Step{}, &tunnelError{status}
		}
		a.fetcher.proxies.succeeded(a.proxy)
	}
	a.reach, a.public = min(a.reach, max(needs, a.request.Onward)), a.public || needs == PublicOnly

	step := Step{Contact: statusContact(status), Response: newResponse(a.url, answer)}
	notModified := status == http.StatusNotModified && a.isConditional()
	if !isRedirect(answer) && (notModified || a.request.Settings.AcceptStatus.Has(status)) {
		step.Response.NotModified = notModified
		step.Response.body, err = readBody(answer, int64(a.request.Settings.MaxPageBytes), cmp.Or(a.request.Memory, 4<<20))
		return step, err
	}

	defer time.AfterFunc(sideBodyTime, abort).Stop()
	step.Response.body.data, _ = io.ReadAll(io.LimitReader(answer.Body, sideBodyBytes)) // the status is the verdict
	if !isRedirect(answer) {
		if step.Failure = statusFailure(status); step.Failure.Retryable {
			step.RetryAfter = retryAfter(answer.Header, time.Now())
		}
	} else if step.Failure = a.follow(answer); step.Failure == nil {
		step.More, step.Response = true, nil
	}
	return step, nil
}

// route holds the next request to the address policy. It gives the transport to send it on,
// and the narrowest reach that holds its host.
func (a *Attempt) route(ctx context.Context) (_ *http.Transport, needs Reach, err error) {
	// One attempt keeps one proxy, since sites tie the cookies of a redirect to an address.
	if a.proxy == nil || len(a.request.Settings.Proxy) == 0 {
		if a.proxy, err = a.fetcher.chooseProxy(a.request.Settings, a.url); err != nil {
			return nil, 0, ownError{err}
		}
	}
	name := a.url.Hostname()
	addrs := literal(name)
	switch {
	case addrs != nil:
	case a.proxy == nil:
		if addrs, err = a.fetcher.dns.resolve(ctx, name); err != nil {
			return nil, 0, err
		}
	case a.reach < Anywhere && (a.request.Reach < Anywhere || name != a.request.URL.Hostname()):
		// The dial sees only the proxy, so the name is judged here. One that only the proxy can resolve passes,
		// unless it comes from a stranger.
		if addrs, err = a.fetcher.dns.resolve(ctx, name); err != nil && a.request.Remote {
			return nil, 0, err
		}
	}
	var one, all Reach
	if addrs != nil {
		one, all = span(addrs)
	}
	if a.proxy != nil {
		if all > a.reach {
			return nil, 0, &blockedError{name, all}
		}
		return a.fetcher.transport(a.url, a.request.proxyReach(), a.proxy), one, nil
	}
	return a.fetcher.transport(a.url, min(all, a.reach), nil), one, nil
}
