package job

import (
	"net/netip"
	"strconv"
	"strings"
)

// parsePlainURL splits a URL that the WHATWG parser would leave unchanged, some 50 times faster than
// that parser. It declines everything else. A fuzz test holds the two together.
func parsePlainURL(raw string) (URL, bool) {
	scheme, rest, _ := strings.Cut(raw, "://")
	if scheme != "http" && scheme != "https" {
		return URL{}, false
	}
	host, target := rest, "/"
	if i := strings.IndexByte(rest, '/'); i >= 0 {
		host, target = rest[:i], rest[i:]
	}
	if !isPlainHost(host) || !IsPlainTarget(target) {
		return URL{}, false
	}
	return URL{Scheme: scheme, Host: host, Target: target}, true
}

func isPlainHost(host string) bool {
	name, port, hasPort := strings.Cut(host, ":")
	if hasPort {
		n, err := strconv.ParseUint(port, 10, 16)
		if err != nil || port[0] == '0' || n == 80 || n == 443 {
			return false
		}
	}
	for i := range len(name) {
		if c := name[i]; (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '.' && c != '-' {
			return false
		}
	}
	last := name[strings.LastIndexByte(name, '.')+1:]
	if last == "" || strings.Contains(name, "xn--") {
		return false
	}
	if last[0] >= 'a' {
		return true
	}
	// A name that ends in a number is an IPv4 address, and browsers rewrite all but its dotted decimal form.
	_, err := netip.ParseAddr(name)
	return err == nil
}

// IsPlainTarget reports whether a browser would keep this path and query exactly as written:
// nothing to escape, no fragment, and no dot segment.
func IsPlainTarget(target string) bool {
	for i := range len(target) {
		switch c := target[i]; c {
		case '"', '#', '\'', '<', '>', '\\', '^', '`', '{', '|', '}':
			return false
		case '/':
			if next := target[i+1:]; next != "" && (next[0] == '.' || strings.HasPrefix(next, "%2")) {
				return false
			}
		default:
			if c <= ' ' || c > '~' {
				return false
			}
		}
	}
	return true
}
