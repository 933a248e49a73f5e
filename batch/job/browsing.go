package job

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Browsing holds the item settings that only a browser can follow.
type Browsing struct {
	Wait    Duration `json:"wait,omitempty"`
	WaitFor string   `json:"wait_for,omitempty"`
	Actions Actions  `json:"actions,omitempty"`
	// Block is nil for the default: images, fonts and media, or nothing for a screenshot.
	Block []Resource `json:"block_resources,omitempty"`
}

// A Resource is a kind of thing that a page loads.
type Resource string

// The resources that can be blocked. NoResources stands for an empty list.
const (
	Images      Resource = "images"
	Fonts       Resource = "fonts"
	Media       Resource = "media"
	Stylesheets Resource = "stylesheets"
	Scripts     Resource = "scripts"
	NoResources Resource = "none"
)

// Resources lists the words that block_resources takes.
func Resources() []Resource {
	return []Resource{Images, Fonts, Media, Stylesheets, Scripts, NoResources}
}

// An ActionType says what an Action does.
type ActionType string

// The action types.
const (
	Click    ActionType = "click"
	Hover    ActionType = "hover"
	Fill     ActionType = "fill"
	Select   ActionType = "select"
	Press    ActionType = "press"
	Scroll   ActionType = "scroll"
	Wait     ActionType = "wait"
	WaitFor  ActionType = "wait_for"
	Evaluate ActionType = "evaluate"
)

// MaxActions limits the actions setting, and the times of one action.
const MaxActions = 100

// Actions is the actions setting: what to do in a page, in order, before it is read. In JSON:
//
//	[{"type": "fill", "selector": "#q", "value": "kettle"},
//	 {"type": "press", "key": "Enter"},
//	 {"type": "click", "selector": ".more", "times": 5, "optional": true}]
type Actions []Action

// An Action is one thing that a visitor would do.
type Action struct {
	Type     ActionType `json:"type"`
	Selector string     `json:"selector,omitempty"`
	Value    string     `json:"value,omitempty"`
	Key      string     `json:"key,omitempty"`
	Script   string     `json:"script,omitempty"`
	Duration Duration   `json:"ms,omitempty"`
	// Times repeats the action. Zero means once.
	Times int `json:"times,omitempty"`
	// Optional passes over the action if its selector matches nothing once the page has settled.
	Optional bool `json:"optional,omitempty"`
}

// Keys lists the keys that an action can press.
func Keys() []string {
	return []string{"Enter", "Tab", "Escape", "Space", "Backspace", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "PageUp", "PageDown", "Home", "End"}
}

// keys gives the JSON keys that an action of this type must have, and those that it may have besides.
func (t ActionType) keys() (needs, takes []string) {
	switch t {
	case Click, Hover:
		return []string{"selector"}, []string{"times", "optional"}
	case Fill, Select:
		return []string{"selector"}, []string{"value", "optional"}
	case Press:
		return []string{"key"}, []string{"selector", "times", "optional"}
	case Scroll:
		return nil, []string{"selector", "times", "optional"}
	case Wait:
		return []string{"ms"}, nil
	case WaitFor:
		return []string{"selector"}, nil
	case Evaluate:
		return []string{"script"}, nil
	}
	return nil, nil
}

// Masked gives the actions with their filled values and scripts hidden, since either can hold a password.
func (a Actions) Masked() Actions {
	masked := slices.Clone(a)
	for i, action := range masked {
		if action.Type == Fill && action.Value != "" {
			masked[i].Value = Masked
		}
		if action.Script != "" {
			masked[i].Script = Masked
		}
	}
	return masked
}

// UnmarshalJSON replaces a with the actions of a JSON array; null leaves none. Its errors never quote a value.
func (a *Actions) UnmarshalJSON(data []byte) error {
	var entries []json.RawMessage
	if json.Unmarshal(data, &entries) != nil {
		return errors.New(`want a JSON array of actions, such as [{"type": "click", "selector": ".more"}]`)
	}
	if len(entries) > MaxActions {
		return fmt.Errorf("there are more than %d actions", MaxActions)
	}
	var actions Actions
	for i, entry := range entries {
		action, err := parseAction(entry)
		if err != nil {
			return fmt.Errorf("action %d: %w", i+1, err)
		}
		actions = append(actions, action)
	}
	*a = actions
	return nil
}

func parseAction(entry []byte) (action Action, err error) {
	var given map[string]json.RawMessage
	if json.Unmarshal(entry, &given) != nil {
		return action, errors.New(`want an object, such as {"type": "click", "selector": ".more"}`)
	}
	_ = json.Unmarshal(given["type"], &action.Type) // a missing type is an unknown one
	needs, takes := action.Type.keys()
	if takes = append(needs, takes...); takes == nil {
		return action, errors.New(`"type" must be click, hover, fill, select, press, scroll, wait, wait_for or evaluate`)
	}
	delete(given, "type")
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(takes, key) {
			return action, fmt.Errorf("%s takes %s, and no %.30q", action.Type, strings.Join(takes, ", "), key)
		}
		if want, ok := action.set(key, given[key]); !ok || bytes.Equal(given[key], []byte("null")) {
			return action, fmt.Errorf("%q must be %s", key, want)
		}
	}
	for _, key := range needs {
		if given[key] == nil {
			return action, fmt.Errorf("%s needs %q", action.Type, key)
		}
	}
	return action, nil
}

// set reads one key, and says what it wants.
func (a *Action) set(key string, value []byte) (want string, ok bool) {
	switch key {
	case "selector":
		return "a CSS selector", json.Unmarshal(value, &a.Selector) == nil && strings.TrimSpace(a.Selector) != ""
	case "value":
		return "a string", json.Unmarshal(value, &a.Value) == nil
	case "key":
		return "one of " + strings.Join(Keys(), ", "), json.Unmarshal(value, &a.Key) == nil && slices.Contains(Keys(), a.Key)
	case "script":
		return "a string of JavaScript", json.Unmarshal(value, &a.Script) == nil && a.Script != ""
	case "ms":
		return "a number of milliseconds, 1 or more", json.Unmarshal(value, &a.Duration) == nil && a.Duration >= 1e6
	case "times":
		return fmt.Sprintf("a number from 1 to %d", MaxActions), json.Unmarshal(value, &a.Times) == nil && a.Times >= 1 && a.Times <= MaxActions
	}
	return "true or false", json.Unmarshal(value, &a.Optional) == nil
}
