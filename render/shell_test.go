package render

import (
	"strings"
	"testing"
	"time"
)

func TestNeedsBrowser(t *testing.T) {
	const app, stats = `<script src="/app.js"></script>`, `<script async src="/stats.js"></script>`
	article := strings.Repeat("<p>The ferry leaves the north pier at nine, weather allowing.</p>", 12)
	menu := "<nav>" + strings.Repeat(`<a href="/timetable">Timetable</a> and `, 80) + "</nav>"
	for name, c := range map[string]struct {
		page string
		want bool
	}{
		"empty mount":                      {`<title>Shop</title>` + app + `<div id="root"></div>`, true},
		"script alone":                     {app, true},
		"notice":                           {`<noscript>You need to enable JavaScript to run this app.</noscript><div id="x"></div>` + app, true},
		"spinner":                          {`<h1>Shop</h1><p>Our range</p><div>Loading products…</div>` + app, true},
		"custom element":                   {`<app-root><div class="spinner"></div></app-root><p>Harbour Ltd</p>` + app, true},
		"menus around nothing":             {menu + `<main> </main><footer>` + article + `</footer>` + app, true},
		"banner and footer around nothing": {`<div class="cookie-bar">` + article + `</div><div id="root"></div><div id="footer">` + article + `</div>` + app, true},
		"heading above a slot":             {`<h1>Offers</h1><ul id="offers"></ul>` + app, true},
		"slot that script fills":           {`<p>Today:</p><div id="tides"></div><script>fill(document.getElementById('tides'))</script>`, true},
		"template":                         {`<div><p>{{ title }}</p></div>` + app, true},
		"meta redirect":                    {`<META HTTP-EQUIV="Refresh" CONTENT="0; URL=/new"><p>Moved.</p>`, true},
		"script redirect":                  {`<p>This page has moved.</p><script>window.location.href = "/new"</script>`, true},
		"timed redirect":                   {`<p>This page has moved.</p><script>setTimeout(() => location.replace("/new"), 500)</script>`, true},
		"form that sends itself":           {`<body onload="document.forms[0].submit()"><form><input type="hidden"></form><p>Signing in.</p>`, true},

		"empty":                  {``, false},
		"blank":                  {`<html><body></body></html>`, false},
		"short":                  {`<p>OK</p>`, false},
		"short with statistics":  {`<h1>Closed</h1><p>Back on Monday.</p><div id="fb-root"></div>` + stats, false},
		"heading alone":          {`<h1>It works</h1>` + stats, false},
		"heading about loading":  {`<h1>Loading docks</h1><p>Two.</p>` + stats, false},
		"picture":                {`<img src="/map.png">` + stats, false},
		"list of links":          {strings.Repeat(`<a href="/f">report-2024.pdf</a>`, 60) + stats, false},
		"data is no script":      {`<script type="application/ld+json">{}</script>`, false},
		"filled mount":           {`<div id="root"><p>Sold out.</p></div>` + app, false},
		"widget beside content":  {`<div id="app"></div>` + article + app, false},
		"content in a wrapper":   {`<div id="app"></div><div class="has-sidebar">` + strings.Repeat(article, 5) + `</div>` + app, false},
		"content in noscript":    {`<div id="app"></div><noscript>` + article + `</noscript>` + app, false},
		"page that reloads":      {`<meta http-equiv="refresh" content="3"><p>All is well.</p>`, false},
		"session that ends":      {`<meta http-equiv="refresh" content="900; url=/out"><p>Hello.</p>`, false},
		"redirect for no script": {`<noscript><meta http-equiv="refresh" content="0; url=/basic"></noscript><p>Hello.</p>`, false},
		"button that leaves":     {`<p>Done.</p><script>function back() { location.href = "/" }</script>`, false},
		"reads its location":     {`<p>Done.</p><script>if (location.href == "/") count()</script>`, false},
		"bot check":              {`<title>Just a moment...</title><script>window._cf_chl_opt = {}</script>`, false},
		"JSON":                   {`{"html": "<script></script>"}`, false},
	} {
		if got := New().NeedsBrowser(htmlPage(c.page)); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

// BenchmarkNeedsBrowser also lists the saved pages that would go to a browser.
func BenchmarkNeedsBrowser(b *testing.B) {
	pages, r := corpus(b), New()
	var spent time.Duration
	var shells []string
	count := 0
	for b.Loop() {
		shells = nil
		for page := range pages {
			start := time.Now()
			needs := r.NeedsBrowser(page)
			spent, count = spent+time.Since(start), count+1
			if needs {
				shells = append(shells, page.URL[strings.LastIndexByte(page.URL, '/')+1:])
			}
		}
	}
	b.Log(shells)
	b.ReportMetric(float64(spent.Microseconds())/float64(count), "µs/page")
}
