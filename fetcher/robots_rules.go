package fetcher

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// robotsRules are the lines of a robots.txt that apply to us. They are read here, by RFC 9309, because the Go libraries
// either know no Crawl-delay or drop a whole file for one bad line.
type robotsRules struct {
	rules     []robotsRule
	delay     time.Duration
	size      int
	fetchedAt time.Time
}

type robotsRule struct {
	pattern string
	allow   bool
}

// parseRobots takes the groups that name sheaf or the user agent's product, or if there are none, those for "*".
func parseRobots(text, userAgent string) *robotsRules {
	names := productNames(userAgent)
	var ours, anyones robotsRules
	var current []*robotsRules
	named, inHeading := false, false
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(text, "\ufeff"), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line, _, _ = strings.Cut(line, "#")
		key, value, _ := strings.Cut(line, ":")
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
		switch key {
		case "user-agent":
			if !inHeading {
				current, inHeading = nil, true
			}
			group := &anyones
			if name, _, _ := strings.Cut(strings.ToLower(value), "/"); slices.Contains(names, name) {
				group, named = &ours, true
			} else if name != "*" {
				continue
			}
			if !slices.Contains(current, group) {
				current = append(current, group)
			}
		case "allow", "disallow", "crawl-delay":
			inHeading = false
			for _, group := range current {
				group.add(key, value)
			}
		}
	}
	if !named {
		ours = anyones
	}
	ours.fetchedAt = time.Now()
	return &ours
}

// productNames gives "sheaf", and the name by which a user agent introduces itself.
func productNames(userAgent string) []string {
	agent := strings.ToLower(userAgent)
	if _, after, found := strings.Cut(agent, "compatible; "); found {
		agent = after
	}
	return []string{"sheaf", agent[:strings.IndexAny(agent+" ", "/ ;)")]}
}

func (r *robotsRules) add(key, value string) {
	if key == "crawl-delay" {
		if seconds, err := strconv.ParseFloat(strings.TrimSuffix(value, "s"), 64); err == nil && seconds > 0 {
			r.delay = max(r.delay, time.Duration(min(seconds, 1e9)*float64(time.Second)))
		}
	} else if value != "" {
		r.rules = append(r.rules, robotsRule{normalEscapes(value), key == "allow"})
		r.size += len(value) + 32
	}
}

// allows lets the longest matching rule decide, and Allow win a tie.
func (r *robotsRules) allows(target string) bool {
	if target == "/robots.txt" {
		return true
	}
	target = normalEscapes(target)
	best := robotsRule{allow: true}
	for _, rule := range r.rules {
		if longer := len(rule.pattern) - len(best.pattern); (longer > 0 || longer == 0 && rule.allow) && matches(rule.pattern, target) {
			best = rule
		}
	}
	return best.allow
}

// matches reports whether target starts with pattern, in which * is any text and a final $ is the end.
func matches(pattern, target string) bool {
	pattern, anchored := strings.CutSuffix(pattern, "$")
	piece, pattern, wild := strings.Cut(pattern, "*")
	target, ok := strings.CutPrefix(target, piece)
	for ok && wild {
		if piece, pattern, wild = strings.Cut(pattern, "*"); !wild && anchored {
			return strings.HasSuffix(target, piece)
		}
		_, target, ok = strings.Cut(target, piece)
	}
	return ok && (!anchored || target == "")
}

// normalEscapes gives one spelling to each path: unreserved characters bare, and those outside ASCII escaped in upper case.
// The result shares no memory with the file.
func normalEscapes(path string) string {
	var normal strings.Builder
	for i := 0; i < len(path); i++ {
		c, escaped := path[i], false
		if c == '%' && i+2 < len(path) {
			if n, err := strconv.ParseUint(path[i+1:i+3], 16, 8); err == nil {
				c, escaped, i = byte(n), true, i+2
			}
		}
		unreserved := 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || strings.IndexByte("-._~", c) >= 0
		if escaped && !unreserved || c <= ' ' || c > '~' {
			fmt.Fprintf(&normal, "%%%02X", c)
		} else {
			normal.WriteByte(c)
		}
	}
	return normal.String()
}
