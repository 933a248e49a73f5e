package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

const ms = time.Millisecond

var (
	refusing  = failing(job.Unreachable, job.CodeConnectionFailed, ms)
	hanging   = failing(job.Silent, job.CodeTimeout, 30*time.Second)
	resetting = failing(job.Silent, job.CodeConnectionReset, ms)
	erring    = failing(job.Erring, job.CodeHTTPStatus, 10*ms)
	offline   = failing(job.Offline, job.CodeConnectionFailed, 200*ms)
)

func during(from, to time.Duration) func(request) bool {
	return func(r request) bool { return from <= r.at && r.at < to }
}

func TestTheLargestHostIsServedFirstWhereverItStandsInTheList(t *testing.T) {
	s := newSimulation(t)
	for i := range 400 {
		s.add(fmt.Sprint("small", i), 14, healthy(100*ms))
	}
	s.add("large", 800, healthy(100*ms))
	s.run()
	atMost(t, "time", s.now, 10*time.Second*110/100) // both the large host and the whole list need 10 s
	equal(t, "in flight", s.peak[""], 64)
	equal(t, "in flight on one host", s.peak["large"], 8)
	if third := s.requestsTo("large")[2]; third.at < 100*ms {
		t.Errorf("a third request started at %v, before any answer", third.at)
	}
}

func TestTheWindowMovesOverManyHosts(t *testing.T) {
	s := newSimulation(t)
	for i := range 3 * maxLanes {
		s.add(fmt.Sprint("host", i), 1, healthy(10*ms))
	}
	atMost(t, "time", s.run().now, 3*maxLanes/64*10*ms)
}

func TestRateAndCrawlDelaySpaceRequests(t *testing.T) {
	s := newSimulation(t)
	s.limits.Rate = 4
	s.add("rated", 20, healthy(10*ms))
	s.add("delayed", 20, func(request) (time.Duration, Outcome) {
		return 10 * ms, Outcome{Contact: job.Answered, CrawlDelay: 2 * time.Second}
	})
	s.run()
	for host, gap := range map[string]time.Duration{"rated": 250 * ms, "delayed": 2 * time.Second} {
		for i, r := range s.requestsTo(host) {
			equal(t, host, r.at, time.Duration(i)*gap)
		}
	}
}

func TestAHostsPaceIsLearnedFromFew429s(t *testing.T) {
	for _, c := range []struct {
		rate, burst float64
		retryAfter  time.Duration
	}{{10, 5, time.Second}, {10, 1, 0}, {50, 50, time.Second}, {1, 1, time.Second}, {0.2, 3, 5 * time.Second}, {100.0 / 60, 100, time.Minute}} {
		s, refused := newSimulation(t), 0
		const items = 3000
		s.add("limited", items, either(overRate(c.rate, c.burst, &refused), throttling(c.retryAfter), healthy(80*ms)))
		floor := time.Duration(items / c.rate * float64(time.Second))
		what := fmt.Sprintf("at %.1f a second", c.rate)
		equal(t, "successes "+what, s.run().verdicts("limited")[""], items)
		atMost(t, "429s "+what, refused, items/100)
		atMost(t, "time "+what, s.now, floor*135/100)
	}
}

func TestRetryAfterRestsTheWholeHostAndNoOther(t *testing.T) {
	s := newSimulation(t)
	s.limits.MaxAttempts = 1
	s.add("banning", 200, either(during(time.Second, 50*time.Second), throttling(time.Minute), healthy(100*ms)))
	s.add("other", 200, healthy(100*ms))
	equal(t, "successes", s.run().verdicts("banning")[""], 200)
	equal(t, "asked while resting", slices.ContainsFunc(s.requestsTo("banning"), during(1100*ms, time.Minute)), false)
	atMost(t, "the other host's time", s.endedAt["other"], 3*time.Second)
}

func TestAHostThatOnlyThrottlesEndsInBoundedTime(t *testing.T) {
	for _, retryAfter := range []time.Duration{0, time.Second, 24 * time.Hour} {
		s := newSimulation(t)
		s.add("closed", 10_000, throttling(retryAfter))
		equal(t, "rate limited", s.run().verdicts("closed")[job.CodeRateLimited], 10_000)
		atMost(t, "time", s.now, 3*time.Minute)
		atMost(t, "requests", len(s.requests), 70)
	}
}

