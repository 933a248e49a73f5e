package fetcher

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	socks "golang.org/x/net/proxy"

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

// Tunnel connects to a host and port.
func (e Exit) Tunnel(ctx context.Context, address string) (net.Conn, error) {
	u, err := job.ParseURL("https://" + address)
	if err != nil {
		return nil, err
	}
	a := e.begin(u)
	ctx, cancel := context.WithDeadline(ctx, a.dialDeadline())
	defer cancel()
	transport, _, err := a.route(ctx)
	if err != nil {
		return nil, err
	}
	switch dial := dialFunc(transport.DialContext); {
	case a.proxy == nil:
		return dial(ctx, "tcp", address)
	case strings.HasPrefix(a.proxy.url.Scheme, "socks"):
		dialer, err := socks.FromURL(a.proxy.url, dial)
		if err != nil {
			return nil, err
		}
		return dialer.(socks.ContextDialer).DialContext(ctx, "tcp", address)
	default:
		conn, err := dial(ctx, "tcp", a.proxy.address())
		if err != nil {
			return nil, err
		}
		if a.proxy.url.Scheme == "https" {
			conn = tls.Client(conn, &tls.Config{ServerName: a.proxy.url.Hostname(), RootCAs: e.fetcher.options.RootCAs})
		}
		defer context.AfterFunc(ctx, func() { conn.Close() })()
		if err := askForTunnel(conn, address, a.proxy.url.User); err != nil {
			conn.Close()
			return nil, err
		}
		return conn, nil
	}
}

type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

func (d dialFunc) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return d(ctx, network, address)
}

func (d dialFunc) Dial(network, address string) (net.Conn, error) {
	return d(context.Background(), network, address)
}

// askForTunnel reads through a buffer that it drops, since in TLS and WebSocket the client speaks first.
func askForTunnel(conn net.Conn, address string, user *url.Userinfo) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	answer, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxHeaderBytes)), request) //nolint:bodyclose // the body is the tunnel
	if err == nil && answer.StatusCode != http.StatusOK {
		return &tunnelError{answer.StatusCode}
	}
	return err
}
