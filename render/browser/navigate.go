package browser

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/fetcher"
)

const (
	// Each navigation cancels the one before, so a longer queue is a page that has run wild.
	maxQueuedNavigations = 32
	// A tab that has had a page takes the next within milliseconds, unless that page has jammed it.
	arrivalTimeout = 5 * time.Second
)

// intercept takes a request that the browser holds. It runs on the dispatcher.
func (v *visit) intercept(e proto.FetchRequestPaused) {
	if e.ResourceType != proto.NetworkResourceTypeDocument || e.FrameID != v.tab.frame {
		v.tab.replies.Go(func() { v.tab.order(v.relay(e)) })
		return
	}
	if e.NetworkID == "" { // a link that asks for its target to be saved
		v.tab.reply(abort(e))
		return
	}
	v.navigating.Add(1)
	select {
	case v.navigations <- e:
	default:
		v.navigating.Add(-1)
		v.tab.reply(abort(e))
	}
}

// isNavigating reports whether the document is about to be replaced, or may be.
func (v *visit) isNavigating(a activity) bool { return v.navigating.Load() > 0 || a.navigations > 0 }

// isSpoiled is asked when the visit has stalled. It reports whether the tab still holds an earlier item's page.
func (v *visit) isSpoiled() bool { return v.tab.pages > 0 && v.traffic.activity().document == "" }

// navigate answers the main frame's requests until ctx ends.
func (v *visit) navigate(ctx context.Context) {
	jammed := time.NewTimer(arrivalTimeout)
	defer jammed.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-jammed.C:
			if v.isSpoiled() {
				v.cancel(errSpoiled)
			}
		case e := <-v.navigations:
			v.tab.order(v.answer(e))
			jammed.Reset(arrivalTimeout)
			v.navigating.Add(-1)
			v.traffic.change(func(a *activity) { a.leavingUntil = time.Time{} })
		}
	}
}

// answer fetches one document, or one redirect on the way to it.
func (v *visit) answer(e proto.FetchRequestPaused) command {
	out, err := outgoing(e.Request)
	if err != nil || len(v.navigations) > 0 {
		return abort(e)
	}
	out.Asked = v.acted.Swap(false)
	isFirst := v.exit == nil
	step, answer, err := v.attempt.Navigate(v.ctx, out)
	if err != nil {
		if v.ctx.Err() == nil {
			v.trouble = err
			v.cancel(err)
		}
		return abort(e)
	}
	if len(v.navigations) > 0 {
		step.Response.Release() // the page has gone on to another URL in the meantime
		return abort(e)
	}
	if !isFirst && out.URL.Host != v.request.URL.Host && (step.Contact == job.Silent || step.Contact == job.Unreachable || step.Contact == job.NoContact) {
		step.Contact = job.Answered // the item's own host is well
	}
	v.last = fetcher.Step{Contact: step.Contact, CrawlDelay: max(step.CrawlDelay, v.last.CrawlDelay)}
	if step.Failure != nil {
		return v.decide(e, step)
	}
	v.useExit(v.attempt.Exit())
	if step.More {
		return fulfil(e, answer, nil)
	}

	page, failure, err := new(fetcher.Decoder).Decode(step.Response, v.request.Settings.MaxPageBytes)
	if step.Failure, v.trouble = failure, err; failure != nil || err != nil {
		return v.decide(e, step)
	}
	if !isPage(answer, step.Response.MediaType(), page.Bytes) {
		return v.divert(e, step, answer)
	}
	defer step.Response.Release()
	v.mu.Lock()
	defer v.mu.Unlock()
	v.documents[proto.NetworkLoaderID(e.NetworkID)] = document{answer.Status, step.Response.Challenged}
	if origin := out.URL.Origin(); !slices.Contains(v.origins, origin) {
		v.origins = append(v.origins, origin)
	}
	prepare(answer.Header, page.Bytes, v.request.Settings)
	return fulfil(e, answer, page.Bytes)
}

func (v *visit) decide(e proto.FetchRequestPaused, step fetcher.Step) command {
	v.decided = step
	v.cancel(errDecided)
	return abort(e)
}

// divert deals with an answer that is no page. A browser shows some files in place of the page, and stays where it is for the rest.
func (v *visit) divert(e proto.FetchRequestPaused, step fetcher.Step, answer fetcher.Answer) command {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case len(v.documents) == 0:
		step.Plain = true
		return v.decide(e, step)
	case answer.Status == http.StatusNoContent || answer.Status == http.StatusResetContent:
		step.Response.Release()
	case isShown(answer, step.Response.MediaType()):
		return v.decide(e, step)
	default:
		v.download.Release()
		v.download = step.Response
	}
	return abort(e)
}

// useExit holds all that the tab loads from now on to the policy of the document that is about to arrive.
func (v *visit) useExit(exit fetcher.Exit) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.narrowed = v.narrowed || v.exit != nil && v.exit.Reach() != exit.Reach()
	if v.exit = &exit; v.tab.gateway != nil {
		v.tab.gateway.use(exit)
	}
}
