package batch

import (
	"fmt"
	"time"

	"github.com/sheaf/sheaf/batch/internal/schedule"
	"github.com/sheaf/sheaf/batch/job"
)

func (r *run) inFlight() int { return r.plain.InFlight() + r.browsing.InFlight() }

// hasRoom reports whether one more request may start.
func (r *run) hasRoom() bool {
	most := mostPipedItems
	// A limit that is judged at the commit must not find hundreds of pages already fetched.
	if threshold := r.settings.FailureThreshold; threshold > 0 {
		most = min(most, max(r.concurrency, threshold-int(r.job.Progress.Failed))-r.inFlight())
	}
	if r.nearMaxBytes(r.job.Progress) {
		most = min(most, r.concurrency-r.inFlight())
	}
	return !r.leaving && !r.held && r.piped < most && r.pipedBytes < mostPipedBytes &&
		r.inFlight() < r.concurrency && r.engine.inFlight < r.engine.mostInFlight
}

// nearMaxBytes reports whether what may be on its way to a commit could pass the job's limit, at the tenfold that gzip commonly unpacks to.
func (r *run) nearMaxBytes(progress job.Progress) bool {
	return r.settings.MaxBytes > 0 && int64(r.settings.MaxBytes)-progress.ContentBytes < 10*mostPipedBytes
}

// dispatch starts all that can start now.
func (r *run) dispatch(now time.Time) {
	if !r.scanning && r.scanned < r.job.NextSeq && r.plain.HasRoom() && r.browsing.HasRoom() && !r.leaving && r.piped < mostPipedItems {
		r.scanning = true
		r.toScan <- scan{from: r.scanned, below: r.job.NextSeq}
	}
	// The browser goes first only for half the slots, so that neither kind of work can keep the other waiting.
	r.startAll(now, r.browsing, min(r.concurrency, r.settings.PerHost)/2)
	r.startAll(now, r.plain, r.concurrency)
	r.startAll(now, r.browsing, r.concurrency)
}

// startAll starts the queue's tasks until it has the given number in flight.
func (r *run) startAll(now time.Time, queue *schedule.Queue, most int) {
	for queue.InFlight() < most && r.hasRoom() && (queue == r.plain || r.engine.inBrowser < r.engine.browser.Tabs()) {
		if !r.startNext(now, queue) {
			return
		}
	}
}

// startNext starts the queue's next task, and reports whether there was one.
func (r *run) startNext(now time.Time, queue *schedule.Queue) bool {
	task, err := queue.Next(now, func(item *job.Item) bool { return r.admit(item, queue) })
	if err != nil {
		r.fail(err)
	}
	if task == nil {
		return false
	}
	w := r.started[task.Item.Seq]
	switch {
	case w == nil:
		r.pipe(&work{run: r, queue: queue, task: task}) // its host was given up before it started
		return true
	case task.Kind == schedule.End:
		r.pipe(w)
		return true
	case task.Kind == schedule.Probe:
		w = &work{run: r, queue: queue, attempt: w.attempt}
	}
	if w.task, r.sent[w] = task, now; queue == r.browsing {
		r.engine.inBrowser++
	}
	r.engine.fetch(w)
	r.turn = r.engine.starts
	return true
}

// admit reserves an item's price before its first request, and holds it back if that does not fit the budget.
func (r *run) admit(item *job.Item, queue *schedule.Queue) bool {
	plan := r.planOf(item)
	if plan == nil {
		return false
	}
	engine, price := job.EngineFetch, r.settings.FetchPrice
	if queue == r.browsing {
		engine, price = job.EngineBrowser, r.settings.BrowserPrice
	}
	if budget := r.settings.CreditBudget; budget > 0 && r.job.Progress.Credits+r.reserved+price > budget {
		// While any reservation is out, a failure may yet give its credits back.
		if len(r.started) == 0 && (queue == r.plain || r.plain.Empty() || r.job.Progress.Credits+r.settings.FetchPrice > budget) {
			r.stopFor(job.StopCreditBudget)
		}
		return false
	}
	if r.job.Terms.Metered && !r.draw(price) {
		return false
	}
	r.reserved += price
	r.started[item.Seq] = &work{run: r, queue: queue, plan: plan, engine: engine, reserved: price}
	return true
}

// draw reports whether a metered job's key can pay for one more item. It takes enough for a round of requests at a time,
// as each draw is a transaction that the loop waits for.
func (r *run) draw(price job.Credits) bool {
	short := r.job.Progress.Credits + r.reserved + price - r.allowed
	if short <= 0 || r.overdrawn {
		return short <= 0
	}
	items, idle := min(r.job.Progress.Remaining()-int64(len(r.started)), int64(4*r.concurrency)), len(r.started) == 0
	drawn, mayFree, err := r.engine.store.Draw(r.no, short, price*job.Credits(items), idle)
	r.allowed, r.overdrawn = r.allowed+drawn, drawn < short || err != nil
	if err != nil {
		r.fail(err)
	} else if r.overdrawn && idle && !mayFree {
		r.stopFor(job.StopInsufficientCredits)
	}
	return !r.overdrawn
}

// planOf gives nil, and fails the run, if the item's stored settings cannot be read.
func (r *run) planOf(item *job.Item) *plan {
	plan, err := r.plans.of(item)
	if err != nil {
		r.fail(fmt.Errorf("the stored settings of item %d: %w", item.Seq, err))
	}
	return plan
}

// scannedItems takes in the next pending items.
func (r *run) scannedItems(now time.Time, asked scan, items []job.Item) {
	r.scanning, r.scanned = false, asked.below
	if len(items) > 0 {
		r.scanned = items[len(items)-1].Seq + 1
	}
	var browsing []job.Item
	plain := items[:0]
	for _, item := range items {
		if r.leaving {
			return
		}
		if item.Problem != "" {
			r.pipe(&work{run: r, task: &schedule.Task{Kind: schedule.End, Item: item}})
		} else if plan := r.planOf(&item); plan != nil && plan.settings.Render == job.RenderAlways {
			browsing = append(browsing, item)
		} else {
			plain = append(plain, item)
		}
	}
	r.plain.Add(now, plain)
	r.browsing.Add(now, browsing)
}
