package batch

import (
	"errors"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// Pause makes whoever works j finish the requests in flight and leave it.
func (s *Service) Pause(j job.Job) (job.Job, error) { return s.steer(j, (*job.Job).Pause) }

// Unpause puts a paused job back in the queue, for a server to take up.
func (s *Service) Unpause(j job.Job) (job.Job, error) { return s.steer(j, (*job.Job).Unpause) }

// CloseJob lets an open job finish once its items have ended.
func (s *Service) CloseJob(j job.Job) (job.Job, error) {
	return s.steer(j, func(j *job.Job) error {
		j.Open = false
		return nil
	})
}

// Cancel ends j without the items that have not started. If a process is working it, the job is
// cancelling until that process has finished its requests in flight.
func (s *Service) Cancel(j job.Job) (job.Job, error) {
	j, err := s.steer(j, (*job.Job).Cancel)
	if err != nil {
		return j, err
	}
	return s.finishStopped(j, 3*pollInterval)
}

func (s *Service) steer(j job.Job, change func(*job.Job) error) (job.Job, error) {
	j, err := s.store.Update(j.No, change)
	if s.changed(j.No); err != nil {
		return j, err
	}
	return j, s.store.Sync()
}

// changed spares this process's own workers the wait for their next look at the job.
func (s *Service) changed(no int64) {
	s.engine.nudge(no)
	signal(s.servable)
}

// finishStopped finishes a job that has been told to stop, unless a process is there to do it.
func (s *Service) finishStopped(j job.Job, patience time.Duration) (job.Job, error) {
	if j.StoppedReason == "" || j.Status.Finished() && (j.Status != job.Cancelled || j.Announcement == job.Announced) {
		return j, nil
	}
	claim := &Claim{store: s.store}
	defer claim.Release()
	if err := claim.adopt(j, patience); errors.Is(err, ErrBusy) {
		return s.store.Job(j.No)
	} else if err != nil || claim.Job.StoppedReason == "" {
		return claim.Job, err
	}
	// No output follows, so the closing event must not wait for one.
	j, err := s.store.Update(j.No, func(j *job.Job) error {
		if j.Announcement == job.OnDelivery {
			j.Announcement = job.OnFinish
		}
		return nil
	})
	if err != nil {
		return j, err
	}
	return s.store.EndUnreached(j)
}
