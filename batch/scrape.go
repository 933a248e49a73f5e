package batch

import (
	"cmp"
	"context"

	"github.com/sheaf/sheaf/batch/job"
)

// Scrape works a draft at once, hands its results to sink, and keeps no job.
func (s *Service) Scrape(ctx context.Context, draft *Draft, sink Sink) error {
	claim := &Claim{store: s.store}
	defer claim.Release()
	if err := s.create(claim, draft, job.Destination{}, job.FromScrape); err != nil {
		return err
	}
	_, err := s.Work(ctx, claim, WorkOptions{Sink: sink})
	return cmp.Or(err, s.store.Delete(&claim.Job), ctx.Err())
}
