package batch

import (
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// CheckRetry refuses a retry that could not do what it is asked, under the given settings.
func CheckRetry(j *job.Job, settings *job.Settings, unreached bool) error {
	if err := j.CheckContent(); err != nil {
		return err
	}
	// A retry that was interrupted can be given again, also while the failures that it had yet to queue hold the job at its threshold.
	stopped := j.StoppedReason != "" && (j.Status != job.Queued || j.StoppedReason != job.StopFailureThreshold)
	if !j.Status.Finished() && (j.Round == 0 || stopped) {
		return j.Refuse("is %s; \"sheaf resume %s\" works it to its end", j.Status, j.ID)
	}
	p := j.Progress
	least, _ := settings.Prices(settings.Render)
	const advice = `; a budget counts the whole job, so give a higher %s, or "none"`
	switch {
	case p.Failed == 0 && (!unreached || p.Skipped+p.Cancelled == 0):
	case settings.CreditBudget > 0 && p.Credits+least > settings.CreditBudget:
		return j.Refuse("has spent %s of its %s credits"+advice, p.Credits, settings.CreditBudget, "--credit-budget")
	case settings.MaxDuration > 0 && j.Worked >= time.Duration(settings.MaxDuration):
		return j.Refuse("has worked for its %s"+advice, settings.MaxDuration, "--max-duration")
	}
	return nil
}

// Retry queues the failed items of a claimed job again, and with unreached also those that it never reached.
// It returns how many. Work the job next.
func (s *Service) Retry(claim *Claim, unreached bool) (requeued int, err error) {
	if err := CheckRetry(&claim.Job, &claim.Job.Settings, unreached); err != nil {
		return 0, err
	}
	hold, err := s.retryHold(&claim.Job, unreached)
	if err != nil {
		return 0, err
	}
	if claim.Job, requeued, err = s.store.Requeue(claim.Job, unreached, hold); err != nil {
		return requeued, err
	}
	return requeued, s.store.Sync()
}

// retryHold is the highest cost of the items that a retry would queue, for a job that holds its key's allowance.
func (s *Service) retryHold(j *job.Job, unreached bool) (hold job.Credits, err error) {
	if j.Terms.Key == 0 || j.Terms.Metered {
		return 0, nil
	}
	if unreached {
		return max(0, j.Estimate-j.Progress.Credits), nil
	}
	plans := newPlans(&j.Settings)
	for failed, err := range s.store.Failed(j, 0) {
		if err != nil {
			return 0, err
		}
		items, err := s.store.Items(j.No, []int64{failed.Seq})
		if err != nil || len(items) == 0 {
			return 0, err
		}
		plan, err := plans.of(&items[0])
		if err != nil {
			return 0, err
		}
		hold += plan.most
	}
	return hold, nil
}

// Requeue queues the failed items of a finished job again, for a server to take up. It returns the job, and how many.
func (s *Service) Requeue(j job.Job) (_ job.Job, requeued int, err error) {
	if !j.Status.Finished() {
		return j, 0, j.Refuse("is %s, and only a finished job can be retried", j.Status)
	}
	claim := &Claim{store: s.store}
	defer s.changed(j.No)
	defer claim.Release()
	// The job's worker lets go of it a moment after its last result.
	if err := claim.adopt(j, 5*time.Second); err != nil {
		return j, 0, err
	}
	requeued, err = s.Retry(claim, false)
	return claim.Job, requeued, err
}
