// Package demo is the sample shop that "sheaf demo" scrapes. It misbehaves in the ways that real sites do.
package demo

import (
	_ "embed" // for the page
	"fmt"
	"html/template"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

//go:embed page.html
var pageTemplate string

type tea struct {
	Name, Notes    string
	Price, Celsius int
}

func (t tea) Path() string { return "/tea/" + strings.ReplaceAll(strings.ToLower(t.Name), " ", "-") }

func teas() []tea {
	return []tea{
		{"Assam", "Malty and strong enough for milk.", 6, 100},
		{"Ceylon", "Bright and brisk, with a hint of citrus.", 5, 95},
		{"Darjeeling", "Light, floral and a little like muscat grapes.", 9, 90},
		{"Earl Grey", "Black tea scented with bergamot oil.", 6, 95},
		{"Genmaicha", "Green tea with toasted rice.", 7, 80},
		{"Gunpowder", "Rolled into pellets that open in the pot.", 4, 80},
		{"Jasmine", "Green tea that has rested with fresh blossoms.", 8, 80},
		{"Keemun", "Smooth, with a trace of smoke and cocoa.", 9, 95},
		{"Oolong", "Half way between green and black.", 11, 90},
		{"Sencha", "Steamed, grassy and sweet.", 8, 75},
	}
}

// A Site is the shop, served on loopback.
type Site struct {
	URL string

	server *http.Server
	served chan struct{}
	page   *template.Template

	mu     sync.Mutex
	visits map[string]int
}

// Start serves the shop until Close.
func Start() (*Site, error) {
	page, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot start the sample site: %w", err)
	}
	s := &Site{URL: "http://" + listener.Addr().String(), page: page, served: make(chan struct{}), visits: map[string]int{}}
	s.server = &http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: time.Minute}
	go func() {
		defer close(s.served)
		_ = s.server.Serve(listener) // ends with Close
	}()
	return s, nil
}

// Close stops the server.
func (s *Site) Close() {
	s.server.Close()
	<-s.served
}

// URLs lists the pages to scrape.
func (s *Site) URLs() []string {
	urls := []string{s.URL + "/offer", s.URL + "/tea/sold-out"}
	for _, t := range teas() {
		urls = append(urls, s.URL+t.Path())
	}
	return urls
}

func (s *Site) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.visits[r.URL.Path]++
	first := s.visits[r.URL.Path] == 1
	s.mu.Unlock()
	time.Sleep(40 * time.Millisecond)

	all := teas()
	i := slices.IndexFunc(all, func(t tea) bool { return t.Path() == r.URL.Path })
	switch {
	case r.URL.Path == "/offer":
		http.Redirect(w, r, "/tea/assam", http.StatusFound)
	case i < 0:
		http.Error(w, "We do not stock this tea.", http.StatusNotFound)
	case first && all[i].Name == "Ceylon":
		http.Error(w, "Try again.", http.StatusServiceUnavailable)
	case first && all[i].Name == "Sencha":
		w.Header().Set("Retry-After", "1")
		http.Error(w, "Slow down.", http.StatusTooManyRequests)
	default:
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_ = s.page.Execute(w, struct{ Tea, Next tea }{all[i], all[(i+1)%len(all)]}) // fails only if the client has gone
	}
}
