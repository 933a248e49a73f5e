//go:build linux

package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A downfall is a way for a host to be down.
type downfall string

const (
	refusing  downfall = "refused"
	hanging   downfall = "hanging"
	resetting downfall = "reset"
)

// The statuses come from a front server, which goes on giving robots.txt and redirects.
func downfalls() []downfall { return []downfall{refusing, hanging, resetting, "500", "502", "503"} }

// An estate is a group of hosts that go down together. Each has a loopback address of its own, so that no other test can take its port.
type estate struct {
	t         *testing.T
	how       downfall
	addresses []string
	pages     atomic.Int64 // served
	whileDown atomic.Int64 // requests
	onPage    func(served int64)

	down   atomic.Bool
	mu     sync.Mutex
	server *http.Server
}

var loopbacksTaken atomic.Int64

// listenApart listens on a loopback address that no other test uses.
func listenApart(t testing.TB) net.Listener {
	n := loopbacksTaken.Add(1)
	listener, err := net.Listen("tcp", fmt.Sprintf("127.77.%d.%d:0", n/250%250, 1+n%250))
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func quietServer(handler http.HandlerFunc) *http.Server {
	return &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
}

func newEstate(t *testing.T, how downfall, hosts int) *estate {
	e := &estate{t: t, how: how, onPage: func(int64) {}}
	e.server = quietServer(e.serve)
	for range hosts {
		listener, server := listenApart(t), e.server
		e.addresses = append(e.addresses, listener.Addr().String())
		go func() { _ = server.Serve(listener) }() // it ends with the server
	}
	t.Cleanup(func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.server.Close()
	})
	return e
}

func (e *estate) serve(w http.ResponseWriter, r *http.Request) {
	var status int
	_, _ = fmt.Sscan(string(e.how), &status) // it stays zero for a word
	down := e.down.Load()
	if down {
		e.whileDown.Add(1)
	}
	switch {
	case down && e.how == hanging:
		<-r.Context().Done()
	case down && status == 0:
		resetConnection(w)
	case r.URL.Path == "/robots.txt":
	case strings.HasPrefix(r.URL.Path, "/old/"):
		http.Redirect(w, r, strings.TrimPrefix(r.URL.Path, "/old"), http.StatusMovedPermanently)
	case down:
		w.WriteHeader(status)
	default:
		servePage(w, r)
		e.onPage(e.pages.Add(1))
	}
}

func resetConnection(w http.ResponseWriter) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_ = conn.(*net.TCPConn).SetLinger(0) // the close is then a reset
		conn.Close()
	}
}

func (e *estate) fall() {
	if e.down.Store(true); e.how == refusing {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.server.Close()
	}
}

func (e *estate) rise() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.down.Store(false); e.how != refusing || e.t.Context().Err() != nil {
		return
	}
	server := quietServer(e.serve)
	for _, address := range e.addresses {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			e.t.Error(err)
			return
		}
		go func() { _ = server.Serve(listener) }() // it ends with the server
	}
	e.server = server
}

// failsAfter takes the estate down for a time, as soon as sheaf has had the given number of pages.
func (e *estate) failsAfter(pages int64, length time.Duration) *estate {
	e.onPage = func(served int64) {
		if served == pages {
			e.down.Store(true)
			time.AfterFunc(50*time.Millisecond, e.fall) // the page must still get out
			time.AfterFunc(length, e.rise)
		}
	}
	return e
}

// urls goes round the hosts until it has n. With "/old" as the folder, each is redirected first.
func (e *estate) urls(n int, folder string) (urls []string) {
	for i := range n {
		urls = append(urls, fmt.Sprintf("http://%s%s/%d", e.addresses[i%len(e.addresses)], folder, i))
	}
	return urls
}

// An outage outlasts all the attempts of an item.
func outageLength() time.Duration { return effort(4*time.Second, time.Minute) }

// scrape starts a job with a database of its own.
func (h *home) scrape(name string, urls []string, flags ...string) *process {
	return h.start(append([]string{"run", h.write(name+".txt", urls...), "--db", h.path(name + ".db"), "--render", "never", "--timeout", effort("1s", "30s")}, flags...)...)
}

func allSucceed(t *testing.T, what string, p *process, n int) {
	t.Helper()
	if p.wait() != 0 {
		t.Errorf("%s: %s", what, p.stderr.String())
	}
	eachOnce(t, p.lines(), n)
}

func TestAnOutageInMidJobCostsNoItem(t *testing.T) {
	h, random := newHome(t), seeded(t, 71)
	type run struct {
		*process
		items int
	}
	runs := map[string]run{}

	// One host is down in each way, with many items left or few, beside one that stays up.
	var single []*estate
	urls := newEstate(t, refusing, 1).urls(20, "")
	for _, how := range downfalls() {
		for _, left := range []int{1 + random.IntN(7), 50} {
			served := 10 + random.IntN(10)
			e := newEstate(t, how, 1).failsAfter(int64(served), outageLength())
			single, urls = append(single, e), append(urls, e.urls(served+left, []string{"", "/old"}[random.IntN(2)])...)
		}
	}
	runs["single"] = run{h.scrape("single", urls), len(urls)}

	// All hosts are down, before most of them have been asked.
	for _, how := range downfalls() {
		urls := newEstate(t, how, 30).failsAfter(int64(8+random.IntN(4)), outageLength()).urls(45, "")
		runs[string(how)] = run{h.scrape(string(how), urls, "-c", effort("16", "8")), len(urls)}
	}

	// They are down from the start.
	asleep := newEstate(t, refusing, 5)
	asleep.fall()
	runs["start"] = run{h.scrape("start", asleep.urls(20, "")), 20}
	time.AfterFunc(outageLength(), asleep.rise)

	for name, r := range runs {
		allSucceed(t, name, r.process, r.items)
	}
	for _, e := range single {
		if n := e.whileDown.Load(); n > effort[int64](70, 90) {
			t.Errorf("a host that was down (%s) got %d requests", e.how, n)
		}
	}
}

func TestAHostThatStaysDownIsGivenUpAfterTenMinutes(t *testing.T) {
	if effort(true, false) {
		t.Skip("it takes ten minutes; set LONG=1")
	}
	h, urls := newHome(t), []string{}
	for _, how := range downfalls() {
		urls = append(urls, newEstate(t, how, 1).failsAfter(20, time.Hour).urls(500, "")...)
	}
	started, p := time.Now(), h.scrape("gone", append(urls, newEstate(t, refusing, 1).urls(1, "")...))
	select {
	case <-p.ended:
	case <-time.After(13 * time.Minute):
		t.Fatal("it still waits")
	}
	t.Log(time.Since(started), p.stderr.String())
	equal(t, "it waited ten minutes", time.Since(started) > 10*time.Minute, true)
	p.exits(3).says("HOST_DOWN", "down for 10m")
	eachOnce(t, p.lines(), len(urls)+1)
}

func TestAResumeDuringAnOutageBehindAFrontServerCostsNoItem(t *testing.T) {
	h, e := newHome(t), newEstate(t, "503", 1).failsAfter(10, time.Hour)
	first := h.scrape("site", e.urls(40, ""), "--per-host", "1", "--timeout", "1m")
	eventually(t, "the pages before the outage are stored", func() bool { return strings.Count(first.stdout.String(), "\n") == 10 })
	first.kill()
	resumed := h.start("resume", "--db", h.path("site.db"))
	time.AfterFunc(outageLength(), e.rise)
	allSucceed(t, "the resume", resumed, 40)
}
