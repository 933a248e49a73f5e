package batch

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/render"
	"github.com/sheaf/sheaf/store"
)

// makeRecord sets w's record, and reports whether it did. If there is no error either, w has gone back to the loop.
func (c *converter) makeRecord(w *work) (done bool, err error) {
	r, task, response := w.run, w.task, w.response
	if task.Item.Problem != "" {
		w.record = store.Record{Result: job.Unreached(r.id, &task.Item, "", time.Now())}
		return true, nil
	}
	w.record = store.Record{Result: job.NewResult(r.id, &task.Item)}
	record := &w.record
	record.Status, record.Failure, record.FinishedAt = job.ItemFailed, task.Failure, time.Now()
	record.Attempts += task.Attempts
	if w.plan != nil {
		record.Release = w.plan.most
	}
	if w.attempt != nil {
		record.Engine, record.Duration = w.engine, w.attempt.Spent()+w.loadTime
	}
	if w.answeredHost {
		record.AnsweredHost = task.Item.Host
	}
	if response == nil {
		return true, nil
	}
	record.FinalURL, record.HTTPStatus, record.ContentType = response.URL.String(), response.Status, response.MediaType()
	if response.NotModified {
		return c.carryForward(w)
	}

	decoded, failure, err := c.decode(response, w.plan.settings.MaxPageBytes)
	if err != nil {
		return false, err
	}
	if c.renderer == nil {
		c.renderer = render.New()
	}
	page := render.Page{URL: record.FinalURL, Status: response.Status, ContentType: response.ContentType, Challenged: response.Challenged, Body: decoded.Bytes}
	switch {
	case record.Failure != nil:
		if code := record.Failure.Code; (code == job.CodeHTTPStatus || code == job.CodeRateLimited) && c.renderer.IsChallenge(page) {
			record.Failure = job.Fail(job.CodeChallenge, "the site answered %d with a bot check in place of the page", response.Status)
		}
		return true, nil
	case failure != nil && failure.Retryable:
		c.sendBack(w, failure)
		return false, nil
	case failure != nil:
		record.Failure = failure
		return true, nil
	}
	if c.escalates(w, page) {
		w.response.Release()
		c.engine.post(func(now time.Time) { r.escalate(now, w) })
		return false, nil
	}
	if err = c.setContent(w, page, decoded.Gzip); errors.Is(err, errAborted) {
		c.sendBack(w, nil)
		return false, nil
	}
	return err == nil, err
}

// escalates reports whether the page must go to the browser. If it needs one and cannot have it, w is told why.
func (c *converter) escalates(w *work, page render.Page) bool {
	r := w.run
	if w.plan.settings.Render != job.RenderAuto || w.queue != r.plain || page.Status/100 != 2 || !c.renderer.NeedsBrowser(page) {
		return false
	}
	if limit := r.settings.MaxCost; limit > 0 && r.settings.BrowserPrice > limit {
		w.record.Warnings = []string{"the page seems to need a browser, which costs more than max_cost"}
		return false
	}
	w.unrendered = c.engine.browser.Available()
	return w.unrendered == nil
}

// errAborted stands for a conversion that was given up with the run's requests. Its item is still pending.
var errAborted = errors.New("the conversion was given up")

// setContent renders the page into w's record. gzipped, if not nil, is the page as it arrived.
func (c *converter) setContent(w *work, page render.Page, gzipped []byte) error {
	record := &w.record
	record.Bytes = int64(len(page.Body))
	output, failure := c.renderer.RenderContext(w.run.requests, page, w.plan.content)
	if failure != nil && w.run.requests.Err() != nil {
		return errAborted
	}
	if record.Failure = cmp.Or(w.unrendered, failure); failure != nil {
		return nil
	}
	record.Content, record.Warnings = output.Content, slices.Concat(record.Warnings, w.response.Warnings, output.Warnings)
	if c := &record.Content; w.plan.settings.Render == job.RenderNever && (c.Markdown != nil || c.Text != nil) && len(c.Markdown)+len(c.Text) == 0 {
		record.Warnings = append(record.Warnings, "the page has no text; if a script fills it, it needs render auto")
	}
	record.Content.Screenshot = w.response.Screenshot
	if html := record.Content.HTML; len(html) == 0 || len(html) != len(page.Body) || &html[0] != &page.Body[0] {
		gzipped = nil
	}
	if err := c.codec.Pack(record, gzipped); err != nil || record.Failure != nil {
		return err
	}
	if job.IsMissing(page.Status) {
		record.Fingerprint++ // a page that goes missing has changed, even if its fields read the same
	}
	succeed(w, store.Validators{})
	return nil
}

// carryForward answers a 304 with the content of the earlier result.
func (c *converter) carryForward(w *work) (done bool, err error) {
	earlier, err := c.engine.store.Earlier(w.task.Item.Baseline, true)
	if err != nil {
		return false, err
	}
	if earlier == nil || c.codec.Unpack(earlier) != nil { // gone or damaged
		w.unconditional = true
		c.sendBack(w, nil)
		return false, nil
	}
	record := &w.record
	record.HTTPStatus, record.ContentType, record.Bytes, record.Warnings = earlier.HTTPStatus, earlier.ContentType, earlier.Bytes, earlier.Warnings
	record.Packed, record.ContentBytes, record.Fingerprint = earlier.Packed, earlier.ContentBytes, earlier.Fingerprint
	record.Content = earlier.Content
	succeed(w, earlier.Validators)
	return true, nil
}

func (c *converter) sendBack(w *work, failure *job.Failure) {
	w.response.Release()
	w.response = nil
	c.engine.post(func(now time.Time) { w.run.fetchAgain(now, w, failure) })
}

// succeed completes the record of a success. Validators that the answer lacks are taken from earlier.
func succeed(w *work, earlier store.Validators) {
	record, item := &w.record, &w.task.Item
	record.Status, record.Credits, record.PageKey = job.ItemSucceeded, w.reserved, store.PageKey(item)
	if w.engine == job.EngineFetch {
		record.Credits = min(w.reserved, w.run.settings.FetchPrice) // the browser may have turned the URL over
	}
	record.Validators = store.Validators{
		ETag: cmp.Or(w.response.ETag, earlier.ETag), LastModified: cmp.Or(w.response.LastModified, earlier.LastModified), SettingsKey: w.plan.key,
	}
	switch {
	case w.run.settings.Since == "":
	case item.Baseline.Result == 0:
		record.Change = job.New
	case item.Baseline.Fingerprint == record.Fingerprint:
		record.Change = job.Unchanged
	default:
		record.Change = job.Changed
	}
}
