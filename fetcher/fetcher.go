// Package fetcher makes HTTP attempts: transport, redirects, decoding, the address policy, proxies and robots.txt.
// It never retries and never sleeps out a delay; whoever calls it decides when the next request may start.
package fetcher

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// Options adapt a Fetcher. The zero value uses the system's resolver and certificates.
type Options struct {
	RootCAs *x509.CertPool
	Lookup  func(ctx context.Context, name string) ([]netip.Addr, error)
	// IdleConnections is how many connections are kept for reuse, over all hosts.
	IdleConnections int
}

// A Fetcher holds the connections and caches that attempts share. It is safe for concurrent use.
type Fetcher struct {
	options  Options
	dns      *resolver
	envProxy func(*url.URL) (*url.URL, error)
	proxies  proxyPool
	robots   robotsCache
	network  network
	sessions tls.ClientSessionCache

	// closing ends the dials and look-ups that have outlived the requests that started them.
	closing context.Context
	close   context.CancelFunc

	mu         sync.Mutex
	transports map[route]*http.Transport
}

// A route has connections of its own, so that one dialled under a wide reach never serves a narrow one.
type route struct {
	reach Reach
	proxy string
}

// New makes a Fetcher. It reads HTTP_PROXY, HTTPS_PROXY and NO_PROXY now.
func New(options Options) *Fetcher {
	if options.Lookup == nil {
		options.Lookup = func(ctx context.Context, name string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", name)
		}
	}
	if options.IdleConnections == 0 {
		options.IdleConnections = 512
	}
	f := &Fetcher{
		options:    options,
		envProxy:   httpproxy.FromEnvironment().ProxyFunc(),
		sessions:   tls.NewLRUClientSessionCache(1024),
		transports: map[route]*http.Transport{},
	}
	f.closing, f.close = context.WithCancel(context.Background())
	f.dns = newResolver(f.closing, options.Lookup)
	return f
}

// Close drops every idle connection. Attempts must have ended.
func (f *Fetcher) Close() {
	f.close()
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, transport := range f.transports {
		transport.CloseIdleConnections()
	}
}

// maxHeaderBytes is the size of response headers at which Chromium gives up too.
const maxHeaderBytes = 256 << 10

func (f *Fetcher) transport(reach Reach, proxy *proxy) *http.Transport {
	key := route{reach: reach}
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
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 10 * time.Second, PingTimeout: 10 * time.Second},
		DisableCompression:     true,
		MaxIdleConns:           f.options.IdleConnections,
		MaxIdleConnsPerHost:    f.options.IdleConnections,
		IdleConnTimeout:        time.Minute,
		MaxResponseHeaderBytes: maxHeaderBytes,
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
