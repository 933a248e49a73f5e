package fetcher

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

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
	return err == nil && step.Contact != job.Erring
}
