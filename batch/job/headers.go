package job

import (
	"errors"
	"fmt"
	"maps"
	"net/textproto"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// Headers maps the canonical names of request headers to their values. It is never changed in place.
type Headers map[string]string

// maxHeaders is twice what Apache takes in a request by default.
const maxHeaders = 200

// IsCredential reports whether a header's name says that it carries a secret.
func IsCredential(name string) bool {
	lower := strings.ToLower(name)
	return slices.ContainsFunc([]string{
		"auth", "cookie", "key", "token", "secret", "pass", "sess", "cred", "sign", "jwt", "bearer", "csrf", "xsrf",
		"access", "api", "client-id", "licen", "assertion", "otp", "nonce",
	}, func(word string) bool { return strings.Contains(lower, word) })
}

// Credentials lists the names of the headers that are credentials, in order.
func (h Headers) Credentials() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(h)), func(name string) bool { return !IsCredential(name) })
}

// WithoutCredentials gives the other headers.
func (h Headers) WithoutCredentials() Headers {
	rest := maps.Clone(h)
	maps.DeleteFunc(rest, func(name, _ string) bool { return IsCredential(name) })
	return rest
}

// with gives h and one more header. Its errors never quote the value.
func (h Headers) with(name, value string) (Headers, error) {
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	if !httpguts.ValidHeaderFieldName(name) {
		return nil, errors.New(`want "Name: value", with no space in the name`)
	}
	name = textproto.CanonicalMIMEHeaderKey(name)
	if !httpguts.ValidHeaderFieldValue(value) || name == "Host" && !httpguts.ValidHostHeader(value) {
		return nil, fmt.Errorf("the value of %s holds a line break or another character that cannot be sent", name)
	}
	switch name {
	case "Connection", "Content-Length", "Keep-Alive", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade":
		return h, nil // they come along with headers copied from a browser, and only the transport can set them
	case "Proxy-Authorization":
		return nil, errors.New("the site would receive Proxy-Authorization; put the credentials in the proxy's URL")
	}
	if len(h) >= maxHeaders {
		return nil, fmt.Errorf("want at most %d headers", maxHeaders)
	}
	more := Headers{}
	maps.Copy(more, h)
	more[name] = value
	return more, nil
}

func parseHeaderHost(text string) (string, error) {
	bare, wildcard := strings.CutPrefix(text, "*.")
	if !strings.Contains(bare, "://") {
		bare = "https://" + bare
	}
	u, err := ParseURL(bare)
	if err != nil || strings.Contains(u.Host, "*") {
		return "", errors.New("want a host, such as example.com, example.com:8443 or *.example.com")
	}
	if wildcard {
		return "*." + u.Host, nil
	}
	return u.Host, nil
}

// isHeaderHost reports whether host is one of patterns. A pattern with no port stands for every port.
func isHeaderHost(patterns []string, host string) bool {
	name := host
	if port := (&url.URL{Host: host}).Port(); port != "" {
		name = host[:len(host)-len(port)-1]
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if suffix, wildcard := strings.CutPrefix(pattern, "*"); wildcard {
			return strings.HasSuffix(host, suffix) || strings.HasSuffix(name, suffix)
		}
		return pattern == host || pattern == name
	})
}
