package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func applyText(s *Settings, key string, texts ...string) error {
	setting, err := findSetting(key, InJob, nil)
	if err != nil {
		return err
	}
	return Patch{{Setting: setting, Label: key, Text: texts}}.Apply(s)
}

func applyJSON(s *Settings, object string) error {
	var members map[string]json.RawMessage
	if err := json.Unmarshal([]byte(object), &members); err != nil {
		return err
	}
	patch, err := ParseObject(members, InJob)
	if err != nil {
		return err
	}
	return patch.Apply(s)
}

func TestEverySettingIsReadFromTextAndJSONAndSurvivesStorage(t *testing.T) {
	cases := map[string]struct {
		text, json string
		set        func(*Settings)
	}{
		"formats":           {"Text, links,text", `["text","links"]`, func(s *Settings) { s.Formats = []Format{Text, Links} }},
		"main_content":      {"yes", `true`, func(s *Settings) { s.MainContent = true }},
		"include_tags":      {"a, b", `"a, b"`, func(s *Settings) { s.Include = []string{"a, b"} }},
		"exclude_tags":      {"nav", `["nav"]`, func(s *Settings) { s.Exclude = []string{"nav"} }},
		"extract":           {"t=a@href", `{"t":"a@href"}`, func(s *Settings) { s.Extract = Fields{{Name: "t", Selector: "a", Attribute: "href"}} }},
		"require":           {"h1", `"h1"`, func(s *Settings) { s.Require = "h1" }},
		"render":            {"NEVER", `"never"`, func(s *Settings) { s.Render = RenderNever }},
		"js_render":         {"on", `true`, func(s *Settings) { s.Render = RenderAlways }},
		"wait":              {"2s", `2000`, func(s *Settings) { s.Wait = Duration(2 * time.Second) }},
		"wait_for":          {"#a", `"#a"`, func(s *Settings) { s.WaitFor = "#a" }},
		"actions":           {`[{"type":"wait","ms":1}]`, `[{"type":"wait","ms":1}]`, func(s *Settings) { s.Actions = Actions{{Type: Wait, Duration: Duration(time.Millisecond)}} }},
		"block_resources":   {"none", `[]`, func(s *Settings) { s.Block = []Resource{NoResources} }},
		"proxy":             {"p.com:81", `["http://p.com:81"]`, func(s *Settings) { s.Proxy = []string{"http://p.com:81"} }},
		"headers":           {"x-a: b: c", `{"X-a":"b: c","Connection":"close"}`, func(s *Settings) { s.Headers = Headers{"X-A": "b: c"} }},
		"header_hosts":      {"A.com,*.b.com", `["https://a.com/x","*.b.com"]`, func(s *Settings) { s.HeaderHosts = []string{"a.com", "*.b.com"} }},
		"user_agent":        {"me/1", `"me/1"`, func(s *Settings) { s.UserAgent = "me/1" }},
		"timeout":           {"1.5s", `1500`, func(s *Settings) { s.Timeout = Duration(1500 * time.Millisecond) }},
		"max_page_bytes":    {"1KiB", `1024`, func(s *Settings) { s.MaxPageBytes = 1024 }},
		"accept_status":     {"2XX,403", `["2xx",403]`, func(s *Settings) { s.AcceptStatus = Statuses{"2xx", "403"} }},
		"robots":            {"1", `"true"`, func(s *Settings) { s.Robots = true }},
		"name":              {"2027", `2027`, func(s *Settings) { s.Name = "2027" }},
		"concurrency":       {"4096", `4096.0`, func(s *Settings) { s.Concurrency = 4096 }},
		"per_host":          {"1", `"1"`, func(s *Settings) { s.PerHost = 1 }},
		"rate":              {"0.5/s", `0.5`, func(s *Settings) { s.Rate = 0.5 }},
		"priority":          {"0", `0`, func(s *Settings) { s.Priority = 0 }},
		"max_attempts":      {"10", `10`, func(s *Settings) { s.MaxAttempts = 10 }},
		"failure_threshold": {"5", `5`, func(s *Settings) { s.FailureThreshold = 5 }},
		"credit_budget":     {"0.29", `0.29`, func(s *Settings) { s.CreditBudget = 290_000 }},
		"max_cost":          {"2", `2`, func(s *Settings) { s.MaxCost = 2 * Credit }},
		"max_duration":      {"10000d", `864000000000`, func(s *Settings) { s.MaxDuration = Duration(240_000 * time.Hour) }},
		"max_bytes":         {"1.5 GB", `"1500MB"`, func(s *Settings) { s.MaxBytes = 1_500_000_000 }},
		"open":              {"true", `true`, func(s *Settings) { s.Open = true }},
		"dedupe":            {"true", `true`, func(s *Settings) { s.Dedupe = true }},
		"skip_invalid":      {"true", `true`, func(s *Settings) { s.SkipInvalid = true }},
		"since":             {"nightly", `"nightly"`, func(s *Settings) { s.Since = "nightly" }},
		"keep":              {"Forever", `"forever"`, func(s *Settings) { s.Keep = Forever }},
		"allow_private":     {"true", `true`, func(s *Settings) { s.AllowPrivate = true }},
		"webhook":           {"https://a.com/hook", `{"url":"https://a.com/hook"}`, func(s *Settings) { s.Webhook.URL = "https://a.com/hook" }},
		"webhook_events":    {string(EventItem), `["` + string(EventItem) + `"]`, func(s *Settings) { s.Webhook.Events = []EventType{EventItem} }},
		"fetch_price":       {"0", `0`, func(s *Settings) { s.FetchPrice = 0 }},
		"browser_price":     {"5", `5`, func(s *Settings) { s.BrowserPrice = 5 * Credit }},
	}
	for _, setting := range Catalog() {
		t.Run(setting.Key, func(t *testing.T) {
			c, ok := cases[setting.Key]
			if !ok {
				t.Fatal("the setting has no case here")
			}
			base := Defaults()
			if setting.Key == "webhook_events" {
				base.Webhook.URL = "https://b.com/hook" // events mean nothing without it
			}
			want := base
			c.set(&want)
			stored, _ := json.Marshal(want)
			for way, read := range map[string]func(*Settings) error{
				"text":            func(s *Settings) error { return applyText(s, setting.Key, c.text) },
				"JSON":            func(s *Settings) error { return applyJSON(s, `{"`+setting.Key+`":`+c.json+`}`) },
				"stored":          func(s *Settings) error { *s = Settings{}; return json.Unmarshal(stored, s) },
				"stored as input": func(s *Settings) error { return applyJSON(s, string(stored)) },
			} {
				got := base
				if err := read(&got); err != nil || !reflect.DeepEqual(got, want) {
					t.Errorf("%s: %v\ngot  %+v\nwant %+v", way, err, got, want)
				}
			}
		})
	}
}

