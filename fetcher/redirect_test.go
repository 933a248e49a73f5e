package fetcher

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/batch/job"
)

// secrets redirects to its query, or else shows the credentials that it got.
func secrets(w http.ResponseWriter, r *http.Request) {
	if r.URL.RawQuery != "" {
		w.Header().Set("Location", r.URL.RawQuery)
		w.WriteHeader(http.StatusFound)
		return
	}
	_, password, _ := r.BasicAuth()
	fmt.Fprint(w, r.Header.Get("X-Api-Key"), "|", r.Header.Get("Cookie"), "|", password, "|", r.Referer())
}

func TestHeadersAndPasswordsStayWithTheirOrigin(t *testing.T) {
	r := newRig(t)
	r.settings.Headers = job.Headers{"X-Api-Key": "key", "Cookie": "a=1"}
	own, other := r.serve(secrets), r.serve(secrets)
	start := strings.Replace(own.URL, "//", "//me:p%40ss@", 1) + "/?"
	expect(r, start+"/next", "key|a=1|p@ss|")
	if step := expect(r, start+other.URL, "|||"); step.Response.URL.String() != other.URL+"/" {
		t.Errorf("the final URL is %s", step.Response.URL)
	}
}

func TestOnlyAnUpgradeOnStandardPortsKeepsAnOrigin(t *testing.T) {
	for _, c := range []struct {
		from, to string
		own      bool
	}{
		{"http://a.test/", "https://a.test/", true},
		{"https://a.test/", "http://a.test/", false},
		{"http://a.test:8080/", "https://a.test:8080/", false},
		{"https://a.test/", "https://www.a.test/", false},
	} {
		from, _ := job.ParseURL(c.from)
		to, _ := job.ParseURL(c.to)
		if isOwnOrigin(from, to) != c.own {
			t.Errorf("from %s to %s: want %v", c.from, c.to, c.own)
		}
	}
}

func TestACookieSetOnTheWayIsSentBackAndThenForgotten(t *testing.T) {
	r := newRig(t)
	r.settings.Headers = job.Headers{"Cookie": "seen=no; user=1"}
	server := r.serve(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/gate" && !strings.Contains(req.Header.Get("Cookie"), "seen=yes") {
			http.SetCookie(w, &http.Cookie{Name: "seen", Value: "yes", Path: "/"})
			http.Redirect(w, req, "/gate", http.StatusFound)
			return
		}
		fmt.Fprint(w, req.Header.Get("Cookie"))
	})
	expect(r, server.URL+"/gate", "user=1; seen=yes")
	expect(r, server.URL+"/other", "seen=no; user=1")
}

func TestOddLocationsAreFollowedAndTheFinalStatusCounts(t *testing.T) {
	r := newRig(t)
	server := r.serve(func(w http.ResponseWriter, req *http.Request) {
		if location := map[string]string{"/percent": "/?wool=100%", "/latin1": "/caf\xe9", "/limited": "/429"}[req.URL.Path]; location != "" {
			w.Header().Set("Location", location)
			w.WriteHeader(http.StatusMovedPermanently)
		} else if req.URL.Path == "/429" {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprint(w, req.RequestURI)
	})
	expect(r, server.URL+"/percent", "/?wool=100%")
	expect(r, server.URL+"/latin1", "/caf%E9")
	if step := expect(r, server.URL+"/limited", job.CodeRateLimited); step.Contact != job.Throttled || step.Response.Status != 429 {
		t.Errorf("got contact %v and status %d", step.Contact, step.Response.Status)
	}
}
