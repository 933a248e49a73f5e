package browser

import (
	"context"
	"net/http"

	"github.com/go-rod/rod/lib/proto"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/fetcher"
)

// maxRelays is how many of a page's requests are relayed at once. Each holds its whole body.
const maxRelays = 16

// relay fetches what a page loads, where the gateway cannot: it does not see into TLS to add the user's headers
// or to judge a certificate, and a remote browser cannot reach it.
func (v *visit) relay(e proto.FetchRequestPaused) command {
	failed := proto.FetchFailRequest{RequestID: e.RequestID, ErrorReason: proto.NetworkErrorReasonFailed}
	out, err := outgoing(e.Request)
	v.mu.Lock()
	exit := v.exit
	v.mu.Unlock()
	wanted := hasHeaders(v.request) && out.URL.Host == v.request.URL.Host || v.tab.key.relayTLS && out.URL.Scheme == "https"
	switch {
	case err != nil || exit == nil:
		return failed
	case v.tab.gateway != nil && (!wanted || e.ResourceType == proto.NetworkResourceTypeMedia):
		return proto.FetchContinueRequest{RequestID: e.RequestID}
	case v.relays.Acquire(v.ctx, 1) != nil:
		return failed
	}
	defer v.relays.Release(1)
	step, answer, err := exit.Relay(v.ctx, out)
	defer step.Response.Release()
	var page fetcher.Page
	if err == nil && step.Failure == nil && !step.More {
		page, step.Failure, err = new(fetcher.Decoder).Decode(step.Response, v.request.Settings.MaxPageBytes)
	}
	if step.Failure != nil && step.Failure.Code == job.CodeSSRFBlocked {
		v.mu.Lock()
		v.refusal = step.Failure
		v.mu.Unlock()
	}
	if err != nil || step.Failure != nil {
		return failed
	}
	return fulfil(e, answer, page.Bytes)
}

// trustsMoreThanBrowser reports whether the visit, which has ended, lacked something for its certificate's authority, and sheaf accepts that one.
func (v *visit) trustsMoreThanBrowser(ctx context.Context) bool {
	u, err := job.ParseURL(v.traffic.activity().distrusted)
	v.mu.Lock()
	exit := v.exit
	v.mu.Unlock()
	if err != nil || exit == nil {
		return false
	}
	step, _, err := exit.Relay(ctx, fetcher.Outgoing{URL: job.URL{Scheme: u.Scheme, Host: u.Host, Target: "/robots.txt"}, Method: http.MethodHead})
	step.Response.Release()
	return err == nil && step.Contact.IsAnswer()
}

// outgoing puts a request of the browser's in the fetcher's terms.
func outgoing(request *proto.NetworkRequest) (out fetcher.Outgoing, err error) {
	out = fetcher.Outgoing{Method: request.Method, Header: http.Header{}}
	for name, value := range request.Headers {
		out.Header.Set(name, value.Str())
	}
	for _, entry := range request.PostDataEntries {
		out.Body = append(out.Body, entry.Bytes...)
	}
	out.URL, err = job.ParseURL(request.URL)
	return out, err
}

// fulfil hands the browser an answer whose body is decoded.
func fulfil(e proto.FetchRequestPaused, answer fetcher.Answer, body []byte) command {
	// Raw bytes keep a header in a legacy encoding as it came. Chromium knows a phrase for few statuses, and wants one.
	c := proto.FetchFulfillRequest{RequestID: e.RequestID, ResponseCode: answer.Status, ResponsePhrase: http.StatusText(answer.Status) + " ", Body: append([]byte{}, body...)}
	for name, values := range answer.Header {
		if name == "Content-Encoding" || name == "Content-Length" {
			continue
		}
		for _, value := range values {
			c.BinaryResponseHeaders = append(c.BinaryResponseHeaders, name+": "+value+"\x00"...)
		}
	}
	return c
}
