//go:build linux

package main

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A soak is one server, one database, and the sites and receivers that all their users share.
type soak struct {
	server                *server
	site, heard, deaf     *site
	hosts, wanted, events atomic.Int64 // host names made up; closing events that are due, and that came
}

// A soaker is one user, who does the same kind of thing again and again.
type soaker struct {
	*soak
	*server
	t      *testing.T
	random *rand.Rand
}

// TestAServerStaysFlatUnderClientsAndCommands goes in spells, after each of which the server must be back where it was after the first.
// LONG=1 takes 15 minutes, for which go test needs -timeout 30m.
func TestAServerStaysFlatUnderClientsAndCommands(t *testing.T) {
	k := newSoak(t)
	spells, spell, longestPause := effort(3, 30), effort(0, 30*time.Second), effort(1, 4*time.Second)
	users := []struct {
		name string
		step func(*soaker)
	}{
		{"v1", (*soaker).steerV1}, {"scrapa", (*soaker).useScrapa}, {"scavio", (*soaker).useScavio}, {"firecrawl", (*soaker).useFirecrawl},
		{"streams", (*soaker).dropStreams}, {"scrapes", (*soaker).scrape}, {"expiry", (*soaker).letExpire},
		{"run", (*soaker).runAndRetry}, {"submit", (*soaker).submitAndRead},
	}
	keys := []string{k.server.key, k.server.newKey("--allowance", "1000000000")}
	random := seeded(t, 90)
	var rests []footprint
	for end := time.Now().Add(spell); len(rests) < spells; end = end.Add(spell) {
		var busy sync.WaitGroup
		for _, user := range users {
			own := rand.New(rand.NewPCG(random.Uint64(), 0))
			busy.Go(func() {
				t.Run(user.name, func(t *testing.T) {
					s := k.server.as(keys[own.IntN(len(keys))])
					s.home = &home{t: t, dir: s.dir, env: s.env}
					u := &soaker{k, s, t, own}
					for user.step(u); time.Now().Before(end); user.step(u) {
						time.Sleep(time.Duration(own.Int64N(int64(longestPause))))
					}
				})
			})
		}
		if busy.Wait(); t.Failed() {
			return
		}
		rests = append(rests, k.rest(t, rests))
	}
	// Memory takes a minute or two to reach its level, which only the long run has.
	level := slices.MaxFunc(rests[:spells/2], func(a, b footprint) int { return a.residentMB - b.residentMB }).residentMB
	if last := rests[spells-1].residentMB; effort(false, true) && last > level*11/10 {
		t.Errorf("the server had at most %d MB in the first half, and has %d MB at the end", level, last)
	}
	// Rows go with their job: a minute after its end, or five if its receiver is deaf.
	k.server.run(0, "gc")
	for _, table := range []string{"(SELECT id >> 32 AS job FROM items)", "(SELECT id >> 32 AS job FROM results)", "(SELECT job FROM outbox WHERE result)", "answered_hosts"} {
		equal(t, "overdue rows in "+table, queryNumber(t, k.server.openDB(), "SELECT count(*) FROM "+table+
			" WHERE job NOT IN (SELECT no FROM jobs WHERE expired < 2 AND coalesce(finished_at / 1000 > unixepoch() - 7 * 60, 1))"), 0)
	}
	if trouble := regexp.MustCompile(`.*(level=ERROR|status=500|locked).*`).FindString(k.server.stderr.String()); trouble != "" {
		t.Errorf("the server logged %s", trouble)
	}
	must(t, k.server.cmd.Process.Signal(os.Interrupt))
	k.server.exits(0)
}

func newSoak(t *testing.T) *soak {
	k, full := &soak{server: newHome(t).serve("--allow-private", "--keep", effort("1h", "1m"))}, newGate(0)
	filler := strings.Repeat("<p>The harbour is closed in a storm.</p>", 500)
	k.site = newSite(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/held":
			full.serve(w, r)
		case "/hanging":
			<-r.Context().Done()
		case "/refused":
			w.WriteHeader(http.StatusForbidden)
		default:
			servePage(w, r)
			fmt.Fprint(w, filler)
		}
	})
	var delivered sync.Map // rest may hang up on an event that has been heard, which then comes again
	k.heard = newSite(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Sheaf-Event") != "batch.completed" {
			return
		}
		if _, again := delivered.LoadOrStore(r.Header.Get("Sheaf-Delivery-Id"), true); !again {
			k.events.Add(1)
		}
	})
	k.deaf = newSite(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })

	// The server keeps a goroutine for each request that it has ever had in flight at once, so it first gets more than it ever will again.
	var jobs []string
	for range 2 {
		var urls []string
		for range 50 {
			urls = append(urls, k.newHost()+"/held")
		}
		jobs = append(jobs, k.server.submit(`{"urls": %s, "concurrency": 50}`, jsonList(urls)))
	}
	eventually(t, "all are in flight", func() bool { return k.site.hitsOn("/held") >= 100 })
	full.open()
	for _, job := range jobs {
		k.server.await(job, "status", "completed")
	}
	return k
}

