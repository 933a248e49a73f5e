package schedule

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

func (s *simulation) successes() (n int) {
	for _, task := range s.ended {
		if task.Failure == nil {
			n++
		}
	}
	return n
}

// behindFrontServer answers for robots.txt, whatever the site does.
func behindFrontServer(pages site) site {
	return either(func(r request) bool { return r.robots }, healthy(ms), pages)
}

func TestAnOutageCostsNoneOfTheLastItems(t *testing.T) {
	badCertificate := func(request) (time.Duration, Outcome) {
		return ms, Outcome{Failure: job.Fail(job.CodeTLSFailed, "a login page answers")}
	}
	for name, down := range map[string]site{
		"refusing": refusing, "hanging": hanging, "resetting": resetting, "erring": erring,
		"throttling": throttling(time.Second), "throttling mutely": throttling(0), "intercepted": badCertificate,
	} {
		for items := 3; items < 30; items++ {
			s := newSimulation(t)
			s.add("site", items, behindFrontServer(either(during(10*ms, 5*time.Minute), down, healthy(50*ms))))
			equal(t, fmt.Sprint(name, ": successes of ", items), s.run().successes(), items)
		}
	}
}

// redirectingFirst sends each item on to the same host, as from http to https.
func redirectingFirst(pages site) site {
	redirected := map[int64]bool{}
	return func(r request) (time.Duration, Outcome) {
		if !r.probe {
			if redirected[r.seq] = !redirected[r.seq]; redirected[r.seq] {
				return ms, Outcome{Contact: job.Answered, NextHost: r.host}
			}
		}
		return pages(r)
	}
}

func TestAFrontServersRedirectsHideNoOutage(t *testing.T) {
	s := newSimulation(t)
	s.add("site", 1000, redirectingFirst(behindFrontServer(either(during(time.Second, time.Minute), erring, healthy(50*ms)))))
	equal(t, "successes", s.run().successes(), 1000)
	atMost(t, "requests", len(s.requests), 2100)

	s = newSimulation(t)
	s.add("closed", 10_000, redirectingFirst(throttling(time.Second)))
	atMost(t, "time for a host that only throttles", s.run().now, 2*time.Minute)
}

func TestBrokenURLsAmongGoodOnesNeedFewProbes(t *testing.T) {
	s := newSimulation(t)
	s.add("site", 4000, either(func(r request) bool { return !r.probe && r.seq%20 == 19 }, erring, healthy(100*ms)))
	equal(t, "successes", s.run().successes(), 3800)
	atMost(t, "requests", len(s.requests), 3800+3*200+200/2)
	atMost(t, "time", s.now, 52*time.Second)
}

func TestAProbesPageThatBreaksDoesNotTakeTheHostDown(t *testing.T) {
	s := newSimulation(t)
	s.add("site", 200, either(func(r request) bool { return r.probe || r.seq >= 50 && r.seq < 70 }, erring, healthy(50*ms)))
	equal(t, "successes", s.run().successes(), 180)
}

func TestAHostThatOnlyErrsIsSparedAndGivenUp(t *testing.T) {
	s := newSimulation(t)
	s.add("site", 10_000, erring)
	atMost(t, "requests", len(s.run().requests), 40)
	atMost(t, "time", s.now, 75*time.Second)

	s = newSimulation(t)
	s.add("site", 1000, either(during(0, 50*time.Second), erring, healthy(50*ms)))
	equal(t, "successes after maintenance", s.run().successes(), 1000)

	s = newSimulation(t)
	s.add("site", 1, erring)
	atMost(t, "time for a lone URL", s.run().now, 2*time.Second)
}

func TestAStartWithNoNetworkWaitsForIt(t *testing.T) {
	unnamed := func(request) (time.Duration, Outcome) {
		return ms, Outcome{Contact: job.Unreachable, Failure: job.Fail(job.CodeDNSFailed, "no such host")}
	}
	resumed := func(r request) (time.Duration, Outcome) {
		took, outcome := refusing(r)
		outcome.HostKnown = r.host == "0"
		return took, outcome
	}
	for name, c := range map[string]struct {
		hosts           int
		down            site
		outlasts, bound time.Duration
	}{
		"one host and no route": {1, offline, 25 * time.Second, 40 * time.Second},
		"refused":               {3, refusing, 110 * time.Second, 130 * time.Second},
		"no names":              {500, unnamed, 110 * time.Second, 130 * time.Second},
		"hanging":               {20, hanging, 80 * time.Second, 4 * time.Minute},
		"a resume":              {50, resumed, 9 * time.Minute, 11 * time.Minute},
	} {
		run := func(outage time.Duration) *simulation {
			s := newSimulation(t)
			for host := range c.hosts {
				s.add(fmt.Sprint(host), 5, either(during(0, outage), c.down, healthy(100*ms)))
			}
			return s.run()
		}
		equal(t, name+": successes", run(c.outlasts).successes(), 5*c.hosts)
		atMost(t, name+": time if it never comes", run(time.Hour).now, c.bound)
	}
}

func TestDeadHostsFailFastOnceAnyHostHasAnswered(t *testing.T) {
	s := newSimulation(t)
	for host := range 100 {
		s.add(fmt.Sprint(host), 100, refusing)
	}
	s.add("alive", 1, healthy(100*ms))
	atMost(t, "time", s.run().now, 4*time.Second)
}

