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
	options    Options
	dns        *resolver
	envProxy   func(*url.URL) (*url.URL, error)
	envTrouble error
	proxies    proxyPool
	robots     robotsCache
	network    witnesses[witness]
	sessions   tls.ClientSessionCache
	timedOut   cache[struct{}] // hosts of https URLs

	// closing ends the dials and look-ups that have outlived the requests that started them.
	closing context.Context
	close   context.CancelFunc

	mu           sync.Mutex
	transports   map[route]*http.Transport
	open, fewest int // connections: now, and at their lowest since the idle ones were last closed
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
	_, f.envTrouble = EnvironmentProxies()
	f.dns = newResolver(f.closing, options.Lookup)
	return f
}

// Close drops every idle connection. Attempts must have ended.
func (f *Fetcher) Close() {
	f.close()
	f.closeIdle()
}
