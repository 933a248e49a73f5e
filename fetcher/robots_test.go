package fetcher

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

func TestRobotsRulesFollowTheRFC(t *testing.T) {
	const agent = "Mozilla/5.0 (compatible; tidebot/2.0)"
	for _, c := range []struct{ file, allowed, disallowed string }{
		{"Disallow: /stray\nUser-agent: *\nDisallow: /a # why\nCrawl-delay: soon\n<br>", "/stray /b /A", "/a /ab/c"},
		{"\ufeffUSER-AGENT: *\rdisallow: /\rallow: /open", "/open/1 /robots.txt", "/ /closed"},
		{"User-agent: *\nDisallow: /p\nAllow: /p\nAllow: /q\nDisallow: /q/r", "/p /q/s", "/q/r"},
		{"User-agent: *\nDisallow: /*.pdf$\nDisallow: /*?*sort=\nDisallow: /end$", "/a.pdf?x /sort= /ends", "/a.pdf /a.pdf.pdf /l?a&sort=1 /end"},
		{"User-agent: *\nDisallow: /\n\nUser-agent: other\nUser-agent: Sheaf\nDisallow:", "/a", ""},
		{"User-agent: TideBot/1\nDisallow: /a\nUser-agent: *\nDisallow: /b\nUser-agent: sheaf\nDisallow: /c", "/b", "/a /c"},
		{"User-agent: other\nDisallow: /", "/a", ""},
		{"User-agent: *\nDisallow: /café\nDisallow: /%7euser\nDisallow: /a%2fb", "/a/b", "/caf%c3%a9 /~user /a%2Fb"},
	} {
		rules := parseRobots(c.file, agent)
		for targets, want := range map[string]bool{c.allowed: true, c.disallowed: false} {
			for target := range strings.FieldsSeq(targets) {
				if rules.allows(target) != want {
					t.Errorf("%q: %s: want %v", c.file, target, want)
				}
			}
		}
	}
}

func TestRobotsIsReadOnceAndHoldsForRedirects(t *testing.T) {
	r := newRig(t)
	r.settings.Robots = true
	var reads atomic.Int64
	server := r.serve(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/robots.txt" {
			reads.Add(1)
			say("User-agent: *\nCrawl-delay: 1.5\nDisallow: /private")(w, req)
		} else {
			secrets(w, req)
		}
	})
	if step := expect(r, server.URL, "|||"); step.CrawlDelay != 1500*time.Millisecond {
		t.Errorf("the delay is %v", step.CrawlDelay)
	}
	expect(r, server.URL+"/?/private", job.CodeRobotsBlocked)
	if reads.Load() != 1 {
		t.Errorf("robots.txt was read %d times", reads.Load())
	}
}

func TestAMissingRobotsAllowsAllAndAnUnreadableOneNothing(t *testing.T) {
	r := newRig(t)
	r.settings.Robots = true
	for status, want := range map[int]job.Code{404: "page", 403: "page", 429: job.CodeRateLimited, 501: job.CodeHTTPStatus, 503: job.CodeHTTPStatus} {
		expect(r, r.serve(func(w http.ResponseWriter, req *http.Request) {
			if req.URL.Path == "/robots.txt" {
				w.WriteHeader(status)
			}
			say("page")(w, req)
		}).URL, want)
	}
}
