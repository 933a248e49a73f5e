package main

import (
	"fmt"
	"net/http"
	"time"
)

// Every tool is held to these.
const (
	concurrency = 64
	perHost     = 8
	tries       = 3
)

// A scenario is a list of URLs, and what the tools are to make of them.
type scenario struct {
	name           string
	format, render string
	timeout        time.Duration
	peers          []string
	lay            func(*options, *ledger) (layout, error)
}

// A layout is the sites of a scenario.
type layout struct {
	hosts map[string]http.Handler // by IP address. A page's host that is not here refuses connections
	pages []page
	// mark is in the content of each page. If it is empty, any content counts.
	mark string
	note string // is printed under the figures
}

type page struct{ host, path string }

func scenarios() []scenario {
	const patient = 30 * time.Second
	byHTTP, byBrowser := []string{"colly", "curl"}, []string{"playwright-networkidle", "playwright-selector"}
	return []scenario{
		{"markdown", "markdown", "never", patient, []string{"colly", "mdream"}, layCorpus},
		{"html", "html", "never", patient, byHTTP, layCorpus},
		{"small", "html", "never", patient, byHTTP, madeUp(100_000, func(i int) string { return fmt.Sprint("/small/", i) })},
		{"web", "html", "never", 3 * time.Second, byHTTP, layWeb},
		{"apps", "html", "always", patient, byBrowser, madeUp(100, func(i int) string { return fmt.Sprint("/app/", i) })},
		{"mixed", "html", "auto", patient, byBrowser, madeUp(300, func(i int) string {
			if i%10 == 0 {
				return fmt.Sprint("/app/", i)
			}
			return fmt.Sprint("/slow/", i)
		})},
	}
}

func madeUp(count int, path func(int) string) func(*options, *ledger) (layout, error) {
	return func(*options, *ledger) (layout, error) {
		l := spread(madeUpPages(), count, path)
		l.mark = proof
		return l, nil
	}
}

// spread deals pages out in turn to 16 hosts that all serve the same.
func spread(site http.Handler, count int, path func(int) string) layout {
	l := layout{hosts: map[string]http.Handler{}}
	for i := range count {
		host := fmt.Sprint("127.0.1.", 1+i%16)
		l.hosts[host], l.pages = site, append(l.pages, page{host, path(i)})
	}
	return l
}
