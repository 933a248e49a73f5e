package fetcher

import (
	"context"
	"crypto/tls"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// A route has connections of its own, so that one dialled under a wide reach never serves a narrow one.
type route struct {
	reach Reach
	proxy string
	// pinged is for hosts on which a request has timed out. An HTTP/2 connection outlives a timeout even if it has gone dead,
	// so they get new ones, which are checked. Not all are, since net/http holds a checked one in memory for pingAfter once it is closed.
	pinged bool
}

// pingAfter is the silence after which a connection is pinged, and the time that it has to answer.
const pingAfter = 10 * time.Second

// maxHeaderBytes is the size of response headers at which Chromium gives up too.
const maxHeaderBytes = 256 << 10

func (f *Fetcher) transport(u job.URL, reach Reach, proxy *proxy) *http.Transport {
	key := route{reach: reach}
	if u.Scheme == "https" {
		_, key.pinged = f.timedOut.get(u.Host)
	}
	if proxy != nil {
		key.proxy = proxy.key
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if transport := f.transports[key]; transport != nil {
		return transport
	}
	transport := &http.Transport{
		DialContext:            func(ctx context.Context, _, address string) (net.Conn, error) { return f.dial(ctx, address, reach) },
		TLSClientConfig:        &tls.Config{RootCAs: f.options.RootCAs, ClientSessionCache: f.sessions},
		TLSHandshakeTimeout:    time.Minute,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxIdleConns:           f.options.IdleConnections,
		MaxIdleConnsPerHost:    f.options.IdleConnections,
		IdleConnTimeout:        time.Minute,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
	if key.pinged {
		transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: pingAfter}
	}
	if proxy != nil {
		transport.Proxy = http.ProxyURL(proxy.url)
		transport.OnProxyConnectResponse = checkTunnel
		// A pool has a transport for each member, and they share one limit of open files.
		transport.MaxIdleConns = max(2, f.options.IdleConnections/proxy.poolSize)
		if transport.DisableKeepAlives = 2*len(f.transports) > f.options.IdleConnections; transport.DisableKeepAlives {
			return transport
		}
	}
	f.transports[key] = transport
	return transport
}

// count keeps track of a new connection. MaxIdleConns does not hold for those of HTTP/2, nor for handshakes that nobody
// waits for any more, so a list of many hosts would use up the open files.
func (f *Fetcher) count(conn net.Conn) net.Conn {
	f.mu.Lock()
	f.open++
	crowded := f.open-f.fewest > 2*f.options.IdleConnections
	if crowded {
		f.fewest = f.open
	}
	f.mu.Unlock()
	if crowded {
		f.closeIdle()
	}
	return &countedConn{Conn: conn, fetcher: f}
}

type countedConn struct {
	net.Conn
	fetcher *Fetcher
	closed  sync.Once
}

func (c *countedConn) Close() error {
	c.closed.Do(func() {
		f := c.fetcher
		f.mu.Lock()
		defer f.mu.Unlock()
		f.open--
		f.fewest = min(f.fewest, f.open)
	})
	return c.Conn.Close()
}

func (f *Fetcher) closeIdle() {
	f.mu.Lock()
	transports := slices.Collect(maps.Values(f.transports))
	f.mu.Unlock()
	for _, transport := range transports {
		transport.CloseIdleConnections()
	}
}
