package batch

import (
	"errors"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// Delete removes j with all its results. A job that a process is working is refused with ErrBusy,
// unless force is set: then it is cancelled first.
func (s *Service) Delete(j job.Job, force bool) error {
	patience := lockPatience
	if force {
		var finished *job.StateError
		if _, err := s.steer(j, (*job.Job).Cancel); err != nil && !errors.As(err, &finished) {
			return err
		}
		patience = time.Duration(j.Settings.Timeout) + time.Minute
	}
	claim := &Claim{store: s.store}
	defer claim.Release()
	if err := claim.adopt(j, patience); err != nil {
		return err
	}
	if err := s.store.Delete(&claim.Job); err != nil {
		return err
	}
	return s.store.Sync()
}

// A Cleanup says what Clean did.
type Cleanup struct {
	Expired    int   // jobs whose content was deleted
	FreedBytes int64 // given back to the file system
}

// Clean deletes the content and credentials of expired jobs, and gives all free space back to the file system.
func (s *Service) Clean() (cleanup Cleanup, err error) {
	before, err := s.store.Size()
	if err != nil {
		return cleanup, err
	}
	if cleanup.Expired, err = s.store.Sweep(); err != nil {
		return cleanup, err
	}
	if err := s.store.Shrink(); err != nil {
		return cleanup, err
	}
	after, err := s.store.Size()
	cleanup.FreedBytes = max(0, before-after)
	return cleanup, err
}
