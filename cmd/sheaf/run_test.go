package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
)

func TestDemoNeedsNothingAndLeavesNothing(t *testing.T) {
	h := newHome(t)
	lines := eachOnce(t, h.run(0, "demo").says("12 succeeded (1 missing").lines(), 12)
	if got := lines[0].Result.Markdown; !strings.Contains(got, "# Assam") || !strings.Contains(got, "| 100 g | 6 EUR |") {
		t.Errorf("the redirected page reads %q", got)
	}
	left, err := os.ReadDir(h.dir)
	must(t, err)
	equal(t, "files left", len(left), 0)
}

func TestRunTakesFilesURLsAndStdinInOrder(t *testing.T) {
	h := newHome(t)
	s := newSite(t, nil)
	h.write("items.jsonl", fmt.Sprintf(`{"url": "%s/0", "external_id": 12345678901234567890123, "meta": {"a": [1.50]}, "formats": ["text"]}`, s.URL))
	p := h.command("run", "items.jsonl", s.URL+"/1", "-", "-f", "markdown,html", "--quiet")
	p.cmd.Stdin = strings.NewReader("# a comment\n\n" + s.URL + "/2\n")
	lines := eachOnce(t, p.start().exits(0).lines(), 3)
	equal(t, "stderr", p.stderr.String(), "")
	equal(t, "external_id", lines[0].ExternalID, "12345678901234567890123")
	equal(t, "meta", string(lines[0].Meta), `{"a":[1.50]}`)
	equal(t, "the item's own format", lines[0].Result.Text+lines[0].Result.Markdown, "Page 0\n\nThe ferry leaves at nine.")
	equal(t, "html", lines[2].Result.HTML, "<title>A page</title><h1>Page 2</h1><p>The ferry leaves at nine.</p>")
	equal(t, "results", h.run(0, "results", "last").stdout.String(), h.run(0, "resume", "last", "--ordered").stdout.String())

	if info, err := os.Stat(h.db()); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the database is not its owner's alone: %v, %v", info.Mode(), err)
	}
}

func TestBadInputIsRefusedWholeAndTouchesNothing(t *testing.T) {
	h := newHome(t)
	s := newSite(t, nil)
	h.write("out.jsonl", "last night")
	h.write("urls.txt", s.URL+"/0", "ftp://user:hunter2@127.0.0.1/file", s.URL+"/2", "http://")
	h.write("item.jsonl", fmt.Sprintf(`{"url": %q, "timeuot": 5}`, s.URL))
	h.write("job.json", fmt.Sprintf(`{"urls": [%q], "concurency": 5}`, s.URL))
	h.write("unnamed", s.URL+"/a,1", s.URL+"/b?page=2,2")
	h.write("empty.txt", "# nothing")
	for _, c := range []struct{ args, says string }{
		{"urls.txt", "urls.txt:2: only http and https"},
		{"urls.txt", "urls.txt:4: "},
		{"item.jsonl", `item.jsonl:1: "timeuot": unknown setting; did you mean "timeout"?`},
		{"job.json", `did you mean "concurrency"?`},
		{"missing.txt", "missing.txt: no such file"},
		{"empty.txt", "no URL"},
		{"unnamed", "--input-format text or csv"},
		{s.URL + " --concurrency 0", "--concurrency: want a whole number from 1 to 4096"},
		{s.URL + " --per-hots 2", "did you mean --per-host?"},
		{s.URL + " --timeout 30", "--timeout: want a length of time with its unit"},
		{s.URL + " --include div[", "div["},
		{s.URL + " --match nothing", "leave none"},
		{s.URL + " --max-cost 0.5", "max_cost"},
		{s.URL + " --only-changed", "--since"},
		{"out.jsonl --skip-invalid", "would overwrite"},
	} {
		p := h.run(2, append([]string{"run", "-o", "out.jsonl"}, strings.Fields(c.args)...)...).says(c.says)
		if strings.Contains(p.stderr.String(), "hunter2") {
			t.Errorf("the refusal shows a password: %s", p.stderr.String())
		}
	}
	equal(t, "output", h.read("out.jsonl"), "last night\n")
	equal(t, "database made", exists(h.db()), false)
	equal(t, "requests", s.requests(), 0)
	h.run(2, "rnu").says("run")
	h.run(2, "status", "nothing").says("no such job")
}

