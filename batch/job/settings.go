package job

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"time"
)

// A RenderMode says when a page is loaded in a browser.
type RenderMode string

// The render modes.
const (
	RenderNever  RenderMode = "never"
	RenderAuto   RenderMode = "auto"
	RenderAlways RenderMode = "always"
)

// ItemSettings are the settings that an item can override.
type ItemSettings struct {
	Shape
	Browsing
	Render       RenderMode `json:"render"`
	Proxy        []string   `json:"proxy,omitempty"`
	Headers      Headers    `json:"headers,omitempty"`
	HeaderHosts  []string   `json:"header_hosts,omitempty"`
	UserAgent    string     `json:"user_agent"`
	Timeout      Duration   `json:"timeout"`
	MaxPageBytes Size       `json:"max_page_bytes"`
	AcceptStatus Statuses   `json:"accept_status"`
	Robots       bool       `json:"robots"`
}

// Settings are all that a user can set for a job. A budget or limit of zero is none.
// They are changed through a Patch, which checks each value.
type Settings struct {
	ItemSettings
	Name             string   `json:"name,omitempty"`
	Concurrency      int      `json:"concurrency"`
	PerHost          int      `json:"per_host"`
	Rate             float64  `json:"rate,omitempty"`
	Priority         int      `json:"priority"`
	MaxAttempts      int      `json:"max_attempts"`
	FailureThreshold int      `json:"failure_threshold,omitempty"`
	CreditBudget     Credits  `json:"credit_budget,omitempty"`
	MaxCost          Credits  `json:"max_cost,omitempty"`
	MaxDuration      Duration `json:"max_duration,omitempty"`
	MaxBytes         Size     `json:"max_bytes,omitempty"`
	Open             bool     `json:"open"`
	Dedupe           bool     `json:"dedupe"`
	SkipInvalid      bool     `json:"skip_invalid"`
	Since            string   `json:"since,omitempty"`
	Keep             Duration `json:"keep"`
	Webhook          Webhook  `json:"webhook,omitzero"`
	AllowPrivate     bool     `json:"allow_private"`
	FetchPrice       Credits  `json:"fetch_price"`
	BrowserPrice     Credits  `json:"browser_price"`
}

// MaxConcurrency is the most requests that a job can have in flight.
const MaxConcurrency = 4096

// Defaults gives the settings of a job for which nothing was set.
func Defaults() Settings {
	return Settings{
		ItemSettings: ItemSettings{
			Shape:        Shape{Formats: []Format{Markdown}},
			Render:       RenderAuto,
			UserAgent:    "Mozilla/5.0 (compatible; sheaf/" + Version() + ")",
			Timeout:      Duration(30 * time.Second),
			MaxPageBytes: 32_000_000,
			AcceptStatus: Statuses{"2xx", "404", "410"},
		},
		Concurrency:  64,
		PerHost:      8,
		Priority:     100,
		MaxAttempts:  3,
		Keep:         Duration(72 * time.Hour),
		FetchPrice:   Credit,
		BrowserPrice: 3 * Credit,
	}
}

// Trusts reports whether the job's credentials may go to host.
func (s *ItemSettings) Trusts(host string) bool { return isHeaderHost(s.HeaderHosts, host) }

// ForItem gives the settings of an item with the given overrides. It has the job's credentials only
// if its host is trusted with them.
func (s *Settings) ForItem(overrides string, trusted bool) (ItemSettings, error) {
	own := *s
	if !trusted {
		own.Headers = own.Headers.WithoutCredentials()
	}
	patch, err := parseOverrides(overrides)
	if err == nil {
		err = patch.Apply(&own)
	}
	screenshot := slices.Contains(own.Formats, Screenshot)
	switch {
	case err != nil || !screenshot && own.Wait == 0 && own.WaitFor == "" && len(own.Actions) == 0:
	case own.Render != RenderNever:
		own.Render = RenderAlways
	case screenshot || !patch.Sets("render") && !patch.Sets("js_render"): // an item can opt out of its job's waits and actions
		err = errors.New("render: screenshot, wait, wait_for and actions need a browser, and render is never")
	}
	return own.ItemSettings, err
}

// Masked gives the settings with every secret hidden.
func (s Settings) Masked() Settings {
	headers := Headers{}
	for name := range s.Headers {
		headers[name] = Masked
	}
	var proxies []string
	for _, proxy := range s.Proxy {
		proxies = append(proxies, HideCredentials(proxy))
	}
	s.Headers, s.Proxy, s.Actions = headers, proxies, s.Actions.Masked()
	s.Webhook = s.Webhook.Masked()
	return s
}

// Essence gives the settings that decide what a result holds: all but limits and credentials.
func (s ItemSettings) Essence() ItemSettings {
	s.Headers, s.HeaderHosts, s.Proxy, s.Timeout, s.MaxPageBytes = s.Headers.WithoutCredentials(), nil, nil, 0, 0
	return s
}

// Prices gives the least and the most that an item with this render mode can be charged.
func (s *Settings) Prices(mode RenderMode) (least, most Credits) {
	switch {
	case mode == RenderAlways:
		return s.BrowserPrice, s.BrowserPrice
	case mode == RenderAuto && (s.MaxCost == 0 || s.BrowserPrice <= s.MaxCost):
		return s.FetchPrice, max(s.FetchPrice, s.BrowserPrice)
	}
	return s.FetchPrice, s.FetchPrice
}

// Diverted reports whether the item's own settings could send the job's credentials somewhere else.
func (s *Settings) Diverted(item *Item) bool {
	patch, _ := parseOverrides(item.Overrides) // bad ones are the item's problem
	return len(s.Headers.Credentials()) > 0 && (patch.Sets("proxy") || patch.Sets("header_hosts"))
}

// Variant tells the item from others of its page that are asked for in another way. It is empty for most.
func (i *Item) Variant() string {
	if i.Overrides == "" {
		return ""
	}
	bare := Settings{ItemSettings: ItemSettings{AcceptStatus: Statuses{"2xx"}}}
	own, _ := bare.ForItem(i.Overrides, false) // bad ones are the item's problem
	essence, _ := json.Marshal(own.Essence())
	if none, _ := json.Marshal(bare.Essence()); bytes.Equal(essence, none) {
		return ""
	}
	return " " + string(essence)
}
