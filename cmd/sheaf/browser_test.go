//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sheaf/sheaf/render/browser"
)

func newBrowserHome(t *testing.T) *home {
	if failure := browser.New(nil, browser.Options{}).Available(); failure != nil && os.Getenv("CI") == "true" {
		t.Fatal(failure)
	} else if failure != nil {
		t.Skip("no Chrome, Chromium or Edge is installed")
	}
	return newHome(t)
}

// serveApps gives shells under /app, whose content is "Tide N", and plain pages elsewhere.
func serveApps(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html")
	switch kind, n, _ := strings.Cut(r.URL.Path[1:], "/"); kind {
	case "app":
		fmt.Fprintf(w, `<div id="root"></div><script>fetch("/data/%s").then(r => r.text()).then(t => root.innerHTML = t)</script>`, n)
	case "data":
		fmt.Fprintf(w, `<h1>Tide %s</h1><button onclick="this.outerHTML = 'High ' + 'water'">More</button>`, n)
	case "moved":
		fmt.Fprint(w, `<script>location.href = "/app/9"</script>`)
	case "loop":
		fmt.Fprint(w, `<script>const x = new XMLHttpRequest; x.open("GET", "/looping", false); x.send(); for (;;);</script>`)
	case "file":
		w.Header().Set("Content-Type", "text/csv")
		w.Header().Set("Content-Disposition", "attachment")
		fmt.Fprint(w, "tide,height")
	default:
		servePage(w, r)
	}
}

// browsers counts the living processes that were started in the home's folders.
func (h *home) browsers() (n int) {
	paths, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range paths {
		folder, _ := os.Readlink(path + "/cwd")
		arguments, _ := os.ReadFile(path + "/cmdline")
		if strings.Contains(folder+string(arguments), h.path("sheaf-browser-")) {
			n++
		}
	}
	return n
}

func (h *home) profiles() int {
	folders, _ := filepath.Glob(h.path("sheaf-browser-*"))
	return len(folders)
}

func TestAutoUsesTheBrowserOnlyForShells(t *testing.T) {
	h, s := newBrowserHome(t), newSite(t, serveApps)
	lines := eachOnce(t, h.run(0, "run", "-f", "text", s.URL+"/0", s.URL+"/app/1", s.URL+"/moved").lines(), 3)
	for i, want := range []struct {
		text, url string
		credits   int
	}{{"Page 0", "/0", 1e6}, {"Tide 1", "/app/1", 3e6}, {"Tide 9", "/app/9", 3e6}} {
		equal(t, want.text+" is in "+lines[i].Result.Text, strings.Contains(lines[i].Result.Text, want.text), true)
		equal(t, "final URL", lines[i].FinalURL, s.URL+want.url)
		equal(t, "credits", lines[i].Credits, want.credits)
		equal(t, "attempts", lines[i].Attempts, 1)
	}
	equal(t, "profiles left", h.profiles(), 0)
	eventually(t, "no browser is left", func() bool { return h.browsers() == 0 })
}

func TestBrowserSettingsFromTheCommandLine(t *testing.T) {
	h, s := newBrowserHome(t), newSite(t, serveApps)
	actions := h.write("actions.json", `[{"type": "click", "selector": "button"}]`)
	p := h.run(0, "run", "-f", "text,screenshot", "--actions", "@"+actions, "--wait-for", "h1", "--wait", "10ms", "--block", "fonts", s.URL+"/app/1")
	var got struct {
		Engine string
		Result struct {
			Text       string
			Screenshot []byte
		}
	}
	must(t, json.Unmarshal([]byte(p.stdout.String()), &got))
	equal(t, "engine", got.Engine, "browser")
	equal(t, "the click's text is in "+got.Result.Text, strings.Contains(got.Result.Text, "High water"), true)
	picture, err := png.DecodeConfig(bytes.NewReader(got.Result.Screenshot))
	must(t, err)
	equal(t, "width", picture.Width, 1280)

	file := h.run(0, "run", "-f", "text", "--render", "always", s.URL+"/file").lines()[0]
	equal(t, "a download", file.Result.Text, "tide,height")
}

func TestShellWithoutABrowserKeepsWhatWasFetched(t *testing.T) {
	h, s := newHome(t), newSite(t, serveApps)
	p := h.run(3, "run", "-f", "html", "--browser", h.path("none"), s.URL+"/0", s.URL+"/app/1").says("--browser")
	lines := eachOnce(t, p.lines(), 2)
	equal(t, "plain page", lines[0].Status, "succeeded")
	equal(t, "code", lines[1].Error.Code, "ERR::ENGINE::UNAVAILABLE")
	equal(t, "the shell is kept", strings.Contains(lines[1].Result.HTML, `id="root"`), true)
}

