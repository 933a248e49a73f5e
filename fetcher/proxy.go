package fetcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/sheaf/sheaf/batch/job"
)

// proxyRest is how long a member of a pool is passed over after it has failed.
const proxyRest = 30 * time.Second

type proxy struct {
	key      string
	url      *url.URL
	poolSize int

	// Guarded by the pool's mutex.
	restsUntil time.Time
	workedAt   time.Time
	silences   int // since then
}

func (p *proxy) address() string { return ProxyAddress(p.url) }

// ProxyAddress is the host and port on which a proxy listens.
func ProxyAddress(u *url.URL) string {
	ports := map[string]string{"http": "80", "https": "443"}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), ports[u.Scheme], "1080"))
}

// A proxyPool takes proxies in turn, and remembers which of them fail.
type proxyPool struct {
	mu       sync.Mutex
	members  map[string]*proxy
	turn     int
	workedAt time.Time // when any member last did
}

// EnvironmentProxies gives those in HTTP_PROXY and HTTPS_PROXY. Package httpproxy would pass over one that is not valid
// and go direct, or take a part of its password for a host.
func EnvironmentProxies() (proxies []string, err error) {
	config := httpproxy.FromEnvironment()
	for _, variable := range [][2]string{{"HTTP_PROXY", config.HTTPProxy}, {"HTTPS_PROXY", config.HTTPSProxy}} {
		if variable[1] == "" {
			continue
		}
		text := variable[1]
		if !strings.Contains(text, "://") {
			text = "http://" + text
		}
		if u, err := url.Parse(text); err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return nil, fmt.Errorf("%s is not a valid URL; percent-encode any / ? # or %% in its password", variable[0])
		}
		proxies = append(proxies, text)
	}
	return slices.Compact(proxies), nil
}

// chooseProxy gives the proxy for a request to u, or nil.
func (f *Fetcher) chooseProxy(settings *job.ItemSettings, u job.URL) (*proxy, error) {
	if len(settings.Proxy) > 0 {
		return f.proxies.next(settings.Proxy)
	}
	if f.envTrouble != nil {
		return nil, f.envTrouble
	}
	fromEnv, err := f.envProxy(&url.URL{Scheme: u.Scheme, Host: u.Host})
	if fromEnv == nil {
		return nil, err
	}
	return f.proxies.next([]string{fromEnv.String()})
}

// next gives the next member that is not resting, or else the one whose rest ends first.
func (p *proxyPool) next(keys []string) (*proxy, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var best *proxy
	for range keys {
		p.turn++
		key := keys[p.turn%len(keys)]
		member := p.members[key]
		if member == nil {
			parsed, err := url.Parse(key)
			if err != nil {
				return nil, errors.New("a proxy's URL is not valid") // the parser's error would quote the password
			}
			if p.members == nil {
				p.members = map[string]*proxy{}
			}
			member = &proxy{key: key, url: parsed, poolSize: len(keys)}
			p.members[key] = member
		}
		if member.restsUntil.Before(time.Now()) {
			return member, nil
		}
		if best == nil || member.restsUntil.Before(best.restsUntil) {
			best = member
		}
	}
	return best, nil
}

func (p *proxyPool) succeeded(member *proxy) {
	p.mu.Lock()
	defer p.mu.Unlock()
	member.workedAt, member.silences, member.restsUntil = time.Now(), 0, time.Time{}
	p.workedAt = member.workedAt
}

// mute notes a request through a pool that got no answer. It reports whether that is the member's fault:
// it keeps happening, and other members have worked since this one did.
func (p *proxyPool) mute(member *proxy) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	member.silences++
	return member.silences >= 2 && p.workedAt.After(member.workedAt)
}

// blame rests a proxy that failed, and says what that means for the item.
func (p *proxyPool) blame(member *proxy, keys []string, failure *job.Failure) Step {
	p.mu.Lock()
	defer p.mu.Unlock()
	member.restsUntil = time.Now().Add(proxyRest)
	worked := !member.workedAt.IsZero()
	for _, key := range keys {
		other := p.members[key]
		if other == nil || other.restsUntil.Before(time.Now()) {
			return Step{Failure: failure, Free: true}
		}
		worked = worked || !other.workedAt.IsZero()
	}
	step := Step{Failure: failure}
	if worked && failure.Code == job.CodeProxyUnreachable {
		step.Contact = job.Offline // the way out has gone, and may come back
	}
	if len(keys) > 1 {
		step.Failure = job.FailForNow(job.CodeProxyExhausted, "all %d proxies are failing; the last: %s", len(keys), failure.Message)
	}
	return step
}

// A tunnelError is a proxy's refusal of CONNECT.
type tunnelError struct{ status int }

func (e *tunnelError) Error() string {
	return fmt.Sprintf("the proxy answered %s", statusLine(e.status))
}

func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
	if response.StatusCode != http.StatusOK {
		return &tunnelError{response.StatusCode}
	}
	return nil
}

// proxyFailure gives the failure if err is the proxy's own, and nil if the proxy only passed on the host's.
func proxyFailure(member *proxy, err error) *job.Failure {
	tunnel, refused := errors.AsType[*tunnelError](err)
	op, _ := errors.AsType[*net.OpError](err)
	socks := op != nil && strings.HasPrefix(op.Op, "socks")
	switch _, blocked := errors.AsType[*blockedError](err); {
	case blocked:
	case refused && tunnel.status == http.StatusProxyAuthRequired, socks && strings.Contains(op.Err.Error(), "authentication"):
		return job.Fail(job.CodeProxyAuthFailed, "the proxy %s refused our credentials", member.address())
	case op != nil && op.Op == "proxyconnect", socks && !strings.HasPrefix(op.Err.Error(), "unknown error "):
		return job.FailForNow(job.CodeProxyUnreachable, "cannot use the proxy %s: %v", member.address(), rootCause(err))
	}
	return nil
}

// proxyReach is where the request's proxy may be. One from the environment is the user's own.
func (r *Request) proxyReach() Reach {
	if r.Remote && len(r.Settings.Proxy) > 0 {
		return r.Reach
	}
	return Anywhere
}
