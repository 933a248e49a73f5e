package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"github.com/sheaf/sheaf/fetcher"
)

const (
	viewportWidth, viewportHeight = 1280, 800
	// A browser that takes this long to open a tab, or to do what needs no renderer, has hung.
	openTimeout, orderTimeout = 30 * time.Second, 15 * time.Second
	// Nothing can listen on port 0.
	deadEnd = "127.0.0.1:0"
)

var (
	errCrashed = errors.New("the tab crashed while it was loading the page")
	errClosed  = errors.New("the page closed its tab")
)

// A tab is one page in a browser context of its own, so it shares no cookies, storage or cache with another.
type tab struct {
	browser *instance
	key     tabKey
	context proto.BrowserBrowserContextID
	session proto.TargetSessionID
	frame   proto.PageFrameID
	gateway *gateway // nil in a remote browser, all of whose requests are relayed

	alive   context.Context
	end     context.CancelCauseFunc
	replies sync.WaitGroup
	visit   atomic.Pointer[visit]

	pages     int
	idleSince time.Time
}

func (b *instance) openTab(ctx context.Context, key tabKey, request fetcher.Request) (*tab, error) {
	t := &tab{browser: b, key: key}
	t.alive, t.end = context.WithCancelCause(b.alive)
	ctx, cancel := within(ctx, t.alive)
	defer cancel(nil)
	ctx, stop := context.WithTimeout(ctx, openTimeout)
	defer stop()
	if err := t.open(ctx, request); err != nil {
		if errors.Is(err, context.DeadlineExceeded) {
			b.end(errBrowserGone)
		}
		err = cmp.Or(context.Cause(ctx), err) // before closing gives it another
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *tab) open(ctx context.Context, request fetcher.Request) (err error) {
	b, proxy := t.browser, deadEnd
	if !b.remote {
		if t.gateway, err = openGateway(); err != nil {
			return err
		}
		proxy = t.gateway.address
	}
	root := b.caller(ctx, "")
	created, err := proto.TargetCreateBrowserContext{DisposeOnDetach: true, ProxyServer: proxy, ProxyBypassList: "<-loopback>"}.Call(root)
	if err != nil {
		return err
	}
	t.context = created.BrowserContextID
	if err := (proto.BrowserSetDownloadBehavior{Behavior: proto.BrowserSetDownloadBehaviorBehaviorDeny, BrowserContextID: t.context}).Call(root); err != nil {
		return err
	}
	target, err := proto.TargetCreateTarget{URL: "about:blank", BrowserContextID: t.context}.Call(root)
	if err != nil {
		return err
	}
	attached, err := proto.TargetAttachToTarget{TargetID: target.TargetID, Flatten: true}.Call(root)
	if err != nil {
		return err
	}
	t.session, t.frame = attached.SessionID, proto.PageFrameID(target.TargetID)
	b.mu.Lock()
	b.tabs[t.session] = t
	b.mu.Unlock()
	return t.configure(ctx, request)
}

func (t *tab) configure(ctx context.Context, request fetcher.Request) error {
	// A script's requests are held because only then does a demand for a password come to us, and not to a dialog.
	patterns := []*proto.FetchRequestPattern{{ResourceType: proto.NetworkResourceTypeDocument}, {ResourceType: proto.NetworkResourceTypeXHR}, {ResourceType: proto.NetworkResourceTypeFetch}}
	if t.gateway == nil {
		patterns = append(patterns, &proto.FetchRequestPattern{URLPattern: "*"})
	} else if hasHeaders(request) {
		patterns = append(patterns, &proto.FetchRequestPattern{URLPattern: "*://" + request.URL.Host + "/*"})
	}
	if t.key.relayTLS {
		patterns = append(patterns, &proto.FetchRequestPattern{URLPattern: "https://*"})
	}
	page, none, little, width, height := t.caller(ctx), 0, 4096, viewportWidth, viewportHeight
	for _, c := range []command{
		proto.InspectorEnable{},
		proto.PageEnable{},
		proto.NetworkEnable{MaxTotalBufferSize: &none, MaxResourceBufferSize: &none, MaxPostDataSize: &little},
		proto.NetworkSetBypassServiceWorker{Bypass: true}, // or it could answer for a document
		proto.FetchEnable{Patterns: patterns, HandleAuthRequests: true},
		proto.EmulationSetUserAgentOverride{UserAgent: cmp.Or(request.Settings.Headers["User-Agent"], request.Settings.UserAgent)},
		proto.EmulationSetDeviceMetricsOverride{Width: width, Height: height, ScreenWidth: &width, ScreenHeight: &height, DeviceScaleFactor: 1},
		proto.EmulationSetFocusEmulationEnabled{Enabled: true},
	} {
		if err := c.Call(page); err != nil {
			return err
		}
	}
	if _, err := (proto.PageAddScriptToEvaluateOnNewDocument{Source: pageScript(request.Settings)}).Call(page); err != nil || t.gateway == nil {
		return err
	}
	if _, err := t.evaluate(ctx, `fetch("http://`+greetingHost+`/", {mode: "no-cors", credentials: "include"}).then(() => {})`); err != nil {
		return fmt.Errorf("it cannot reach sheaf on loopback: %w", err)
	}
	return nil
}

// hasHeaders reports whether the user gave something to send to the item's own origin.
func hasHeaders(request fetcher.Request) bool {
	return len(request.Settings.Headers) > 0 || request.URL.User != nil
}

func (t *tab) caller(ctx context.Context) caller { return t.browser.caller(ctx, t.session) }

// close disposes of the whole context, which works even while the page is in an endless loop.
func (t *tab) close() {
	b := t.browser
	b.mu.Lock()
	delete(b.tabs, t.session)
	b.mu.Unlock()
	t.end(errClosed)
	t.replies.Wait()
	if t.context != "" {
		b.order(b.alive, "", proto.TargetDisposeBrowserContext{BrowserContextID: t.context})
	}
	if t.gateway != nil {
		t.gateway.close()
	}
}

// handle runs on the dispatcher.
func (t *tab) handle(event *cdp.Event) {
	v := t.visit.Load()
	on(event, func(proto.InspectorTargetCrashed) { t.end(errCrashed) })
	on(event, func(proto.TargetDetachedFromTarget) { t.end(errClosed) })
	on(event, func(e proto.PageJavascriptDialogOpening) {
		t.reply(proto.PageHandleJavaScriptDialog{Accept: e.Type == proto.PageDialogTypeBeforeunload})
	})
	on(event, func(e proto.FetchAuthRequired) {
		answer := proto.FetchAuthChallengeResponse{Response: proto.FetchAuthChallengeResponseResponseCancelAuth}
		if t.gateway != nil && e.AuthChallenge.Source == proto.FetchAuthChallengeSourceProxy {
			answer = proto.FetchAuthChallengeResponse{
				Response: proto.FetchAuthChallengeResponseResponseProvideCredentials, Username: gatewayUser, Password: t.gateway.password,
			}
		}
		t.reply(proto.FetchContinueWithAuth{RequestID: e.RequestID, AuthChallengeResponse: &answer})
	})
	on(event, func(e proto.FetchRequestPaused) {
		switch {
		case v != nil:
			v.intercept(e)
		case e.Request.URL == "http://"+greetingHost+"/":
			t.reply(proto.FetchContinueRequest{RequestID: e.RequestID})
		default:
			t.reply(abort(e))
		}
	})
	if v != nil {
		v.traffic.observe(event, t.frame)
	}
}

// reply answers an event without holding up the dispatcher. The page waits for each answer, which bounds their number.
func (t *tab) reply(c command) {
	t.replies.Go(func() { t.order(c) })
}

func (t *tab) order(c command) { t.browser.order(t.alive, t.session, c) }

// abort ends a request as if the user had stopped it, which leaves the current page as it is.
func abort(e proto.FetchRequestPaused) proto.FetchFailRequest {
	return proto.FetchFailRequest{RequestID: e.RequestID, ErrorReason: proto.NetworkErrorReasonAborted}
}
