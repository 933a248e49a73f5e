package batch

import (
	"errors"
	"math"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/store"
)

// ErrNoJob says that a reference names no job, or more than one.
var ErrNoJob = store.ErrNoJob

// Find gives the job that ref stands for: "last", an id, a name's newest job, or a unique prefix of an id.
func (s *Service) Find(ref string) (job.Job, error) { return s.store.Find(ref) }

// Jobs lists the jobs, newest first.
func (s *Service) Jobs() ([]job.Job, error) { return s.store.Jobs("", math.MaxInt64, -1) }

// Job gives the job with exactly this id.
func (s *Service) Job(id string) (job.Job, error) { return s.store.ByID(id) }

// Superseded reports whether a later job has delivered to j's output, over which j would write older pages.
func (s *Service) Superseded(j job.Job) (bool, error) { return s.store.Superseded(&j) }

// Counts gives the number of jobs in each status, and the sum of their counters.
func (s *Service) Counts() (map[job.Status]int64, job.Progress, error) { return s.store.Counts() }

// Undelivered gives the job that an earlier run of the draft left undelivered, if there is one.
func (s *Service) Undelivered(draft *Draft) (j job.Job, found bool, err error) {
	j, err = s.store.Undelivered(draft.resumeKey)
	if errors.Is(err, ErrNoJob) {
		return j, false, nil
	}
	return j, err == nil, err
}
