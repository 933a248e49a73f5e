package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
	"time"
)

// BenchmarkScale runs lists that are sorted by host. A loopback proxy plays every host.
// Each job is killed once nine tenths are fetched, and resumed.
func BenchmarkScale(b *testing.B) {
	for _, perHost := range []int{1, 1000, 1_000_000} {
		for _, items := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%d-a-host/%d", perHost, items), func(b *testing.B) {
				for b.Loop() {
					scale(b, items, perHost)
				}
			})
		}
	}
}

func scale(b *testing.B, items, perHost int) {
	h := newHome(b)
	file, err := os.Create(h.path("urls.txt"))
	must(b, err)
	list := bufio.NewWriter(file)
	for i := range items {
		fmt.Fprintf(list, "http://h%d.test/%d\n", i/perHost, i)
	}
	must(b, list.Flush())
	must(b, file.Close())
	var requests atomic.Int64
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		servePage(w, r)
	}))
	defer proxy.Close()
	timed := func(unit string, do func()) {
		began := time.Now()
		do()
		b.ReportMetric(milliseconds(time.Since(began)), unit)
	}
	requested := func(n int) func() {
		return func() { eventually(b, "more is requested", func() bool { return requests.Load() >= int64(n) }) }
	}

	began := time.Now()
	p := h.start("run", "urls.txt", "-o", "out.jsonl", "-f", "html", "--proxy", proxy.URL, "--quiet")
	timed("start-ms", requested(1))
	requested(items / 2)()
	timed("status-ms", func() { h.status("last") })
	requested(items * 9 / 10)()
	b.ReportMetric(float64(time.Since(began).Microseconds())/float64(items*9/10), "µs/item")
	peak := p.peakMB()
	p.kill()

	time.Sleep(100 * time.Millisecond) // for requests that were on their way
	next := requested(int(requests.Load()) + 1)
	p = h.start("resume", "--quiet")
	timed("resume-ms", next)
	b.ReportMetric(max(peak, p.capped(0).peakMB), "MB")
	equal(b, "succeeded", h.status("last").Progress.Succeeded, items)

	p = h.command("results", "last")
	p.cmd.Stdout = io.Discard
	b.ReportMetric(p.capped(0).peakMB, "results-MB")
}

func BenchmarkOneURL(b *testing.B) {
	h, s := newHome(b), newSite(b, nil)
	for b.Loop() {
		h.run(0, "run", s.URL, "-o", "out.jsonl")
	}
}

func BenchmarkVersion(b *testing.B) {
	for h := newHome(b); b.Loop(); {
		h.run(0, "version")
	}
}
