package job

import (
	"encoding/json"
	"errors"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// What a setting accepts must come back from the database as it went in.
func FuzzAcceptedSettingsSurviveStorage(f *testing.F) {
	for i := range catalog {
		for _, text := range []string{"7", "2.5s", "none", `["a.com"]`, `{"a":"b"}`, "a=b@c", "caf\xe9"} {
			f.Add(uint8(i), text, json.Valid([]byte(text)))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, text string, asJSON bool) {
		key, settings := catalog[int(which)%len(catalog)].Key, Defaults()
		if asJSON && !json.Valid([]byte(text)) {
			t.Skip()
		}
		var err error
		if asJSON {
			err = applyJSON(&settings, `{"`+key+`":`+text+"}")
		} else {
			err = applyText(&settings, key, text)
		}
		if _, named := errors.AsType[*SettingError](err); named {
			return
		} else if err != nil {
			t.Fatalf("%s %q: %v names no setting", key, text, err)
		}
		var back Settings
		stored, err := json.Marshal(settings)
		if err == nil {
			err = json.Unmarshal(stored, &back)
		}
		if again, _ := json.Marshal(back); err != nil || string(again) != string(stored) {
			t.Fatalf("%s %q is stored as %s, and comes back as %s (%v)", key, text, stored, again, err)
		}
	})
}

func FuzzFieldsReadBackAsWritten(f *testing.F) {
	f.Add(`{"a":"h1","b":["a@href"],"c":[{"selector":".x","fields":{"d":"@id"}}]}`)
	f.Add("a=\x80")
	f.Add(`tags[]=a[href="x@y"] @title`)
	f.Fuzz(func(t *testing.T, text string) {
		settings := Defaults()
		if applyText(&settings, "extract", text) != nil {
			return
		}
		var back Fields
		written := settings.Extract.appendJSON(nil)
		if err := json.Unmarshal(written, &back); err != nil || !reflect.DeepEqual(back, settings.Extract) {
			t.Fatalf("%q is written as %s, which reads as %+v (%v)", text, written, back, err)
		}
	})
}

func FuzzUnitsReadBackAsShown(f *testing.F) {
	for _, text := range []string{"1.5d", "1h0m0.5s", "32MB", "0.25", "1e3"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := ParseDuration(text); err == nil {
			if back, err := ParseDuration(d.String()); d < 0 || back != d {
				t.Fatalf("%q is %v, shown as %v (%v)", text, time.Duration(d), d, err)
			}
		}
		if c, err := parseCredits(text); err == nil {
			// Past a billion credits, a float no longer holds the millionths.
			if back, err := parseCredits(c.String()); c < 0 || err != nil || back != c && c < 1e9*Credit {
				t.Fatalf("%q is %d, and reads back as %d (%v)", text, c, back, err)
			}
		}
		if size, err := parseSize(text); err == nil {
			if n, err := strconv.ParseUint(text, 10, 50); size < 0 || err == nil && Size(n) != size {
				t.Fatalf("%q is %d bytes", text, size)
			}
		}
	})
}

func FuzzAStatusMatchesAsItIsSpelt(f *testing.F) {
	f.Add("2XX", uint16(104))
	f.Add("404", uint16(304))
	f.Fuzz(func(t *testing.T, text string, n uint16) {
		member, err := parseStatus(text)
		status := 100 + int(n)%900
		if want := strings.HasPrefix(strconv.Itoa(status), strings.TrimRight(member, "x")); err == nil && (Statuses{member}).Has(status) != want {
			t.Fatalf("%q is wrong about %d", text, status)
		}
	})
}

func FuzzATypedURLIsFetchedAsItIsShown(f *testing.F) {
	for _, typed := range []string{"example.com/é?a b#c", "HTTP://u:p@[::1]:80/../%", "localhost:8080", "//bücher.de"} {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		item := NewItem(typed)
		if !utf8.ValidString(item.URL) {
			t.Fatalf("%q is shown as %q", typed, item.URL)
		}
		if item.Problem != "" {
			return
		}
		u, err := ParseURL(item.URL)
		if again := NewItem(item.URL); err != nil || u.Host != item.Host || again.URL != item.URL || again.Host != item.Host {
			t.Fatalf("%q gives %+v, and that gives %+v (%v)", typed, item, again, err)
		}
		if strings.ContainsFunc(u.Host+u.Target, func(c rune) bool { return c <= ' ' || c > '~' }) {
			t.Fatalf("%q would be sent as %q", typed, u)
		}
	})
}
