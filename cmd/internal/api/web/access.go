package web

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

// Confined reports whether the call's key sees only what it has made. A key with limits, or without the scope to read, is for
// someone whom the server's operator does not trust with everything.
func (c *Call) Confined() bool {
	return c.Key.KeyLimits != job.KeyLimits{} || !slices.Contains(c.Key.Scopes, job.ScopeRead)
}

// Owner is the key whose jobs, endpoints and events the call sees, which may be batch.AnyKey.
func (c *Call) Owner() int64 {
	if c.Confined() {
		return c.Key.No
	}
	return batch.AnyKey
}

func (c *Call) sees(j *job.Job) bool {
	return (c.OnlyJob == "" || j.ID == c.OnlyJob) && (!c.Confined() || j.Terms.Key == c.Key.No)
}

// Job gives the job that the path names.
func (c *Call) Job() (job.Job, error) { return c.JobByID(c.R.PathValue("id")) }

// JobByID gives a job that the call may see. Any other is as if it were not there.
func (c *Call) JobByID(id string) (job.Job, error) {
	j, err := c.Service.Job(id)
	if err == nil && !c.sees(&j) {
		return job.Job{}, batch.ErrNoJob
	}
	return j, err
}

// JobWithResults is Job for a route that reads results.
func (c *Call) JobWithResults() (job.Job, error) {
	j, err := c.Job()
	if err == nil && j.Expired {
		err = NewProblem(BeyondRetention, "the results of job %s have expired", j.ID)
	}
	return j, err
}

// Steer changes the job that the path names, and gives it as it then stands.
func (c *Call) Steer(change func(*batch.Service, job.Job) (job.Job, error)) (job.Job, error) {
	j, err := c.Job()
	if err != nil {
		return j, err
	}
	return change(c.Service, j)
}

// MaySpendOn refuses to give a job more work if another key would pay for it.
func (c *Call) MaySpendOn(j *job.Job) error {
	if j.Terms.Key != c.Key.No && j.Terms.Key != 0 {
		return NewProblem(InsufficientScope, "job %s was not made with this key, so this key cannot give it more work", j.ID)
	}
	return nil
}

// mayCompareWith refuses a since that stands for a job that the call does not see. A name stands for a history, not for a job.
func (c *Call) mayCompareWith(since, ownName string) error {
	if since == "" || since == ownName && since != "last" || !c.Confined() {
		return nil
	}
	earlier, err := c.Service.Find(since)
	switch {
	case since == "last", err == nil && earlier.Settings.Name != since && !c.sees(&earlier):
		return Invalid("since: give a name, or the id of a job that was made with this key")
	case errors.Is(err, batch.ErrNoJob):
		return nil
	}
	return err
}

// Follow is Service.Follow for a stream, which also ends when the server shuts down, and within a second of its key being revoked.
func (c *Call) Follow(ctx context.Context, j job.Job, after int64, result func(batch.Entry) error, progress func(*job.Job) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.Ending, cancel)()
	checkedAt := time.Now()
	mayGoOn := func() (err error) {
		if time.Since(checkedAt) > time.Second {
			checkedAt = time.Now()
			_, err = c.Service.KeyOf(c.Secret)
		}
		return errors.Join(ctx.Err(), err)
	}
	return c.Service.Follow(ctx, j, after, func(entry batch.Entry) error {
		if err := mayGoOn(); err != nil {
			return err
		}
		return result(entry)
	}, func(j *job.Job) error {
		if err := mayGoOn(); err != nil {
			return err
		}
		return progress(j)
	})
}