// newHost gives the site under a name that it has not had.
func (k *soak) newHost() string {
	return strings.Replace(k.site.URL, "127.0.0.1", fmt.Sprint("h", k.hosts.Add(1), ".localhost"), 1)
}

// A footprint is what the server holds while nobody uses it.
type footprint struct {
	goroutines, descriptors, lockFiles int
	residentMB, walMB, databaseMB      int
	rows                               int // of items, results and item events
}

// rest waits until the server has let go of all that it took since its first rest.
func (k *soak) rest(t *testing.T, earlier []footprint) (now footprint) {
	// SQLite's four readers open two files each when they are first needed, and net/http keeps two idle connections to the server.
	const spareDescriptors, spareGoroutines = 10, 4
	eventually(t, "the closing events have come", func() bool { return k.events.Load() >= k.wanted.Load() })
	equal(t, "closing events", k.events.Load(), k.wanted.Load())
	defer func() { t.Logf("%+v", now) }()
	eventually(t, "the server is back at rest", func() bool {
		for _, site := range []*site{k.site, k.heard, k.deaf} {
			site.CloseClientConnections()
		}
		time.Sleep(50 * time.Millisecond)
		now = k.footprint(t)
		if len(earlier) == 0 {
			return now.lockFiles <= 1
		}
		first := earlier[0]
		return now.goroutines <= first.goroutines+spareGoroutines && now.descriptors <= first.descriptors+spareDescriptors && now.lockFiles <= first.lockFiles
	})
	if now.walMB > 48 { // a checkpoint is due at 32
		t.Errorf("the WAL has grown to %d MB", now.walMB)
	}
	return now
}

func (k *soak) footprint(t *testing.T) footprint {
	s := k.server
	number := func(text, pattern string) int {
		n, err := strconv.Atoi(regexp.MustCompile(pattern).FindStringSubmatch(text)[1])
		must(t, err)
		return n
	}
	files := func(folder string) int {
		entries, err := os.ReadDir(folder)
		must(t, err)
		return len(entries)
	}
	megabytes := func(file string) int {
		info, err := os.Stat(file)
		must(t, err)
		return int(info.Size() >> 20)
	}
	proc := fmt.Sprint("/proc/", s.cmd.Process.Pid)
	status, err := os.ReadFile(proc + "/status")
	must(t, err)
	db := s.openDB()
	defer db.Close()
	return footprint{
		number(s.call(200, "GET /metrics").body, `\ngo_goroutines (\d+)`), files(proc + "/fd"), files(s.db() + "-locks"),
		number(string(status), `VmRSS:\s*(\d+)`) >> 10, megabytes(s.db() + "-wal"), megabytes(s.db()),
		queryNumber(t, db, "SELECT (SELECT count(*) FROM items) + (SELECT count(*) FROM results) + (SELECT count(result) FROM outbox)"),
	}
}

// pages gives some URLs, of which the first is refused. Many are on hosts that the server has never seen.
func (u *soaker) pages() []string {
	urls := []string{u.site.URL + "/refused"}
	for range 4 + u.random.IntN(36) {
		site := u.site.URL
		if u.random.IntN(2) == 0 {
			site = u.newHost()
		}
		urls = append(urls, fmt.Sprint(site, "/page?n=", len(urls)))
	}
	return urls
}

func (u *soaker) steerV1() {
	urls := u.pages()
	u.wanted.Add(2)
	job := u.submit(`{"urls": %s, "formats": ["markdown", "links"], "open": true, "robots": true, "name": "watched", "since": "watched",
		"webhook": {"url": %q, "events": ["batch.item.completed", "batch.completed"]}}`, jsonList(urls[:2]), u.heard.URL)
	u.call(200, "POST "+job+"/pause")
	u.call(200, "POST "+job+"/items", `{"urls": %s}`, jsonList(urls[2:]))
	u.call(200, "POST "+job+"/resume")
	u.call(200, "POST "+job+"/close")
	u.finish(job)
	u.call(200, "POST "+job+"/retry").has("items_reset", "1")
	u.finish(job)
	eachOnce(u.t, parseLines(u.t, u.call(200, "GET "+job+"/results").body), len(urls))
	u.call(200, "GET /v1/batch?status=completed")
	u.call(200, "GET /v1/webhooks/deliveries")
}

// finish waits for a job to complete, at the pace of a client with manners.
func (u *soaker) finish(id string) {
	eventually(u.t, id+" completes", func() bool {
		time.Sleep(20 * time.Millisecond)
		return u.call(200, "GET /v1/batch/"+path.Base(id)).get("status") == "completed"
	})
}

