package fetcher

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// Probe finds out whether the host on which the attempt failed is at work. It asks for the headers of lastGood, a page that
// the host has served, since a front server can give robots.txt while the site behind it is down. With no such page,
// robots.txt must do.
func (a *Attempt) Probe(ctx context.Context, lastGood job.URL) (step Step, err error) {
	probe := a.fetcher.Begin(a.request)
	probe.url, probe.reach = a.url, a.reach
	if step, allowed, err := probe.Permit(ctx); err != nil || !allowed && !step.More && step.Contact != job.NoContact {
		return step, err
	}
	for _, method := range []string{http.MethodHead, http.MethodGet} {
		probe = a.fetcher.Begin(a.request)
		probe.url, probe.reach, probe.method = cmp.Or(lastGood, robotsURL(a.url)), a.reach, method
		step, err = probe.send(ctx)
		step.Response.Release()
		// Some sites fail or refuse HEAD alone.
		if c := step.Contact; step.Failure == nil || lastGood.Host == "" || c != job.Silent && !c.IsAnswer() || c == job.Throttled {
			break
		}
	}
	return Step{Contact: step.Contact, Failure: step.Failure, RetryAfter: step.RetryAfter}, err
}

// A witness is an origin that has answered, and the way to it.
type witness struct {
	scheme, host string
	proxy        *proxy
	reach        Reach
	remote       bool
}

// offline reports whether a request for u, which started at the given time and ended in err, failed because
// the whole network or its resolver has gone.
func (a *Attempt) offline(ctx context.Context, u job.URL, started time.Time, contact job.Contact, err error) bool {
	f := a.fetcher
	if f.neverReached(err) {
		return true
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok && f.dns.isDown(ctx, u.Hostname(), started) {
		return true
	}
	q := question[witness]{kind: "connect", grace: witnessGrace, suspect: func(w witness) bool { return w.host == u.Host }, works: f.connects}
	// A proxy or a VPN takes connections even when nothing lies beyond it. The longer grace spaces these requests.
	if contact == job.Silent || a.proxy != nil {
		q.kind, q.grace, q.works = "request", time.Second, func(w witness) bool { return f.answers(w, a.request.Settings) }
	}
	return f.network.allDown(ctx, started, q)
}

// neverReached reports whether err is what a machine with no network gives, and no host has answered yet.
func (f *Fetcher) neverReached(err error) bool {
	dns, _ := errors.AsType[*net.DNSError](err)
	cutOff := dns != nil && !dns.IsNotFound || errors.Is(err, syscall.ENETUNREACH) || errors.Is(err, syscall.ENETDOWN)
	return cutOff && len(f.network.list()) == 0
}

// connects opens and closes a connection. It sends nothing.
func (f *Fetcher) connects(w witness) bool {
	const timeout = 3 * time.Second
	address, reach := w.host, w.reach
	switch {
	case w.proxy != nil:
		address, reach = w.proxy.address(), Anywhere
	case strings.LastIndexByte(w.host, ':') <= strings.LastIndexByte(w.host, ']'):
		address += ":" + w.scheme // the dialer knows the ports of both schemes
	}
	ctx, cancel := context.WithTimeout(f.closing, timeout)
	defer cancel()
	conn, err := f.dial(ctx, address, reach)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// answers asks for the headers of robots.txt, and sends nothing of the user's but the user agent.
func (f *Fetcher) answers(w witness, like *job.ItemSettings) bool {
	const timeout = 10 * time.Second
	settings := job.Defaults().ItemSettings
	if settings.UserAgent = like.UserAgent; w.proxy != nil {
		settings.Proxy = []string{w.proxy.key}
	}
	a := f.Begin(Request{URL: robotsURL(job.URL{Scheme: w.scheme, Host: w.host}), Settings: &settings, Reach: w.reach, Remote: w.remote})
	a.method, a.proxy = http.MethodHead, w.proxy
	deadline := time.Now().Add(min(timeout, time.Duration(like.Timeout)))
	ctx, cancel := context.WithDeadline(withDialBudget(f.closing, deadline), deadline)
	defer cancel()
	step, err := a.exchange(ctx, cancel)
	return err == nil && step.Contact != job.Unavailable
}
