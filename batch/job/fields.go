package job

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Limits on the extract setting. Each field costs a search of the page.
const (
	MaxFieldDepth = 8
	MaxFields     = 1000
)

// Fields is the extract setting: the fields of one object, in the order written. In JSON:
//
//	{"title": "h1",
//	 "next": "a.next@href",
//	 "tags": ["li.tag"],
//	 "author": {"selector": ".byline", "fields": {"name": "b", "page": "a@href"}},
//	 "offers": [{"selector": ".offer", "fields": {"id": "@data-id", "price": ".price"}}]}
type Fields []Field

// A Field names one value to take from a page.
type Field struct {
	Name      string
	Selector  string // CSS; empty for the element that the enclosing object matched
	Attribute string // what to read of the element; empty for its text
	List      bool   // every match, not the first
	Fields    Fields // if not empty, the value is an object of these, found inside the match
}

// ParseField reads NAME=SELECTOR, NAME=SELECTOR@ATTRIBUTE, or either with NAME[] for a list.
// Whether the selector is valid CSS is for package render to say.
func ParseField(text string) (Field, error) {
	name, rule, found := strings.Cut(text, "=")
	name, list := strings.CutSuffix(strings.TrimSpace(name), "[]")
	if !found || name == "" || strings.Contains(name, "[") {
		return Field{}, fmt.Errorf("%q is not NAME=SELECTOR, such as title=h1 or next=a.next@href", text)
	}
	field := Field{Name: name, List: list}
	if err := field.setRule(rule); err != nil {
		return Field{}, fmt.Errorf("field %q: %w", name, err)
	}
	return field, nil
}

func (f *Field) setRule(rule string) error {
	rule = strings.TrimSpace(rule)
	if rule == "" {
		return errors.New("the selector is empty")
	}
	f.Selector = rule
	// An @ can also be escaped in a class name, or quoted in [href="a@b"].
	at := strings.LastIndexByte(rule, '@')
	if at < 0 || strings.HasSuffix(rule[:at], `\`) || strings.ContainsAny(rule[at:], `"'])`) {
		return nil
	}
	f.Selector, f.Attribute = strings.TrimSpace(rule[:at]), rule[at+1:]
	if f.Attribute == "" || strings.ContainsAny(f.Attribute, " \t\r\n,>") {
		return fmt.Errorf("%q must end in one attribute name, as a.next@href does", rule)
	}
	return nil
}

// MarshalJSON writes the form that UnmarshalJSON reads.
func (fs Fields) MarshalJSON() ([]byte, error) { return fs.appendJSON(nil), nil }

func (fs Fields) appendJSON(out []byte) []byte {
	quote := func(text string) []byte {
		quoted, _ := json.Marshal(text) // a string always encodes
		return quoted
	}
	out = append(out, '{')
	for i, f := range fs {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(out, quote(f.Name)...), ':')
		if f.List {
			out = append(out, '[')
		}
		switch {
		case len(f.Fields) > 0:
			out = append(out, '{')
			if f.Selector != "" {
				out = fmt.Appendf(out, `"selector":%s,`, quote(f.Selector))
			}
			out = append(f.Fields.appendJSON(append(out, `"fields":`...)), '}')
		case f.Attribute != "":
			out = append(out, quote(f.Selector+"@"+f.Attribute)...)
		default:
			out = append(out, quote(f.Selector)...)
		}
		if f.List {
			out = append(out, ']')
		}
	}
	return append(out, '}')
}

// UnmarshalJSON replaces fs with the fields of a JSON object; null leaves none.
func (fs *Fields) UnmarshalJSON(data []byte) error {
	if string(bytes.TrimSpace(data)) == "null" {
		*fs = nil
		return nil
	}
	reader := fieldReader{Decoder: json.NewDecoder(bytes.NewReader(data))}
	fields, err := reader.fields(1)
	if err == nil {
		*fs = fields
	}
	return err
}

// A fieldReader goes token by token, because a map would lose order and repeated names.
type fieldReader struct {
	*json.Decoder
	count int
}

func (r *fieldReader) fields(depth int) (Fields, error) {
	if depth > MaxFieldDepth {
		return nil, fmt.Errorf("fields are nested more than %d deep", MaxFieldDepth)
	}
	if token, _ := r.Token(); token != json.Delim('{') {
		return nil, errors.New(`fields must be an object of names and selectors, such as {"title": "h1"}`)
	}
	var fields Fields
	for r.More() {
		name, ok := r.text()
		if !ok || name == "" {
			return nil, errors.New("a field has no name")
		}
		if slices.ContainsFunc(fields, func(f Field) bool { return f.Name == name }) {
			return nil, fmt.Errorf("field %q is given twice", name)
		}
		if r.count++; r.count > MaxFields {
			return nil, fmt.Errorf("there are more than %d fields", MaxFields)
		}
		field := Field{Name: name}
		if err := r.value(&field, depth); err != nil {
			return nil, fmt.Errorf("field %q: %w", name, err)
		}
		fields = append(fields, field)
	}
	_, err := r.Token()
	return fields, err
}

func (r *fieldReader) text() (string, bool) {
	token, _ := r.Token()
	text, ok := token.(string)
	return text, ok
}

func (r *fieldReader) value(f *Field, depth int) error {
	token, err := r.Token()
	if err != nil {
		return err
	}
	if rule, ok := token.(string); ok {
		return f.setRule(rule)
	}
	if token == json.Delim('{') {
		return r.object(f, depth)
	}
	if token != json.Delim('[') || f.List || !r.More() {
		return errors.New(`the value must be "SELECTOR", {"selector": ..., "fields": ...}, or one of them in [ ] for a list`)
	}
	f.List = true
	if err := r.value(f, depth); err != nil {
		return err
	}
	if token, _ := r.Token(); token != json.Delim(']') {
		return errors.New(`a list holds one rule; for several selectors write ["h2, h3"]`)
	}
	return nil
}

func (r *fieldReader) object(f *Field, depth int) (err error) {
	for r.More() {
		switch key, _ := r.text(); {
		case key == "selector" && f.Selector == "":
			rule, _ := r.text()
			if err = f.setRule(rule); err != nil || f.Attribute != "" {
				return errors.New(`"selector" must be a CSS selector with no @attribute`)
			}
		case key == "fields" && f.Fields == nil:
			if f.Fields, err = r.fields(depth + 1); err != nil {
				return err
			}
		case key == "selector" || key == "fields":
			return fmt.Errorf("%q is given twice", key)
		default:
			return fmt.Errorf(`unknown key %q; a nested object is {"selector": "...", "fields": {%q: ...}}`, key, key)
		}
	}
	if len(f.Fields) == 0 {
		return errors.New(`a nested object needs "fields"`)
	}
	if f.List && f.Selector == "" {
		return errors.New(`a list of objects needs a "selector" that matches each of them`)
	}
	_, err = r.Token()
	return err
}
