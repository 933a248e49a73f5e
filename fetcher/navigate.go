package fetcher

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// An Outgoing is a request that a browser wants made.
type Outgoing struct {
	URL    job.URL
	Method string
	Header http.Header // with the browser's cookies
	Body   []byte
	// Asked says that the user's action led to it, so it is no part of a chain of redirects.
	Asked bool
}

// An Answer is the head of a response, as the site sent it.
type Answer struct {
	Status int
	Header http.Header
}

// steering is the state of an attempt whose requests a browser chooses.
type steering struct {
	began    time.Time
	header   http.Header
	answer   Answer
	followed bool // the last answer was a redirect, and has been counted
}

// Navigate makes the request for a browser's next document. After a Step with More, the Answer is a redirect,
// which the browser follows. A page's own moves count as redirects, and the time between requests against the timeout.
func (a *Attempt) Navigate(ctx context.Context, out Outgoing) (Step, Answer, error) {
	switch {
	case a.steering == nil:
		a.steering = &steering{began: time.Now()}
	case out.Asked:
		a.redirects = 0
	case !a.steering.followed:
		if failure := a.countRedirect(); failure != nil {
			return Step{Contact: job.Answered, Failure: failure}, Answer{}, nil
		}
	}
	a.moveTo(out.URL)
	for {
		step, allowed, err := a.Permit(ctx)
		if allowed {
			break
		}
		if !step.More {
			return step, Answer{}, err
		}
	}
	a.spent = time.Since(a.steering.began)
	return a.steer(ctx, out)
}

func (a *Attempt) steer(ctx context.Context, out Outgoing) (Step, Answer, error) {
	a.method, a.post, a.cookies = out.Method, nil, nil
	if len(out.Body) > 0 {
		a.post = &post{body: out.Body}
	}
	a.steering.header, a.steering.answer = out.Header, Answer{}
	step, err := a.Step(ctx)
	a.steering.followed = step.More
	return step, a.steering.answer, err
}

// addHeaders puts the browser's headers in the place of the defaults, and gives its cookies. A nil steering has none.
func (s *steering) addHeaders(header http.Header) (cookies []string) {
	if s == nil {
		return nil
	}
	for name, values := range s.header {
		if !slices.Contains([]string{"Cookie", "User-Agent", "Accept-Encoding"}, name) {
			header[name] = values
		}
	}
	if all := s.header.Get("Cookie"); all != "" {
		return strings.Split(all, "; ")
	}
	return nil
}
