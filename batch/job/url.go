package job

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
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

// Path is the target without its query.
func (u URL) Path() string {
	path, _, _ := strings.Cut(u.Target, "?")
	return path
}

// Origin is the scheme and the host.
func (u URL) Origin() string { return u.Scheme + "://" + u.Host }

// Hostname is the host without its port, and an IPv6 address without its brackets.
func (u URL) Hostname() string { return (&url.URL{Host: u.Host}).Hostname() }

// ParseURL reads an absolute http or https URL as a browser does. Its errors never quote the URL,
// which can hold a password.
func ParseURL(raw string) (URL, error) {
	if err := CheckURLLength(raw); err != nil {
		return URL{}, err
	}
	if u, ok := parsePlainURL(raw); ok {
		return u, nil
	}
	return fromWHATWG(whatwg.Parse(raw))
}

// Resolve reads ref, such as a Location header, relative to u.
func (u URL) Resolve(ref string) (URL, error) {
	if err := CheckURLLength(ref); err != nil {
		return URL{}, err
	}
	if target, ok := parsePlainURL(ref); ok {
		return target, nil
	}
	return fromWHATWG(whatwg.ParseRef(u.String(), ref))
}

// maxAuthorityBytes leaves room for a long token as a password. The WHATWG parser's time grows with the square of this.
const maxAuthorityBytes = 4 << 10

var throughAuthority = regexp.MustCompile(`^[\x00- ]*([\w+.\t\n\r-]+:|[/\\][\t\n\r]*[/\\])[/\\\t\n\r]*[^/?#]*`)

// CheckURLLength refuses a URL or a reference that is too long to parse.
func CheckURLLength(raw string) error {
	switch {
	case len(raw) > MaxURLBytes:
		return fmt.Errorf("the URL is longer than %d bytes", MaxURLBytes)
	case len(raw) > maxAuthorityBytes && len(throughAuthority.FindString(raw)) > maxAuthorityBytes:
		return fmt.Errorf("the URL's host and credentials are longer than %d bytes", maxAuthorityBytes)
	}
	return nil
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

// urlStart matches what stands before the credentials, in each spelling that a browser takes.
var urlStart = regexp.MustCompile(`(?i)^[\x00- ]*https?:[/\\]*|^[^@?#]*?://+|^/*`)

// HideCredentials masks the user name and password in text that is, or was meant as, a URL.
func HideCredentials(raw string) string {
	if !strings.Contains(raw, "@") {
		return raw
	}
	start := len(urlStart.FindString(raw))
	rest := raw[start:]
	authority := rest[:strings.IndexAny(rest+"/", "/?#")]
	at := strings.LastIndexByte(authority, '@')
	if _, err := ParseURL("http://" + authority); at < 0 && err != nil && strings.Contains(authority, ":") {
		at = strings.LastIndexByte(rest, '@') // the password holds a / ? or # that was not escaped
	}
	if at < 0 {
		return raw
	}
	return raw[:start] + Masked + rest[at:]
}

// Masked stands in for a secret.
const Masked = "***"