func TestNoBrowserOutlivesSheaf(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"Ctrl-C": syscall.SIGINT, "kill": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			h, s := newBrowserHome(t), newSite(t, serveApps)
			p := h.start(append([]string{"run", "--timeout", "10m", s.URL + "/loop"}, s.urls(50)...)...)
			eventually(t, "the plain pages are out while a tab loops", func() bool {
				return s.hitsOn("/looping") > 0 && strings.Count(p.stdout.String(), "\n") == 50
			})
			equal(t, "a browser runs", h.browsers() > 0, true)
			// The first Ctrl-C waits for the page, which never ends.
			eventually(t, "sheaf has ended", func() bool { return p.cmd.Process.Signal(signal) != nil })
			p.wait()
			eventually(t, "no browser is left", func() bool { return h.browsers() == 0 })

			h.run(0, "run", s.URL+"/app/1")
			equal(t, "profiles left", h.profiles(), 0)
		})
	}
}

func TestTheBrowserGetsTheFragmentAndADownloadIsFetchedOnce(t *testing.T) {
	h, files := newBrowserHome(t), newSite(t, serveApps)
	app := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<html><div id="root"></div><script>root.innerText = "View " + location.hash</script>`)
	}))
	defer app.Close()
	h.write("trusted.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: app.Certificate().Raw})))
	h.env = append(h.env, "SSL_CERT_FILE="+h.path("trusted.pem"))
	lines := h.run(0, "run", "-f", "text", "--render", "always", "--ordered", "-c", "1", app.URL+"/#/a", app.URL+"/#/b", files.URL+"/file").lines()
	equal(t, "texts", lines[0].Result.Text+", "+lines[1].Result.Text+", "+lines[2].Result.Text, "View #/a, View #/b, tide,height")
	equal(t, "the download's price", lines[2].Credits, 1e6)
	equal(t, "requests for the download", files.hitsOn("/file"), 1)
}

func TestABudgetHoldsWhenPagesMoveToTheBrowser(t *testing.T) {
	h, s := newBrowserHome(t), newSite(t, serveApps)
	urls := []string{s.URL + "/app/1", s.URL + "/app/2", s.URL + "/app/3"}
	lines := h.run(3, "run", h.write("urls.txt", urls...), "--credit-budget", "7").lines()
	equal(t, "succeeded", countStatus(eachOnce(t, lines, 3), "succeeded"), 2)
	equal(t, "credits", h.status("last").Progress.Credits, 6)
	equal(t, "below the browser's price", h.run(0, "run", urls[0], "--max-cost", "2").lines()[0].Credits, 1e6)
}

func TestEachBadHostEndsInItsCodeInTheBrowser(t *testing.T) {
	meetBadHosts(t, newBrowserHome(t), effort(8, 99), "--render", "always")
}

func TestAnOutageCostsNoItemInTheBrowser(t *testing.T) {
	if effort(true, false) {
		t.Skip("set LONG=1")
	}
	h, urls := newBrowserHome(t), []string{}
	for _, how := range downfalls() {
		urls = append(urls, newEstate(t, how, 1).failsAfter(3, outageLength()).urls(20, "/old")...)
	}
	allSucceed(t, "the browser", h.scrape("browser", urls, "--render", "always"), len(urls))
}

func TestAPageWhoseDataFailsIsLoadedAgain(t *testing.T) {
	var s *site
	h := newBrowserHome(t)
	s = newSite(t, func(w http.ResponseWriter, r *http.Request) {
		kind, fault, _ := strings.Cut(r.URL.Path[1:], "/")
		hits := s.hitsOn(r.URL.Path)
		switch {
		case kind == "app":
			w.Header().Set("Content-Type", "text/html")
			if fault != "throttled" {
				fmt.Fprint(w, "<p>", strings.Repeat("The ferry leaves at nine. ", 20), "</p>")
			}
			fmt.Fprintf(w, `<div id="root"></div><script>fetch("/data/%s").then(r => r.text()).then(t => root.innerHTML = t)</script>`, fault)
		case fault == "throttled" && hits == 1:
			w.WriteHeader(http.StatusTooManyRequests)
		case fault == "once" && hits == 1, fault == "always":
			w.WriteHeader(http.StatusBadGateway)
		case fault == "cut" && hits == 1:
			serveBytes("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nhalf")(w, r)
		default:
			fmt.Fprint(w, "High water")
		}
	})
	p := h.run(0, "run", "-f", "text", "--render", "always", s.URL+"/app/always", s.URL+"/app/once", s.URL+"/app/cut", s.URL+"/app/throttled")
	for i, l := range eachOnce(t, p.lines(), 4) {
		equal(t, l.URL+" is whole", strings.Contains(l.Result.Text, "High water"), i > 0)
	}
	equal(t, "tries at data that never comes", s.hitsOn("/data/always"), 2)
	equal(t, "warnings", strings.Count(p.stdout.String(), "may be missing"), 1)
}