func TestOneURLThatIsAlwaysThrottledFailsAlone(t *testing.T) {
	s := newSimulation(t)
	s.add("site", 1000, either(func(r request) bool { return r.seq == 100 }, throttling(time.Second), healthy(50*ms)))
	equal(t, "verdicts", fmt.Sprint(s.run().verdicts("site")), fmt.Sprint(map[job.Code]int{"": 999, job.CodeRateLimited: 1}))
	atMost(t, "time", s.now, 40*time.Second)
}

func TestRetriesBackOffWithJitter(t *testing.T) {
	s := newSimulation(t)
	s.limits.MaxAttempts = 4
	s.add("broken", 2, failing(job.Answered, job.CodeHTTPStatus, 0))
	s.run()
	var starts [2][]time.Duration
	for _, r := range s.requests {
		starts[r.seq] = append(starts[r.seq], r.at)
	}
	equal(t, "attempts", s.ended[0].Attempts, 4)
	equal(t, "the same delay", starts[0][1] == starts[1][1], false)
	for i, base := range []time.Duration{500 * ms, time.Second, 2 * time.Second} {
		if gap := starts[0][i+1] - starts[0][i]; gap < base*3/4 || gap > base*5/4 {
			t.Errorf("delay %d is %v", i+1, gap)
		}
	}
}

func TestAHostThatNeverAnsweredFailsFast(t *testing.T) {
	for name, dead := range map[string]site{"refusing": refusing, "hanging": hanging} {
		s := newSimulation(t)
		s.add(name, 10_000, dead)
		s.add(name+" alone", 1, dead)
		s.run()
		atMost(t, "requests", len(s.requestsTo(name)), 8)
		atMost(t, "time", s.now, 95*time.Second)
		atMost(t, "other verdicts", 10_000-s.verdicts(name)[job.CodeHostDown], 6)
		equal(t, "attempts of a lone URL", s.ended[10_000].Attempts, 3)
	}
}

func TestBrokenURLsInARowAreNotADroppedHost(t *testing.T) {
	for name, broken := range map[string]site{"hanging": hanging, "resetting": resetting, "erring": erring} {
		for _, first := range []int64{0, 50} {
			s := newSimulation(t)
			s.add(name, 200, either(func(r request) bool { return !r.probe && r.seq >= first && r.seq < first+30 }, broken, healthy(50*ms)))
			equal(t, name+" successes", s.run().verdicts(name)[""], 170)
			equal(t, name+" attempts", s.ended[first+5].Attempts, 3)
		}
	}
}

func TestAHostThatDropsForAWhileCostsNoItem(t *testing.T) {
	for name, down := range map[string]site{"refusing": refusing, "hanging": hanging, "resetting": resetting, "erring": erring} {
		s := newSimulation(t)
		outage := during(time.Second, 5*time.Minute)
		s.add(name, 1000, either(outage, down, healthy(50*ms)))
		equal(t, name+" successes", s.run().verdicts(name)[""], 1000)
		atMost(t, name+" requests while down", len(slices.DeleteFunc(s.requests, func(r request) bool { return !outage(r) })), 100)
		atMost(t, name+" time", s.now, 6*time.Minute)
	}
}

func TestAnOutageBehindAFrontServerCostsNoItem(t *testing.T) {
	for name, down := range map[string]site{"resetting": resetting, "erring": erring} {
		s := newSimulation(t)
		outage := during(time.Second, time.Minute)
		s.add(name, 1000, either(func(r request) bool { return outage(r) && !r.robots }, down, healthy(50*ms)))
		equal(t, name+" successes", s.run().verdicts(name)[""], 1000)
		atMost(t, name+" requests", len(s.requests), 1060)
	}
}

func TestAnOutageCostsNoItemAtASlowRateOrWithOneAttempt(t *testing.T) {
	for _, limits := range []Limits{{Concurrency: 8, PerHost: 8, MaxAttempts: 3, Rate: 1}, {Concurrency: 8, PerHost: 8, MaxAttempts: 1}} {
		s := newSimulation(t)
		s.limits = limits
		s.add("site", 200, either(during(time.Second, 20*time.Second), erring, healthy(100*ms)))
		equal(t, "successes", s.run().verdicts("site")[""], 200)
	}
}

func TestManyURLsThatAreAlwaysThrottledDoNotStallTheOthers(t *testing.T) {
	s := newSimulation(t)
	s.add("site", 1000, either(func(r request) bool { return r.seq%20 == 19 }, throttling(time.Second), healthy(20*ms)))
	equal(t, "successes", s.run().verdicts("site")[""], 950)
	atMost(t, "time", s.now, 100*time.Second) // each 429 asks for a second's rest
}

