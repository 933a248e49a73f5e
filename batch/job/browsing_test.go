package job

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

const everyAction = `[{"type":"click","selector":".more","times":3,"optional":true},{"type":"hover","selector":"nav"},` +
	`{"type":"fill","selector":"#pin","value":"hunter2"},{"type":"fill","selector":"#q"},{"type":"select","selector":"#size","value":"L"},` +
	`{"type":"press","key":"Enter"},{"type":"scroll"},{"type":"wait","ms":250},{"type":"wait_for","selector":"h1"},` +
	`{"type":"evaluate","script":"signIn('hunter2')"}]`

func TestActionsRoundTripAndMask(t *testing.T) {
	var actions Actions
	if err := json.Unmarshal([]byte(everyAction), &actions); err != nil {
		t.Fatal(err)
	}
	masked, _ := json.Marshal(actions.Masked())
	if text := string(masked); strings.Contains(text, "hunter2") || strings.Count(text, Masked) != 2 {
		t.Errorf("masked: %s", text)
	}
	if again, _ := json.Marshal(actions); string(again) != everyAction {
		t.Errorf("got %s", again)
	}
}

func TestBadActionsSayWhatIsWrongAndQuoteNoValue(t *testing.T) {
	for text, want := range map[string]string{
		`{"type":"click"}`:                                        "want a JSON array",
		`["hunter2"]`:                                             "action 1: want an object",
		`[{"type":"scroll"},null]`:                                `action 2: "type" must be`,
		`[{"fill":["#pin","hunter2"]}]`:                           `"type" must be click,`,
		`[{"type":"fill","value":"hunter2"}]`:                     `fill needs "selector"`,
		`[{"type":"fill","selector":"#pin","text":"hunter2"}]`:    `fill takes selector, value, optional, and no "text"`,
		`[{"type":"fill","selector":"#pin","value":["hunter2"]}]`: `"value" must be a string`,
		`[{"type":"click","selector":" "}]`:                       `"selector" must be a CSS selector`,
		`[{"type":"click","selector":"a","times":0}]`:             `"times" must be a number from 1 to 100`,
		`[{"type":"click","selector":"a","optional":null}]`:       `"optional" must be true or false`,
		`[{"type":"press","key":"hunter2"}]`:                      `"key" must be one of Enter,`,
		`[{"type":"wait","ms":"forever"}]`:                        `"ms" must be a number`,
		"[" + strings.Join(slices.Repeat([]string{`{"type":"scroll"}`}, MaxActions+1), ",") + "]": "more than 100 actions",
	} {
		err := json.Unmarshal([]byte(text), new(Actions))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.80s: got %v, want %q", text, err, want)
		}
	}
}
