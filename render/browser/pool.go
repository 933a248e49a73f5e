package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/fetcher"
)

const (
	// A start costs about half a second, and an idle browser holds some 200 MB.
	idleLifetime = 30 * time.Second
	// A renderer's heap grows with each page, and the browser's with each tab.
	pagesPerTab    = 100
	tabsPerBrowser = 200
	// A browser that would not start is not tried again for every item.
	startRest    = 10 * time.Second
	startTimeout = time.Minute
	// One that has worked may be restarting, and is waited for.
	returnTimeout = 2 * time.Minute
)

// A tabKey holds all that two items must share to use one tab, and so one cache.
type tabKey struct {
	job, host string
	identity  string // how the site sees the visitor
	reach     [2]fetcher.Reach
	relayTLS  bool
}

func keyFor(jobID string, request fetcher.Request) tabKey {
	s := request.Settings
	return tabKey{
		job: jobID, host: request.URL.Host, reach: [2]fetcher.Reach{request.Reach, request.Onward},
		identity: fmt.Sprintf("%q %q %q %q %q", s.UserAgent, s.Headers, s.Proxy, request.URL.User.String(), blocked(s)),
	}
}

// A pool owns the browser and its tabs. At most size are in use, and at most as many are idle.
type pool struct {
	start    func(context.Context) (*instance, error)
	size     int
	lifetime time.Duration
	slots    *semaphore.Weighted
	watchers sync.WaitGroup
	closing  chan struct{}

	starting *semaphore.Weighted // guards the next three
	worked   bool
	failure  *job.Failure
	failedAt time.Time

	mu      sync.Mutex
	current *instance
	idle    []*tab // the longest idle first
}

func newPool(size int, start func(context.Context) (*instance, error)) *pool {
	return &pool{
		start: start, size: size, lifetime: idleLifetime,
		slots: semaphore.NewWeighted(int64(size)), starting: semaphore.NewWeighted(1), closing: make(chan struct{}),
	}
}

// take gives a tab, which must go back through give.
func (p *pool) take(ctx context.Context, key tabKey, mayReuse bool, request fetcher.Request) (t *tab, err error) {
	if err := p.slots.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	if mayReuse {
		if t = p.takeIdle(key); t != nil {
			return t, nil
		}
	}
	b, err := p.browser(ctx)
	if err == nil {
		if t, err = b.openTab(ctx, key, request); err != nil {
			p.release(b)
		}
	}
	if err != nil {
		p.slots.Release(1)
	}
	return t, err
}

func (p *pool) takeIdle(key tabKey) *tab {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, t := range slices.Backward(p.idle) {
		if t.key == key && t.alive.Err() == nil {
			p.idle = slices.Delete(p.idle, i, i+1)
			return t
		}
	}
	return nil
}

// give takes a tab back, and keeps it for another page if it is clean.
func (p *pool) give(t *tab, clean bool) {
	defer p.slots.Release(1)
	p.mu.Lock()
	if t.pages++; clean && t.pages < pagesPerTab && t.browser == p.current {
		t.idleSince, p.idle, t = time.Now(), append(p.idle, t), nil
		if len(p.idle) > p.size {
			t, p.idle = p.idle[0], slices.Clone(p.idle[1:])
		}
	}
	p.mu.Unlock()
	if t != nil {
		t.close()
		p.release(t.browser)
	}
}

// expire leaves a job's idle tabs to the watcher, so that a program about to exit does not wait for each.
func (p *pool) expire(jobID string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range p.idle {
		if t.key.job == jobID {
			t.key, t.idleSince = tabKey{}, time.Time{}
		}
	}
}

func (p *pool) closeIdle(chosen func(*tab) bool) {
	var tabs []*tab
	p.mu.Lock()
	p.idle = slices.DeleteFunc(p.idle, func(t *tab) bool {
		if !chosen(t) {
			return false
		}
		tabs = append(tabs, t)
		return true
	})
	p.mu.Unlock()
	for _, t := range tabs {
		t.close()
		p.release(t.browser)
	}
}

// browser gives a running browser, with one more tab counted against it.
func (p *pool) browser(ctx context.Context) (*instance, error) {
	if err := p.starting.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer p.starting.Release(1)
	p.mu.Lock()
	b := p.current
	usable := b != nil && b.alive.Err() == nil && b.opened < tabsPerBrowser
	if usable {
		b.opened, b.open = b.opened+1, b.open+1
	}
	p.mu.Unlock()
	if usable {
		return b, nil
	}
	if p.failure != nil && time.Since(p.failedAt) < startRest {
		return nil, p.failure
	}
	b, err := p.startPatiently(ctx)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	p.current, b.opened, b.open = b, 1, 1
	p.mu.Unlock()
	p.watchers.Go(func() { p.watch(b) })
	return b, nil
}

// errNoReturn is no verdict on a page, and stops the run.
var errNoReturn = errors.New("the browser has gone and does not come back")

func (p *pool) startPatiently(ctx context.Context) (*instance, error) {
	for began := time.Now(); ; {
		limited, cancel := context.WithTimeout(ctx, startTimeout)
		b, err := p.start(limited)
		cancel()
		switch {
		case err == nil:
			p.worked = true
			return b, nil
		case fetcher.OwnTrouble(err) != nil || ctx.Err() != nil:
			return nil, err
		case !p.worked:
			p.failure, p.failedAt = job.Fail(job.CodeEngineUnavailable, "%v", err), time.Now()
			return nil, p.failure
		case time.Since(began) > returnTimeout:
			return nil, fmt.Errorf("%w: %w", errNoReturn, err)
		}
		if err := sleep(ctx, time.Second); err != nil {
			return nil, err
		}
	}
}

func (p *pool) release(b *instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	b.open, b.usedAt = b.open-1, time.Now()
}

// watch closes b's idle tabs in time, and b itself once it has died, been replaced or gone unused.
func (p *pool) watch(b *instance) {
	ticker := time.NewTicker(p.lifetime / 10)
	defer ticker.Stop()
	for done := false; !done; {
		select {
		case <-p.closing:
			done = true
		case <-b.alive.Done():
			done = true
		case <-ticker.C:
			p.closeIdle(func(t *tab) bool { return t.browser == b && (b != p.current || time.Since(t.idleSince) > p.lifetime) })
			p.mu.Lock()
			if done = b.open == 0 && (b != p.current || time.Since(b.usedAt) > p.lifetime); done && b == p.current {
				p.current = nil
			}
			p.mu.Unlock()
		}
	}
	p.mu.Lock()
	if b == p.current {
		p.current = nil
	}
	p.mu.Unlock()
	b.close()
	p.closeIdle(func(t *tab) bool { return t.browser == b })
}

func (p *pool) close() {
	p.mu.Lock()
	select {
	case <-p.closing:
	default:
		close(p.closing)
	}
	p.mu.Unlock()
	p.watchers.Wait()
}
