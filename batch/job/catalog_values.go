package job

import (
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"
)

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

func actionsFromJSON(s *Settings, value []byte) error {
	var actions Actions
	err := actions.UnmarshalJSON(value)
	s.Actions = actions
	return err
}

// blockField takes an empty list for "none", since no list at all stands for the default.
func blockField() field {
	f := list(func(s *Settings) *[]Resource { return &s.Block }, true, oneOf(Resources()...))
	fromJSON := f.fromJSON
	f.fromJSON = func(s *Settings, value []byte) error {
		err := fromJSON(s, value)
		if s.Block == nil {
			s.Block = []Resource{NoResources}
		}
		return err
	}
	return f
}
