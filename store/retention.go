package store

import (
	"errors"
	"os"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// Delete removes a job and all that belongs to it. The caller holds the job's lock.
func (s *Store) Delete(j *job.Job) error {
	if err := s.exec("UPDATE jobs SET hidden = 'deleting' WHERE no = ?", j.No); err != nil {
		return err
	}
	if err := s.forget(SeriesOfName(j.Origin, j.Settings.Name), j); err != nil {
		return err
	}
	if err := s.purge(j); err != nil {
		return err
	}
	return s.exec("DELETE FROM outbox WHERE job = ?1; DELETE FROM jobs WHERE no = ?1", j.No)
}

// Sweep deletes the content and credentials of jobs that have expired, and whatever a crash left half imported or
// half deleted. It passes over jobs that a process is using, and returns how many expired.
func (s *Store) Sweep() (expired int, err error) {
	// An event that is still to be sent needs its job's secret and results.
	const due = `(hidden != '' OR origin = 'scrape' OR expired = 1 OR expired = 0 AND expires_at <= ?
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
	return expired, nil
}

func (s *Store) expire(j *job.Job) error {
	if name := j.Settings.Name; name != "" {
		if err := s.enter(SeriesOfName(j.Origin, name), j); err != nil {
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

// purge deletes every row of the job but its own.
func (s *Store) purge(j *job.Job) error {
	for _, table := range []string{"results", "items"} {
		if err := s.deleteRange(table, rowID(j.No, 0), rowID(j.No+1, 0)); err != nil {
			return err
		}
	}
	if err := s.forget(SeriesOfJob(j.ID), j); err != nil {
		return err
	}
	return s.exec("DELETE FROM answered_hosts WHERE job = ?1; DELETE FROM outbox WHERE job = ?1 AND result IS NOT NULL", j.No)
}

func (s *Store) exec(query string, args ...any) error {
	_, err := s.writer.Exec(query, args...)
	return s.wrap(err)
}

// deleteRange deletes the rows with ids from low up to high, in transactions that stay short even for large pages.
func (s *Store) deleteRange(table string, low, high int64) error {
	const rows = 1024
	for {
		result, err := s.writer.Exec("DELETE FROM "+table+" WHERE id IN (SELECT id FROM "+table+" WHERE id >= ? AND id < ? LIMIT ?)", low, high, rows)
		if err != nil {
			return s.wrap(err)
		}
		if n, err := result.RowsAffected(); err != nil || n < rows {
			return s.wrap(err)
		}
	}
}

// Shrink gives the database's free pages back to the file system.
func (s *Store) Shrink() error {
	for shrunk := false; ; shrunk = true {
		var free int
		if err := s.writer.QueryRow("PRAGMA freelist_count").Scan(&free); err != nil {
			return s.wrap(err)
		}
		if free == 0 {
			if !shrunk {
				return nil
			}
			// A passive checkpoint waits for nobody. If a reader is in its way, the next one cuts the file.
			return s.exec("PRAGMA wal_checkpoint(PASSIVE)")
		}
		if err := s.exec("PRAGMA incremental_vacuum(2048)"); err != nil {
			return err
		}
	}
}

// Size is the length of the database file, in bytes.
func (s *Store) Size() (int64, error) {
	info, err := os.Stat(s.path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