func TestAnOutageOfAFrontServerThatAllHostsShareCostsNoItem(t *testing.T) {
	s := newSimulation(t)
	for host := range 2000 {
		s.add(fmt.Sprint(host), 1, behindFrontServer(either(during(time.Second, time.Minute), erring, healthy(100*ms))))
	}
	equal(t, "successes", s.run().successes(), 2000)
}

func TestBrokenHostsAmongGoodOnesDoNotHoldUpTheEnd(t *testing.T) {
	for name, broken := range map[string]site{"erring": erring, "refusing": refusing, "resetting": resetting, "throttling": throttling(0)} {
		s := newSimulation(t)
		for host := range 2100 { // until one has answered, silence would be taken for the network's
			s.add(fmt.Sprint(host), 1, either(func(request) bool { return host >= 100 && host%20 == 0 }, broken, healthy(20*ms)))
		}
		equal(t, name+": successes", s.run().successes(), 2000)
		equal(t, name+": requests", len(s.requests), 2000+3*100)
		atMost(t, name+": time", s.now, 5*time.Second)
	}
}

func TestAFewHostsThatAreUpHideNoOutageOfTheRest(t *testing.T) {
	s := newSimulation(t)
	for host := range 2000 {
		s.add(fmt.Sprint(host), 1, either(func(r request) bool { return r.seq%500 != 499 && r.at < time.Minute }, erring, healthy(20*ms)))
	}
	equal(t, "successes", s.run().successes(), 2000)
}

func TestAProbeAsksForNoPageOfAnotherJob(t *testing.T) {
	now, scheduler := time.Now(), New(1)
	request := func(o Outcome) *Queue {
		q := scheduler.NewQueue(Limits{Concurrency: 1, PerHost: 1, MaxAttempts: 1}, nil)
		q.Add(now, []job.Item{{Host: "shared"}})
		task, _ := q.Next(now, admitAll)
		q.Done(now, task, o)
		return q
	}
	request(Outcome{Job: 1, Contact: job.Answered, Served: job.URL{Host: "shared", Target: "/?token"}})
	probe, _ := request(Outcome{Job: 2, Contact: job.Erring, Failure: job.FailForNow(job.CodeHTTPStatus, "500")}).Next(now, admitAll)
	equal(t, "kind", probe.Kind, Probe)
	equal(t, "page", probe.LastGood, job.URL{})
}

func TestURLsThatAreAlwaysThrottledLoseNoOtherOnAHostWithALimit(t *testing.T) {
	for _, rate := range []float64{0.5, 2, 10, 40} {
		for _, retryAfter := range []time.Duration{0, time.Second} {
			s, refused := newSimulation(t), 0
			limited := either(overRate(rate, 3, &refused), throttling(retryAfter), healthy(50*ms))
			s.add("site", 2000, either(func(r request) bool { return r.seq%50 == 49 }, throttling(retryAfter), limited))
			equal(t, "successes", s.run().successes(), 1960)
			atMost(t, "429s for the pace", refused, 80)
		}
	}
}

func TestAHostThatThrottlesAtRandomLosesNoPage(t *testing.T) {
	for seed := range uint64(50) {
		s, random := newSimulation(t), rand.New(rand.NewPCG(seed, 0))
		s.add("site", 200, either(func(request) bool { return random.IntN(8) == 0 }, throttling(time.Second), healthy(50*ms)))
		equal(t, "successes", s.run().successes(), 200)
	}
}

func TestOneHostsBrokenURLsAreNoOutageOfAll(t *testing.T) {
	s := newSimulation(t)
	s.add("site", 200, behindFrontServer(erring))
	atMost(t, "time", s.run().now, 5*time.Second)
}

func TestNoOutageOfHostsThatHaveServedCostsAnItem(t *testing.T) {
	rounds := uint64(500)
	if os.Getenv("LONG") != "" {
		rounds = 30_000
	}
	first, _ := strconv.ParseUint(os.Getenv("SEED"), 10, 32) // unset is 0
	for seed := first * rounds; seed < (first+1)*rounds; seed++ {
		random, s := rand.New(rand.NewPCG(seed, 1)), newSimulation(t)
		s.limits = Limits{Concurrency: 4 + random.IntN(20), PerHost: 1 + random.IntN(8), MaxAttempts: 3, Rate: []float64{0, 0, 0.5, 5}[random.IntN(4)]}
		for host := range 1 + random.IntN(4) {
			down := []site{refusing, hanging, resetting, erring, offline, throttling(0), throttling(2 * time.Second)}[random.IntN(7)]
			// Lengths are spread evenly over their logarithm, from 0.1 s to 7 minutes.
			from, length := time.Duration(300+random.IntN(1000))*ms, time.Duration(100*math.Pow(4000, random.Float64()))*ms
			pages := behindFrontServer(either(during(from, from+length), down, healthy(time.Duration(10+random.IntN(90))*ms)))
			s.add(fmt.Sprint(host), 1+random.IntN(60), either(func(r request) bool { return s.peak[r.host] == 0 }, healthy(ms), pages))
		}
		equal(t, fmt.Sprint("successes with seed ", seed), s.run().successes(), len(s.items))
	}
}