func TestAFailingPoolIsTriedOnlyOnceRound(t *testing.T) {
	s := newSimulation(t)
	s.add("site", 1, func(request) (time.Duration, Outcome) {
		return time.Second, Outcome{Failure: job.Fail(job.CodeProxyAuthFailed, "407"), FreeTries: 40}
	})
	equal(t, "requests", len(s.run().requests), 41)
}

func TestAHostThatStaysDownIsGivenUpAfterTenMinutes(t *testing.T) {
	s := newSimulation(t)
	s.add("gone", 1000, either(during(time.Second, 1000*time.Hour), refusing, healthy(50*ms)))
	if s.run(); s.now < patience || s.now > patience+10*time.Second || s.verdicts("gone")[job.CodeHostDown] < 800 {
		t.Errorf("ended at %v with %v", s.now, s.verdicts("gone"))
	}
}

func TestANetworkThatGoesAwayCostsNoItemEvenOnNewHosts(t *testing.T) {
	s := newSimulation(t)
	s.limits.MaxAttempts = 1
	for i := range 500 {
		s.add(fmt.Sprint("host", i), 1+i%3, either(during(200*ms, time.Minute), offline, healthy(100*ms)))
	}
	for _, task := range s.run().ended {
		equal(t, "failure", task.Failure, nil)
	}
}

func TestARedirectCountsAgainstItsTargetsLimits(t *testing.T) {
	s := newSimulation(t)
	s.add("target", 0, healthy(100*ms))
	for i := range 10 {
		s.add(fmt.Sprint("short", i), 1000, func(request) (time.Duration, Outcome) { return ms, Outcome{Contact: job.Answered, NextHost: "target"} })
	}
	equal(t, "in flight on the target", s.run().peak["target"], 8)
	early := slices.DeleteFunc(s.requestsTo("short0"), func(r request) bool { return r.at > time.Second })
	atMost(t, "redirects waiting after a second", len(early), maxOpenTasks+100)
}

func TestJobsShareAHostsLimit(t *testing.T) {
	now, scheduler := time.Now(), New(1)
	var queues [2]*Queue
	for i := range queues {
		queues[i] = scheduler.NewQueue(Limits{Concurrency: 9, PerHost: 2, MaxAttempts: 1}, nil)
		queues[i].Add(now, []job.Item{{Seq: 0, Host: "shared"}, {Seq: 1, Host: "shared"}})
	}
	next := func(i int) *Task {
		task, _ := queues[i].Next(now, admitAll)
		return task
	}
	first, second := next(0), next(0)
	equal(t, "a third in flight", next(1), nil)
	queues[0].Done(now, first, Outcome{Contact: job.Answered})
	if second == nil || next(1) == nil || next(1) != nil {
		t.Error("the other job did not get exactly the slot that came free")
	}
}

func TestEveryItemEndsOnceWhateverTheHostsDo(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := newSimulation(t)
		s.limits = Limits{Concurrency: 1 + random.IntN(20), PerHost: 1 + random.IntN(5), MaxAttempts: 1 + random.IntN(4)}
		hosts := 1 + random.IntN(5)
		redirecting := func(request) (time.Duration, Outcome) {
			return ms, Outcome{Contact: job.Answered, NextHost: fmt.Sprint(random.IntN(hosts))}
		}
		moods := []site{healthy(ms), healthy(time.Second), refusing, hanging, erring, offline, throttling(0), throttling(time.Hour), redirecting,
			failing(job.NoContact, job.CodeTLSFailed, ms)}
		for host := range hosts {
			own := []site{moods[random.IntN(8)], moods[random.IntN(len(moods))], moods[random.IntN(len(moods))]}
			s.add(fmt.Sprint(host), 1+random.IntN(40), func(r request) (time.Duration, Outcome) { return own[random.IntN(3)](r) })
		}
		s.run()
		atMost(t, "in flight", s.peak[""], s.limits.Concurrency)
		for host := range hosts {
			atMost(t, "in flight on a host", s.peak[fmt.Sprint(host)], s.limits.PerHost)
		}
		for _, task := range s.ended {
			atMost(t, "attempts", task.Attempts, s.limits.MaxAttempts)
		}
	}
}
