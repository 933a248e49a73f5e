package batch

import (
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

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
