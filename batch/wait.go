package batch

import (
	"context"
	"errors"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// pollInterval is how often a process looks for what others have done to a job.
const pollInterval = 100 * time.Millisecond

// Wait returns j once it is finished or paused, or as it stands when ctx ends, with ctx's error.
func (s *Service) Wait(ctx context.Context, j job.Job) (_ job.Job, err error) {
	for !j.Status.Finished() && j.Status != job.Paused {
		if j, err = s.nextLook(ctx, j); err != nil {
			return j, err
		}
	}
	return j, nil
}

// nextLook gives j as it stands after a short while.
func (s *Service) nextLook(ctx context.Context, j job.Job) (job.Job, error) {
	select {
	case <-ctx.Done():
		return j, ctx.Err()
	case <-time.After(pollInterval):
	}
	now, err := s.store.Job(j.No)
	if errors.Is(err, ErrNoJob) {
		return j, j.Refuse("was deleted")
	} else if err != nil {
		return j, err
	}
	return s.finishStopped(now, 0)
}

// Worked reports whether some process is working j at this moment.
func (s *Service) Worked(j job.Job) (bool, error) {
	claim := &Claim{store: s.store}
	defer claim.Release()
	err := claim.holdJob(j.ID, 0)
	if errors.Is(err, ErrBusy) {
		return true, nil
	}
	return false, err
}
