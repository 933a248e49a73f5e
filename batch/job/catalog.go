package job

import (
	"encoding/json"
	"errors"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"
)

// Catalog lists every setting. Flags, variables, the config file and JSON input all go through it.
func Catalog() []Setting { return slices.Clone(catalog) }

var catalog = []Setting{
	{Key: "formats", Flag: "format", Short: "f", Arg: "LIST", PerItem: true, Repeats: true,
		Help:  "any of markdown, html, text, links, metadata",
		field: list(func(s *Settings) *[]Format { return &s.Formats }, true, oneOf(Markdown, HTML, Text, Links, Metadata))},
	{Key: "main_content", Flag: "main-content", PerItem: true,
		Help:  "keep the page's own content, without menus and footers",
		field: scalar(func(s *Settings) *bool { return &s.MainContent }, "", ParseSwitch)},
	{Key: "include_tags", Flag: "include", Arg: "SELECTOR", PerItem: true, Repeats: true,
		Help:  "keep only what this CSS selector matches",
		field: list(func(s *Settings) *[]string { return &s.Include }, false, anyText)},
	{Key: "exclude_tags", Flag: "exclude", Arg: "SELECTOR", PerItem: true, Repeats: true,
		Help:  "drop what this CSS selector matches",
		field: list(func(s *Settings) *[]string { return &s.Exclude }, false, anyText)},
	{Key: "extract", Flag: "extract", Arg: "NAME=SELECTOR", PerItem: true, Repeats: true,
		Help:  "a field by CSS selector, such as next=a.next@href; or @FILE of rules",
		field: field{fromText: extractFromText, fromJSON: func(s *Settings, value []byte) error { return extractFromText(s, []string{string(value)}) }}},
	{Key: "require", Flag: "require", Arg: "SELECTOR", PerItem: true,
		Help:  "fail a page in which this CSS selector matches nothing",
		field: scalar(func(s *Settings) *string { return &s.Require }, "", anyText)},
	{Key: "render", Flag: "render", Arg: "MODE", PerItem: true,
		Help:  "when to use a browser: never, always, or auto",
		field: scalar(func(s *Settings) *RenderMode { return &s.Render }, "", oneOf(RenderNever, RenderAuto, RenderAlways))},
	{Key: "js_render", PerItem: true,
		field: scalar(func(s *Settings) *RenderMode { return &s.Render }, "", parseJSRender)},
	{Key: "proxy", Flag: "proxy", Arg: "URL", PerItem: true, Adjustable: true, Repeats: true,
		Help:  "an http, https or socks5 proxy; several, or @FILE, make a pool",
		field: list(func(s *Settings) *[]string { return &s.Proxy }, false, parseProxy)},
	{Key: "headers", Flag: "header", Short: "H", Arg: "HEADER", PerItem: true, Adjustable: true, Repeats: true,
		Help:  `"Name: value", or @FILE of them; sent to the item's own origin only`,
		field: field{fromText: headersFromText, fromJSON: headersFromJSON}},
	{Key: "header_hosts", Flag: "header-host", Arg: "HOST", PerItem: true, Adjustable: true, Repeats: true,
		Help:  "a host that may receive the job's cookies, keys and tokens",
		field: list(func(s *Settings) *[]string { return &s.HeaderHosts }, true, parseHeaderHost)},
	{Key: "user_agent", Flag: "user-agent", Arg: "TEXT", PerItem: true,
		Help:  "the User-Agent header",
		field: scalar(func(s *Settings) *string { return &s.UserAgent }, "", parseUserAgent)},
	{Key: "timeout", Flag: "timeout", Arg: "TIME", PerItem: true, Adjustable: true,
		Help:  "limit for one whole attempt, body included",
		field: scalar(func(s *Settings) *Duration { return &s.Timeout }, "ms", positive(parseSpan))},
	{Key: "max_page_bytes", Flag: "max-page-bytes", Arg: "SIZE", PerItem: true, Adjustable: true,
		Help:  "a page that decodes to more than this fails",
		field: scalar(func(s *Settings) *Size { return &s.MaxPageBytes }, "", positive(parsePageSize))},
	{Key: "accept_status", Flag: "accept-status", Arg: "LIST", PerItem: true, Repeats: true,
		Help:  "the answers that count as a success",
		field: list(func(s *Settings) *Statuses { return &s.AcceptStatus }, true, parseStatus)},
	{Key: "robots", Flag: "robots", PerItem: true,
		Help:  "obey robots.txt and its Crawl-delay",
		field: scalar(func(s *Settings) *bool { return &s.Robots }, "", ParseSwitch)},

	{Key: "name", Flag: "name", Arg: "NAME",
		Help:  "a name to find the job by",
		field: scalar(func(s *Settings) *string { return &s.Name }, "", parseName)},
	{Key: "concurrency", Flag: "concurrency", Short: "c", Arg: "N", Adjustable: true,
		Help:  "requests in flight",
		field: scalar(func(s *Settings) *int { return &s.Concurrency }, "", between(1, 4096))},
	{Key: "per_host", Flag: "per-host", Arg: "N", Adjustable: true,
		Help:  "requests in flight on one host",
		field: scalar(func(s *Settings) *int { return &s.PerHost }, "", between(1, 4096))},
	{Key: "rate", Flag: "rate", Arg: "N", Adjustable: true,
		Help:  "requests a second on one host",
		field: scalar(func(s *Settings) *float64 { return &s.Rate }, "", limit(parseRate))},
	{Key: "priority", Flag: "priority", Arg: "N", Adjustable: true,
		Help:  "0 to 1000; higher goes first among jobs in one process",
		field: scalar(func(s *Settings) *int { return &s.Priority }, "", between(0, 1000))},
	{Key: "max_attempts", Flag: "max-attempts", Arg: "N", Adjustable: true,
		Help:  "tries for each item, 1 to 10",
		field: scalar(func(s *Settings) *int { return &s.MaxAttempts }, "", between(1, 10))},
	{Key: "failure_threshold", Flag: "failure-threshold", Arg: "N", Adjustable: true,
		Help:  "this many failed items end the job as failed",
		field: scalar(func(s *Settings) *int { return &s.FailureThreshold }, "", limit(between(1, math.MaxInt32)))},
	{Key: "credit_budget", Flag: "credit-budget", Arg: "CREDITS", Adjustable: true,
		Help:  "stop before the job costs more; only successes are charged",
		field: scalar(func(s *Settings) *Credits { return &s.CreditBudget }, "", limit(parseCredits))},
	{Key: "max_cost", Flag: "max-cost", Arg: "CREDITS", Adjustable: true,
		Help:  "the most that one item may cost",
		field: scalar(func(s *Settings) *Credits { return &s.MaxCost }, "", limit(parseCredits))},
	{Key: "max_duration", Flag: "max-duration", Arg: "TIME", Adjustable: true,
		Help:  "stop after this much working time",
		field: scalar(func(s *Settings) *Duration { return &s.MaxDuration }, "ms", limit(parseSpan))},
	{Key: "max_bytes", Flag: "max-bytes", Arg: "SIZE", Adjustable: true,
		Help:  "stop before the job's content grows past this",
		field: scalar(func(s *Settings) *Size { return &s.MaxBytes }, "", limit(parseSize))},
	{Key: "open", Flag: "open",
		Help:  `take more items from "sheaf append" until "sheaf close"`,
		field: scalar(func(s *Settings) *bool { return &s.Open }, "", ParseSwitch)},
	{Key: "dedupe", Flag: "dedupe",
		Help:  "drop an entry that repeats an earlier one",
		field: scalar(func(s *Settings) *bool { return &s.Dedupe }, "", ParseSwitch)},
	{Key: "skip_invalid", Flag: "skip-invalid",
		Help:  "give each bad entry a skipped result, where it would refuse the job",
		field: scalar(func(s *Settings) *bool { return &s.SkipInvalid }, "", ParseSwitch)},
	{Key: "since", Flag: "since", Arg: "JOB",
		Help:  "mark each page new, changed or unchanged since this job or name",
		field: scalar(func(s *Settings) *string { return &s.Since }, "", anyText)},
	{Key: "keep", Flag: "keep", Arg: "TIME", Adjustable: true,
		Help:  "how long the database keeps content after delivery, or forever",
		field: scalar(func(s *Settings) *Duration { return &s.Keep }, "ms", parseKeep)},
	{Key: "allow_private", Flag: "allow-private", Adjustable: true,
		Help:  "let public pages lead to loopback and private addresses",
		field: scalar(func(s *Settings) *bool { return &s.AllowPrivate }, "", ParseSwitch)},
	{Key: "fetch_price", field: scalar(func(s *Settings) *Credits { return &s.FetchPrice }, "", parseCredits)},
	{Key: "browser_price", field: scalar(func(s *Settings) *Credits { return &s.BrowserPrice }, "", parseCredits)},
}

