package schedule

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// A request is what a simulated site sees.
type request struct {
	at     time.Duration
	host   string
	seq    int64
	probe  bool
	robots bool // the probe has no page to ask for
}

// A site gives the outcome of a request, and how long it takes.
type site func(request) (time.Duration, Outcome)

// A simulation runs one queue against sites on a clock of its own.
type simulation struct {
	t      *testing.T
	limits Limits
	sites  map[string]site
	items  []job.Item

	now      time.Duration
	requests []request
	ended    map[int64]*Task
	endedAt  map[string]time.Duration // each host's last item
	peak     map[string]int           // in flight; under "" for all hosts
}

func newSimulation(t *testing.T) *simulation {
	return &simulation{
		t: t, limits: Limits{Concurrency: 64, PerHost: 8, MaxAttempts: 3}, sites: map[string]site{},
		ended: map[int64]*Task{}, endedAt: map[string]time.Duration{}, peak: map[string]int{},
	}
}

func (s *simulation) add(host string, items int, answer site) {
	s.sites[host] = answer
	for range items {
		s.items = append(s.items, job.Item{Seq: int64(len(s.items)), Host: host, URL: fmt.Sprint("http://", host, "/", len(s.items))})
	}
}

func (s *simulation) load(seqs []int64) (items []job.Item, _ error) {
	for _, seq := range seqs {
		items = append(items, s.items[seq])
	}
	return items, nil
}

func admitAll(*job.Item) bool { return true }

func (s *simulation) run() *simulation {
	s.t.Helper()
	type flight struct {
		endsAt  time.Duration
		task    *Task
		outcome Outcome
	}
	epoch := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	scheduler := New(1)
	queue := scheduler.NewQueue(s.limits, s.load)
	var flights []flight
	inFlight, added := map[string]int{}, 0
	end := func(task *Task) {
		if s.ended[task.Item.Seq] != nil {
			s.t.Fatalf("item %d ended twice", task.Item.Seq)
		}
		s.ended[task.Item.Seq], s.endedAt[task.Item.Host] = task, s.now
	}
	for {
		now := epoch.Add(s.now)
		for ; added < len(s.items) && queue.HasRoom(); added = min(added+1024, len(s.items)) {
			queue.Add(now, s.items[added:min(added+1024, len(s.items))])
		}
		scheduler.Advance(now)
		for task, _ := queue.Next(now, admitAll); task != nil; task, _ = queue.Next(now, admitAll) {
			if task.Kind == End {
				end(task)
				continue
			}
			r := request{s.now, task.Host(), task.Item.Seq, task.Kind == Probe, task.Kind == Probe && task.LastGood.Host == ""}
			if r.probe {
				r.seq = -1
			}
			took, outcome := s.sites[r.host](r)
			if outcome.Failure == nil {
				outcome.Served = job.URL{Host: r.host}
			}
			at, _ := slices.BinarySearchFunc(flights, s.now+took+1, func(f flight, t time.Duration) int { return int(f.endsAt - t) })
			s.requests, flights = append(s.requests, r), slices.Insert(flights, at, flight{s.now + took, task, outcome})
			inFlight[r.host]++
			s.peak[r.host], s.peak[""] = max(s.peak[r.host], inFlight[r.host]), max(s.peak[""], len(flights))
		}
		switch wake := scheduler.NextWake(); {
		case len(s.ended) == len(s.items) && len(flights) == 0:
			if len(queue.lanes)+queue.runs+queue.loadedBytes != 0 {
				s.t.Errorf("left in the queue: %d lanes, %d runs, %d bytes", len(queue.lanes), queue.runs, queue.loadedBytes)
			}
			return s
		case len(flights) > 0 && (wake.IsZero() || flights[0].endsAt <= wake.Sub(epoch)):
			f := shift(&flights)
			s.now = f.endsAt
			inFlight[f.task.Host()]--
			if queue.Done(epoch.Add(s.now), f.task, f.outcome) {
				end(f.task)
			}
		case !wake.IsZero() && s.now < 100*time.Hour:
			s.now = wake.Sub(epoch)
		case added == len(s.items) || !queue.HasRoom():
			s.t.Fatalf("stuck at %v with %d of %d items ended", s.now, len(s.ended), len(s.items))
		}
	}
}

// verdicts counts a host's items by their failure's code, with "" for a success.
func (s *simulation) verdicts(host string) map[job.Code]int {
	counts := map[job.Code]int{}
	for _, task := range s.ended {
		if task.Item.Host == host && task.Failure == nil {
			counts[""]++
		} else if task.Item.Host == host {
			counts[task.Failure.Code]++
		}
	}
	return counts
}

func (s *simulation) requestsTo(host string) []request {
	return slices.DeleteFunc(slices.Clone(s.requests), func(r request) bool { return r.host != host })
}

func atMost[T int | time.Duration](t *testing.T, what string, got, most T) {
	t.Helper()
	if got > most {
		t.Errorf("%s: got %v, want at most %v", what, got, most)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func failing(contact job.Contact, code job.Code, took time.Duration) site {
	return func(request) (time.Duration, Outcome) {
		return took, Outcome{Contact: contact, Failure: job.FailForNow(code, "no luck")}
	}
}

func healthy(latency time.Duration) site {
	return func(request) (time.Duration, Outcome) { return latency, Outcome{Contact: job.Answered} }
}

func throttling(retryAfter time.Duration) site {
	return func(request) (time.Duration, Outcome) {
		return 20 * time.Millisecond, Outcome{Contact: job.Throttled, Failure: job.FailForNow(job.CodeRateLimited, "429"), RetryAfter: retryAfter}
	}
}

// either asks bad while when holds, and otherwise good.
func either(when func(request) bool, bad, good site) site {
	return func(r request) (time.Duration, Outcome) {
		if when(r) {
			return bad(r)
		}
		return good(r)
	}
}

// overRate is a token bucket that counts its refusals.
func overRate(rate, burst float64, refused *int) func(request) bool {
	tokens, last := burst, time.Duration(0)
	return func(r request) bool {
		if tokens, last = min(burst, tokens+(r.at-last).Seconds()*rate), r.at; tokens < 1 {
			*refused++
			return true
		}
		tokens--
		return false
	}
}
