package browser

import (
	"fmt"
	"html"
	"net/http"
	"testing"

	"github.com/sheaf/sheaf/batch/job"
)

func TestActions(t *testing.T) {
	r := newRig(t)
	s := newSite(t, map[string]string{
		"/form": `<form method="post" action="/sent">Search <input name="q"><select name="size"><option>S<option value="l">Large</select><button>Go</button></form>`,
		"/more": menu + `<button hidden>More</button><button id="b">More</button><div style="position: fixed; inset: 0" id="cover" hidden></div><script>let n = 0;
			b.onclick = e => { if (++n == 3) b.remove(); fetch("/after/50ms").then(() => say(n + " " + e.isTrusted)) };
			b.onmouseover = () => say("hovered")</script>`,
		"/feed": `<div style="height: 2000px">Feed</div><script>let n = 0; onscroll = () => {
			if (scrollY + innerHeight >= document.body.scrollHeight) fetch("/after/50ms").then(() => { say("page " + ++n); document.body.lastChild.style.height = "2000px" }) }</script>`,
		"/link": `<a href="/more" target="_blank">Open</a>`,
	})
	s.HandleFunc("POST /sent", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<html><p>%s in %s</p>", html.EscapeString(r.FormValue("q")), r.FormValue("size"))
	})
	do := func(path, actions string) result { return r.load(s.URL+path, `"actions": [`+actions+`]`) }
	const fill = `{"type": "fill", "selector": "[name=\"q\"]", "value": "\"); é\\"}, {"type": "select", "selector": "select", "value": "Large"}, `
	together(
		func() { do("/form", fill+`{"type": "click", "selector": "button"}`).shows(`"); é\ in l`) },
		func() {
			do("/form", fill+`{"type": "press", "selector": "input", "key": "Enter"}`).shows(`"); é\ in l`)
		},
		func() {
			do("/more", `{"type": "click", "selector": "#b", "times": 9, "optional": true}`).shows("said:1 true", "said:3 true")
		},
		func() { do("/more", `{"type": "hover", "selector": "button"}`).shows("said:hovered").lacks("said:1") },
		func() {
			do("/more", `{"type": "evaluate", "script": "await 0; cover.hidden = false // a comment"}, {"type": "click", "selector": "button"}`).shows("said:1 false")
		},
		func() {
			do("/more", `{"type": "evaluate", "script": "location = '/form'"}, {"type": "wait_for", "selector": "form"}`).shows("Search")
		},
		func() { do("/feed", `{"type": "scroll", "times": 3}`).shows("said:page 3") },
		func() { do("/link", `{"type": "click", "selector": "a"}`).shows("Fares") },
		func() {
			do("/form", `{"type": "evaluate", "script": "nothing.here"}`).fails(job.CodeRenderFailed, false, "action 1 (evaluate) failed: ReferenceError")
		},
		func() {
			do("/form", `{"type": "fill", "selector": "form", "value": "secret"}`).fails(job.CodeRenderFailed, false, "no field")
		},
	)
	r.load(s.URL+"/form", `"timeout": 3000, "actions": [{"type": "wait", "ms": 1}, {"type": "click", "selector": "#no"}]`).
		fails(job.CodeTimeout, true, `action 2 (click): nothing matched "#no"`)
}
