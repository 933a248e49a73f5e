package batch

import (
	"cmp"
	"context"
	"slices"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/render"
)

// ExportOptions choose among a job's results. The zero value is all that there are now, in seq order.
type ExportOptions struct {
	Statuses    []job.Ending
	OnlyChanged bool
	// Follow goes on until the job is finished or paused. Results then come in finishing order, unless Ordered is set.
	Follow, Ordered bool
	// Shape, if set, derives the content anew from the stored html.
	Shape *job.Shape
}

// An Export is a reading of a job's results that has been found possible.
type Export struct {
	service *Service
	job     job.Job
	follow  bool
	wanted  selection
}

// Export checks that j has what options ask for.
func (s *Service) Export(j job.Job, options ExportOptions) (_ *Export, err error) {
	if err := j.CheckContent(); err != nil {
		return nil, err
	}
	wanted := selection{statuses: options.Statuses, skipGaps: !options.Follow}
	wanted.OnlyChanged, wanted.Ordered = options.OnlyChanged, options.Ordered
	if options.Shape != nil {
		if wanted.reshape, err = render.Compile(*options.Shape); err != nil {
			return nil, refuse("%v", err)
		}
		if !slices.Contains(j.Settings.Formats, job.HTML) {
			return nil, j.Refuse("did not store html, from which other formats are derived; run it again with --format html")
		}
	}
	return &Export{service: s, job: j, follow: options.Follow, wanted: wanted}, nil
}

// To writes the results to sink, closes it, and returns the job as it was last seen.
// All the results of a submitted job, once it has finished, deliver it.
func (e *Export) To(ctx context.Context, sink Sink) (job.Job, error) {
	s, j := e.service, e.job
	d := newDelivery(s.store, sink, e.wanted)
	err := d.catchUp(ctx, &j)
	for round := j.Round; err == nil && e.follow && !j.Status.Finished() && j.Status != job.Paused; {
		if j, err = s.nextLook(ctx, j); err == nil && j.Round != round {
			err = j.Refuse("was retried while its results were being read")
		}
		if err == nil {
			err = d.catchUp(ctx, &j)
		}
	}
	if err == nil && ctx.Err() == nil {
		err = cmp.Or(s.store.CheckIntact(&j), d.checkCount(&j))
	}
	if err = cmp.Or(err, d.close(err != nil || ctx.Err() != nil && d.isBehind(&j)), ctx.Err()); err != nil {
		return j, err
	}
	filtered := len(d.statuses) > 0 || d.OnlyChanged || d.reshape != nil
	if filtered || j.Origin != job.FromSubmit || !d.complete(&j) || !j.DeliveredAt.IsZero() {
		return j, nil
	}
	return s.deliver(j, false)
}

// reshape replaces a result's content with what plan makes of its html. A result with no html stays as it is.
func (r *reader) reshape(result *job.Result, plan *render.Plan) {
	if result.Content.HTML == nil {
		return
	}
	if r.renderer == nil {
		r.renderer = render.New()
	}
	// The stored html is UTF-8, whatever its own meta element says.
	page := render.Page{URL: result.FinalURL, Status: result.HTTPStatus, ContentType: cmp.Or(result.ContentType, "text/html") + "; charset=utf-8", Body: result.Content.HTML}
	output, failure := r.renderer.Render(page, plan)
	if result.Content, result.Warnings = output.Content, output.Warnings; failure != nil {
		result.Status, result.Failure = job.ItemFailed, failure
	}
}
