package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sheaf/sheaf/batch/job"
)

// jsonItem reads a URL string or an item object.
func jsonItem(value []byte) job.Item {
	var members map[string]json.RawMessage
	var typed string
	var err error
	switch {
	case value[0] == '{':
		if err = json.Unmarshal(value, &members); err == nil {
			return objectItem(members)
		}
	case value[0] == '"':
		if typed, err = jsonString(value); err == nil {
			return job.NewItem(typed)
		}
	case hasScheme(string(value[:min(len(value), 8)])):
		return job.NewItem(string(value))
	default:
		return job.Item{Problem: `want a URL in quotes, or an object with a "url"`}
	}
	if errors.Is(err, job.ErrNotUTF8) {
		return job.Item{Problem: err.Error()}
	}
	return job.Item{Problem: "not valid JSON: " + err.Error()}
}

func jsonString(value []byte) (text string, err error) {
	if !utf8.Valid(value) {
		return "", job.ErrNotUTF8
	}
	err = json.Unmarshal(value, &text)
	return text, err
}

func objectItem(members map[string]json.RawMessage) job.Item {
	own := map[string]json.RawMessage{}
	for key, value := range members {
		if name := strings.Replace(job.NormalKey(key), "externalid", "external_id", 1); name == "url" || name == "external_id" || name == "meta" {
			if own[name] != nil {
				return job.Item{Problem: fmt.Sprintf("%q is there twice", name)}
			}
			if delete(members, key); string(value) != "null" {
				own[name] = value
			}
		}
	}
	var item job.Item
	var problems []error
	if value := own["url"]; value == nil || value[0] != '"' {
		problems = append(problems, errors.New(`want a string under "url"`))
	} else if typed, err := jsonString(value); err != nil {
		problems = append(problems, err)
	} else {
		item = job.NewItem(typed)
	}
	var idErr, settingsErr error
	item.ExternalID, idErr = externalID(own["external_id"])
	if meta := own["meta"]; meta != nil {
		var compact bytes.Buffer
		_ = json.Compact(&compact, meta) // it has been parsed already
		item.Meta = compact.Bytes()
	}
	if !isResultLine(members) {
		var patch job.Patch
		if patch, settingsErr = job.ParseObject(members, job.InItem, "url", "external_id", "meta"); settingsErr == nil {
			item.Overrides, settingsErr = job.EncodeOverrides(patch)
		}
	}
	// A mistyped "url" is best explained as an unknown key.
	for _, err := range append([]error{settingsErr, idErr}, problems...) {
		if err != nil && item.Problem == "" {
			item.Problem = err.Error()
		}
	}
	return item
}

// externalID keeps a number's digits, however many there are.
func externalID(value json.RawMessage) (string, error) {
	switch {
	case value == nil:
		return "", nil
	case value[0] == '"':
		return jsonString(value)
	case value[0] == '-' || '0' <= value[0] && value[0] <= '9':
		return string(value), nil
	}
	return "", errors.New(`want a string or a number under "external_id"`)
}

func isResultLine(members map[string]json.RawMessage) bool {
	status := job.Ending(bytes.Trim(members["status"], `"`))
	return slices.Contains(job.Endings(), status)
}
