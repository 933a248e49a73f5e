//go:build unix

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
)

// These benchmarks do the same work by the command line and through each dialect.

// A batchRoute is where a dialect takes a job, and where its answer has the id.
type batchRoute struct {
	dialect, path, id string
	status            int
	settings          string // that ask for the whole page as Markdown
}

var batchRoutes = []batchRoute{
	{"v1", "/v1/batch", "id", 202, `"formats": ["markdown"]`},
	{"scrapa", "/v1/batches", "data.id", 202, `"onlyMainContent": false`},
	{"scavio", "/api/v1/extract/batch", "data.id", 202, `"format": "markdown"`},
	{"firecrawl", "/v2/batch/scrape", "id", 200, `"onlyMainContent": false`},
}

// onBothKindsOfPage runs a benchmark on 10,000 small pages, and on the NAME.html.gz in the folder that SHEAF_CORPUS names.
// Those point at real sites, so no browser may get them.
func onBothKindsOfPage(b *testing.B, run func(b *testing.B, urls []string)) {
	b.Run("small", func(b *testing.B) { run(b, manyURLs(b, 10_000)) })
	b.Run("corpus", func(b *testing.B) {
		folder := os.Getenv("SHEAF_CORPUS")
		if folder == "" {
			b.Skip("set SHEAF_CORPUS to a folder of gzipped pages")
		}
		run(b, corpusURLs(b, folder))
	})
}

// tally counts how often a text is written to it, and keeps the first and the last bytes, which is all that a client must parse to go on.
type tally struct {
	text       []byte
	count      int
	head, tail []byte
}

func (t *tally) Write(p []byte) (int, error) {
	const kept = 1024
	seam := len(t.text) - 1
	t.count += bytes.Count(p, t.text) + bytes.Count(append(bytes.Clone(t.tail[max(0, len(t.tail)-seam):]), p[:min(len(p), seam)]...), t.text)
	t.head = append(t.head, p[:min(len(p), kept-len(t.head))]...)
	t.tail = append(t.tail, p[max(0, len(p)-kept):]...)
	t.tail = t.tail[max(0, len(t.tail)-kept):]
	return len(p), nil
}

// pageThrough reads from a path on for as long as next gives another, and counts a text in the answers.
func (s *server) pageThrough(b *testing.B, path, text string, next func(header http.Header, ends []byte, count int) string) (count int) {
	for buffer := make([]byte, 256<<10); path != ""; {
		request, err := http.NewRequest(http.MethodGet, s.url+strings.TrimPrefix(path, s.url), nil)
		must(b, err)
		request.Header.Set("Authorization", "Bearer "+s.key)
		response, err := http.DefaultClient.Do(request)
		must(b, err)
		seen := &tally{text: []byte(text)}
		_, err = io.CopyBuffer(seen, response.Body, buffer)
		response.Body.Close()
		must(b, err)
		count += seen.count
		path = next(response.Header, append(seen.head, seen.tail...), count)
	}
	return count
}

func following(pattern, prefix string) func(http.Header, []byte, int) string {
	find := regexp.MustCompile(pattern)
	return func(header http.Header, ends []byte, _ int) string {
		if match := find.FindSubmatch(append(ends, header.Get("Link")...)); match != nil {
			return prefix + string(match[1])
		}
		return ""
	}
}

func (s *server) countSocket(b *testing.B, path, text string) int {
	seen := &tally{text: []byte(text)}
	_, err := io.CopyBuffer(seen, websocket.NetConn(b.Context(), s.watch(path), websocket.MessageText), make([]byte, 256<<10))
	must(b, err)
	return seen.count
}