func (u *soaker) useScrapa() {
	urls := u.pages()
	id := u.call(202, "POST /v1/batches", `{"urls": %s, "webhook": {"url": %q, "events": ["batch.item.completed"]}}`, jsonList(urls), u.deaf.URL).get("data.id")
	u.finish(id)
	u.call(200, "GET /v1/batches/"+id+"?items=true").has("data.items.# data.failed", fmt.Sprint(len(urls), 1))
}

func (u *soaker) useScavio() {
	urls := u.pages()
	job := u.call(202, "POST /api/v1/extract/batch", `{"urls": %s, "webhook_url": %q}`, jsonList(urls), u.heard.URL).get("data.status_url")
	u.finish(job)
	u.call(200, "GET "+job+"?limit=100").has("data.results.# data.pages.failed", fmt.Sprint(len(urls), 1))
}

func (u *soaker) useFirecrawl() {
	urls := u.pages()
	job := u.call(200, "POST /v2/batch/scrape", `{"urls": %s, "webhook": %q}`, jsonList(urls), u.heard.URL).get("url")
	u.finish(job)
	u.call(200, "GET "+job).has("data.#", fmt.Sprint(len(urls)-1))
	u.call(200, "GET "+job+"/errors").has("errors.#", "1")
}

// dropStreams hangs up half way, and then on streams that have fallen silent, where no failed write tells the server.
func (u *soaker) dropStreams() {
	job := u.submit(`{"urls": %s, "formats": ["html"], "open": true}`, jsonList(u.pages()))
	u.dropBothAt(job, "{", "{")
	u.await(job, "progress.remaining", "0")
	for range 3 {
		u.dropBothAt(job, "event: progress", `"catchup"`)
	}
	// Some jobs stay open, so that a stream whose client was not missed would go on for good.
	if u.random.IntN(effort(1, 50)) > 0 {
		u.call(200, "POST "+job+"/cancel")
	}
}

// dropBothAt reads a job's events, and then its WebSocket, up to a text in each.
func (u *soaker) dropBothAt(job, inEvents, inSocket string) {
	events := u.stream(job + "/events")
	for lines, line := bufio.NewReader(events), ""; !strings.Contains(line, inEvents); {
		var err error
		line, err = lines.ReadString('\n')
		must(u.t, err)
	}
	events.Close()

	socket := u.watch("/v2/batch/scrape/" + path.Base(job))
	for message := []byte{}; !strings.Contains(string(message), inSocket); {
		var err error
		_, message, err = socket.Read(u.t.Context())
		must(u.t, err)
	}
	must(u.t, socket.CloseNow())
}

func (u *soaker) scrape() {
	urls := u.pages()
	u.call(200, "POST /v1/scrape", `{"url": %q}`, urls[1]).has("status", "succeeded")
	u.call(200, "POST /v2/scrape", `{"url": %q}`, urls[2]).has("success", "true")

	impatient, cancel := context.WithTimeout(u.t.Context(), 50*time.Millisecond)
	defer cancel()
	request, err := http.NewRequestWithContext(impatient, http.MethodPost, u.url+"/v1/scrape",
		strings.NewReader(fmt.Sprintf(`{"url": "%s/hanging", "timeout": 200}`, u.newHost())))
	must(u.t, err)
	request.Header.Set("Authorization", "Bearer "+u.key)
	if response, err := http.DefaultClient.Do(request); err == nil { // the client was held up for longer than the server
		response.Body.Close()
	}
}

func (u *soaker) letExpire() {
	job := u.submit(`{"urls": %s, "keep": 0}`, jsonList(u.pages()))
	u.finish(job)
	u.call(410, "GET "+job+"/results")
	u.command(0, "gc")
}

// command fails on a word of the database being locked, even from a command that then went on.
func (u *soaker) command(code int, args ...string) *process {
	u.t.Helper()
	p := u.run(code, args...)
	if said := p.stderr.String(); strings.Contains(said, "locked") || strings.Contains(said, "database") {
		u.t.Errorf("sheaf %v says %s", args, said)
	}
	return p
}

func (u *soaker) runAndRetry() {
	urls := u.pages()
	u.wanted.Add(2)
	u.command(3, "run", u.write("run.txt", urls...), "-o", "run.jsonl", "--name", "by-hand", "--webhook", u.heard.URL)
	u.command(3, "retry", "by-hand")
	eachOnce(u.t, u.home.lines("run.jsonl"), len(urls))
	u.command(0, "delete", "by-hand")
}

func (u *soaker) submitAndRead() {
	urls := u.pages()[1:]
	id := strings.TrimSpace(u.command(0, "submit", u.write("submit.txt", urls...), "--keep", "1s").stdout.String())
	u.command(0, "status", id)
	eachOnce(u.t, u.command(0, "results", id, "--follow").lines(), len(urls))
}
