//go:build unix

package main

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

// timeJob runs sheaf in a new home for each round, after whatever before does there, and reports its CPU time beside the clock's.
func timeJob(b *testing.B, urls []string, before func(*home), args ...string) {
	var cpu float64
	for b.Loop() {
		b.StopTimer()
		h := newHome(b)
		list, err := os.Open(h.path(h.write("urls.txt", urls...)))
		must(b, err)
		if before != nil {
			before(h)
		}
		p := h.command(args...)
		p.cmd.Stdin, p.cmd.Stdout = list, io.Discard
		b.StartTimer()
		if code := p.start().wait(); code != 0 && code != 3 {
			b.Fatal(p.stderr.String())
		}
		b.StopTimer()
		cpu += milliseconds(p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime())
		list.Close()
		if succeeded := h.status("last").Progress.Succeeded; succeeded < len(urls)*99/100 {
			b.Fatalf("%d of %d succeeded", succeeded, len(urls))
		}
		must(b, os.RemoveAll(h.dir))
		b.StartTimer()
	}
	b.ReportMetric(cpu/float64(b.N), "cpu-ms")
}

// BenchmarkOutputs takes pages as html, which leaves the output the largest share of the work.
func BenchmarkOutputs(b *testing.B) {
	onBothKindsOfPage(b, func(b *testing.B, urls []string) {
		run := func(flags string) []string { return strings.Fields("run urls.txt -f html --render never " + flags) }
		for _, flags := range []string{"-o=o.jsonl", "-o=o.jsonl.gz", "-o=o.jsonl.zst", "-o=o.csv", "--output-dir=pages", "-o=o.jsonl --ordered", "-o=o.jsonl --max-bytes=9GB"} {
			b.Run(flags, func(b *testing.B) { timeJob(b, urls, nil, run(flags)...) })
		}
		b.Run("pipe", func(b *testing.B) { timeJob(b, urls, nil, "run", "-f", "html", "--render", "never") })
		b.Run("stream", func(b *testing.B) { timeJob(b, urls, nil, "run", "--stream", "-f", "html", "--render", "never") })
		again := run("-o=o.jsonl --name=n --since=n")
		first := func(h *home) { h.start(again...).wait() }
		b.Run("since", func(b *testing.B) { timeJob(b, urls, first, again...) })
		b.Run("results", func(b *testing.B) { timeJob(b, urls, first, "results", "last", "-o", "again.jsonl") })
	})
}

// BenchmarkProtocols fetches from 16 hosts.
func BenchmarkProtocols(b *testing.B) {
	for _, size := range []struct{ kB, pages int }{{1, 20_000}, {200, 2000}} {
		page := strings.Repeat("<p>The ferry leaves at nine, and <a href=\"/times\">the timetable</a> hangs by the door of the office.\n", 10*size.kB)
		for _, protocol := range []string{"http", "https", "http2"} {
			for _, render := range []string{"never", "auto"} {
				b.Run(fmt.Sprintf("%dkB/%s/%s", size.kB, protocol, render), func(b *testing.B) {
					var servers []*httptest.Server
					for range 16 {
						s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) }))
						if s.EnableHTTP2 = protocol == "http2"; protocol == "http" {
							s.Start()
						} else {
							s.StartTLS()
						}
						defer s.Close()
						servers = append(servers, s)
					}
					urls := make([]string, size.pages)
					for i := range urls {
						urls[i] = fmt.Sprint(servers[i%len(servers)].URL, "/", i)
					}
					timeJob(b, urls, func(h *home) {
						if certificate := servers[0].Certificate(); certificate != nil {
							h.env = append(h.env, "SSL_CERT_FILE="+h.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}))))
						}
					}, "run", "urls.txt", "-f", "html", "--render", render, "-o", "o.jsonl")
				})
			}
		}
	}
}