// BenchmarkWidthReading reads all the results of one job, each way on a server that has done nothing else.
func BenchmarkWidthReading(b *testing.B) {
	onBothKindsOfPage(b, func(b *testing.B, urls []string) {
		for _, format := range []string{"markdown", "html"} {
			h := newHome(b)
			h.start("run", h.write("urls.txt", urls...), "-f", format, "--render", "never", "-o", "out.jsonl").wait()
			j := h.status("last")
			all, succeeded, scavio := len(urls), j.Progress.Succeeded, "/api/v1/extract/batch/"+j.ID+"?limit=100"
			b.Run(format+"/cli", func(b *testing.B) {
				for b.Loop() {
					p, seen := h.command("results", j.ID), &tally{text: []byte("\n")}
					p.cmd.Stdout = seen
					p.start().wait()
					equal(b, "results", seen.count, all)
				}
			})
			for _, way := range []struct {
				name string
				want int
				read func(*testing.B, *server) int
			}{
				{"v1", all, func(b *testing.B, s *server) int {
					return s.pageThrough(b, "/v1/batch/"+j.ID+"/results", "\n", following(`<(\S+)>; rel="next"$`, ""))
				}},
				{"events", all, func(b *testing.B, s *server) int {
					return s.pageThrough(b, "/v1/batch/"+j.ID+"/events", "\nevent: result", func(http.Header, []byte, int) string { return "" })
				}},
				{"scrapa", succeeded, func(b *testing.B, s *server) int {
					from, path := 0, "/v1/batches/"+j.ID+"?items=true&from="
					return s.pageThrough(b, path+"0", `"finalUrl":`, func(http.Header, []byte, int) string {
						if from += 200; from >= all {
							return ""
						}
						return fmt.Sprint(path, from)
					})
				}},
				{"scavio", all, func(b *testing.B, s *server) int {
					return s.pageThrough(b, scavio, `"skip_reason":`, following(`"next_cursor":"(\d+)"`, scavio+"&cursor="))
				}},
				{"firecrawl", succeeded, func(b *testing.B, s *server) int {
					return s.pageThrough(b, "/v2/batch/scrape/"+j.ID, `"sourceURL":`, following(`"next":"([^"]+)"`, ""))
				}},
				{"websocket", succeeded, func(b *testing.B, s *server) int { return s.countSocket(b, "/v2/batch/scrape/"+j.ID, `"sourceURL":`) }},
			} {
				b.Run(format+"/"+way.name, func(b *testing.B) {
					s := h.serve()
					defer s.kill()
					for b.Loop() {
						equal(b, "results", way.read(b, s), way.want)
					}
					b.ReportMetric(s.peakMB(), "peak-MB")
				})
			}
		}
	})
}

// BenchmarkWidthJob goes from a list of small pages to a completed job, with 10 requests in flight.
func BenchmarkWidthJob(b *testing.B) {
	for _, size := range []int{1, 10_000} {
		urls := manyURLs(b, size)
		b.Run(fmt.Sprint(size, "/cli"), func(b *testing.B) {
			h := newHome(b)
			for h.write("urls.txt", urls...); b.Loop(); {
				h.run(0, "run", "urls.txt", "-c", "10", "-o", "out.jsonl")
			}
		})
		for _, route := range batchRoutes {
			b.Run(fmt.Sprint(size, "/", route.dialect), func(b *testing.B) {
				s, list := newHome(b).serve("--allow-private"), jsonList(urls)
				for b.Loop() {
					id := s.call(route.status, "POST "+route.path, `{"urls": %s, %s}`, list, route.settings).get(route.id)
					s.await("/v1/batch/"+id, "status", "completed")
				}
			})
		}
	}
}

func BenchmarkWidthScrape(b *testing.B) {
	for _, path := range []string{"/v1/scrape", "/v2/scrape"} {
		b.Run(path[1:3], func(b *testing.B) {
			s, url := newHome(b).serve("--allow-private"), newSite(b, nil).URL
			for b.Loop() {
				s.call(200, "POST "+path, `{"url": %q, "formats": ["markdown"]}`, url)
			}
		})
	}
}

