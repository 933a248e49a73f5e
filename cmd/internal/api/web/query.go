package web

import (
	"math"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/batch/job"
)

// Number reads a whole number from the query.
func (c *Call) Number(name string, absent, low, high int64) (int64, error) {
	text := c.R.URL.Query().Get(name)
	if text == "" {
		return absent, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < low || n > high {
		return 0, Invalid("%s: want a whole number from %d to %d", name, low, high)
	}
	return n, nil
}

// Switch reads true or false from the query.
func (c *Call) Switch(name string, absent bool) (bool, error) {
	text := c.R.URL.Query().Get(name)
	if text == "" {
		return absent, nil
	}
	on, err := job.ParseSwitch(text)
	if err != nil {
		return false, Invalid("%s: %v", name, err)
	}
	return on, nil
}

// Choices reads a list from the query, separated by commas.
func Choices[T ~string](c *Call, name string, choices ...T) (chosen []T, err error) {
	for text := range strings.FieldsFuncSeq(c.R.URL.Query().Get(name), func(r rune) bool { return r == ',' }) {
		choice, err := OneOf(name, text, choices...)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, choice)
	}
	return chosen, nil
}

// Backwards reads the limit and the cursor of a list that goes from the newest to the oldest.
func (c *Call) Backwards() (limit int, before int64, err error) {
	n, err := c.Number("limit", 50, 1, 500)
	if err == nil {
		before, err = c.Number("cursor", math.MaxInt64, 0, math.MaxInt64)
	}
	return int(n), before, err
}
