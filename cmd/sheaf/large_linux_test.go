package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
)

// skipUnderRace is for tests of memory, of which the race detector takes several times as much.
func skipUnderRace(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector is on")
	}
}

// Every page is asked for before any is sent, and the process believes that it has a core for each.
func TestManyPagesOf30MBAtOnceStayUnder1GB(t *testing.T) {
	skipUnderRace(t)
	h, random, pages := newHome(t), seeded(t, 0), effort(8, 64)
	var plain, zipped bytes.Buffer
	for plain.Len() < 30e6 {
		plain.WriteString("<p>")
		for range 40 {
			fmt.Fprintf(&plain, "w%x ", random.IntN(5000))
		}
		fmt.Fprintf(&plain, `<a href="/%d">more</a></p>`+"\n", random.Int())
	}
	zipper, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed)
	_, _ = zipper.Write(plain.Bytes())
	must(t, zipper.Close())

	var asked atomic.Int64
	all := newGate(0)
	var urls []string
	for i := range pages {
		urls = append(urls, newSite(t, func(w http.ResponseWriter, r *http.Request) {
			if asked.Add(1) == int64(pages) {
				all.open()
			}
			select {
			case <-all.opened:
			case <-r.Context().Done():
			}
			body := &plain
			if w.Header().Set("Content-Type", "text/html"); i%2 == 0 {
				body = &zipped
				w.Header().Set("Content-Encoding", "gzip")
			}
			_, _ = w.Write(body.Bytes()) // the job's counts show a page that did not arrive
		}).URL)
	}
	h.env = append(h.env, "GOMAXPROCS="+strconv.Itoa(pages))
	peak := h.command("run", h.write("urls.txt", urls...), "-f", "markdown,html", "--timeout", "2m", "-o", "out.jsonl").capped(0).peakMB
	if t.Logf("peak memory: %.0f MB", peak); peak == 0 || peak >= 1000 {
		t.Fail()
	}
	equal(t, "succeeded", h.status("last").Progress.Succeeded, pages)
	file, err := os.Open(h.path("out.jsonl"))
	must(t, err)
	defer file.Close()
	for reader := bufio.NewReader(file); ; pages-- {
		raw, err := reader.ReadBytes('\n')
		if err == io.EOF {
			break
		}
		if len(raw) < 2*plain.Len()*9/10 {
			t.Fatalf("a line of %d bytes cannot hold both formats", len(raw))
		}
	}
	equal(t, "lines that are missing", pages, 0)
}