// extractFromText reads NAME=SELECTOR pairs, and JSON objects of rules.
func extractFromText(s *Settings, texts []string) error {
	var all Fields
	for _, text := range texts {
		var more Fields
		if strings.HasPrefix(strings.TrimSpace(text), "{") {
			if err := json.Unmarshal([]byte(text), &more); err != nil {
				return err
			}
		} else {
			field, err := ParseField(text)
			if err != nil {
				return err
			}
			more = Fields{field}
		}
		for _, field := range more {
			if slices.ContainsFunc(all, func(f Field) bool { return f.Name == field.Name }) {
				return errors.New("the field " + strconv.Quote(field.Name) + " is named twice")
			}
			all = append(all, field)
		}
	}
	s.Extract = all
	return nil
}

// headersFromText adds to the headers of earlier sources, name by name.
func headersFromText(s *Settings, lines []string) (err error) {
	for _, line := range lines {
		if strings.HasPrefix(line, "{") {
			if err := headersFromJSON(s, []byte(line)); err != nil {
				return err
			}
			continue
		}
		name, value, found := strings.Cut(line, ":")
		if !found {
			return errors.New(`want "Name: value"`)
		}
		if s.Headers, err = s.Headers.with(name, value); err != nil {
			return err
		}
	}
	return nil
}

