package web

import (
	"cmp"
	"time"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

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
