package fetcher

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/batch/job"
)

// newRequest builds the attempt's next request.
func (a *Attempt) newRequest(ctx context.Context) *http.Request {
	u, settings := a.url, a.request.Settings
	request := (&http.Request{Method: a.method, URL: a.wireURL(), Host: u.Host}).WithContext(ctx)
	request.Header = http.Header{
		"User-Agent":      {settings.UserAgent},
		"Accept":          {"text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"},
		"Accept-Encoding": {"gzip, br, zstd, deflate"},
	}
	cookies := a.steering.addHeaders(request.Header)
	user := u.User
	if isOwnOrigin(a.request.URL, u) {
		user = cmp.Or(user, a.request.URL.User)
		for name, value := range settings.Headers {
			request.Header[name] = []string{value}
		}
		request.Host = cmp.Or(settings.Headers["Host"], u.Host)
	}
	if user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	if a.cookies != nil {
		for _, cookie := range a.cookies.Cookies(cookieURL(u)) {
			cookies = append(cookies, cookie.String())
		}
	}
	addCookies(request.Header, cookies)
	if condition := a.request.Condition; a.isConditional() {
		if condition.ETag != "" {
			request.Header.Set("If-None-Match", condition.ETag)
		}
		if condition.LastModified != "" {
			request.Header.Set("If-Modified-Since", condition.LastModified)
		}
	}
	if a.post != nil {
		a.post.fill(request)
	}
	return request
}

// wireURL gives a URL whose target net/http sends unchanged: alone, or after its origin, as a proxy needs.
func (a *Attempt) wireURL() *url.URL {
	u := a.url
	whole := u.Scheme == "http" && a.proxy != nil && strings.HasPrefix(a.proxy.url.Scheme, "http")
	// Opaque is sent as it is, unless it starts with two slashes: then it is taken for a URL less its scheme.
	if !whole && !strings.HasPrefix(u.Target, "//") {
		return &url.URL{Scheme: u.Scheme, Host: u.Host, Opaque: u.Target}
	}
	if parsed, err := url.Parse(u.String()); err == nil && parsed.RequestURI() == u.Target {
		return parsed
	}
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Opaque: "//" + u.Host + u.Target}
}

func (a *Attempt) isConditional() bool {
	return a.request.Condition.URL != "" && a.request.Condition.URL == a.url.String()
}

// isOwnOrigin reports whether u may have the headers that were meant for own. The https side of an http site
// may, if both are on their standard ports; the reverse would send secrets in the clear.
func isOwnOrigin(own, u job.URL) bool {
	if u.Host != own.Host {
		return false
	}
	return u.Scheme == own.Scheme || u.Scheme == "https" && (&url.URL{Host: u.Host}).Port() == ""
}

// addCookies puts the cookies that the site set on the way beside the user's, or in their place.
func addCookies(header http.Header, cookies []string) {
	if len(cookies) == 0 {
		return
	}
	var pairs []string
	for pair := range strings.SplitSeq(header.Get("Cookie"), ";") {
		pair = strings.TrimSpace(pair)
		name, _, _ := strings.Cut(pair, "=")
		if pair != "" && !slices.ContainsFunc(cookies, func(cookie string) bool { return strings.HasPrefix(cookie, name+"=") }) {
			pairs = append(pairs, pair)
		}
	}
	header.Set("Cookie", strings.Join(append(pairs, cookies...), "; "))
}
