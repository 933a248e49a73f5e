package fetcher

import (
	"cmp"
	"context"
	"net/http"

	"github.com/sheaf/sheaf/batch/job"
)

// Probe finds out whether the host on which the attempt failed is at work. It asks for the headers of lastGood, a page that
// the host has served, since a front server can give robots.txt while the site behind it is down. With no such page,
// robots.txt must do.
func (a *Attempt) Probe(ctx context.Context, lastGood job.URL) (step Step, err error) {
	probe := a.fetcher.Begin(a.request)
	probe.url, probe.reach = a.url, a.reach
	if step, allowed, err := probe.Permit(ctx); err != nil || !allowed && !step.More && step.Contact != job.NoContact {
		return step, err
	}
	for _, method := range []string{http.MethodHead, http.MethodGet} {
		probe = a.fetcher.Begin(a.request)
		probe.url, probe.reach, probe.method = cmp.Or(lastGood, robotsURL(a.url)), a.reach, method
		step, err = probe.send(ctx)
		step.Response.Release()
		// Some sites fail or refuse HEAD alone.
		if f := step.Failure; f == nil || lastGood.Host == "" || step.RetryAfter > 0 || f.Code != job.CodeHTTPStatus && f.Code != job.CodeConnectionReset {
			break
		}
	}
	return Step{Contact: step.Contact, Failure: step.Failure, RetryAfter: step.RetryAfter}, err
}