// BenchmarkWidthSteering works on a job of 10,000 items, none of which is fetched meanwhile.
func BenchmarkWidthSteering(b *testing.B) {
	refusing := newSite(b, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	urls := refusing.urls(10_000)
	timed := func(name, settings string, prepare func(s *server, path string), do func(s *server, path string)) {
		b.Run(name, func(b *testing.B) {
			s := newHome(b).serve("--allow-private")
			s.write("few.txt", urls[:10]...)
			for b.Loop() {
				b.StopTimer()
				path := s.submit(`{"open": true%s}`, settings)
				s.call(200, "POST "+path+"/pause")
				s.call(200, "POST "+path+"/items", `{"urls": %s}`, jsonList(urls))
				prepare(s, path)
				b.StartTimer()
				do(s, path)
			}
		})
	}
	nothing, fail := func(*server, string) {}, func(s *server, path string) {
		s.call(200, "POST "+path+"/close")
		s.call(200, "POST "+path+"/resume")
		s.await(path, "status", "completed")
	}
	for name, settings := range map[string]string{"append": "", "append-dedupe": `, "dedupe": true`} {
		timed(name+"/cli", settings, nothing, func(s *server, _ string) { s.run(0, "append", "last", "few.txt") })
		timed(name+"/v1", settings, nothing, func(s *server, path string) { s.call(200, "POST "+path+"/items", `{"urls": %s}`, jsonList(urls[:10])) })
	}
	timed("cancel/cli", "", nothing, func(s *server, _ string) { s.run(0, "cancel", "last") })
	timed("cancel/v1", "", nothing, func(s *server, path string) { s.call(200, "POST "+path+"/cancel") })
	timed("delete/cli", "", fail, func(s *server, _ string) { s.run(0, "delete", "last") })
	timed("errors/firecrawl", "", fail, func(s *server, path string) { s.call(200, "GET /v2/batch/scrape/"+filepath.Base(path)+"/errors") })
	timed("retry/cli", "", fail, func(s *server, _ string) { s.run(3, "retry", "last") })
	timed("retry/v1", "", fail, func(s *server, path string) {
		s.call(200, "POST "+path+"/retry")
		s.await(path, "status", "completed")
	})
}

// BenchmarkWidthItemEvents ends when the receiver has had an event for each item. "none" is the job without them.
func BenchmarkWidthItemEvents(b *testing.B) {
	onBothKindsOfPage(b, func(b *testing.B, urls []string) {
		var got atomic.Int64
		hook := newSite(b, func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body) // a short one would be sent again, and counted twice
			got.Add(1)
		})
		for name, flags := range map[string][]string{"none": nil, "cli": {"--webhook", hook.URL, "--webhook-events", "batch.item.completed"}} {
			b.Run(name, func(b *testing.B) {
				h := newHome(b)
				for h.write("urls.txt", urls...); b.Loop(); {
					h.start(append([]string{"run", "urls.txt", "-c", "10", "--render", "never", "-o", "out.jsonl"}, flags...)...).wait()
					equal(b, "events", int(got.Swap(0)), min(len(flags), 1)*len(urls))
				}
			})
		}
		b.Run("v1", func(b *testing.B) {
			s := newHome(b).serve("--allow-private")
			for b.Loop() {
				s.submit(`{"urls": %s, "formats": ["markdown"], "webhook": {"url": %q, "events": ["batch.item.completed"]}}`, jsonList(urls), hook.URL)
				eventually(b, "all have come", func() bool { return got.CompareAndSwap(int64(len(urls)), 0) })
			}
		})
	})
}

// BenchmarkWidthOldDatabase does small things on a database that holds one expired job, or 100,000.
func BenchmarkWidthOldDatabase(b *testing.B) {
	for _, jobs := range []int{1, 100_000} {
		s, chores := agedServer(b, jobs)
		for _, chore := range chores {
			b.Run(fmt.Sprint(jobs, "/", chore.name), func(b *testing.B) {
				for b.Loop() {
					chore.do()
				}
			})
		}
		s.kill()
	}
}

// BenchmarkWidthQueue lets a server work off jobs of one page that were all waiting when it started.
func BenchmarkWidthQueue(b *testing.B) {
	for _, jobs := range []int{500, 5000} {
		b.Run(fmt.Sprint(jobs), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				h, site := newHome(b), newSite(b, nil)
				h.run(0, "submit", site.URL)
				h.copyJob(jobs - 1)
				_, err := h.openDB().Exec("UPDATE jobs SET input_key = id; INSERT INTO items (id, url, host) SELECT no << 32, url, host FROM jobs, items WHERE no > 1")
				must(b, err)
				b.StartTimer()
				s := h.serve()
				eventually(b, "all are fetched", func() bool { return site.requests() == jobs })
				s.kill()
			}
			b.ReportMetric(milliseconds(b.Elapsed()/time.Duration(b.N*jobs)), "ms/job")
		})
	}
}
