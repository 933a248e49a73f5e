package render

import (
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/batch/job"
)

func TestBotChecks(t *testing.T) {
	const script = "<script src=/a.js></script>"
	essay := strings.Repeat("Sites ask visitors to verify you are human, and say they are checking your browser. ", 20)
	for _, c := range []struct {
		name, body string
		status     int
		want       bool
	}{
		{"vendor's script", "<title>Un instant</title><script>window._cf_chl_opt={}</script>", 200, true},
		{"vendor's frame", `<iframe src="https://geo.captcha-delivery.com/captcha/?x"></iframe>`, 403, true},
		{"title and words", "<title>Just a moment...</title><noscript>Enable JavaScript and cookies to continue</noscript>", 200, true},
		{"large, with inline fonts", "<title>Just a moment…</title><style>" + strings.Repeat("a", 100_000) + "</style>" + script, 200, true},
		{"words and a widget", `<h1>Please prove that you are human</h1><div class="h-captcha"></div>`, 200, true},
		{"vendor's script after words", "<title>Shop</title><p>" + essay[:600] + "<script>window.gokuProps={}</script>", 200, true},
		{"words and a refusal", "<p>We have seen unusual traffic from your network.", 429, true},

		{"article", "<title>Just a moment...</title>" + script + "<p>" + essay, 200, false},
		{"short article", "<title>Are you a robot?</title>" + script + "<article>" + essay[:300] + "</article>", 200, false},
		{"note that quotes a vendor", script + "<p>" + essay[:300] + "<code>window._cf_chl_opt</code>", 200, false},
		{"login with a widget", `<input type=password><div class="g-recaptcha"></div>Confirm you are not a robot`, 200, false},
		{"vendor's script for every page", `<p>Hello<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>`, 200, false},
		{"plain refusal", "<title>403 Forbidden</title><h1>Access denied</h1>", 403, false},
		{"JSON", `{"error": "verify you are human"}`, 403, false},
	} {
		page := htmlPage(c.body)
		page.Status = c.status
		_, failure := New().Render(page, compile(t, formats(job.HTML)))
		if got := failure != nil && failure.Code == job.CodeChallenge; got != c.want || New().IsChallenge(page) != c.want {
			t.Errorf("%s: got %v", c.name, failure)
		}
	}
	if !New().IsChallenge(Page{Challenged: true}) {
		t.Error("a page that its header marks is no bot check")
	}
}

func TestEachSignIsFoundAtAnyPlace(t *testing.T) {
	for _, sign := range slices.Concat(vendorSigns[:], widgetSigns[:]) {
		for before := range 20 {
			text := strings.Repeat("c", before) + sign
			if !anySign.occursIn(text) || anySign.occursIn(text[:before+5]) {
				t.Errorf("%q, or its start, is misjudged", text)
			}
		}
	}
}
