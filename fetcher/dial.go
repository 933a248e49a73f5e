package fetcher

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"time"
)

// headStart is how long one address has before the next is tried beside it (RFC 8305).
const headStart = 250 * time.Millisecond

// deadlineKey carries an attempt's deadline to its dial, from which net/http strips the context's own.
type deadlineKey struct{}

// dial connects to one of the host's addresses that are within reach. The address that it checks is the one that
// it dials, so a name cannot change its answer in between.
func (f *Fetcher) dial(ctx context.Context, address string, reach Reach) (net.Conn, error) {
	if deadline, ok := ctx.Value(deadlineKey{}).(time.Time); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline)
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
	return race(ctx, alternateFamilies(allowed), port)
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
			running, lastErr = running-1, result.err
		case <-next:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, lastErr
}
