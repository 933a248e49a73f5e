package job

import (
	"strings"
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

func TestParseURLGivesWhatABrowserSends(t *testing.T) {
	for raw, want := range map[string]string{
		"HTTP://Example.COM:80":         "http://example.com/",
		"https://a.com:80/x/../y#top":   "https://a.com:80/y",
		"https://bücher.example/é?q=ü ": "https://xn--bcher-kva.example/%C3%A9?q=%C3%BC",
		"https://a.com/a b/100%?":       "https://a.com/a%20b/100%?",
		`https:\\me:pw@a.com\x`:         "https://a.com/x",
		"http://0x7f.1/":                "http://127.0.0.1/",
		"http://[0:0::1]:81":            "http://[::1]:81/",
	} {
		if u, err := ParseURL(raw); err != nil || u.String() != want {
			t.Errorf("%s: got %s, %v; want %s", raw, u, err, want)
		}
	}
}

func TestResolveReadsALocation(t *testing.T) {
	base, _ := ParseURL("https://me:pw@a.com/x/y?q")
	for ref, want := range map[string]string{"z": "https://a.com/x/z", "?r": "https://a.com/x/y?r", "//b.com": "https://b.com/", "http://b.com/z": "http://b.com/z"} {
		if u, err := base.Resolve(ref); err != nil || u.String() != want || u.User != nil {
			t.Errorf("%s: got %#v, %v; want %s", ref, u, err, want)
		}
	}
	if u, err := base.Resolve("/" + strings.Repeat("x", 5000)); err != nil || len(u.Target) != 5001 {
		t.Errorf("a long path: %v", err)
	}
	for _, ref := range []string{"file:///etc/passwd", "//" + strings.Repeat("a@", 3000) + "a.com", strings.Repeat("x", MaxURLBytes+1)} {
		if _, err := base.Resolve(ref); err == nil {
			t.Errorf("%.40s was taken", ref)
		}
	}
}

func TestHideCredentialsMasksThemAndNothingElse(t *testing.T) {
	for raw, want := range map[string]string{
		"https://me:p@ss@a.com/@x":      "https://***@a.com/@x",
		"https://token@a.com":           "https://***@a.com",
		"socks5://me:pw@a.com:1080":     "socks5://***@a.com:1080",
		"https:/me:pw@a.com":            "https:/***@a.com",
		"https:///me:pw@a.com":          "https:///***@a.com",
		`http://corp\me:pw@a.com`:       `http://***@a.com`,
		"https://me:p/w#?@a.com/":       "https://***@a.com/",
		"me:pw@a.com/?to=https://b.com": "***@a.com/?to=https://b.com",
		"https://a.com:81/@me?to=a@b.c": "https://a.com:81/@me?to=a@b.c",
	} {
		if got := HideCredentials(raw); got != want {
			t.Errorf("%s: got %s, want %s", raw, got, want)
		}
	}
}

func FuzzNoResultShowsCredentials(f *testing.F) {
	for _, seed := range []string{"https://me:pw@a.com/x", `HTTP:\/me@a.com?@`, "http:a:b@c@d.com:81#@", "a.com/@x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		item := NewItem(typed)
		if item.Problem != "" {
			return
		}
		shown := NewResult("j", &item).URL
		had, _ := ParseURL(item.URL)
		u, _ := ParseURL(shown)
		if u.User != nil && u.User.String() != "%2A%2A%2A:" || had.User != nil && !strings.Contains(shown, Masked+"@") {
			t.Fatalf("%q is shown as %q", typed, shown)
		}
	})
}

func FuzzPlainURLAgreesWithWHATWG(f *testing.F) {
	for _, seed := range []string{"https://a.com", "http://a-b.c:8080/x/y?z=1&%41", "http://10.0.0.1/", "http://1.2.3/", "http://a.0x1/",
		"https://a.com/x/%2e%2E/", "http://a..b/.", "https://xn--a.com/", "http://a.com:+1/", "http://a.com?x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		if got, ok := parsePlainURL(raw); ok {
			if want, err := fromWHATWG(whatwg.Parse(raw)); err != nil || got != want {
				t.Fatalf("%q: got %#v, want %#v, %v", raw, got, want, err)
			}
		}
	})
}

func FuzzPlainTargetIsKeptByWHATWG(f *testing.F) {
	for _, seed := range []string{"", "a/b?c=[d]&e=%zz", "a/..", "%2E", "?/./", "/a:b@c", "c|/x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		if target := "/" + rest; IsPlainTarget(target) {
			if u, err := fromWHATWG(whatwg.Parse("https://a.com" + target)); err != nil || u.Target != target {
				t.Fatalf("%q became %q, %v", target, u.Target, err)
			}
		}
	})
}

func TestNewItemReadsAsAnAddressBar(t *testing.T) {
	for _, c := range []struct{ typed, url, host string }{
		{" https://A.com/x#y\u200b", "https://A.com/x#y", "a.com"},
		{"a.com/x", "https://a.com/x", "a.com"},
		{"//a.com", "https://a.com", "a.com"},
		{"localhost:8080/x", "https://localhost:8080/x", "localhost:8080"},
		{"10.0.0.1", "https://10.0.0.1", "10.0.0.1"},
		{"[::1]:81", "https://[::1]:81", "[::1]:81"},
		{"bücher.de", "https://bücher.de", "xn--bcher-kva.de"},
		{"http://intranet/a b", "http://intranet/a b", "intranet"},
		{"a.com/?to=https://b.com", "https://a.com/?to=https://b.com", "a.com"},
	} {
		if item := NewItem(c.typed); item.URL != c.url || item.Host != c.host || item.Problem != "" {
			t.Errorf("%q: got %+v", c.typed, item)
		}
	}
}

func TestNewItemSaysWhyTextIsNoURL(t *testing.T) {
	for problem, texts := range map[string][]string{
		"empty":                {"", " "},
		"not a URL":            {"word", "19.99", "42", "/a.html", "./a.com", "me@a.com", "two words.com"},
		"only http and https":  {"ftp://a.com", "mailto:me@a.com", "javascript:alert(1)", "file:///etc/passwd"},
		"host name":            {"https://", "https://a.com:99999", "https://a.com,b.com"},
		"control character":    {"https://a.com/\tx", "https://a.com/\x1b[2J"},
		"more than one":        {"https://a.com/ https://b.com/"},
		"--encoding":           {"https://a.com/\xe9"},
		"host and credentials": {"https://" + strings.Repeat("a@", 3000) + "a.com", "https://" + strings.Repeat("a", 5000)},
		"masked":               {"https://***@a.com/"},
		"longer than":          {"https://a.com/" + strings.Repeat("x", MaxURLBytes), "a.com/" + strings.Repeat("x", MaxURLBytes)},
	} {
		for _, text := range texts {
			if item := NewItem(text); !strings.Contains(item.Problem, problem) || len(item.URL) > MaxURLBytes {
				t.Errorf("%.40q: got %q, want %q", text, item.Problem, problem)
			}
		}
	}
}

func TestPageIsTheSameForEverySpelling(t *testing.T) {
	for typed, want := range map[string]string{"A.com": "https://a.com/", "https://a.com:443/x/..#": "https://a.com/", "a.com#/cart": "https://a.com/#/cart"} {
		if item := NewItem(typed); item.Page() != want {
			t.Errorf("%s: got %s, want %s", typed, item.Page(), want)
		}
	}
}