func TestBadSettingsAreRefusedByName(t *testing.T) {
	for member, want := range map[string]string{
		`"timout":1`:             `"timout": unknown setting; did you mean "timeout"?`,
		`"maxAttempts":1`:        `did you mean "max_attempts"?`,
		`"include":"a"`:          `did you mean "include_tags"?`,
		`"budget":1`:             `did you mean "credit_budget"?`,
		`"timeout":"30"`:         "timeout: want a length of time with its unit",
		`"timeout":0.5`:          "timeout: want more than 0",
		`"keep":"999999d"`:       "keep: want a length of time",
		`"concurrency":1.5`:      "concurrency: want a whole number from 1 to 4096",
		`"concurrency":[1]`:      "concurrency: want a single value",
		`"rate":"NaN"`:           "rate: want requests a second",
		`"credit_budget":0`:      `credit_budget: want more than 0, or "none"`,
		`"max_bytes":"1,5MB"`:    "max_bytes: want a size",
		`"formats":["md"]`:       `formats: "md" is none of markdown, html`,
		`"include_tags":[null]`:  "include_tags: want a list of strings",
		`"accept_status":[]`:     "accept_status: want at least one status",
		`"accept_status":"20x"`:  "accept_status: want statuses or classes",
		`"robots":"maybe"`:       "robots: want true or false",
		`"headers":{"A":null}`:   "headers: want an object of names and values",
		`"header_hosts":["a*b"]`: "header_hosts: want a host",
	} {
		s := Defaults()
		err := applyJSON(&s, "{"+member+"}")
		if _, typed := errors.AsType[*SettingError](err); !typed || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", member, err, want)
		}
	}
}

