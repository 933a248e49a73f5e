package job

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// A Patch is a list of changes to settings. A later change beats an earlier one.
type Patch []Assignment

// An Assignment gives one setting a value, as Text or as JSON.
type Assignment struct {
	Setting *Setting
	Label   string // what the user called it, for messages
	Text    []string
	JSON    []byte
}

// A SettingError is a setting that is unknown or has a bad value.
type SettingError struct {
	Label string
	Err   error
}

func (e *SettingError) Error() string { return e.Label + ": " + e.Err.Error() }
func (e *SettingError) Unwrap() error { return e.Err }

// Apply checks each value and puts it in s. Its errors are of type *SettingError.
func (p Patch) Apply(s *Settings) error {
	for _, a := range p {
		var err error
		switch {
		case !utf8.Valid(a.JSON) || !utf8.ValidString(strings.Join(a.Text, " ")):
			err = errors.New("the text is not UTF-8") // and would be stored as other text
		case a.JSON != nil:
			err = a.Setting.field.fromJSON(s, a.JSON)
		default:
			err = a.Setting.field.fromText(s, a.Text)
		}
		if err == nil && len(s.AcceptStatus) == 0 {
			err = errors.New("want at least one status")
		}
		if err != nil {
			return &SettingError{a.Label, err}
		}
	}
	return nil
}

// Sets reports whether the patch changes the setting with this key.
func (p Patch) Sets(key string) bool {
	return slices.ContainsFunc(p, func(a Assignment) bool { return a.Setting.Key == key })
}

// A Scope is a place where settings can stand.
type Scope int

// The scopes.
const (
	InItem Scope = iota
	InJob
)

// ParseObject reads the members of a JSON object as settings. A null leaves its setting as it was.
// An unknown key is refused with the nearest right one, which may be one of the object's other keys.
func ParseObject(members map[string]json.RawMessage, scope Scope, otherKeys ...string) (Patch, error) {
	var patch Patch
	for _, key := range slices.Sorted(maps.Keys(members)) {
		setting, err := findSetting(key, scope, otherKeys)
		if err != nil {
			return nil, &SettingError{fmt.Sprintf("%.60q", key), err}
		}
		if value := bytes.TrimSpace(members[key]); string(value) != "null" {
			patch = append(patch, Assignment{Setting: setting, Label: key, JSON: value})
		}
	}
	return patch, nil
}

// NormalKey gives a key in the spelling of the catalog, whatever its letter case.
func NormalKey(key string) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimSpace(key), "-", "_"))
}

func findSetting(key string, scope Scope, otherKeys []string) (*Setting, error) {
	key = NormalKey(key)
	i := slices.IndexFunc(catalog, func(s Setting) bool { return s.Key == key })
	switch {
	case i >= 0 && scope == InItem && !catalog[i].PerItem:
		return nil, errors.New(`this is a setting of the job, not of an item; data of your own goes under "meta"`)
	case i >= 0:
		return &catalog[i], nil
	}
	keys := slices.Clone(otherKeys)
	for _, setting := range catalog {
		if scope == InJob || setting.PerItem {
			if NormalKey(setting.Flag) == key {
				return nil, fmt.Errorf("unknown setting; did you mean %q?", setting.Key)
			}
			keys = append(keys, setting.Key)
		}
	}
	if nearest := Nearest(key, keys); nearest != "" {
		return nil, fmt.Errorf("unknown setting; did you mean %q?", nearest)
	}
	if scope == InItem {
		return nil, errors.New(`unknown setting; data of your own goes under "meta"`)
	}
	return nil, errors.New("unknown setting")
}

// Nearest gives the choice that word is most likely a slip for, or nothing if none is close.
func Nearest(word string, choices []string) (nearest string) {
	if len(word) > 60 {
		return ""
	}
	best := 2 + len(word)/4
	if len(word) > 2 {
		best++
	}
	for _, choice := range choices {
		distance := levenshtein.ComputeDistance(word, choice)
		if len(word) > 1 && (strings.HasSuffix(choice, "_"+word) || strings.HasPrefix(choice, word)) || isSwap(word, choice) {
			distance = min(distance, 1)
		}
		if distance < best && distance < len(choice)-1 {
			nearest, best = choice, distance
		}
	}
	return nearest
}

// isSwap reports whether word is choice with two neighbouring letters exchanged, which Levenshtein counts as two slips.
func isSwap(word, choice string) bool {
	for i := 1; i < len(word) && len(word) == len(choice); i++ {
		if word[:i-1]+word[i:i+1]+word[i-1:i]+word[i+1:] == choice {
			return true
		}
	}
	return false
}

// EncodeOverrides gives a patch of JSON values as the Overrides of an item. Equal patches give equal text.
func EncodeOverrides(patch Patch) (string, error) {
	if len(patch) == 0 {
		return "", nil
	}
	members := map[string]json.RawMessage{}
	for _, a := range patch {
		members[a.Setting.Key] = a.JSON
	}
	text, err := json.Marshal(members)
	return string(text), err
}

func parseOverrides(overrides string) (Patch, error) {
	if overrides == "" {
		return nil, nil
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal([]byte(overrides), &members); err != nil {
		return nil, err
	}
	return ParseObject(members, InItem)
}
