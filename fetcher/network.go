package fetcher

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

const (
	witnessCount = 4
	// In a busy job some other request is answered within this time, and nothing needs to be dialled.
	witnessGrace   = 200 * time.Millisecond
	witnessTimeout = 3 * time.Second
)

// network tells a host that is down from a network that has gone, by whether anyone else still answers.
type network struct {
	checks singleflight.Group

	mu        sync.Mutex
	witnesses []string  // host:port of the last few that answered
	upAt      time.Time // when the latest request that was answered started
	changed   chan struct{}
}

// answered records that address answered a request that started at the given time.
func (n *network) answered(address string, started time.Time) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Contains(n.witnesses, address) {
		if len(n.witnesses) == witnessCount {
			n.witnesses = slices.Delete(n.witnesses, 0, 1)
		}
		n.witnesses = append(n.witnesses, address)
	}
	if started.After(n.upAt) {
		n.upAt = started
	}
	if n.changed != nil {
		close(n.changed)
		n.changed = nil
	}
}

// since reports whether the network has been seen up after t. If not, it gives the other addresses that have
// answered, and a channel that closes on news.
func (n *network) since(t time.Time, except string) (up bool, others []string, news <-chan struct{}) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.upAt.After(t) {
		return true, nil, nil
	}
	if n.changed == nil {
		n.changed = make(chan struct{})
	}
	return false, slices.DeleteFunc(slices.Clone(n.witnesses), func(w string) bool { return w == except }), n.changed
}

// offline reports whether a request to address, which started at the given time and got no answer, failed because
// the whole network has gone. With nobody else to ask, it has not.
func (f *Fetcher) offline(ctx context.Context, address string, started time.Time) bool {
	grace := time.NewTimer(witnessGrace)
	defer grace.Stop()
	for {
		up, others, news := f.network.since(started, address)
		if up || len(others) == 0 {
			return false
		}
		select {
		case <-news:
		case <-ctx.Done():
			return false
		case <-grace.C:
			reached, _, _ := f.network.checks.Do("", func() (any, error) { return f.reachesAny(others), nil })
			return !reached.(bool)
		}
	}
}

// reachesAny opens and closes a connection. It sends nothing.
func (f *Fetcher) reachesAny(addresses []string) bool {
	for _, address := range slices.Backward(addresses) {
		started := time.Now()
		ctx, cancel := context.WithTimeout(f.closing, witnessTimeout)
		conn, err := f.dial(ctx, address, Anywhere)
		cancel()
		if err == nil {
			conn.Close()
			f.network.answered(address, started)
			return true
		}
	}
	return false
}
