package job

import (
	"fmt"
	"time"
)

// A StateError is a command that does not fit the state of its job.
type StateError struct{ Message string }

func (e *StateError) Error() string { return e.Message }

// Refuse makes a StateError that starts with the job's id.
func (j *Job) Refuse(format string, args ...any) error {
	return &StateError{"job " + j.ID + " " + fmt.Sprintf(format, args...)}
}

// Start marks a queued or paused job as running.
func (j *Job) Start(now time.Time) {
	if j.Status == Queued || j.Status == Paused {
		j.Status = Running
	}
	if j.StartedAt.IsZero() {
		j.StartedAt = now
	}
	j.ActiveAt = now
}

// Pause asks whoever works the job to leave it.
func (j *Job) Pause() error {
	if j.Status.Finished() || j.Status == Cancelling {
		return j.Refuse("is %s, and cannot be paused", j.Status)
	}
	j.Status = Paused
	return nil
}

// Unpause puts a paused job back in the queue.
func (j *Job) Unpause() error {
	if j.Status.Finished() || j.Status == Cancelling {
		return j.Refuse("is %s, and cannot be resumed", j.Status)
	}
	if j.Status == Paused {
		j.Status = Queued
	}
	return nil
}

// Cancel asks for the job to end without the items that have not started.
func (j *Job) Cancel() error {
	if j.Status.Finished() {
		return j.Refuse("is already %s", j.Status)
	}
	j.Status, j.StoppedReason, j.Open = Cancelling, StopCancelled, false
	return nil
}

// Stop records why the job will not reach its other items. The first reason stands.
func (j *Job) Stop(reason StopReason) {
	if j.StoppedReason == "" && !j.Status.Finished() {
		j.StoppedReason, j.Open = reason, false
	}
}

// Settle draws the conclusions from the job's counters: it stops the job at its failure threshold,
// and finishes it once it is closed and every item has ended.
func (j *Job) Settle(now time.Time) {
	if j.Status.Finished() {
		return
	}
	if threshold := j.Settings.FailureThreshold; threshold > 0 && j.Progress.Failed >= int64(threshold) {
		j.Stop(StopFailureThreshold)
	}
	if !j.Open && j.Progress.Remaining() == 0 {
		j.Status, j.FinishedAt = j.StoppedReason.Status(), now
		if j.Held = 0; j.Origin == FromAPI { // it has no output to wait for
			j.Deliver(now)
		}
	}
}

// Deliver records that the whole output of a finished job is written, which starts its retention.
func (j *Job) Deliver(now time.Time) {
	if j.Status.Finished() && j.DeliveredAt.IsZero() {
		j.DeliveredAt = now
	}
}

// Reopen takes a finished job back to the queue, for a new round.
func (j *Job) Reopen() {
	j.Status, j.StoppedReason = Queued, ""
	j.FinishedAt, j.DeliveredAt = time.Time{}, time.Time{}
	j.Announcement, j.Terms.StopAt = j.FirstAnnouncement(), time.Time{}
	j.Round++
}

// CheckContent refuses a job whose results have expired.
func (j *Job) CheckContent() error {
	if j.Expired {
		return j.Refuse("has no results any more: they expired on %s; run its input again, with a longer --keep", j.ExpiresAt.Format(time.DateTime))
	}
	return nil
}
