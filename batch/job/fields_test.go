package job

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func TestParseFieldSplitsNameSelectorAndAttribute(t *testing.T) {
	for text, want := range map[string]Field{
		"title=h1":              {Name: "title", Selector: "h1"},
		"next = a.next@href":    {Name: "next", Selector: "a.next", Attribute: "href"},
		"tags[]=li":             {Name: "tags", Selector: "li", List: true},
		`mail=a[href$="@x.io"]`: {Name: "mail", Selector: `a[href$="@x.io"]`},
		`wide=.\@lg`:            {Name: "wide", Selector: `.\@lg`},
	} {
		if got, err := ParseField(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"h1", "=h1", "title=", "a[rel=next]", "next=a@", "next=a@href, b"} {
		if got, err := ParseField(text); err == nil {
			t.Errorf("%s: accepted as %+v", text, got)
		}
	}
}

func TestFieldsRoundTripInOrder(t *testing.T) {
	const text = `{"z":"h1","a":["a@href"],"by":{"fields":{"name":"b"}},` +
		`"offers":[{"selector":".offer","fields":{"id":"@data-id","sizes":["li"]}}]}`
	var fields Fields
	if err := json.Unmarshal([]byte(text), &fields); err != nil {
		t.Fatal(err)
	}
	if got, err := json.Marshal(fields); err != nil || string(got) != text {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestBadFieldsAreRefusedWithTheirCause(t *testing.T) {
	deep := strings.Repeat(`{"a":{"fields":`, MaxFieldDepth) + `{"a":"b"}` + strings.Repeat("}}", MaxFieldDepth)
	for text, want := range map[string]string{
		`["h1"]`:                       "must be an object",
		`{"a":"h1","a":"h2"}`:          `"a" is given twice`,
		`{"a":{"name":"b"}}`:           `field "a": unknown key "name"`,
		`{"a":{"selector":"b"}}`:       `needs "fields"`,
		`{"a":[{"fields":{"b":"c"}}]}`: `needs a "selector"`,
		`{"a":["b","c"]}`:              "one rule",
		`{"a":[]}`:                     "the value must be",
		`{"a":[["b"]]}`:                "the value must be",
		`{"a":7}`:                      "the value must be",
		deep:                           "nested more than",
	} {
		var fields Fields
		if err := json.Unmarshal([]byte(text), &fields); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
