package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/fetcher"
)

func TestOnlyTheCachePassesToTheNextItem(t *testing.T) {
	r := newRig(t)
	s := newSite(t, map[string]string{"/": menu + `<script src="/app.js"></script><script>
		say("[" + document.cookie + (localStorage.last ?? "") + (sessionStorage.last ?? "") + name + "]");
		const store = () => document.cookie = localStorage.last = sessionStorage.last = name = "last=" + location.pathname;
		store(); onpagehide = store;
		indexedDB.open("d").onupgradeneeded = () => say("new database")</script>`})
	s.answer("/app.js", 200, "", "Cache-Control", "max-age=3600", "Content-Type", "text/javascript")
	for i := range 3 {
		r.load(fmt.Sprint(s.URL, "/", i), `"wait_for": "p + p, script + p ~ p"`).shows("said:[]", "said:new database")
	}
	equal(t, "requests for the script", s.hitsOn("/app.js"), 1)
	r.loadFor("another job", r.request(s.URL, "")).shows("said:[]")
	r.load(s.URL, `"headers": {"Authorization": "another user"}`).shows("said:[]")
	equal(t, "requests for the script", s.hitsOn("/app.js"), 3)
	r.EndJob("job")
	_, opened := r.tabs()
	equal(t, "tabs opened", opened, 3)
	eventually(t, "only the other job's tab is left", func() bool {
		open, _ := r.tabs()
		return open == 1
	})
}

func TestPagesAtOnceKeepTheirOwnContent(t *testing.T) {
	r := newRig(t)
	s := newSite(t, map[string]string{"/": `<script>document.cookie = "n=" + location.pathname;
		fetch("/after/" + location.pathname.length % 3 + "0ms").then(() => say(document.cookie + "."))</script>`})
	var checks []func()
	for i := range 40 {
		checks = append(checks, func() { r.load(fmt.Sprint(s.URL, "/", i), "").shows(fmt.Sprint("said:n=/", i, ".")) })
	}
	together(checks...)
	_, opened := r.tabs()
	equal(t, "tabs stay within their limit", opened <= r.Tabs(), true)
}

func TestTroubleCostsOnlyItsOwnItem(t *testing.T) {
	r := newRig(t)
	s := newSite(t, map[string]string{
		"/well":    `<script>say("well")</script>`,
		"/slow":    `<script>fetch("/after/2s").then(() => say("well"))</script>`,
		"/loop":    `<script>for (;;);</script>`,
		"/dialogs": `<script>alert(1); print(); say(confirm("?") + " " + prompt("?")); onbeforeunload = e => e.preventDefault()</script>`,
		"/parting": menu + `<script>onbeforeunload = onpagehide = onunload = () => { for (;;); }; setTimeout(() => { for (;;); }, 600000)</script>`,
		"/waits":   `<script>fetch("/after/1h")</script>`,
	})
	well := func() { r.load(s.URL+"/well", "").shows("said:well") }
	together(
		func() { r.load(s.URL+"/slow", "").shows("said:well") },
		func() {
			equal(t, "contact", r.load(s.URL+"/loop", `"timeout": 4000`).fails(job.CodeTimeout, true, "").Contact, job.Answered)
		},
	)
	r.load(s.URL+"/dialogs", "").shows("said:false null")
	well()
	r.load(s.URL+"/parting", "").shows("Fares")
	well()

	// This is a page that starts to loop after it was read.
	for _, idle := range r.pool.idle {
		_, err := idle.evaluate(t.Context(), `const c = new MessageChannel; c.port1.onmessage = () => { for (;;); }; c.port2.postMessage(0)`)
		must(t, err)
	}
	well()

	for i, harm := range []func(*tab){
		func(tab *tab) { _ = proto.PageCrash{}.Call(tab.caller(tab.alive)) },
		func(tab *tab) { tab.browser.killForTest(t) },
	} {
		together(
			func() {
				r.load(s.URL+"/waits", "").fails(job.CodeRenderFailed, true, []string{"tab crashed", "browser stopped"}[i])
			},
			func() {
				eventually(t, "the page waits", func() bool { return s.hitsOn("/after/1h") > i })
				harm(r.browser().busyTab())
			},
		)
		well()
	}
}

func (b *instance) busyTab() *tab {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, t := range b.tabs {
		if t.visit.Load() != nil {
			return t
		}
	}
	return nil
}

func (b *instance) killForTest(t *testing.T) {
	info, err := proto.SystemInfoGetProcessInfo{}.Call(b.caller(t.Context(), ""))
	must(t, err)
	for _, p := range info.ProcessInfo {
		if p.Type == "browser" {
			process, err := os.FindProcess(p.ID)
			must(t, err)
			must(t, process.Kill())
		}
	}
}

func TestCancellingIsNoVerdict(t *testing.T) {
	r := newRig(t)
	s := newSite(t, map[string]string{"/": `<script>fetch("/after/1h")</script>`})
	for i, address := range []string{s.URL, s.URL + "/after/1h"} {
		ctx, cancel := context.WithCancel(t.Context())
		together(func() {
			step, err := r.Load(ctx, "job", r.request(address, ""))
			equal(t, "the error is the context's, with no failure", errors.Is(err, context.Canceled) && step.Failure == nil, true)
		}, func() {
			eventually(t, "the request is sent", func() bool { return s.hitsOn("/after/1h") > i })
			cancel()
		})
	}
}

func TestIdleBrowserStopsAndLeavesNoFolder(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	stale := filepath.Join(temporary, folderPrefix+"1")
	live, err := newFolder()
	must(t, err)
	must(t, os.MkdirAll(filepath.Join(stale, "profile"), 0o700))
	must(t, os.WriteFile(filepath.Join(stale, "lock"), nil, 0o600))

	r := newRigWith(t, Options{})
	r.pool.lifetime = 100 * time.Millisecond
	s := newSite(t, map[string]string{"/": menu})
	for range 2 {
		r.load(s.URL, "").shows("Fares")
		eventually(t, "only a living owner's folder is left", func() bool {
			left, _ := filepath.Glob(filepath.Join(temporary, "*"))
			return r.browser() == nil && len(left) == 1 && left[0] == live.path
		})
	}
	live.remove()
}

func TestNoBrowser(t *testing.T) {
	f := fetcher.New(fetcher.Options{})
	defer f.Close()
	s := newSite(t, nil)
	t.Setenv("TMPDIR", t.TempDir())
	self, err := os.Executable() // which knows none of a browser's flags
	must(t, err)
	for options, text := range map[Options]string{
		{Path: "/no/such/browser"}:   "--browser names no program",
		{Path: self}:                 "did not start",
		{URL: "127.0.0.1:9222"}:      "--browser-url wants",
		{URL: s.URL + "?token=shhh"}: "404",
	} {
		r := &rig{Engine: New(f, options), t: t}
		if got := r.load(s.URL, "").fails(job.CodeEngineUnavailable, false, text); got.Failure != nil {
			result{t: t, html: got.Failure.Message}.lacks("shhh")
		}
		r.Close()
	}
}

func TestABrowserThatHasWorkedIsWaitedFor(t *testing.T) {
	r, s := newRig(t), newSite(t, map[string]string{"/page": menu})
	r.load(s.URL+"/page", "").shows("Fares")
	start, refusals := r.pool.start, 2
	r.pool.start = func(ctx context.Context) (*instance, error) {
		if refusals--; refusals >= 0 {
			return nil, errors.New("it is restarting")
		}
		return start(ctx)
	}
	r.browser().end(errBrowserGone)
	r.load(s.URL+"/page", "").shows("Fares")
	equal(t, "refusals left", refusals, -1)
}
