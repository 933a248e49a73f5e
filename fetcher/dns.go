package fetcher

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
)

const (
	// The system's resolver does not tell a record's TTL. Browsers assume a minute too.
	addressLifetime = time.Minute
	// Home routers start to drop queries at about this many at once.
	maxLookups    = 32
	lookupTimeout = 20 * time.Second
)

// A resolver caches look-ups, and makes one at a time for a name. Failures are not cached:
// the scheduler already stops asking for a host that is down.
type resolver struct {
	closing context.Context
	lookup  func(context.Context, string) ([]netip.Addr, error)
	known   cache[resolved]
	flights singleflight.Group
	slots   *semaphore.Weighted
	found   witnesses[string]
}

type resolved struct {
	addrs []netip.Addr
	at    time.Time
}

func newResolver(closing context.Context, lookup func(context.Context, string) ([]netip.Addr, error)) *resolver {
	return &resolver{closing: closing, lookup: lookup, slots: semaphore.NewWeighted(maxLookups)}
}

// literal gives the addresses of a name that needs no look-up, or nil.
func literal(name string) []netip.Addr {
	if addr, err := netip.ParseAddr(name); err == nil {
		return []netip.Addr{addr.Unmap()}
	}
	if name = strings.TrimSuffix(name, "."); name == "localhost" || strings.HasSuffix(name, ".localhost") { // RFC 6761
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	return nil
}

func (r *resolver) resolve(ctx context.Context, name string) ([]netip.Addr, error) {
	if addrs := literal(name); addrs != nil {
		return addrs, nil
	}
	if entry, ok := r.known.get(name); ok && time.Since(entry.at) < addressLifetime {
		return entry.addrs, nil
	}
	select {
	case result := <-r.flights.DoChan(name, func() (any, error) { return r.ask(name) }):
		return result.Val.([]netip.Addr), result.Err
	case <-ctx.Done():
		return nil, &net.DNSError{Name: name, Err: "no answer in time", IsTimeout: true}
	}
}

func (r *resolver) ask(name string) ([]netip.Addr, error) {
	if err := r.slots.Acquire(r.closing, 1); err != nil {
		return nil, err
	}
	defer r.slots.Release(1)
	ctx, cancel := context.WithTimeout(r.closing, lookupTimeout)
	defer cancel()
	started := time.Now()
	addrs, err := r.lookup(ctx, name)
	if err == nil && len(addrs) == 0 {
		err = &net.DNSError{Name: name, Err: "no address", IsNotFound: true}
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		if _, foundBefore := r.known.get(name); foundBefore {
			err = &net.DNSError{Name: name, Err: dns.Err} // some systems deny every name while they have no network
		}
	}
	if err != nil {
		return nil, err
	}
	r.found.worked(name, started)
	for i := range addrs {
		addrs[i] = addrs[i].Unmap()
	}
	r.known.put(name, resolved{addrs, time.Now()}, len(name)+24*len(addrs))
	return addrs, nil
}

// isDown reports whether a look-up of name, which started at the given time, failed because no name can be looked up.
// Hosts whose addresses are cached still answer then.
func (r *resolver) isDown(ctx context.Context, name string, started time.Time) bool {
	return r.found.allDown(ctx, started, question[string]{
		grace:   witnessGrace,
		upAfter: time.Now(), // a denial is final, and the resolver may have gone since the request began
		suspect: func(other string) bool { return other == name },
		works:   func(other string) bool { _, err := r.ask(other); return err == nil },
	})
}
