package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"path"
	"strconv"
	"time"

	"golang.org/x/time/rate"
)

// A host that limits its rate takes so many requests a second, and so many at once after a rest.
const allowedRate, allowedBurst = 10, 5

type temper int

const (
	healthy temper = iota
	limited
	hanging // it accepts a request and never answers
	dead    // it refuses connections
)

// A webHost is one of the 150 hosts of the web scenario.
type webHost struct {
	temper  temper
	pages   int
	latency time.Duration
}

// webHosts gives sizes by Zipf's law, and latencies from 60 to 420 ms that are even on a log scale.
// The three largest have fixed latencies, so the floor moves little from seed to seed.
func webHosts(seed uint64) []webHost {
	random := rand.New(rand.NewPCG(seed, 0))
	hosts := make([]webHost, 150)
	for rank := range hosts {
		hosts[rank] = webHost{healthy, 4 + 900/(rank+1), time.Millisecond * time.Duration(60*math.Pow(7, random.Float64()))}
		if rank > 0 && rank%8 == 0 {
			hosts[rank].temper = limited
		}
	}
	hosts[0].latency, hosts[1].latency, hosts[2].latency = 100*time.Millisecond, 200*time.Millisecond, 300*time.Millisecond
	hosts[21].temper, hosts[61].temper = dead, dead
	hosts[101], hosts[141] = webHost{temper: hanging, pages: 4}, webHost{temper: hanging, pages: 4}
	random.Shuffle(len(hosts), func(a, b int) { hosts[a], hosts[b] = hosts[b], hosts[a] })
	return hosts
}

// floorOf counts the pages that can be had, and gives a time that no schedule within the limits can beat: the longest of
// each host's work at perHost at once, each limited host's at its rate, and all the work at concurrency at once.
func floorOf(hosts []webHost) (reachable int, floor time.Duration) {
	var all time.Duration
	for _, h := range hosts {
		if h.temper == hanging || h.temper == dead {
			continue
		}
		work := time.Duration(h.pages) * h.latency
		reachable, all, floor = reachable+h.pages, all+work, max(floor, work/perHost)
		if h.temper == limited {
			floor = max(floor, time.Duration(h.pages-allowedBurst)*time.Second/allowedRate)
		}
	}
	return reachable, max(floor, all/concurrency)
}

// layWeb lists the pages host by host, as a list from sitemaps has them.
func layWeb(o *options, seen *ledger) (layout, error) {
	hosts := webHosts(o.seed)
	reachable, floor := floorOf(hosts)
	l := layout{hosts: map[string]http.Handler{}, mark: proof}
	if o.most == 0 {
		l.note = fmt.Sprintf("floor %.1f s, %d reachable pages", floor.Seconds(), reachable)
	}
	for i, h := range hosts {
		address := fmt.Sprint("127.0.2.", i+1)
		if h.temper != dead {
			l.hosts[address] = h.site(seen)
		}
		for n := range h.pages {
			l.pages = append(l.pages, page{address, fmt.Sprint("/item/", n)})
		}
	}
	return l, nil
}

func (h webHost) site(seen *ledger) http.HandlerFunc {
	bucket := rate.NewLimiter(allowedRate, allowedBurst)
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case h.temper == hanging:
			<-r.Context().Done()
		case h.temper == limited && !bucket.Allow():
			seen.throttle()
			time.Sleep(h.latency / 2)
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			time.Sleep(h.latency)
			// One page in fifty fails when it is first asked for.
			if n, _ := strconv.Atoi(path.Base(r.URL.Path)); n%50 == 7 && seen.visits(r) == 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
			} else {
				smallPage(w, r)
			}
		}
	}
}
