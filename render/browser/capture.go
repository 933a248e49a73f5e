package browser

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/fetcher"
)

// A screenshot is cut at these sizes. Chromium paints no larger surface, and one takes 4 bytes a pixel.
const maxShotWidth, maxShotHeight = 4096, 16384

// capture reads the page. The status, the HTML and the screenshot are all of one document.
func (v *visit) capture(ctx context.Context) (*fetcher.Response, error) {
	limit := v.request.Settings.MaxPageBytes
	for {
		before := v.traffic.activity()
		screenshot, err := v.screenshot(ctx)
		var text string
		if err == nil {
			text, err = call(ctx, v.tab, "read", min(int64(limit), math.MaxInt32))
		}
		v.tab.browser.catchUp()
		after := v.traffic.activity()
		if errors.Is(err, errMoved) || after.document != before.document {
			if err := v.settle(ctx, finalShare); err != nil {
				return nil, err
			}
			continue
		}
		if err != nil {
			return nil, err
		}
		shows, text, _ := strings.Cut(text, "\n")
		address, html, _ := strings.Cut(text, "\n")
		if len(html) > int(limit) {
			return nil, fetcher.TooLarge(limit)
		}
		response, err := v.respond(after, shows, address, html)
		if err == nil {
			response.Screenshot, response.Warnings = screenshot, v.warnings
		}
		return response, err
	}
}

// respond judges what was read. shows is a word of read.js.
func (v *visit) respond(a activity, shows, address, html string) (*fetcher.Response, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	document, fetched := v.documents[a.document]
	u, err := job.ParseURL(address)
	if err != nil && a.refusal != "" {
		return nil, refused(a.refusal)
	}
	if !fetched || err != nil {
		scheme, _, _ := strings.Cut(address, ":")
		return nil, job.Fail(job.CodeRenderFailed, "the page went on to a document that is not from the web (%.20s:)", scheme)
	}
	refusal := v.refusal
	if g := v.tab.gateway; g != nil && g.refused() != nil {
		refusal = job.Fail(job.CodeSSRFBlocked, "%v", g.refused())
	}
	empty := shows == "nothing" && !job.IsMissing(document.status)
	own, lacksOwn := ownLoss(a.losses, u)
	switch {
	case v.download != nil && shows == "nothing":
		file := v.download
		v.download = nil
		return file, nil
	case empty && refusal != nil:
		return nil, refusal
	case empty && len(a.losses) > 0:
		return nil, emptiedBy(a.losses, u)
	case empty:
		v.warn("the page shows no content, even in a browser")
	case refusal != nil:
		v.warn("a part of the page was not loaded: %s", refusal.Message)
	case lacksOwn:
		v.gap = job.FailForNow(job.CodeRenderFailed, "a part of the page may be missing: %s", own)
		v.warn("%s", v.gap.Message)
	}
	if v.download != nil {
		v.warn("the page led to a download, which was not saved")
	}
	response := fetcher.Rendered(u, document.status, []byte(html))
	response.Challenged = document.challenged
	return response, nil
}

// screenshot gives nil if none is wanted.
func (v *visit) screenshot(ctx context.Context) ([]byte, error) {
	if !wantsScreenshot(v.request.Settings) {
		return nil, nil
	}
	page := v.tab.caller(ctx)
	metrics, err := proto.PageGetLayoutMetrics{}.Call(page)
	if err != nil {
		return nil, err
	}
	size := metrics.CSSContentSize
	if size.Width > maxShotWidth || size.Height > maxShotHeight {
		v.warn("the page is %.0f by %.0f pixels, and the screenshot is cut at %d by %d", size.Width, size.Height, maxShotWidth, maxShotHeight)
	}
	shot, err := proto.PageCaptureScreenshot{
		Format: proto.PageCaptureScreenshotFormatPng, CaptureBeyondViewport: true,
		Clip: &proto.PageViewport{Width: min(size.Width, maxShotWidth), Height: min(size.Height, maxShotHeight), Scale: 1},
	}.Call(page)
	if err != nil {
		return nil, err
	}
	return shot.Data, nil
}
