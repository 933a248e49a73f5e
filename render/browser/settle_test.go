package browser

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/sheaf/sheaf/batch/job"
)

// menu makes a page show something from the start, so that it gets none of the patience that a blank one does.
const menu = "<nav>Home, Timetable, Fares</nav>"

func serveSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	if conn.Write(r.Context(), websocket.MessageText, []byte("late")) == nil {
		<-conn.CloseRead(r.Context()).Done()
	}
}

func TestLateContentIsNotMissed(t *testing.T) {
	r := newRig(t)
	pages := map[string]string{}
	for name, script := range map[string]string{
		"slow-request":  `fetch("/after/4s").then(r => r.text()).then(say)`,
		"slow-body":     `fetch("/drip").then(r => r.text()).then(say)`,
		"xhr":           `const x = new XMLHttpRequest; x.onload = () => say(x.responseText); x.open("GET", "/after/300ms"); x.send()`,
		"timer":         `setTimeout(say, 2000, "late")`,
		"timer-as-code": `setTimeout('say("late")', 400)`,
		"chain":         `(async () => { for (const n of [1, 2, 3, 4]) { await new Promise(r => setTimeout(r, 200)); await fetch("/after/" + n + "0ms") } say("late") })()`,
		"countdown":     `let n = 10; const i = setInterval(() => { if (--n == 0) { clearInterval(i); say("late") } }, 30)`,
		"frames":        `let n = 5; (function next() { --n ? requestAnimationFrame(next) : say("late") })()`,
		"module":        `import("/module.js").then(m => say(m.word))`,
		"websocket":     `new WebSocket("ws://" + location.host + "/socket").onmessage = e => say(e.data)`,
		"tasks":         `const c = new MessageChannel, end = Date.now() + 400; c.port1.onmessage = () => Date.now() < end ? c.port2.postMessage(0) : say("late"); c.port2.postMessage(0)`,
		"observer":      `new IntersectionObserver(() => fetch("/after/50ms").then(r => r.text()).then(say)).observe(document.body)`,
	} {
		pages["/"+name] = menu + "<script>" + script + "</script>"
	}
	pages["/long-timer-on-a-blank-page"] = `<p>Loading…</p><script>setTimeout(say, 4500, "late")</script>`
	s := newSite(t, pages)
	s.answer("/module.js", 200, `export const word = "late"`, "Content-Type", "text/javascript")
	s.HandleFunc("/socket", serveSocket)
	s.HandleFunc("/drip", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Content-Type", "application/json")
		w.(http.Flusher).Flush()
		if sleep(r.Context(), 4*time.Second) == nil {
			fmt.Fprint(w, "late")
		}
	})
	var checks []func()
	for path := range pages {
		checks = append(checks, func() { r.load(s.URL+path, "").shows("said:late") })
	}
	together(checks...)
}

func TestRestlessPagesReturn(t *testing.T) {
	r := newRig(t)
	other := newSite(t, nil)
	other.answer("/beacon", 200, "GIF89a", "Cache-Control", "no-store")
	s := newSite(t, map[string]string{
		"/poll":   menu + `<script>setInterval(() => fetch("/after/20ms?t=" + Date.now()).then(() => say("polled")), 50)</script>`,
		"/count":  menu + `<script>(async () => { for (let n = 0; ; n++) { await fetch("/after/20ms?n=" + n); say("polled") } })()</script>`,
		"/clock":  menu + `<b></b><script>setInterval(() => document.querySelector("b").textContent = Date.now(), 5)</script>`,
		"/frames": menu + `<script>(function next() { requestAnimationFrame(next) })()</script>`,
		"/hangs":  menu + `<script>fetch("/after/1h")</script>`,
		"/unread": menu + `<script>fetch("/beacon"); fetch("` + other.URL + `/beacon", {mode: "no-cors"})</script>`,
		"/blank":  `<script>fetch("/after/1h")</script>`,
		"/broken": `<script>fetch("/down").then(r => r.json()).then(say)</script>`,
		"/empty":  ``,
	})
	s.answer("/beacon", 200, "counted", "Cache-Control", "no-store")
	s.answer("/down", 503, "")
	const short = `"timeout": 8000`
	together(
		func() { r.load(s.URL+"/poll", "").shows("said:polled") },
		func() { r.load(s.URL+"/count", short).shows("said:polled") },
		func() { r.load(s.URL+"/clock", "").shows("Fares") },
		func() { r.load(s.URL+"/frames", "").shows("Fares") },
		func() { r.load(s.URL+"/hangs", short).shows("Fares").warns("still loading") },
		func() {
			if got := r.load(s.URL+"/unread", "").shows("Fares"); got.Response != nil {
				equal(t, "warnings", fmt.Sprint(got.Response.Warnings), "[]")
			}
		},
		func() { r.load(s.URL+"/blank", `"timeout": 5000`).fails(job.CodeTimeout, true, "5s") },
		func() { r.load(s.URL+"/broken", "").fails(job.CodeRenderFailed, true, "/down answered 503") },
		func() { r.load(s.URL+"/empty", "").shows().warns("shows no content") },
	)
}

func TestWaits(t *testing.T) {
	r := newRig(t)
	s := newSite(t, map[string]string{"/": menu + `<script>setTimeout(say, 4000, "late")</script>`})
	s.answer("/missing", 404, "<p>No such page</p>", "Content-Type", "text/html")
	together(
		func() { r.load(s.URL, `"wait_for": "p"`).shows("said:late") },
		func() { r.load(s.URL, `"wait": 4500`).shows("said:late") },
		func() {
			got := r.load(s.URL, `"wait_for": ".never", "timeout": 6000`).fails(job.CodeTimeout, true, `nothing matched ".never"`)
			equal(t, "contact", got.Contact, job.Answered)
		},
		func() {
			r.load(s.URL, `"wait_for": "p["`).fails(job.CodeInvalidRules, false, "not a valid CSS selector")
		},
		func() {
			r.load(s.URL, `"wait": 5000, "timeout": 5000`).fails(job.CodeRenderFailed, false, "raise --timeout")
		},
		func() { r.load(s.URL+"/missing", `"wait_for": ".never"`).shows("No such page") },
	)
}
