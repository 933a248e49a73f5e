package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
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

// Items reads a list of URLs.
func Items(urls []string) []job.Item {
	items := make([]job.Item, len(urls))
	for i, typed := range urls {
		items[i] = job.NewItem(typed)
	}
	return items
}

// ValidItems reads a list of URLs, and sets the bad ones aside.
func ValidItems(urls []string) (items []job.Item, invalid []InvalidURL) {
	invalid = []InvalidURL{}
	for _, item := range Items(urls) {
		if item.Problem == "" {
			items = append(items, item)
		} else {
			invalid = append(invalid, InvalidURL{job.HideCredentials(item.URL), item.Problem})
		}
	}
	return items, invalid
}

func (c *Call) policy() job.Policy {
	if c.AllowPrivate {
		return job.RemotePrivate
	}
	return job.Remote
}

// CheckCount refuses a list that is too long for one call. Dialects call it before they read any entry.
func (c *Call) CheckCount(entries int) error {
	if entries > c.Limits.Items {
		return Invalid("there are %d items, and one call takes at most %d", entries, c.Limits.Items)
	}
	return nil
}

// input holds items to the limit on their settings, and to the server's address policy.
func (c *Call) input(items []job.Item) (batch.Input, error) {
	for i := range items {
		item := &items[i]
		item.Policy, item.Place = c.policy(), job.Place{Source: "Item " + strconv.Itoa(i)}
		if len(item.Overrides) > c.Limits.ItemSettingsBytes {
			return batch.Input{}, Invalid("%s: its settings are larger than %d bytes", item.Place, c.Limits.ItemSettingsBytes)
		}
	}
	return batch.Items(items...), nil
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
	if err := cmp.Or(settingsErr, ownErr, c.mayCompareWith(settings.Since)); err != nil {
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
	now, terms := time.Now(), job.Terms{Dialect: o.Dialect, Key: c.Key.No, Metered: o.Metered && c.Key.Allowance > 0, BaseURL: c.BaseURL(), Own: own}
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

// Submit stores an order as a job. The job's webhook has its secret, which only this answer may show.
func (c *Call) Submit(o Order) (job.Job, error) {
	draft, err := c.Draft(o)
	if err != nil {
		return job.Job{}, err
	}
	if settings := &draft.Settings; o.Dialect == job.DialectV1 && settings.CreditBudget == 0 && !settings.Open {
		settings.CreditBudget = draft.Quote.Estimate
	}
	j, err := c.Service.Submit(draft, job.Destination{})
	c.ShowCredits(0)
	return j, err
}

// Append adds items to a job. With reopen, the job need not be open.
func (c *Call) Append(j job.Job, items []job.Item, reopen bool) (job.Job, batch.Quote, error) {
	if err := c.MaySpendOn(&j); err != nil {
		return j, batch.Quote{}, err
	}
	input, err := c.input(items)
	if err != nil {
		return j, batch.Quote{}, err
	}
	if len(items) == 0 {
		return j, batch.Quote{}, Invalid("the list of URLs is empty")
	}
	feed := c.Service.Feed(j)
	feed.Reopens, feed.MostItems, feed.Untrusted = reopen, int64(c.Limits.OpenItems), j.Terms.Key != c.Key.No
	j, quote, err := feed.Append(input, false)
	c.ShowCredits(0)
	return j, quote, err
}

// Scrape works an order for one URL, and calls answer with its result.
func (c *Call) Scrape(o Order, answer func(*job.Result) error) error {
	s := &o.Settings
	// The client is waiting: it goes ahead of batches, and does not sit out a host that is down or resting.
	s.Priority, s.Open, s.Webhook, s.Since, s.Name, s.SkipInvalid = 1000, false, job.Webhook{}, "", "", false
	s.MaxDuration = cmp.Or(s.MaxDuration, job.Duration(s.MaxAttempts)*min(s.Timeout, job.Duration(time.Hour))+job.Duration(30*time.Second))
	draft, err := c.Draft(o)
	if err != nil {
		return err
	}
	draft.Terms.Idempotency = ""
	return c.Service.Scrape(c.R.Context(), draft, batch.SinkFunc(func(r *job.Result) error {
		if r.Status == job.ItemSkipped {
			r.Status, r.Failure = job.ItemFailed, job.FailForNow(job.CodeTimeout, "the page could not be had within the request's limits of time and cost")
		}
		c.ShowCredits(r.Credits)
		return answer(r)
	}))
}

// ShowCredits sets the headers that say what the call has cost, and what the key has left.
func (c *Call) ShowCredits(charged job.Credits) {
	c.W.Header().Set("X-Credits-Charged", charged.String())
	if c.Key.Allowance == 0 {
		return
	}
	// A key that has just been revoked has nothing left.
	key, _ := c.Service.KeyOf(c.Secret)
	c.W.Header().Set("X-Credits-Remaining", key.Remaining().String())
}

// Approve holds a webhook's URL to the server's rules, and gives it a policy and a new secret.
// Where its name leads is judged when it is dialled.
func (c *Call) Approve(w *job.Webhook, plain bool) error {
	u, err := job.ParseURL(w.URL)
	if err != nil {
		return Invalid("webhook: %v", err)
	}
	_, notLiteral := netip.ParseAddr(u.Hostname())
	port := (&url.URL{Host: u.Host}).Port()
	switch {
	case c.AllowPrivate:
	case plain && port != "" && port != "80" && port != "443":
		return Invalid("webhook: its port must be 80 or 443, unless the server runs with --allow-private")
	case notLiteral == nil || u.Hostname() == "localhost" || !plain && u.Scheme != "https":
		return Invalid("webhook: it must be https on a public host name, unless the server runs with --allow-private")
	}
	w.Policy, w.Secret = c.policy(), batch.NewWebhookSecret()
	return nil
}
