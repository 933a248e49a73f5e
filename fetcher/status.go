package fetcher

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

func statusLine(status int) string {
	return strings.TrimSpace(strconv.Itoa(status) + " " + http.StatusText(status))
}

// statusFailure is the verdict on an answer whose status is not accepted.
func statusFailure(status int) *job.Failure {
	switch {
	case status == http.StatusTooManyRequests:
		return job.FailForNow(job.CodeRateLimited, "the site answered %s", statusLine(status))
	case status == http.StatusRequestTimeout, status == http.StatusTooEarly, statusContact(status) == job.Erring:
		return job.FailForNow(job.CodeHTTPStatus, "the site answered %s", statusLine(status))
	}
	return job.Fail(job.CodeHTTPStatus, "the site answered %s", statusLine(status))
}

func statusContact(status int) job.Contact {
	switch status {
	case http.StatusTooManyRequests:
		return job.Throttled
	case http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return job.Erring
	}
	return job.Answered
}

// retryAfter reads the header's seconds or date. A date is measured against the site's own clock.
func retryAfter(header http.Header, now time.Time) time.Duration {
	const year = 365 * 24 * time.Hour
	value := strings.TrimSpace(header.Get("Retry-After"))
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, year.Seconds()) * float64(time.Second))
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if theirs, err := http.ParseTime(header.Get("Date")); err == nil {
		now = theirs
	}
	return min(max(until.Sub(now), 0), year)
}
