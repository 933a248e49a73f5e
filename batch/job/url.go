package job

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// MaxURLBytes is the longest URL that sheaf accepts. Common servers refuse far shorter ones.
const MaxURLBytes = 64 << 10

// A URL is an http or https address in the form that a browser would send. It has no fragment.
type URL struct {
	Scheme string
	Host   string // lower case and ASCII, with the port unless that is the scheme's own
	Target string // path and query, sent verbatim
	User   *url.Userinfo
}

// String leaves out the credentials.
func (u URL) String() string { return u.Scheme + "://" + u.Host + u.Target }

// Origin is the scheme and the host.
func (u URL) Origin() string { return u.Scheme + "://" + u.Host }

// Hostname is the host without its port, and an IPv6 address without its brackets.
func (u URL) Hostname() string { return (&url.URL{Host: u.Host}).Hostname() }

// ParseURL reads an absolute http or https URL as a browser does. Its errors never quote the URL,
// which can hold a password.
func ParseURL(raw string) (URL, error) {
	if len(raw) > MaxURLBytes {
		return URL{}, fmt.Errorf("the URL is longer than %d bytes", MaxURLBytes)
	}
	if u, ok := parsePlainURL(raw); ok {
		return u, nil
	}
	return fromWHATWG(whatwg.Parse(raw))
}

// Resolve reads ref, such as a Location header, relative to u.
func (u URL) Resolve(ref string) (URL, error) {
	if target, ok := parsePlainURL(ref); ok {
		return target, nil
	}
	return fromWHATWG(whatwg.ParseRef(u.String(), ref))
}

func fromWHATWG(parsed *whatwg.Url, err error) (URL, error) {
	if err != nil {
		return URL{}, errors.New("the URL has no valid host name or port")
	}
	u := URL{Scheme: parsed.Scheme(), Host: parsed.Host()}
	if u.Scheme != "http" && u.Scheme != "https" {
		return URL{}, fmt.Errorf("only http and https are fetched, not %.20s", u.Scheme)
	}
	// Href keeps a "?" that has nothing after it, which Search drops.
	rest := parsed.Href(true)[len(u.Scheme+"://"):]
	u.Target = rest[strings.IndexByte(rest, '/'):]
	if parsed.Username() != "" || parsed.Password() != "" {
		u.User = url.UserPassword(unescape(parsed.Username()), unescape(parsed.Password()))
	}
	return u, nil
}

// unescape leaves text with a stray % as it is.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// HideCredentials masks the user name and password in text that is, or was meant as, a URL.
func HideCredentials(raw string) string {
	if !strings.Contains(raw, "@") {
		return raw
	}
	start := 0
	if i := strings.Index(raw, "://"); i >= 0 {
		start = i + len("://")
	}
	authority := raw[start:]
	if end := strings.IndexAny(authority, "/?#"); end >= 0 {
		authority = authority[:end]
	}
	at := strings.LastIndexByte(authority, '@')
	if at < 0 {
		return raw
	}
	return raw[:start] + Masked + raw[start+at:]
}

// Masked stands in for a secret.
const Masked = "***"