func headersFromJSON(s *Settings, value []byte) error {
	if value[0] != '{' {
		lines, err := listTexts(value)
		if err != nil {
			return err
		}
		return headersFromText(s, lines)
	}
	var pairs map[string]json.RawMessage
	if err := json.Unmarshal(value, &pairs); err != nil {
		return err
	}
	for name, raw := range pairs {
		text, err := scalarText(raw, "")
		if err != nil {
			return errors.New("want an object of names and values")
		}
		if s.Headers, err = s.Headers.with(name, text); err != nil {
			return err
		}
	}
	return nil
}

func parseJSRender(text string) (RenderMode, error) {
	on, err := ParseSwitch(text)
	if on {
		return RenderAlways, nil
	}
	return RenderNever, err
}

func parseProxy(text string) (string, error) {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || len(u.Path) > 1 || u.RawQuery+u.Fragment != "" ||
		!slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		return "", errors.New("want http://, https:// or socks5://[user:password@]host:port, with any / ? # or % in the password percent-encoded")
	}
	return u.String(), nil
}

func parseUserAgent(text string) (string, error) {
	if text == "" || !httpguts.ValidHeaderFieldValue(text) {
		return "", errors.New("want one line of text")
	}
	return text, nil
}

func parsePageSize(text string) (Size, error) {
	// One result is one row, and SQLite's rows end at 1 GB.
	size, err := parseSize(text)
	if size > 512<<20 {
		err = errors.New("want at most 512MiB")
	}
	return size, err
}

func parseName(text string) (string, error) {
	if text == "last" || len(text) > 200 || strings.ContainsFunc(text, unicode.IsControl) {
		return "", errors.New(`want one line of at most 200 bytes, other than "last"`)
	}
	return text, nil
}

func parseRate(text string) (float64, error) {
	rate, err := strconv.ParseFloat(strings.TrimSuffix(text, "/s"), 64)
	if err != nil || !(rate >= 1e-4 && rate <= 1e6) {
		return 0, errors.New("want requests a second, such as 5 or 0.5")
	}
	return rate, nil
}

func parseKeep(text string) (Duration, error) {
	if strings.EqualFold(text, "forever") {
		return Forever, nil
	}
	return parseSpan(text)
}
