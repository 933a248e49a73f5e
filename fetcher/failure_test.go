package fetcher

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

func TestEachBadServerHasItsCode(t *testing.T) {
	r := newRig(t)
	status := func(code int) string {
		return r.serve(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }).URL
	}
	untrusted := r.serveTLS(say("secret"))
	for name, c := range map[string]struct {
		url       string
		code      job.Code
		retryable bool
	}{
		"refused":           {r.refusing(), job.CodeConnectionFailed, true},
		"no such name":      {"http://gone.invalid", job.CodeDNSFailed, false},
		"resolver trouble":  {"http://some.flaky", job.CodeDNSFailed, true},
		"wrong certificate": {strings.Replace(untrusted.URL, "127.0.0.1", "other.test", 1), job.CodeTLSFailed, false},
		"not TLS":           {strings.Replace(status(200), "http:", "https:", 1), job.CodeTLSFailed, false},
		"closes at once":    {r.serve(raw("")).URL, job.CodeConnectionReset, true},
		"not HTTP":          {r.serve(raw("SSH-2.0-OpenSSH\r\n")).URL, job.CodeConnectionFailed, true},
		"half a body":       {r.serve(raw("HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nhalf")).URL, job.CodeConnectionReset, true},
		"half the chunks":   {r.serve(raw("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n")).URL, job.CodeConnectionReset, true},
		"huge headers":      {r.serve(raw("HTTP/1.1 200 OK\r\nX: " + strings.Repeat("x", 300<<10) + "\r\n\r\n")).URL, job.CodeTooLarge, false},
		"announces 1 TB":    {r.serve(raw("HTTP/1.1 200 OK\r\nContent-Length: 1000000000000\r\n\r\n")).URL, job.CodeTooLarge, false},
		"redirect loop":     {r.serve(raw("HTTP/1.1 302 Found\r\nConnection: close\r\nLocation: /\r\n\r\n")).URL, job.CodeTooManyRedirects, false},
		"redirect to file":  {r.serve(raw("HTTP/1.1 302 Found\r\nLocation: file:///secret\r\n\r\n")).URL, job.CodeInvalidURL, false},
		"unasked 304":       {status(304), job.CodeHTTPStatus, false},
		"403":               {status(403), job.CodeHTTPStatus, false},
		"408":               {status(408), job.CodeHTTPStatus, true},
		"429":               {status(429), job.CodeRateLimited, true},
		"501":               {status(501), job.CodeHTTPStatus, false},
		"503":               {status(503), job.CodeHTTPStatus, true},
	} {
		if step := expect(r, c.url, c.code); step.Failure != nil && step.Failure.Retryable != c.retryable {
			t.Errorf("%s: retryable is %v", name, step.Failure.Retryable)
		}
	}
}

func TestTheDeadlineCoversTheWholeAttempt(t *testing.T) {
	r := newRig(t)
	r.settings.Timeout = job.Duration(300 * time.Millisecond)
	server := r.serve(func(w http.ResponseWriter, req *http.Request) {
		switch req.URL.Path {
		case "/hop":
			time.Sleep(100 * time.Millisecond)
			http.Redirect(w, req, "/hop", http.StatusFound)
		case "/trickle":
			for ; req.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
				_, _ = io.WriteString(w, ".")
				w.(http.Flusher).Flush()
			}
		default:
			<-req.Context().Done()
		}
	})
	for _, path := range []string{"/hang", "/trickle", "/hop"} {
		expect(r, server.URL+path, job.CodeTimeout)
	}
}

func TestAStoppedRequestIsNoVerdict(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	server := r.serve(func(_ http.ResponseWriter, req *http.Request) {
		cancel()
		<-req.Context().Done()
	})
	if step, err := r.Begin(r.request(server.URL)).Step(ctx); !errors.Is(err, context.Canceled) || step.Failure != nil {
		t.Errorf("got %v and %v", step.Failure, err)
	}
}

func TestADeadHostIsToldFromANetworkThatHasGone(t *testing.T) {
	r := newRig(t)
	contact := func() job.Contact { return expect(r, r.refusing(), job.CodeConnectionFailed).Contact }
	if got := contact(); got != job.Unreachable {
		t.Errorf("with nobody else to ask: %v", got)
	}
	witness := r.serve(say("here"))
	expect(r, witness.URL, "here")
	if got := contact(); got != job.Unreachable {
		t.Errorf("while another host is there: %v", got)
	}
	witness.Close()
	if got := contact(); got != job.Offline {
		t.Errorf("once no host is there: %v", got)
	}
}

func TestRetryAfterIsReadAsSecondsOrADate(t *testing.T) {
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		value, date string
		want        time.Duration
	}{
		{"7", "", 7 * time.Second},
		{"0.5", "", 500 * time.Millisecond},
		{"Tue, 01 Jan 2030 12:01:00 GMT", "", time.Minute},
		{"Tue, 01 Jan 2030 09:00:30 GMT", "Tue, 01 Jan 2030 09:00:00 GMT", 30 * time.Second},
		{"Tue, 01 Jan 2030 11:00:00 GMT", "", 0},
		{"99999999999999999999999", "", 365 * 24 * time.Hour},
		{"-1", "", 0},
		{"soon", "", 0},
	} {
		if got := retryAfter(http.Header{"Retry-After": {c.value}, "Date": {c.date}}, now); got != c.want {
			t.Errorf("%q: got %v, want %v", c.value, got, c.want)
		}
	}
}

func TestANameThatHasResolvedIsNotTakenForMissing(t *testing.T) {
	r := newRig(t)
	r.dns.known.put("gone.invalid", resolved{at: time.Now().Add(-time.Hour)}, 0)
	if step := expect(r, "http://gone.invalid", job.CodeDNSFailed); !step.Failure.Retryable {
		t.Errorf("got %v", step.Failure)
	}
}

func TestAMachineWithNoIPv6HasNotRunOutOfPorts(t *testing.T) {
	for address, own := range map[string]bool{"127.0.0.1:80": true, "[::1]:80": false, "127.0.0.1:0": false} {
		err := &net.OpError{Op: "dial", Addr: net.TCPAddrFromAddrPort(netip.MustParseAddrPort(address)), Err: syscall.EADDRNOTAVAIL}
		if got := OwnTrouble(err); (got != nil) != own {
			t.Errorf("%s: got %v", address, got)
		}
	}
}

func TestAnOutageBeyondAProxyIsToldFromADeadHost(t *testing.T) {
	r := newRig(t)
	var cutOff atomic.Bool
	r.settings.Proxy = []string{r.serve(func(w http.ResponseWriter, req *http.Request) {
		if cutOff.Load() || req.Method == http.MethodConnect {
			w.WriteHeader(http.StatusBadGateway)
		}
	}).URL}
	expect(r, "http://witness.test", "")
	for _, want := range []job.Contact{job.Unreachable, job.Offline} {
		if got := expect(r, "https://dead.test", job.CodeConnectionFailed).Contact; got != want {
			t.Errorf("got %v, want %v", got, want)
		}
		cutOff.Store(true)
	}
}

func TestAHostThatAsksForRestIsNoWitness(t *testing.T) {
	r := newRig(t)
	resting := r.serve(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) })
	expect(r, resting.URL, job.CodeRateLimited)
	resting.Close() // were it asked, the network would seem to have gone
	if got := expect(r, r.refusing(), job.CodeConnectionFailed).Contact; got != job.Unreachable {
		t.Errorf("got %v", got)
	}
}
