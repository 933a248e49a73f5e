package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/batch/job"
)

// Members are those of a JSON object. A dialect takes out the ones that it translates, and what is left must be settings.
type Members map[string]json.RawMessage

// Take removes a member and decodes it into value. It reports whether it was there and not null.
func Take[T any](m Members, key string, value *T) (found bool, err error) {
	raw := m[key]
	if delete(m, key); raw == nil || string(raw) == "null" {
		return false, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(value); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return true, Invalid("%s: a JSON %s does not fit here", strings.TrimSuffix(key+"."+wrong.Field, "."), wrong.Value)
		}
		return true, Invalid("%s: %s", key, strings.TrimPrefix(err.Error(), "json: "))
	}
	return true, nil
}

// Put sets a member. The value must be one that JSON can hold.
func Put[T any](m Members, key string, value T) { m[key], _ = json.Marshal(value) }

// Decode reads all members into a struct. It refuses an unknown one by name, with the nearest right one.
func Decode[T any](m Members, into *T) error {
	fields := map[string]any{}
	value := reflect.ValueOf(into).Elem()
	for _, field := range reflect.VisibleFields(value.Type()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields[name] = value.FieldByIndex(field.Index).Addr().Interface()
		}
	}
	for _, key := range slices.Sorted(maps.Keys(m)) {
		field, known := fields[key]
		if !known {
			hint := ""
			if nearest := job.Nearest(key, slices.Sorted(maps.Keys(fields))); nearest != "" {
				hint = fmt.Sprintf("; did you mean %q?", nearest)
			}
			return Invalid("%.60q: unknown or unsupported field%s", key, hint)
		}
		if _, err := Take(m, key, &field); err != nil {
			return err
		}
	}
	return nil
}

// OneOf checks a field's value.
func OneOf[T ~string](name, text string, choices ...T) (T, error) {
	if !slices.Contains(choices, T(text)) {
		return "", Invalid("%s: %.40q is none of %v", name, text, choices)
	}
	return T(text), nil
}

// OperatorSettings lists the settings that no client may set.
func OperatorSettings() []string { return []string{"fetch_price", "browser_price", "allow_private"} }

// Apply reads the members as job settings.
func (m Members) Apply(settings *job.Settings, otherKeys ...string) error {
	for key := range m {
		if slices.Contains(OperatorSettings(), job.NormalKey(key)) {
			return Invalid("%q: only whoever runs the server can set this", key)
		}
	}
	patch, err := job.ParseObject(m, job.InJob, otherKeys...)
	if err != nil {
		return err
	}
	return patch.Apply(settings)
}
