package fetcher

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"

	"github.com/sheaf/sheaf/batch/job"
)

// A post is what an attempt sends in place of a GET.
type post struct {
	header http.Header
	body   []byte
}

// Post sends a body to request's URL, under the same address policy as a page. It follows no redirect.
// Any answer but a 2xx is a *job.Failure.
func (f *Fetcher) Post(ctx context.Context, request Request, header http.Header, body []byte) error {
	a := f.Begin(request)
	a.method, a.post = http.MethodPost, &post{header, body}
	step, err := a.send(ctx)
	defer step.Response.Release()
	switch {
	case err != nil:
		return err
	case step.Response != nil && step.Response.Status/100 == 2: // whatever became of its body
		return nil
	case step.More:
		return job.Fail(job.CodeHTTPStatus, "the receiver answered with a redirect, which is not followed")
	}
	return step.Failure
}

func (p *post) fill(request *http.Request) {
	maps.Copy(request.Header, p.header)
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(p.body)), nil }
	request.Body, _ = request.GetBody()
	request.ContentLength = int64(len(p.body))
	// This lets net/http send it again, unseen, if an idle connection turns out to be closed.
	request.Header["Idempotency-Key"] = nil
}
