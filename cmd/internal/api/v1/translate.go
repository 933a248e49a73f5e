package v1

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

// withoutEffect are fields of the hosted API that mean nothing here.
var withoutEffect = []string{
	"ai_extract", "autoparse", "cache", "cache_ttl", "engine", "extract_preset", "headless", "impersonate", "method", "network_capture",
	"original_status", "parse_pdf", "premium_proxy", "proxy_country", "proxy_verify", "session_id", "stealth", "sticky_key", "wait_for_timeout",
}

// mostWarnings is more than the hosted API has such fields. A client can make up any number that start with screenshot_.
const mostWarnings = 40

// A translator puts the hosted API's fields in our words, and remembers those that it has dropped.
type translator struct{ dropped map[string]bool }

func (t *translator) warnings() (warnings []string) {
	for _, key := range slices.Sorted(maps.Keys(t.dropped)) {
		warnings = append(warnings, key+" has no effect here")
	}
	return warnings
}

// translate changes m in place. formats are those that the job or item has unless m says otherwise.
func (t *translator) translate(m web.Members, formats []job.Format) error {
	if string(m["engine"]) == `"chromium"` {
		return web.Invalid(`engine: "chromium" is not taken; ask for a browser with js_render or render`)
	}
	for key, value := range m {
		if slices.Contains(withoutEffect, key) || strings.HasPrefix(key, "screenshot_") {
			if delete(m, key); (key != "cache" || string(value) != "false") && len(t.dropped) < mostWarnings {
				t.dropped[fmt.Sprintf("%.40s", key)] = true
			}
		}
	}
	for theirs, ours := range map[string]string{"custom_headers": "headers", "main_content_only": "main_content", "mode": "render"} {
		switch {
		case m[theirs] == nil:
		case m[ours] != nil:
			return web.NewProblem(web.IncompatibleFlags, "give either %s or %s", theirs, ours)
		case theirs == "mode" && string(m[theirs]) != `"auto"`:
			return web.Invalid(`mode: want "auto"`)
		default:
			m[ours] = m[theirs]
			delete(m, theirs)
		}
	}
	var allowed []int
	if found, err := web.Take(m, "allowed_status_codes", &allowed); err != nil {
		return err
	} else if found {
		statuses := job.Defaults().AcceptStatus
		for _, status := range allowed {
			statuses = append(statuses, strconv.Itoa(status))
		}
		web.Put(m, "accept_status", statuses)
	}
	return addFormats(m, formats)
}

// addFormats turns the switches "links" and "screenshot" into formats.
func addFormats(m web.Members, formats []job.Format) error {
	for _, format := range []job.Format{job.Links, job.Screenshot} {
		var on bool
		found, err := web.Take(m, string(format), &on)
		if found && err == nil {
			formats = slices.Clone(formats)
			_, err = web.Take(m, "formats", &formats)
			if formats = slices.DeleteFunc(formats, func(f job.Format) bool { return f == format }); on {
				formats = append(formats, format)
			}
			web.Put(m, "formats", formats)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