func TestFiltersKeepEachEntrysPlace(t *testing.T) {
	h := newHome(t)
	s := newSite(t, nil)
	h.write("urls.txt", s.URL+"/a", s.URL+"/skip", s.URL+"/x/../a", "mailto:nobody", s.URL+"/b")
	flags := []string{"urls.txt", "--dedupe", "--skip-invalid", "--no-match", "skip$", "--render", "never"}
	equal(t, "quote", h.run(0, append([]string{"quote", "--json"}, flags...)...).stdout.String(),
		`{"entries":5,"items":3,"invalid":1,"duplicates":1,"estimated_credits":2,"hosts":1}`+"\n")
	equal(t, "requests of the quote", s.requests(), 0)

	var got []string
	for _, l := range h.run(3, append([]string{"run", "--ordered"}, flags...)...).lines() {
		got = append(got, fmt.Sprint(l.Seq, " ", l.Status, l.Error.Code))
	}
	equal(t, "results", strings.Join(got, ", "), "0 succeeded, 3 skippedERR::SECURITY::INVALID_URL, 4 succeeded")
}

func TestOnlyRetryableFailuresAreTriedAgain(t *testing.T) {
	h := newHome(t)
	var failedOnce atomic.Bool
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/flaky" && !failedOnce.Swap(true) {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else if status := pageNumber(r); status != 0 {
			w.WriteHeader(status)
		}
		servePage(w, r)
	})
	p := h.run(3, "run", s.URL+"/flaky", s.URL+"/404", s.URL+"/403", s.URL+"/500", "--quiet").says("2 failed", "403 Forbidden", "sheaf retry")
	for i, want := range []string{
		"succeeded 2 200  false", "succeeded 1 404  false", "failed 1 403 ERR::UPSTREAM::HTTP_STATUS false", "failed 3 500 ERR::UPSTREAM::HTTP_STATUS true",
	} {
		l := eachOnce(t, p.lines(), 4)[i]
		equal(t, l.URL, fmt.Sprint(l.Status, " ", l.Attempts, " ", l.HTTPStatus, " ", l.Error.Code, " ", l.Error.Retryable), want)
	}
	equal(t, "requests", s.requests(), 7)

	// Result lines are input.
	again := h.command("run", "--accept-status", "403,5xx")
	again.cmd.Stdin = strings.NewReader(h.run(0, "results", "last", "--status", "failed").stdout.String())
	equal(t, "accepted", eachOnce(t, again.start().exits(0).lines(), 2)[1].HTTPStatus, 500)
}

func TestCredentialsGoOnlyWhereTheyBelong(t *testing.T) {
	h := newHome(t)
	echo := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprint(w, r.Header.Get("X-Api-Key"), "|", r.Header.Get("Accept-Language"))
	}
	ours, other := newSite(t, echo), newSite(t, echo)
	command := []string{"run", ours.URL, other.URL, "--ordered", "-H", "@" + h.write("headers", "x-api-key: hunter2", "Accept-Language: de")}
	h.run(2, command...).says("--header-host")
	lines := h.run(0, append(command, "--header-host", ours.Listener.Addr().String())...).lines()
	equal(t, "the named host", lines[0].Result.Markdown, "hunter2|de")
	equal(t, "the other host", lines[1].Result.Markdown, "|de")

	item := `{"url": %q, "header_hosts": [%q]}`
	h.write("items.jsonl", fmt.Sprintf(item, ours.URL, other.URL), fmt.Sprintf(item, other.URL, other.URL))
	lines = h.run(0, "run", "items.jsonl", "--ordered", "-H", "@headers", "--header-host", ours.URL).lines()
	equal(t, "by the items' own hosts", lines[0].Result.Markdown+" "+lines[1].Result.Markdown, "|de hunter2|de")

	withPassword := strings.Replace(ours.URL, "//", "//me:hunter2@", 1)
	shown := h.run(0, "run", withPassword).stdout.String() + h.run(0, "list", "--json").stdout.String()
	if strings.Contains(shown, "hunter2") {
		t.Errorf("a secret is shown: %s", shown)
	}
}

func TestAFlagBeatsAVariableWhichBeatsTheConfigFile(t *testing.T) {
	h := newHome(t)
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.UserAgent()) })
	agent := func(flags ...string) line { return h.run(0, append([]string{"run", s.URL}, flags...)...).lines()[0] }
	h.write("config/sheaf/config.toml", `user_agent = "file"`, `fetch_price = 0.25`, `timeout = "5s"`)
	equal(t, "config", agent().Result.Markdown, "file")
	equal(t, "price", agent().Credits, 250_000)
	h.env = append(h.env, "SHEAF_USER_AGENT=variable")
	equal(t, "variable", agent().Result.Markdown, "variable")
	equal(t, "flag", agent("--user-agent", "flag").Result.Markdown, "flag")

	h.run(2, "run", s.URL, "--config", h.write("bad.toml", "per_hosts = 2")).says("bad.toml", `did you mean "per_host"?`)
	h.env = append(h.env, "SHEAF_CONCURENCY=2")
	h.run(2, "run", s.URL).says("did you mean SHEAF_CONCURRENCY?")
}

