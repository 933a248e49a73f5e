package batch

import (
	"context"
	"errors"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// pollInterval is how often a process looks for what others have done to a job.
const pollInterval = 100 * time.Millisecond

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

// Adjust gives a claimed job new limits, budgets and credentials, and a new destination.
func (s *Service) Adjust(claim *Claim, settings job.Settings, destination job.Destination) (err error) {
	var hosts soleHost
	if len(settings.Headers.Credentials()) > 0 && len(settings.HeaderHosts) == 0 {
		for item, err := range s.store.AllItems(&claim.Job, 0) {
			if err != nil {
				return err
			}
			if hosts.add(item.Host); hosts.several {
				break
			}
		}
	}
	if err := hosts.trust(&settings); err != nil {
		return err
	}
	if err := s.signWebhook(&settings.Webhook); err != nil {
		return err
	}
	if least, _ := settings.Prices(settings.Render); settings.MaxCost > 0 && least > settings.MaxCost {
		return refuse("an item costs %s credits, and max_cost is %s", least, settings.MaxCost)
	}
	wasDelivered := !claim.Job.DeliveredAt.IsZero()
	claim.Job, err = s.store.Update(claim.Job.No, func(j *job.Job) error {
		// A file is about to be written anew. If that is cut short, the job must neither expire nor pass for done.
		if j.Destination != destination || destination.Path() != "" {
			j.DeliveredAt = time.Time{}
		}
		j.Settings, j.Destination = settings, destination
		if !j.Status.Finished() {
			j.Announcement = j.FirstAnnouncement()
		}
		return nil
	})
	if err != nil || !wasDelivered {
		return err
	}
	return s.store.Sync()
}

// Abandon keeps a later run of the same input from resuming j. It can still be resumed by its id.
func (s *Service) Abandon(j job.Job) error {
	_, err := s.store.Update(j.No, func(j *job.Job) error {
		j.ResumeKey = ""
		return nil
	})
	return err
}
