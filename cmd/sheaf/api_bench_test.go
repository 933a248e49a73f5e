package main

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// manyURLs spreads n small pages over 16 hosts.
func manyURLs(b testing.TB, n int) []string {
	var sites []*site
	for range 16 {
		sites = append(sites, newSite(b, nil))
	}
	urls := make([]string, n)
	for i := range urls {
		urls[i] = fmt.Sprint(sites[i%len(sites)].URL, "/0?n=", i)
	}
	return urls
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func BenchmarkAPIAccepts10000URLs(b *testing.B) {
	s, list := newHome(b).serve("--allow-private"), jsonList(manyURLs(b, 10_000))
	for b.Loop() {
		path := s.submit(`{"urls": %s}`, list)
		b.StopTimer()
		s.await(path, "status", "completed")
		b.StartTimer()
	}
}

// BenchmarkAPIJobOf100000 runs one list by the command line and then through the API, asks for its status all the while,
// and pages through its results on a server that has done nothing else.
func BenchmarkAPIJobOf100000(b *testing.B) {
	urls := manyURLs(b, 100_000)
	for b.Loop() {
		h := newHome(b)
		h.write("urls.txt", urls...)
		began := time.Now()
		h.run(0, "run", "urls.txt", "-o", "out.jsonl", "-f", "html", "-c", "50", "--render", "never", "--db", "cli.db")
		byCLI := time.Since(began)

		s := h.serve("--allow-private", "--max-items", "100000", "--max-body-bytes", "10000000")
		began = time.Now()
		path := s.submit(`{"urls": %s, "formats": ["html"], "concurrency": 50}`, jsonList(urls))
		var waits []time.Duration
		for status := ""; status != "completed"; time.Sleep(5 * time.Millisecond) {
			asked := time.Now()
			answer := s.call(200, "GET "+path)
			waits, status = append(waits, time.Since(asked)), answer.get("status")
		}
		b.ReportMetric(float64(byCLI)/float64(time.Since(began)), "speed/cli")
		slices.Sort(waits)
		b.ReportMetric(milliseconds(waits[len(waits)*99/100]), "status-p99-ms")
		s.kill()

		s = h.serve()
		var pages []time.Duration
		var peaks []float64
		for cursor := "0"; cursor != ""; {
			asked := time.Now()
			cursor = s.call(200, "GET "+path+"/results?cursor="+cursor).header.Get("X-Next-Cursor")
			pages, peaks = append(pages, time.Since(asked)), append(peaks, s.peakMB())
		}
		b.ReportMetric(milliseconds(slices.Sorted(slices.Values(pages[:9]))[4]), "first-pages-ms")
		b.ReportMetric(milliseconds(slices.Sorted(slices.Values(pages[len(pages)-9:]))[4]), "last-pages-ms")
		b.ReportMetric(peaks[len(peaks)/2], "MB-half-way")
		b.ReportMetric(peaks[len(peaks)-1], "MB-at-end")
	}
}