func TestHeadersHaveALimit(t *testing.T) {
	s := Defaults()
	for i := range maxHeaders + 1 {
		if err := applyText(&s, "headers", fmt.Sprintf("X-%d: a", i)); (err != nil) != (i == maxHeaders) {
			t.Fatalf("header %d: %v", i, err)
		}
	}
}

func TestSecretsAreNeverShown(t *testing.T) {
	for key, texts := range map[string][]string{
		"headers": {"Bearer hunter2", "Bearer hunter2: x", "Cookie: hunter2\r\nX: y", "Proxy-Authorization: hunter2", `{"Cookie":["hunter2"]}`, `{"Cookie":hunter2}`},
		"proxy":   {"ftp://me:hunter2@p.com", "http://me:hunter2/@p.com", "http://me:hunter2%@p.com"},
	} {
		for _, text := range texts {
			s := Defaults()
			if err := applyText(&s, key, text); err == nil || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%q: got %v", text, err)
			}
		}
	}
	s := Defaults()
	if err := applyJSON(&s, `{"headers":{"X-Odd":"hunter2"},"proxy":["me:hunter2@p.com:81","socks5://hunter2@q.com"]}`); err != nil {
		t.Fatal(err)
	}
	masked := s.Masked()
	if masked.Headers["X-Odd"] != Masked || !slices.Equal(masked.Proxy, []string{"http://***@p.com:81", "socks5://***@q.com"}) {
		t.Errorf("got %v and %v", masked.Headers, masked.Proxy)
	}
	if s.Headers["X-Odd"] != "hunter2" {
		t.Error("masking changed the job's own settings")
	}
}

func TestItemSettingsBeatTheJobsAndLeaveThemAlone(t *testing.T) {
	s := Defaults()
	if err := applyJSON(&s, `{"robots":true,"headers":{"Cookie":"job","Accept":"job"}}`); err != nil {
		t.Fatal(err)
	}
	for trusted, want := range map[bool]Headers{true: {"Cookie": "job", "Accept": "item"}, false: {"Accept": "item"}} {
		got, err := s.ForItem(`{"robots":false,"headers":{"accept":"item"}}`, trusted)
		if err != nil || got.Robots || !reflect.DeepEqual(got.Headers, want) {
			t.Errorf("trusted %v: got %+v, %v", trusted, got, err)
		}
	}
	if !s.Robots || !reflect.DeepEqual(s.Headers, Headers{"Cookie": "job", "Accept": "job"}) {
		t.Errorf("the job's settings became %+v", s)
	}
}

func TestCredentialsGoOnlyToNamedHosts(t *testing.T) {
	s := ItemSettings{HeaderHosts: []string{"a.com", "*.b.com", "c.com:81"}}
	for host, want := range map[string]bool{"a.com": true, "a.com:81": true, "x.y.b.com:81": true, "c.com:81": true,
		"x.a.com": false, "a.com.evil.com": false, "evilb.com": false, "b.com": false, "c.com": false} {
		if s.Trusts(host) != want {
			t.Errorf("%s: want %v", host, want)
		}
	}
}

func TestStatusesHoldClassesAndMembers(t *testing.T) {
	for status, want := range map[int]bool{200: true, 299: true, 404: true, 300: false, 403: false, 504: false} {
		if (Statuses{"2xx", "404"}).Has(status) != want {
			t.Errorf("%d: want %v", status, want)
		}
	}
}

func TestShowSpellsAValueAsItsFlagDoes(t *testing.T) {
	for key, text := range map[string]string{"timeout": "1h10m", "keep": "72h", "max_duration": "10m30s", "max_page_bytes": "32MB",
		"accept_status": "2xx,404", "include_tags": "main [role]", "credit_budget": "0.5"} {
		s := Defaults()
		setting, _ := findSetting(key, InJob, nil)
		if err := applyText(&s, key, text); err != nil || setting.Show(&s) != text {
			t.Errorf("%s: got %q, %v; want %q", key, setting.Show(&s), err, text)
		}
	}
}
