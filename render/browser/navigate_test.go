package browser

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

func TestStatusAndURLAreTheLastDocuments(t *testing.T) {
	r := newRig(t)
	s := newSite(t, map[string]string{
		"/script":  `<script>location.replace("/moved")</script>`,
		"/timer":   menu + `<script>setTimeout(() => location = "/moved", 300)</script>`,
		"/meta":    menu + `<meta http-equiv="refresh" content="1; url=/moved">`,
		"/refused": `<script>location = "/busy"</script>`,
		"/away":    `<script>location = "http://gone.test/"</script>`,
		"/forever": `<script>location.reload()</script>`,
		"/blank":   `<script>location = "about:blank"</script>`,
		"/router":  `<script>history.replaceState(null, "", "/router/home"); say("at " + location.pathname)</script>`,
		"/hash":    `<script>say(location.hash)</script>`,
		"/cookie":  `<script>if (document.cookie) say(document.cookie); else { document.cookie = "seen=1"; location.reload() }</script>`,
	})
	s.answer("/moved", 302, "", "Location", "/missing", "Set-Cookie", "hop=1")
	s.answer("/circle", 302, "", "Location", "/circle")
	s.answer("/missing", 404, say+"<body><script>say(document.cookie)</script>", "Content-Type", "text/html")
	s.answer("/busy", 429, "", "Retry-After", "7")
	for _, path := range []string{"/moved", "/script", "/timer", "/meta"} {
		if got := r.load(s.URL+path, "").shows("said:hop=1"); got.Response != nil {
			equal(t, path+": status", got.Response.Status, 404)
			equal(t, path+": URL", got.Response.URL.String(), s.URL+"/missing")
		}
	}
	for _, path := range []string{"/busy", "/refused"} {
		got := r.load(s.URL+path, "").fails(job.CodeRateLimited, true, "429")
		equal(t, "contact", got.Contact, job.Throttled)
		equal(t, "Retry-After", got.RetryAfter, 7*time.Second)
	}
	equal(t, "contact with the item's host", r.load(s.URL+"/away", "").fails(job.CodeDNSFailed, false, "gone.test").Contact, job.Answered)
	equal(t, "contact", r.load("http://gone.test/", "").fails(job.CodeDNSFailed, false, "gone.test").Contact, job.Unreachable)
	r.load(s.URL+"/missing", `"accept_status": ["2xx"]`).fails(job.CodeHTTPStatus, false, "404")
	r.load(s.URL+"/circle", "").fails(job.CodeTooManyRedirects, false, "")
	r.load(s.URL+"/forever", "").fails(job.CodeTooManyRedirects, false, "")
	r.load(s.URL+"/blank", "").fails(job.CodeRenderFailed, false, "about:")
	r.load(s.URL+"/cookie", "").shows("said:seen=1")
	equal(t, "cookie", s.header("/cookie", "Cookie"), "seen=1")
	if got := r.load(s.URL+"/router", "").shows("said:at /router/home"); got.Response != nil {
		equal(t, "URL", got.Response.URL.Target, "/router/home")
	}
	r.load(s.URL+"/hash#/one", "").shows("said:#/one")
	r.load(s.URL+"/hash#/two", "").shows("said:#/two")
}

func TestWhatIsNoPageNeverShowsTheLastOne(t *testing.T) {
	r := newRig(t)
	s := newSite(t, map[string]string{
		"/page":     `<script>say("page")</script>`,
		"/to-file":  `<script>location = "/file"</script>`,
		"/offers":   menu + `<script>location = "/file"</script>`,
		"/to-empty": menu + `<script>location = "/empty"</script>`,
		"/to-json":  menu + `<script>location = "/json"</script>`,
	})
	s.answer("/empty", 204, "")
	s.answer("/file", 200, "a,b", "Content-Type", "text/html", "Content-Disposition", "attachment; filename=x.csv")
	s.answer("/json", 200, `{"a":1}`, "Content-Type", "application/json")
	s.answer("/mislabelled", 200, `{"a":1}`, "Content-Type", "text/html")
	s.HandleFunc("/cut", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "1000")
		fmt.Fprint(w, "<h1>The start")
	})
	for _, path := range []string{"/empty", "/file", "/json", "/mislabelled"} {
		r.load(s.URL+"/page", "").shows("said:page")
		equal(t, path+" is to be fetched plainly", r.load(s.URL+path, "").lacks("said").Plain, true)
	}
	r.load(s.URL+"/cut", "").fails(job.CodeConnectionReset, true, "before its answer was complete").lacks("said")
	equal(t, "file", r.load(s.URL+"/to-file", "").shows().html, "a,b")
	equal(t, "JSON", r.load(s.URL+"/to-json", "").shows().html, `{"a":1}`)
	r.load(s.URL+"/offers", "").shows("Fares").warns("download")
	r.load(s.URL+"/to-empty", "").shows("Fares")
	r.load(s.URL+"/page", "").shows("said:page")
}

func TestLimitsOfAPlainFetchHold(t *testing.T) {
	r := newRig(t)
	s := newSite(t, map[string]string{
		"/large":   strings.Repeat("tide ", 1000),
		"/grows":   `<script>say("é".repeat(1500))</script>`,
		"/open":    menu,
		"/private": menu,
		"/leads":   `<script>location = "/private"</script>`,
	})
	s.answer("/robots.txt", 200, "User-agent: *\nDisallow: /private\nCrawl-delay: 2")
	r.load(s.URL+"/large", `"max_page_bytes": 2000`).fails(job.CodeTooLarge, false, "")
	r.load(s.URL+"/grows", `"max_page_bytes": 2000`).fails(job.CodeTooLarge, false, "")
	equal(t, "contact", r.load(s.URL+"/after/1h", `"timeout": 1000`).fails(job.CodeTimeout, true, "1s").Contact, job.Silent)

	first := r.load(s.URL+"/open", `"robots": true`)
	equal(t, "robots.txt is a step of its own", first.More && first.CrawlDelay == 2*time.Second, true)
	equal(t, "delay", r.load(s.URL+"/open", `"robots": true`).shows("Fares").CrawlDelay, 2*time.Second)
	r.load(s.URL+"/private", `"robots": true`).fails(job.CodeRobotsBlocked, false, "")
	r.load(s.URL+"/leads", `"robots": true`).fails(job.CodeRobotsBlocked, false, "")
	equal(t, "requests for the disallowed page", s.hitsOn("/private"), 0)
}
