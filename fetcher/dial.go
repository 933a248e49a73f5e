package fetcher

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
)

// headStart is how long one address has before the next is tried beside it (RFC 8305).
const headStart = 250 * time.Millisecond

// maxDials bounds the connections that one request makes. Left to itself, net/http connects again and again, with no pause,
// to a server that answers each request with GOAWAY.
const maxDials = 4

var errTooManyDials = errors.New("it closes every connection without taking the request")

// A dialBudget goes from a request to its dials, from which net/http strips the context's own deadline.
type dialBudget struct {
	deadline time.Time
	dials    atomic.Int32
}

type budgetKey struct{}

func withDialBudget(parent context.Context, deadline time.Time) context.Context {
	return context.WithValue(parent, budgetKey{}, &dialBudget{deadline: deadline})
}

// dial connects to one of the host's addresses that are within reach. The address that it checks is the one that
// it dials, so a name cannot change its answer in between.
func (f *Fetcher) dial(ctx context.Context, address string, reach Reach) (net.Conn, error) {
	if budget, ok := ctx.Value(budgetKey{}).(*dialBudget); ok {
		if budget.dials.Add(1) > maxDials {
			return nil, errTooManyDials
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, budget.deadline)
		defer cancel()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(f.closing, cancel)()

	name, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := f.dns.resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	allowed := slices.DeleteFunc(slices.Clone(addrs), func(addr netip.Addr) bool { return Needs(addr) > reach })
	if len(allowed) == 0 {
		needs, _ := span(addrs)
		return nil, &blockedError{name, needs}
	}
	conn, err := race(ctx, alternateFamilies(allowed), port)
	if err != nil {
		return nil, err
	}
	return f.count(conn), nil
}

// alternateFamilies puts an address of the other family second, so that broken IPv6 costs one head start.
func alternateFamilies(addrs []netip.Addr) []netip.Addr {
	if i := slices.IndexFunc(addrs, func(addr netip.Addr) bool { return addr.Is4() != addrs[0].Is4() }); i > 1 {
		addrs[1], addrs[i] = addrs[i], addrs[1]
	}
	return addrs
}

// race returns the first connection made. The caller cancels ctx afterwards, which ends the other dials.
func race(ctx context.Context, addrs []netip.Addr, port string) (net.Conn, error) {
	dial := func(addr netip.Addr) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(addr.String(), port))
	}
	if len(addrs) == 1 {
		return dial(addrs[0])
	}
	type dialled struct {
		conn net.Conn
		err  error
	}
	results := make(chan dialled)
	var lastErr error
	for running := 0; running > 0 || len(addrs) > 0; {
		var next <-chan time.Time
		if len(addrs) > 0 {
			go func(addr netip.Addr) {
				conn, err := dial(addr)
				select {
				case results <- dialled{conn, err}:
				case <-ctx.Done():
					if conn != nil {
						conn.Close()
					}
				}
			}(addrs[0])
			addrs, running, next = addrs[1:], running+1, time.After(headStart)
		}
		select {
		case result := <-results:
			if result.err == nil {
				return result.conn, nil
			}
			// Trouble of our own counts most, and a missing route least: many machines have none for IPv6.
			if running--; lastErr == nil || OwnTrouble(lastErr) == nil && !errors.Is(result.err, syscall.ENETUNREACH) {
				lastErr = result.err
			}
		case <-next:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, lastErr
}
