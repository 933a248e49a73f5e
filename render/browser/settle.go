package browser

import (
	"context"
	"errors"
	"strings"
	"time"
)

const (
	// The DOM must stand still for a fifth of the time that the page has taken, within these limits.
	// So a heavy page, or a busy machine, gets a wider margin.
	leastQuiet, mostQuiet = 20 * time.Millisecond, 300 * time.Millisecond
	// Timers, changes to the DOM and polling hold a page for this long after its last request of another kind.
	// It is a little over the longest timer that watch.js awaits.
	restlessLimit = 3500 * time.Millisecond
	// Requests hold a page that shows something for this long.
	loadingLimit = 10 * time.Second
	// A page that shows nothing and has nothing left to do gets this long to prove otherwise.
	blankDelay = time.Second
)

// settle waits until the page is ready. It leaves the given share of the attempt's remaining time to what follows.
// A page that is still loading and shows nothing takes all the time there is.
func (v *visit) settle(ctx context.Context, leave float64) error {
	started := time.Now()
	for {
		before := v.traffic.activity()
		since := latest(started, before.arrivedAt)
		limit := since.Add(min(loadingLimit, time.Duration(float64(v.deadline.Sub(since))*(1-leave))))
		restless := latest(since, before.progressAt).Add(restlessLimit)
		if limit.Before(restless) {
			restless = limit
		}
		until := latest(before.heldUntil, before.leavingUntil)
		if before.firsts > 0 {
			until = limit
		} else if before.pending > 0 || until.After(restless) {
			until = restless
		}
		if v.isNavigating(before) {
			until = v.deadline.Add(time.Hour) // the end of ctx is the limit
		}
		if time.Now().Before(until) {
			if err := v.awaitNews(ctx, until); err != nil {
				return err
			}
			continue
		}

		quiet := min(max(time.Since(since)/5, leastQuiet), mostQuiet)
		state, err := call(ctx, v.tab, "calm", quiet.Milliseconds())
		v.tab.browser.catchUp()
		after, now := v.traffic.activity(), time.Now()
		if errors.Is(err, errMoved) || ctx.Err() == nil && (after.document != before.document || v.isNavigating(after)) {
			continue
		}
		if err != nil {
			return err
		}
		state, blank := strings.CutSuffix(state, " blank")
		calm := state == "calm" && after.changes == before.changes && after.pending == 0
		switch loading := after.firsts > 0 || state == "loading" || after.progressAt != before.progressAt; {
		case calm && (!blank || now.After(latest(since, after.progressAt).Add(blankDelay)) || now.After(limit)):
			return nil
		case loading && !blank && now.After(limit):
			v.restless = true
			v.warn("the page was still loading when it was read, so parts may be missing; --wait-for waits for a part that you name")
			return nil
		case !loading && now.After(restless) && (!blank || now.After(limit)):
			v.restless = true
			return nil
		}
		if err := v.awaitNews(ctx, now.Add(leastQuiet/2)); err != nil {
			return err
		}
	}
}

func (v *visit) awaitNews(ctx context.Context, until time.Time) error {
	timer := time.NewTimer(time.Until(until))
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-v.traffic.news:
	case <-timer.C:
	}
	return ctx.Err()
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
