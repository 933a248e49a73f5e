package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Setting describes one field of Settings: its names, and how each source spells its value.
type Setting struct {
	Key   string // in JSON and in the config file
	Flag  string
	Short string
	Arg   string // names the flag's value in help; empty for a switch
	Help  string

	PerItem    bool // an item can override it
	Adjustable bool // a limit, budget or credential, which a resume or a retry can change

	field field
}

// A field reads a setting's value into Settings. Text has one element for each time that a flag was given.
type field struct {
	fromText func(s *Settings, texts []string) error
	fromJSON func(s *Settings, value []byte) error
	show     func(s *Settings) string
}

// Show gives the setting's value in s as a flag would spell it, or nothing if it is unset.
func (d *Setting) Show(s *Settings) string {
	if d.field.show == nil {
		return ""
	}
	return d.field.show(s)
}

// scalar is a field with one value. In JSON, a bare number has the given unit.
func scalar[T comparable](at func(*Settings) *T, unit string, parse func(string) (T, error)) field {
	set := func(s *Settings, text string) error {
		value, err := parse(strings.TrimSpace(text))
		if err == nil {
			*at(s) = value
		}
		return err
	}
	return field{
		fromText: func(s *Settings, texts []string) error { return set(s, texts[len(texts)-1]) },
		fromJSON: func(s *Settings, value []byte) error {
			text, err := scalarText(value, unit)
			if err != nil {
				return err
			}
			return set(s, text)
		},
		show: func(s *Settings) string {
			if OrNull(*at(s)) == nil {
				return ""
			}
			return fmt.Sprint(*at(s))
		},
	}
}

func scalarText(value []byte, unit string) (text string, err error) {
	switch value[0] {
	case '[', '{':
		return "", errors.New("want a single value")
	case '"':
		err = json.Unmarshal(value, &text)
		return text, err
	case 'n':
		return "", errors.New("want a value, not null")
	case 't', 'f':
		return string(value), nil
	default:
		return string(value) + unit, nil
	}
}

// list is a field with several values, which replace those of an earlier source.
// With commas, one text can hold several of them.
func list[S ~[]T, T ~string](at func(*Settings) *S, commas bool, parse func(string) (T, error)) field {
	set := func(s *Settings, texts []string) error {
		if commas {
			texts = strings.Split(strings.Join(texts, ","), ",")
		}
		var values S
		seen := map[T]bool{}
		for _, text := range texts {
			if text = strings.TrimSpace(text); text == "" {
				continue
			}
			value, err := parse(text)
			if err != nil {
				return err
			}
			if !seen[value] {
				values, seen[value] = append(values, value), true
			}
		}
		*at(s) = values
		return nil
	}
	return field{
		fromText: set,
		fromJSON: func(s *Settings, value []byte) error {
			texts, err := listTexts(value)
			if err != nil {
				return err
			}
			return set(s, texts)
		},
		show: func(s *Settings) string { return join(*at(s), ",") },
	}
}

// listTexts reads a JSON array of single values, or one such value.
func listTexts(value []byte) ([]string, error) {
	elements := []json.RawMessage{value}
	if value[0] == '[' {
		elements = nil
		if err := json.Unmarshal(value, &elements); err != nil {
			return nil, err
		}
	}
	texts := make([]string, len(elements))
	for i, element := range elements {
		var err error
		if texts[i], err = scalarText(element, ""); err != nil {
			return nil, errors.New("want a list of strings")
		}
	}
	return texts, nil
}

func anyText(text string) (string, error) { return text, nil }

// ParseSwitch reads the spellings of on and off.
func ParseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("want true or false")
}

func between(low, high int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.ParseFloat(text, 64)
		if err != nil || n < float64(low) || n > float64(high) || n != float64(int(n)) {
			return 0, fmt.Errorf("want a whole number from %d to %d", low, high)
		}
		return int(n), nil
	}
}

func oneOf[T ~string](choices ...T) func(string) (T, error) {
	return func(text string) (T, error) {
		if choice := T(strings.ToLower(text)); slices.Contains(choices, choice) {
			return choice, nil
		}
		return "", fmt.Errorf("%.40q is none of %s", text, join(choices, ", "))
	}
}

func join[T ~string](values []T, separator string) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return strings.Join(texts, separator)
}

// positive refuses zero, which would read as "no limit" to some people and as "nothing" to others.
func positive[T ~int | ~int64 | ~float64](parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (T, error) {
		value, err := parse(text)
		if err == nil && value <= 0 {
			err = errors.New("want more than 0")
		}
		return value, err
	}
}

// limit is a positive value, or "none".
func limit[T ~int | ~int64 | ~float64](parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (T, error) {
		if strings.EqualFold(text, "none") {
			return 0, nil
		}
		value, err := positive(parse)(text)
		if err != nil {
			err = fmt.Errorf(`%w, or "none"`, err)
		}
		return value, err
	}
}

// parseSpan reads a length of time that survives being stored in milliseconds.
func parseSpan(text string) (Duration, error) {
	d, err := ParseDuration(text)
	return Duration(time.Duration(d).Truncate(time.Millisecond)), err
}
