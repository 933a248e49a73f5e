package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

// An Order is a request for a job, in no dialect's words.
type Order struct {
	Dialect  job.Dialect
	Items    []job.Item
	Settings job.Settings
	Warnings []string
	// Metered takes a key's allowance page by page, where otherwise the highest cost is held.
	Metered bool
	// The job stops StopAfter its submission, if that is set. Its results last Keep from its end, and at least KeepAtLeast from its submission.
	StopAfter, Keep, KeepAtLeast time.Duration
	// PlainWebhook allows http for the webhook, and holds it to the standard ports.
	PlainWebhook bool
	// SharedSecret signs the webhook with the database's secret, where it would get one of its own.
	SharedSecret bool
	// Own is kept with the job, for Own to give back.
	Own any
}

// Settings gives those that a job from the API starts with. Keep is unset until the client or Draft sets it.
func (c *Call) Settings() job.Settings {
	settings := c.Defaults
	settings.Concurrency, settings.Render, settings.Keep = min(10, c.Limits.Concurrency), job.RenderNever, unsetKeep
	return settings
}

const (
	unsetKeep            = job.Forever - 1
	mostIdempotencyBytes = 255
)

// Own gives what the job's Order held as Own, if the job is of this dialect.
func Own[T any](j *job.Job, dialect job.Dialect) (own T, found bool) {
	found = j.Terms.Dialect == dialect && json.Unmarshal(j.Terms.Own, &own) == nil
	return own, found
}

// Draft checks an order, and stores nothing.
func (c *Call) Draft(o Order) (*batch.Draft, error) {
	settings := &o.Settings
	if len(o.Items) == 0 && !settings.Open {
		return nil, Invalid("the list of URLs is empty")
	}
	// Both are read and written again with every commit.
	encoded, settingsErr := json.Marshal(settings)
	own, ownErr := json.Marshal(o.Own)
	if err := cmp.Or(settingsErr, ownErr, c.mayCompareWith(settings.Since, settings.Name)); err != nil {
		return nil, err
	} else if len(encoded)+len(own) > c.Limits.JobSettingsBytes {
		return nil, Invalid("the job's settings are larger than %d bytes", c.Limits.JobSettingsBytes)
	}
	if most := c.Limits.Concurrency; settings.Concurrency > most {
		o.Warnings = append(o.Warnings, fmt.Sprintf("concurrency was lowered from %d to the server's limit of %d", settings.Concurrency, most))
		settings.Concurrency = most
	}
	if settings.Webhook.URL != "" && settings.Webhook.Endpoint == "" {
		if err := c.Approve(&settings.Webhook, o.PlainWebhook); err != nil {
			return nil, err
		}
		if o.SharedSecret {
			settings.Webhook.Secret = ""
		}
	}
	now, terms := time.Now(), job.Terms{Dialect: o.Dialect, Key: c.Key.No, Confined: c.Confined(), Metered: o.Metered && c.Key.Allowance > 0, BaseURL: c.BaseURL(), Own: own}
	switch {
	case settings.Keep != unsetKeep:
	case c.Keep != nil:
		settings.Keep = *c.Keep
	default:
		settings.Keep, terms.KeepUntil = job.Duration(o.Keep), now.Add(o.KeepAtLeast).UnixMilli()
	}
	if o.StopAfter > 0 {
		terms.StopAt = now.Add(o.StopAfter)
	}
	if key := cmp.Or(c.R.Header.Get("Idempotency-Key"), c.R.Header.Get("X-Idempotency-Key")); len(key) > mostIdempotencyBytes {
		return nil, Invalid("Idempotency-Key: it is longer than %d bytes", mostIdempotencyBytes)
	} else if key != "" {
		terms.Idempotency = fmt.Sprintf("%d %s %q", c.Key.No, o.Dialect, key)
	}
	input, err := c.input(o.Items)
	if err != nil {
		return nil, err
	}
	draft, err := batch.Check(input, *settings)
	if err != nil {
		return nil, err
	}
	draft.Terms, draft.Warnings = terms, o.Warnings
	return draft, nil
}