func TestASitemapIsFollowedThroughItsIndexUnderRobots(t *testing.T) {
	h := newHome(t)
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		origin := "http://" + r.Host
		switch r.URL.Path {
		case "/robots.txt":
			fmt.Fprint(w, "User-agent: *\nDisallow: /private")
		case "/sitemap.xml":
			fmt.Fprintf(w, "<sitemapindex><sitemap><loc>%s/pages.xml</loc></sitemap></sitemapindex>", origin)
		case "/pages.xml":
			fmt.Fprintf(w, "<urlset><url><loc>%[1]s/a</loc></url><url><loc>%[1]s/private</loc></url><url><loc>%[1]s/a</loc></url></urlset>", origin)
		default:
			servePage(w, r)
		}
	})
	lines := eachOnce(t, h.run(3, "run", "--sitemap", s.URL+"/sitemap.xml").lines(), 2)
	equal(t, "first", lines[0].Status, "succeeded")
	equal(t, "second", lines[1].Error.Code, "ERR::SECURITY::ROBOTS_BLOCKED")
	equal(t, "requests for robots.txt", s.hitsOn("/robots.txt"), 1)
	equal(t, "requests for the private page", s.hitsOn("/private"), 0)
}

func TestAStreamGivesResultsBeforeStdinEnds(t *testing.T) {
	h := newHome(t)
	s := newSite(t, nil)
	p := h.command("run", "--stream", "--dedupe")
	stdin, err := p.cmd.StdinPipe()
	must(t, err)
	p.start()
	for i, entry := range []string{s.URL + "/0", "not a url", s.URL + "/2\n" + s.URL + "/0"} {
		_, err := io.WriteString(stdin, entry+"\n")
		must(t, err)
		eventually(t, "its result is out", func() bool { return strings.Count(p.stdout.String(), "\n") == i+1 })
	}
	stdin.Close()
	equal(t, "skipped", eachOnce(t, p.exits(3).lines(), 3)[1].Status, "skipped")
	equal(t, "status", h.status("last").Status, "completed")
}

func TestAStreamThatIsCutOffNeverPassesForWhole(t *testing.T) {
	h := newHome(t)
	s := newSite(t, nil)
	broken := h.command("run", "--stream", "--ordered")
	broken.cmd.Stdin = strings.NewReader(`["` + s.URL + `", "htt`)
	equal(t, "the last result", eachOnce(t, broken.start().exits(3).lines(), 2)[1].Status, "skipped")

	p := h.command("run", "--stream", "--quiet")
	stdin, err := p.cmd.StdinPipe()
	must(t, err)
	defer stdin.Close()
	fmt.Fprintln(stdin, s.URL)
	p.start()
	eventually(t, "its result is out", func() bool { return p.stdout.String() != "" })
	if p.cmd.Process.Signal(os.Interrupt) != nil {
		t.Skip("this system has no signals")
	}
	p.exits(130)
	eachOnce(t, h.run(0, "resume", "last").lines(), 1)
}

func TestTheSummaryNamesDoubtfulSuccesses(t *testing.T) {
	h := newHome(t)
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/login" {
			servePage(w, r)
		} else {
			http.Redirect(w, r, "/login?next="+r.URL.Path, http.StatusFound)
		}
	})
	p := h.run(0, "run", h.write("urls.txt", s.urls(5)...), "--extract", "title=h1", "--extract", "price=.price")
	p.says(`the field "price" matched on no page`, "5 URLs ended at "+s.URL+"/login;")
	equal(t, "data", string(p.lines()[0].Result.Data), `{"title":"Page login","price":null}`)
	equal(t, "code", h.run(3, "run", s.URL, "--require", ".price").lines()[0].Error.Code, "ERR::EXTRACT::FAILED")
}

func TestConvertAndResultsDeriveFormatsWithoutFetching(t *testing.T) {
	h := newHome(t)
	h.write("page.html", `<h1>Tea</h1><a href="/more">More</a>`)
	equal(t, "markdown", h.run(0, "convert", "page.html", "--url", "https://shop.example/").stdout.String(), "# Tea\n\n[More](https://shop.example/more)\n")
	equal(t, "fields", h.run(0, "convert", "page.html", "--extract", "name=h1").stdout.String(), `{"name":"Tea"}`+"\n")
	h.run(3, "convert", "page.html", "--require", "table")
	equal(t, "database made", exists(h.db()), false)

	s := newSite(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, "<meta charset=windows-1252><h1>Caf\xe9</h1><p>Open daily.</p>")
	})
	h.run(0, "run", s.URL, "-f", "html")
	derived := h.run(0, "results", "last", "-f", "markdown", "--extract", "name=h1").lines()[0].Result
	equal(t, "derived", derived.Markdown+derived.HTML+string(derived.Data), "# Café\n\nOpen daily."+`{"name":"Café"}`)
	equal(t, "requests", s.requests(), 1)
	h.run(0, "run", s.URL)
	h.run(4, "results", "last", "-f", "text").says("did not store html")
}
