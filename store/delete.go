package store

import (
	"database/sql"
	"os"

	"github.com/sheaf/sheaf/batch/job"
)

// Delete removes a job and all that belongs to it. The caller holds the job's lock.
func (s *Store) Delete(j *job.Job) error {
	if err := s.exec("UPDATE jobs SET hidden = 'deleting' WHERE no = ?", j.No); err != nil {
		return err
	}
	if err := s.forget(SeriesOfName(j, j.Settings.Name), j); err != nil {
		return err
	}
	if err := s.purge(j); err != nil {
		return err
	}
	return s.exec("DELETE FROM outbox WHERE job = ?1; DELETE FROM jobs WHERE no = ?1", j.No)
}

// purge deletes every row of the job but its own and those of its own events.
func (s *Store) purge(j *job.Job) error {
	if err := s.makeWay(j); err != nil {
		return err
	}
	for _, table := range []string{"results", "items"} {
		if err := s.deleteRange(table, rowID(j.No, 0), rowID(j.No+1, 0)); err != nil {
			return err
		}
	}
	if err := s.forget(SeriesOfJob(j.ID), j); err != nil {
		return err
	}
	if err := s.forgetHosts(j); err != nil {
		return err
	}
	return s.deleteAll("DELETE FROM outbox WHERE no IN (SELECT no FROM outbox WHERE job = ? AND result IS NOT NULL LIMIT ?)", j.No)
}

// makeWay deletes enough of a large job's first results to hold the later jobs, and has those moved there.
// For each page that it moves, SQLite searches past every free page that lies beyond the file's future end,
// so with the whole job freed at once, shrinking would take time in the square of its size.
func (s *Store) makeWay(j *job.Job) error {
	const large = 256 << 20
	own, later := float64(j.Progress.ContentBytes), 0.0
	if own < large {
		return nil
	}
	err := s.read("SELECT total(content_bytes) FROM jobs WHERE no > ? AND expired = 0", func(rows *sql.Rows) error { return rows.Scan(&later) }, j.No)
	share := 1.25 * later / own // jobs compress differently, and too much costs less than too little
	if err != nil || share == 0 || share >= 1 {
		return err
	}
	if err := s.deleteRange("results", rowID(j.No, 0), rowID(j.No, int64(share*float64(j.LastCommit)))); err != nil {
		return err
	}
	return s.Shrink()
}

func (s *Store) forgetHosts(j *job.Job) error {
	return s.deleteAll("DELETE FROM answered_hosts WHERE job = ?1 AND host IN (SELECT host FROM answered_hosts WHERE job = ?1 LIMIT ?2)", j.No)
}

// deleteRange deletes the rows with ids from low up to high.
func (s *Store) deleteRange(table string, low, high int64) error {
	return s.deleteAll("DELETE FROM "+table+" WHERE id >= ?1 AND id < coalesce((SELECT id FROM "+table+" WHERE id >= ?1 AND id < ?2 LIMIT 1 OFFSET ?3), ?2)", low, high)
}

// deleteAll repeats a statement until it runs out of rows. Its last parameter is the most rows that it may delete.
func (s *Store) deleteAll(query string, args ...any) error {
	const rows = 128 // few enough for a turn even if each holds a large page
	args = append(args, rows)
	return s.inTurns(query, func(remove *sql.Stmt) (bool, error) {
		result, err := remove.Exec(args...)
		if err != nil {
			return false, err
		}
		n, err := result.RowsAffected()
		return n < rows, err
	})
}

// Shrink gives the database's free pages back to the file system.
func (s *Store) Shrink() error {
	var free int
	if err := s.writer.QueryRow("PRAGMA freelist_count").Scan(&free); err != nil || free == 0 {
		return s.wrap(err)
	}
	err := s.inTurns("PRAGMA incremental_vacuum(128)", func(vacuum *sql.Stmt) (bool, error) {
		_, err := vacuum.Exec()
		free -= 128
		return free <= 0, err
	})
	if err == nil {
		// A passive checkpoint waits for nobody. If a reader is in its way, the next one cuts the file.
		_, err = s.writer.Exec("PRAGMA wal_checkpoint(PASSIVE)")
	}
	return s.wrap(err)
}

// Size is the length of the database file, in bytes.
func (s *Store) Size() (int64, error) {
	info, err := os.Stat(s.path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
