package main

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
)

// An origin serves a layout. All its hosts use one port.
type origin struct {
	layout
	seen    *ledger
	port    string
	anchor  net.Listener // holds the port against other programs
	servers []*http.Server
	serving sync.WaitGroup
}

func startOrigin(o *options) (_ *origin, err error) {
	sites := &origin{seen: &ledger{}}
	sites.seen.reset()
	if sites.layout, err = o.scenario.lay(o, sites.seen); err != nil {
		return nil, err
	}
	if o.most > 0 {
		sites.pages = sites.pages[:min(o.most, len(sites.pages))]
	}
	if sites.anchor, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return nil, err
	}
	sites.port = strconv.Itoa(sites.anchor.Addr().(*net.TCPAddr).Port)
	for address, site := range sites.hosts {
		listener, err := net.Listen("tcp", net.JoinHostPort(address, sites.port))
		if err != nil {
			sites.close()
			return nil, err
		}
		server := &http.Server{Handler: sites.seen.watch(site), ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)}
		sites.servers = append(sites.servers, server)
		sites.serving.Go(func() { _ = server.Serve(listener) }) // until it is closed
	}
	return sites, nil
}

func (o *origin) close() {
	o.anchor.Close()
	for _, server := range o.servers {
		server.Close()
	}
	o.serving.Wait()
}

// list gives the URLs, one a line.
func (o *origin) list() string {
	var list strings.Builder
	for _, p := range o.pages {
		fmt.Fprintf(&list, "http://%s:%s%s\n", p.host, o.port, p.path)
	}
	return list.String()
}

// traffic is what a tool did to the sites.
type traffic struct{ requests, throttled, mostOnAHost int }

// A ledger counts traffic.
type ledger struct {
	mu       sync.Mutex
	traffic  traffic
	byURL    map[string]int
	inFlight map[string]int // by host
}

// reset starts anew, and gives the count so far.
func (l *ledger) reset() traffic {
	l.mu.Lock()
	defer l.mu.Unlock()
	counted := l.traffic
	if l.traffic, l.byURL = (traffic{}), map[string]int{}; l.inFlight == nil {
		l.inFlight = map[string]int{}
	}
	return counted
}

func (l *ledger) watch(site http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		l.mu.Lock()
		l.byURL[r.Host+r.RequestURI]++
		l.inFlight[r.Host]++
		l.traffic.requests++
		l.traffic.mostOnAHost = max(l.traffic.mostOnAHost, l.inFlight[r.Host])
		l.mu.Unlock()

		site.ServeHTTP(w, r)

		l.mu.Lock()
		l.inFlight[r.Host]--
		l.mu.Unlock()
	}
}

// visits counts the requests for r's URL, r among them.
func (l *ledger) visits(r *http.Request) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byURL[r.Host+r.RequestURI]
}

func (l *ledger) throttle() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.traffic.throttled++
}
