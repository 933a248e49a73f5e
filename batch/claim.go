package batch

import (
	"errors"
	"fmt"
	"time"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/store"
)

// ErrBusy says that another process is working the job, or one with the same input or name.
var ErrBusy = errors.New("another process is working")

// lockPatience outlasts a process that holds a lock only to look at a job.
const lockPatience = 100 * time.Millisecond

// A Claim is the sole right to work a job, or to make one from a draft. It ends with Release or with the process.
type Claim struct {
	// Job is the job as the holder last saw it. Its ID is empty while the claim is on a draft alone.
	Job job.Job

	store *store.Store
	locks []*store.Lock
}

// Release gives the claim up.
func (c *Claim) Release() {
	for _, lock := range c.locks {
		lock.Release()
	}
	c.locks = nil
}

func (c *Claim) hold(lock *store.Lock, err error, what string) error {
	if errors.Is(err, store.ErrLocked) {
		return fmt.Errorf("%w %s", ErrBusy, what)
	}
	if err == nil {
		c.locks = append(c.locks, lock)
	}
	return err
}

func (c *Claim) holdInput(inputKey, name string) error {
	if inputKey != "" {
		lock, err := c.store.Lock("input "+inputKey, lockPatience)
		if err := c.hold(lock, err, "the same input"); err != nil {
			return err
		}
	}
	if name == "" {
		return nil
	}
	lock, err := c.store.Lock("name "+name, lockPatience)
	return c.hold(lock, err, fmt.Sprintf("a job named %q", name))
}

func (c *Claim) holdJob(id string, patience time.Duration) error {
	lock, err := c.store.LockJob(id, patience)
	return c.hold(lock, err, "job "+id)
}

// Adopt extends the claim on a draft to j, which an earlier run of that draft left.
func (c *Claim) Adopt(j job.Job) error { return c.adopt(j, lockPatience) }

func (c *Claim) adopt(j job.Job, patience time.Duration) (err error) {
	if err = c.holdJob(j.ID, patience); err == nil {
		c.Job, err = c.store.Job(j.No)
	}
	return err
}

// ClaimDraft makes sure that no other process works the draft's input or name. Follow it with Create or Adopt.
func (s *Service) ClaimDraft(draft *Draft) (*Claim, error) {
	c := &Claim{store: s.store}
	if err := c.holdInput(draft.lockKey(), draft.Settings.Name); err != nil {
		c.Release()
		return nil, err
	}
	return c, nil
}

// Claim takes the right to work j.
func (s *Service) Claim(j job.Job) (*Claim, error) {
	c := &Claim{store: s.store}
	err := c.Adopt(j)
	if err == nil && j.Origin != job.FromAPI { // a client's name is only a label
		err = c.holdInput(j.InputKey, j.Settings.Name)
	}
	if err != nil {
		c.Release()
		return nil, err
	}
	return c, nil
}

// lockKey is empty for an open job that starts with no items: two such jobs have nothing in common.
func (d *Draft) lockKey() string {
	if d.Quote.Entries+int64(len(d.input.Sitemaps)) == 0 {
		return ""
	}
	return d.inputKey
}
