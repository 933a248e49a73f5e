package fetcher

import (
	"context"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/sheaf/sheaf/batch/job"
)

const (
	// RFC 9309 lets a crawler keep the file for a day, and asks it to read at least 500 KiB.
	robotsLifetime = 24 * time.Hour
	robotsBytes    = 2 << 20
	// A longer Crawl-delay would make a job of a few pages run for days.
	maxCrawlDelay = 15 * time.Minute
)

type robotsCache struct {
	known   cache[*robotsRules]
	flights singleflight.Group
}

func robotsURL(u job.URL) job.URL {
	return job.URL{Scheme: u.Scheme, Host: u.Host, Target: "/robots.txt"}
}

// Permit reports whether robots.txt allows the next request, or is not to be obeyed. If not, the Step is a refusal,
// or has More: getting the file is a step of its own, so that its Crawl-delay holds from the first page.
func (a *Attempt) Permit(ctx context.Context) (step Step, allowed bool, err error) {
	if !a.request.Settings.Robots {
		return step, true, nil
	}
	if a.robots == nil {
		key := a.url.Origin() + " " + a.request.Settings.UserAgent
		rules, ok := a.fetcher.robots.known.get(key)
		if !ok || time.Since(rules.fetchedAt) > robotsLifetime {
			step, err = a.getRobots(ctx, key)
			return step, false, err
		}
		a.robots = rules
	}
	switch rules := a.robots; {
	case !rules.allows(a.url.Target):
		step.Failure = job.Fail(job.CodeRobotsBlocked, "%s/robots.txt disallows this page", a.url.Origin())
	case rules.delay > maxCrawlDelay:
		step.Failure = job.Fail(job.CodeRobotsBlocked, "%s/robots.txt asks for %s between requests", a.url.Origin(), job.Duration(rules.delay))
	}
	return step, step.Failure == nil, nil
}

func (a *Attempt) getRobots(ctx context.Context, key string) (Step, error) {
	type fetched struct {
		rules *robotsRules
		step  Step
	}
	value, err, shared := a.fetcher.robots.flights.Do(key, func() (any, error) {
		rules, step, err := a.fetchRobots(ctx)
		if rules != nil {
			a.fetcher.robots.known.put(key, rules, rules.size)
		}
		return fetched{rules, step}, err
	})
	if err != nil && shared && ctx.Err() == nil {
		return Step{More: true}, nil // the attempt that asked for it was stopped, but this one was not
	}
	got := value.(fetched)
	if a.robots = got.rules; got.rules == nil {
		return got.step, err
	}
	step := Step{More: true, Contact: job.Answered}
	if got.rules.delay <= maxCrawlDelay {
		step.CrawlDelay = got.rules.delay
	}
	return step, nil
}

// fetchRobots follows RFC 9309: where there is no file, all is allowed, and while it cannot be read, nothing is.
func (a *Attempt) fetchRobots(ctx context.Context) (*robotsRules, Step, error) {
	settings := *a.request.Settings
	settings.Robots, settings.AcceptStatus, settings.MaxPageBytes = false, job.Statuses{"2xx"}, job.Defaults().MaxPageBytes
	request := a.request
	request.Settings, request.Condition = &settings, Condition{}
	attempt := a.fetcher.Begin(request)
	attempt.url, attempt.reach = robotsURL(a.url), a.reach

	step, err := attempt.Finish(ctx)
	if err != nil {
		return nil, step, err
	}
	response := step.Response
	defer response.Release()
	step.Response = nil
	var page Page
	if step.Failure == nil {
		if page, step.Failure, err = new(Decoder).Decode(response, settings.MaxPageBytes); err != nil {
			return nil, step, err
		}
	}
	if failure := step.Failure; failure != nil && (response == nil || failure.Retryable || response.Status >= 500) {
		step.Failure = &job.Failure{Code: failure.Code, Message: "cannot read robots.txt: " + failure.Message, Retryable: failure.Retryable}
		if response != nil && step.Contact == job.Answered {
			step.Contact = job.Erring // no page of the host can be had, so it is waited for like one that is down
		}
		return nil, step, nil
	}
	return parseRobots(string(page.Bytes[:min(len(page.Bytes), robotsBytes)]), settings.UserAgent), step, nil
}
