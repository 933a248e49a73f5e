package store

import (
	"errors"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// unswept is the condition of the index that passes over the rows of jobs that expired long ago.
const unswept = "(expired < 2 OR hidden != '')"

// Sweep deletes the content and credentials of jobs that have expired, and whatever a crash left behind.
// It passes over jobs that a process is using, and returns how many expired.
func (s *Store) Sweep() (expired int, err error) {
	// An event that is still to be sent needs its job's secret and results.
	const due = unswept + ` AND (hidden != '' OR origin = 'scrape' OR expired = 1 OR expired = 0 AND expires_at <= ?
		AND NOT EXISTS (SELECT 1 FROM outbox WHERE job = job_records.no AND due_at IS NOT NULL))`
	jobs, err := s.jobsWhere(due, time.Now().UnixMilli())
	if err != nil {
		return 0, err
	}
	for _, j := range jobs {
		lock, err := s.LockJob(j.ID, 0)
		if errors.Is(err, ErrLocked) {
			continue
		} else if err != nil {
			return expired, err
		}
		// The job may have been retried, or its import finished, before we held its lock.
		still, err := s.jobsWhere(due+" AND no = ?", time.Now().UnixMilli(), j.No)
		if err == nil && len(still) > 0 {
			if _, err = s.ByID(j.ID); errors.Is(err, ErrNoJob) {
				err = s.Delete(&still[0])
			} else if err == nil {
				err = s.expire(&still[0])
				expired++
			}
		}
		lock.Release()
		if err != nil {
			return expired, err
		}
	}
	s.sweepLocks()
	return expired, s.sweepAppends()
}

func (s *Store) expire(j *job.Job) error {
	if name := j.Settings.Name; name != "" {
		if err := s.enter(SeriesOfName(j, name), j); err != nil {
			return err
		}
	}
	masked := j.Settings.Masked()
	if err := s.exec("UPDATE jobs SET expired = 1, settings = ? WHERE no = ?", asJSON(&masked), j.No); err != nil {
		return err
	}
	if err := s.purge(j); err != nil {
		return err
	}
	return s.exec("UPDATE jobs SET expired = 2 WHERE no = ?", j.No)
}

// sweepAppends deletes the items of appends that never finished.
func (s *Store) sweepAppends() error {
	jobs, err := s.jobsWhere(unswept + " AND hidden = '' AND expired = 0 AND EXISTS (SELECT 1 FROM items WHERE id >= (no << 32) + next_seq AND id < (no + 1) << 32)")
	if err != nil {
		return err
	}
	for _, j := range jobs {
		lock, err := s.LockAppend(j.No, 0)
		if errors.Is(err, ErrLocked) {
			continue
		} else if err != nil {
			return err
		}
		// The append may have finished before we held its lock.
		if j, err = s.Job(j.No); err == nil {
			err = s.deleteRange("items", rowID(j.No, j.NextSeq), rowID(j.No+1, 0))
		}
		if lock.Release(); err != nil && !errors.Is(err, ErrNoJob) {
			return err
		}
	}
	return nil
}
