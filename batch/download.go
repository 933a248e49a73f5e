package batch

import (
	"context"
	"time"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/fetcher"
)

// A Downloader gets the files that an input names, such as sitemaps, one at a time and with a job's settings.
type Downloader struct {
	fetcher  *fetcher.Fetcher
	settings job.Settings
	last     time.Time
}

// NewDownloader makes a Downloader that takes files of up to limit bytes. Close it when done.
func NewDownloader(settings job.Settings, limit job.Size) *Downloader {
	settings.Robots, settings.AcceptStatus, settings.MaxPageBytes = false, job.Statuses{"2xx"}, limit
	return &Downloader{fetcher: fetcher.New(fetcher.Options{}), settings: settings}
}

// Close drops the connections.
func (d *Downloader) Close() { d.fetcher.Close() }

// Get gives the file at u, and the policy for the URLs that it lists. If the site will not give it,
// the error is a *job.Failure.
func (d *Downloader) Get(ctx context.Context, u job.URL, policy job.Policy) ([]byte, job.Policy, error) {
	const longestWait = 2 * time.Minute
	settings, err := d.settings.ForItem("", d.settings.Trusts(u.Host))
	if err != nil {
		return nil, 0, err
	}
	var wait time.Duration
	if d.settings.Rate > 0 {
		wait = time.Duration(float64(time.Second) / d.settings.Rate)
	}
	for attempts := 1; ; attempts++ {
		select {
		case <-ctx.Done():
			return nil, 0, ctx.Err()
		case <-time.After(time.Until(d.last.Add(wait))):
		}
		attempt := d.fetcher.Begin(newRequest(u, policy, &settings, d.settings.AllowPrivate))
		step, err := attempt.Finish(ctx)
		d.last = time.Now()
		var page fetcher.Page
		if err == nil && step.Failure == nil {
			page, step.Failure, err = new(fetcher.Decoder).Decode(step.Response, settings.MaxPageBytes)
		}
		step.Response.Release()
		switch {
		case err != nil:
			return nil, 0, err
		case step.Failure == nil && attempt.Public():
			return page.Bytes, job.Public, nil
		case step.Failure == nil:
			return page.Bytes, policy, nil
		case !step.Failure.Retryable || attempts >= d.settings.MaxAttempts || step.RetryAfter > longestWait:
			return nil, 0, step.Failure
		}
		wait = max(wait, step.RetryAfter, 250*time.Millisecond<<attempts)
	}
}
