package render

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/sheaf/sheaf/render/dom"
)

// A bot check says little, so a page with more text than maxChallengeText is none, whatever it is about.
// A large page is looked at only if its title is that of a bot check: the few that large inline their fonts.
const (
	maxChallengeText  = 1500
	maxChallengeBytes = 64 << 10
	// With more text than this, a check's wording counts only beside its title, its markup or a refusal.
	maxBareText = 200
)

// vendorSigns occur in the markup of a bot check, and not in the script that the same vendor adds to every page.
var vendorSigns = [...]string{
	"_cf_chl_opt", "cf-browser-verification", "/orchestrate/chl_page", "/orchestrate/managed", "/orchestrate/jsch", // Cloudflare
	"captcha-delivery.com/captcha", "captcha-delivery.com/interstitial", "ct.captcha-delivery.com", // DataDome
	"px-captcha",                                                   // HUMAN
	"_Incapsula_Resource?CWUDNSAI", "_Incapsula_Resource?SWUDNSAI", // Imperva
	"window.gokuProps", "/errors/validateCaptcha", // AWS WAF, Amazon
	"sec-if-cpt-container", "bm-verify=", // Akamai
	"anubis_challenge", "/.well-known/sgcaptcha", "ddos-guard/js-challenge", "sucuri_cloudproxy_js",
}

// widgetSigns occur in bot checks, and in any form that is guarded by a CAPTCHA.
var widgetSigns = [...]string{"g-recaptcha", "h-captcha", "cf-turnstile", "challenges.cloudflare.com"}

var anySign = newSignSet(slices.Concat(vendorSigns[:], widgetSigns[:]))

// challengeTitles are whole titles, in lower case and without closing punctuation.
var challengeTitles = [...]string{
	"just a moment", "one moment, please", "attention required! | cloudflare", "checking your browser", "ddos-guard",
	"are you a robot", "are you human", "robot check", "robot or human", "bot verification", "human verification",
	"verify you are human", "security check", "pardon our interruption", "access to this page has been denied",
	"vercel security checkpoint", "client challenge", "robot challenge screen", "captcha",
}

var challengePhrases = [...]string{
	"you are human", "you are a human", "you're human", "you're a human", "not a robot", "not a bot", "are you a robot",
	"checking your browser", "verifying your browser", "checking if the site connection is secure",
	"enable javascript and cookies to continue", "complete the security check", "complete the captcha",
	"unusual traffic from your", "think you were a bot", "your request is being verified", "incapsula incident id",
	"performing security verification", "review the security of your connection", "sorry, you have been blocked",
}

// A screen looks for bot checks without parsing the page.
type screen struct {
	text  []byte // what the page says, in lower case
	title string

	vendor, widget bool
	scripted       bool
	content        bool // the page has an article, or a form that asks for more than the check
}

func (s *screen) isChallenge(src []byte, status int) bool {
	refused := status >= http.StatusBadRequest && status != http.StatusNotFound && status != http.StatusGone
	if len(src) > maxChallengeBytes && !refused && !slices.Contains(challengeTitles[:], leadingTitle(src)) {
		return false
	}
	if !s.read(src, refused) {
		return false
	}
	if s.vendor && !s.content {
		return true
	}
	titled := slices.Contains(challengeTitles[:], s.title)
	if !titled && !refused && !s.widget && len(s.text) > maxBareText {
		return false
	}
	said := slices.ContainsFunc(challengePhrases[:], func(phrase string) bool { return bytes.Contains(s.text, []byte(phrase)) })
	switch {
	case refused:
		return said || titled && (s.scripted || s.widget) || s.widget && !s.content
	case s.content:
		return false
	case titled:
		return s.widget || said && len(s.text) < 700 || s.scripted && len(s.text) < 100
	}
	return said && (s.widget && len(s.text) < 700 || s.scripted && len(s.text) <= maxBareText || len(s.text) <= 100)
}

// read reports false as soon as the page proves to be no bot check.
func (s *screen) read(src []byte, refused bool) bool {
	*s = screen{text: s.text[:0]}
	suspect := refused
	for l := dom.NewLexer(src); l.Next(); {
		if l.Kind == dom.Text {
			s.say(l.Raw())
		}
		if len(s.text) > maxChallengeText {
			return false
		}
		if !suspect && len(s.text) > maxBareText && s.title != "" {
			if suspect = slices.Contains(challengeTitles[:], s.title) || anySign.occursIn(l.Source()); !suspect {
				return false
			}
		}
		if l.Kind != dom.StartTag {
			continue
		}
		switch l.Atom {
		case atom.Title:
			if s.title == "" {
				s.title = strings.Clone(cleanTitle(l.Inner)) // or it would keep the page
			}
		case atom.Noscript:
			for inner := dom.NewLexer([]byte(l.Inner)); len(s.text) <= maxChallengeText && inner.Next(); {
				if inner.Kind == dom.Text {
					s.say(inner.Raw())
				}
			}
		case atom.Article:
			s.content = true
		case atom.Input:
			kind := l.Get("type")
			s.content = s.content || strings.EqualFold(kind, "password") || strings.EqualFold(kind, "email")
		case atom.Textarea:
			s.content = s.content || !strings.Contains(l.Get("name"), "captcha")
		case atom.Script:
			if !strings.Contains(l.Get("type"), "ld+json") {
				s.scripted = true
				s.findSigns(l.Raw())
			}
		case atom.Div, atom.Form, atom.Iframe, atom.Meta, atom.Link:
			if len(l.Attrs) > 0 && l.Get("name") == "" && l.Get("property") == "" {
				s.findSigns(l.Raw())
			}
		}
	}
	return true
}

// findSigns is for markup alone, since text may quote them.
func (s *screen) findSigns(markup string) {
	if anySign.occursIn(markup) {
		has := func(sign string) bool { return strings.Contains(markup, sign) }
		s.vendor, s.widget = s.vendor || slices.ContainsFunc(vendorSigns[:], has), s.widget || slices.ContainsFunc(widgetSigns[:], has)
	}
}

func (s *screen) say(text string) {
	for i := 0; i < len(text) && len(s.text) <= maxChallengeText; i++ {
		switch c := text[i]; {
		case 'A' <= c && c <= 'Z':
			s.text = append(s.text, c|0x20)
		case c > ' ':
			s.text = append(s.text, c)
		case len(s.text) > 0 && s.text[len(s.text)-1] != ' ':
			s.text = append(s.text, ' ')
		}
	}
}

// leadingTitle finds a title near the start of a page.
func leadingTitle(src []byte) string {
	_, rest, _ := bytes.Cut(src[:min(len(src), 8<<10)], []byte("<title>"))
	title, _, _ := bytes.Cut(rest, []byte("<"))
	return cleanTitle(string(title))
}

func cleanTitle(title string) string {
	if title = strings.TrimSpace(title); len(title) > 64 {
		return "-" // longer than any that is known
	}
	return strings.TrimRight(strings.ToLower(title), ".…?! ")
}
