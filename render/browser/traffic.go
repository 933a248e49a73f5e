package browser

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"
)

const (
	// A request that has been made more often than this is polling, and no longer a reason to wait on.
	pollAfter = 2
	// Work that gives no sign of its end, such as a worker's or a WebSocket's, gets this long after each sign of life.
	unseenWork = 500 * time.Millisecond
	// A page that has asked to move on gets this long to send its request.
	moveDelay = 2 * time.Second
)

// traffic follows what the main frame loads. The dispatcher writes it, and a visit reads it.
type traffic struct {
	news chan struct{} // holds a token after each change

	mu       sync.Mutex
	now      activity
	requests map[proto.NetworkRequestID]pendingRequest
	counts   map[string]int
}

// An activity is the traffic at one moment.
type activity struct {
	changes         int // grows with each change
	pending, firsts int // requests in flight, and those of them that are not polling
	navigations     int // those of them that are for the main frame's next document
	document        proto.NetworkLoaderID
	arrivedAt       time.Time // of the document
	progressAt      time.Time // when the last request ended that was not polling
	heldUntil       time.Time
	leavingUntil    time.Time
	lively          bool   // the page has a connection or a worker that outlasts its timers
	popup           bool   // the page opened a window
	refusal         string // why the browser last gave up a navigation
	distrusted      string // the last URL whose authority the browser did not know
	losses          []loss
}

type pendingRequest struct {
	url   string
	kind  proto.NetworkResourceType
	first bool
}

func newTraffic() *traffic {
	return &traffic{news: make(chan struct{}, 1), requests: map[proto.NetworkRequestID]pendingRequest{}, counts: map[string]int{}}
}

func (t *traffic) activity() activity {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.now
}

func (t *traffic) change(change func(*activity)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.now)
	t.now.changes++
	select {
	case t.news <- struct{}{}:
	default:
	}
}

func (t *traffic) observe(event *cdp.Event, frame proto.PageFrameID) {
	on(event, func(e proto.NetworkRequestWillBeSent) {
		switch {
		case e.LoaderID == "": // a worker's script, whose end is reported to the worker
			t.change((*activity).signOfLife)
		case e.FrameID == frame && isAwaited(e.Type) && strings.HasPrefix(e.Request.URL, "http"):
			t.change(func(*activity) { t.begin(e.RequestID, e.Request, e.Type) })
		case e.Type == proto.NetworkResourceTypeEventSource:
			t.change((*activity).signOfLife)
		}
	})
	on(event, func(e proto.NetworkResponseReceived) {
		if status := e.Response.Status; status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
			t.lose(e.RequestID, status)
		}
		for name, value := range e.Response.Headers {
			if e.Type == proto.NetworkResourceTypeFetch && strings.EqualFold(name, "Cache-Control") && strings.Contains(value.Str(), "no-store") {
				t.finish(e.RequestID, 0) // watch.js awaits its body
			}
		}
	})
	on(event, func(e proto.NetworkLoadingFinished) { t.finish(e.RequestID, e.EncodedDataLength) })
	on(event, func(e proto.NetworkLoadingFailed) {
		if !e.Canceled && e.BlockedReason == "" {
			t.lose(e.RequestID, 0)
			if request, _ := t.lookUp(e.RequestID); request.kind == proto.NetworkResourceTypeDocument {
				t.change(func(a *activity) { a.refusal = e.ErrorText })
			} else if request.url != "" && e.ErrorText == "net::ERR_CERT_AUTHORITY_INVALID" {
				t.change(func(a *activity) { a.distrusted = request.url })
			}
		}
		t.finish(e.RequestID, 0)
	})
	on(event, func(e proto.PageFrameNavigated) {
		if e.Frame.ID == frame {
			t.change(func(a *activity) {
				clear(t.requests)
				*a = activity{changes: a.changes, popup: a.popup, refusal: a.refusal, document: e.Frame.LoaderID, arrivedAt: time.Now(), progressAt: time.Now()}
			})
		}
	})
	on(event, func(e proto.PageFrameRequestedNavigation) {
		if e.FrameID == frame && e.Disposition == proto.PageClientNavigationDispositionCurrentTab && strings.HasPrefix(e.URL, "http") {
			t.change(func(a *activity) { a.leavingUntil = time.Now().Add(moveDelay) })
		}
	})
	on(event, func(proto.PageWindowOpen) { t.change(func(a *activity) { a.popup = true }) })
	switch event.Method {
	case "Network.webSocketCreated", "Network.webSocketHandshakeResponseReceived", "Network.webSocketFrameSent",
		"Network.webSocketFrameReceived", "Network.eventSourceMessageReceived":
		t.change((*activity).signOfLife)
	}
}

func (a *activity) signOfLife() { a.lively, a.heldUntil = true, time.Now().Add(unseenWork) }

// isAwaited leaves out what may never end, and what cannot change the page.
func isAwaited(kind proto.NetworkResourceType) bool {
	switch kind {
	case proto.NetworkResourceTypeDocument, proto.NetworkResourceTypeScript, proto.NetworkResourceTypeXHR, proto.NetworkResourceTypeFetch,
		proto.NetworkResourceTypeStylesheet, proto.NetworkResourceTypeImage, proto.NetworkResourceTypeFont:
		return true
	}
	return false
}

// begin is called with the mutex held.
func (t *traffic) begin(id proto.NetworkRequestID, request *proto.NetworkRequest, kind proto.NetworkResourceType) {
	if _, redirected := t.requests[id]; redirected {
		return
	}
	key := withoutStamps(fmt.Sprintf("%.2000s %.2000s", request.URL, request.PostData))
	t.counts[key]++
	first := kind == proto.NetworkResourceTypeDocument || t.counts[key] <= pollAfter
	t.requests[id] = pendingRequest{request.URL, kind, first}
	if kind == proto.NetworkResourceTypeDocument {
		t.now.navigations++
	}
	if t.now.pending++; first {
		t.now.firsts++
	}
}

// withoutStamps drops the long runs of digits with which a page makes each round of polling look new.
func withoutStamps(text string) string {
	const stampDigits = 10
	for digits := range strings.FieldsFuncSeq(text, func(c rune) bool { return c < '0' || c > '9' }) {
		if len(digits) >= stampDigits {
			text = strings.Replace(text, digits, "", 1)
		}
	}
	return text
}

func (t *traffic) lookUp(id proto.NetworkRequestID) (pendingRequest, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	request, ok := t.requests[id]
	return request, ok
}

func (t *traffic) finish(id proto.NetworkRequestID, bytes float64) {
	request, ok := t.lookUp(id)
	if !ok {
		return
	}
	t.change(func(a *activity) {
		delete(t.requests, id)
		if a.pending--; request.first {
			a.firsts, a.progressAt = a.firsts-1, time.Now()
		}
		if request.kind == proto.NetworkResourceTypeDocument {
			a.navigations--
		}
		// A large script is compiled on another thread before it runs.
		const bytesPerMillisecond = 1000
		compiled := time.Now().Add(min(time.Duration(bytes/bytesPerMillisecond)*time.Millisecond, unseenWork))
		if request.kind == proto.NetworkResourceTypeScript && compiled.After(a.heldUntil) {
			a.heldUntil = compiled
		}
	})
}
