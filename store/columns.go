package store

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"time"
)

// The types here carry Go values to and from columns. Most store a zero value as NULL, which takes no space.

// text is a string that is NULL when empty.
type text[T ~string] struct{ at *T }

func asText[T ~string](at *T) text[T] { return text[T]{at} }

func (t text[T]) Scan(value any) error {
	s, _ := value.(string)
	*t.at = T(s)
	return nil
}

func textOrNull[T ~string | ~[]byte](s T) any {
	if len(s) == 0 {
		return nil
	}
	return string(s)
}

// number is an integer that is NULL when zero.
type number[T ~int | ~int64] struct{ at *T }

func asNumber[T ~int | ~int64](at *T) number[T] { return number[T]{at} }

func (n number[T]) Scan(value any) error {
	i, _ := value.(int64)
	*n.at = T(i)
	return nil
}

func numberOrNull[T ~int | ~int64](n T) any {
	if n == 0 {
		return nil
	}
	return int64(n)
}

// instant is a time in Unix milliseconds.
type instant struct{ at *time.Time }

func (i instant) Value() (driver.Value, error) {
	if i.at.IsZero() {
		return nil, nil
	}
	return i.at.UnixMilli(), nil
}

func (i instant) Scan(value any) error {
	*i.at = time.Time{}
	if ms, ok := value.(int64); ok {
		*i.at = time.UnixMilli(ms)
	}
	return nil
}

// span is a duration in milliseconds.
type span struct{ at *time.Duration }

func (s span) Value() (driver.Value, error) { return s.at.Milliseconds(), nil }

func (s span) Scan(value any) error {
	ms, _ := value.(int64)
	*s.at = time.Duration(ms) * time.Millisecond
	return nil
}

// document is a value as JSON text.
type document[T any] struct{ at *T }

func asJSON[T any](at *T) document[T] { return document[T]{at} }

func (d document[T]) Value() (driver.Value, error) {
	data, err := json.Marshal(d.at)
	return string(data), err
}

func (d document[T]) Scan(value any) error {
	if data, ok := value.(string); ok {
		if err := json.Unmarshal([]byte(data), d.at); err != nil {
			return fmt.Errorf("the database is damaged: %w", err)
		}
	}
	return nil
}
