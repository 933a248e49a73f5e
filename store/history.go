package store

import (
	"database/sql"

	"github.com/sheaf/sheaf/batch/job"
)

// SeriesOfName is the history of the delivered jobs with this name. Those of the API have their own,
// since a change that one of its clients was told of is still news on the command line.
func SeriesOfName(origin job.Origin, name string) string {
	if origin == job.FromAPI {
		return "api:" + name
	}
	return "name:" + name
}

// SeriesOfJob is the history of one job.
func SeriesOfJob(id string) string { return "job:" + id }

// UpdateHistory enters in a series the successes that it lacks, and reports how many jobs stand behind it.
func (s *Store) UpdateHistory(series string) (sources int, err error) {
	jobs, err := s.jobsWhere("hidden = '' AND (own_series = ?1 AND delivered_at IS NOT NULL OR 'job:' || id = ?1)", series)
	if err != nil {
		return 0, err
	}
	for i := range jobs {
		if err := s.enter(series, &jobs[i]); err != nil {
			return 0, err
		}
	}
	return len(jobs), nil
}

// enter goes on from where it last stopped. Result ids rise with the job and the commit, so the highest is the latest.
func (s *Store) enter(series string, j *job.Job) error {
	var done int64
	err := s.read("SELECT last_commit FROM history_sources WHERE series = ? AND job = ?",
		func(rows *sql.Rows) error { return rows.Scan(&done) }, series, j.No)
	for err == nil && done < j.LastCommit {
		upTo := min(done+chunkItems, j.LastCommit)
		err = s.write(func(tx *sql.Tx) error {
			if _, err := tx.Exec(`INSERT INTO history
				SELECT ?, page_key, coalesce(fingerprint, 0), id FROM results WHERE id > ? AND id <= ? AND status = 'succeeded'
				ON CONFLICT DO UPDATE SET fingerprint = excluded.fingerprint, result = excluded.result WHERE excluded.result > result`,
				series, rowID(j.No, done), rowID(j.No, upTo)); err != nil {
				return err
			}
			_, err := tx.Exec("INSERT OR REPLACE INTO history_sources VALUES (?, ?, ?)", series, j.No, upTo)
			return err
		})
		done = upTo
	}
	return err
}

// setBaselines copies to each item what the job's series knows of its page now, so that later jobs cannot alter it.
func setBaselines(tx *sql.Tx, j *job.Job, items []job.Item) error {
	update, err := tx.Prepare(`UPDATE items SET (baseline_fingerprint, baseline_result) =
		(SELECT fingerprint, result FROM history WHERE series = ? AND page_key = ?) WHERE id = ?`)
	if err != nil {
		return err
	}
	for i := range items {
		if _, err := update.Exec(j.Series, PageKey(&items[i]), rowID(j.No, items[i].Seq)); err != nil {
			return err
		}
	}
	return nil
}

// forget takes a job's results out of a series. The other jobs of the series are entered again on its next use.
func (s *Store) forget(series string, j *job.Job) error {
	entered := false
	err := s.read("SELECT 1 FROM history_sources WHERE series = ? AND job = ?", func(*sql.Rows) error {
		entered = true
		return nil
	}, series, j.No)
	if err != nil || !entered {
		return err
	}
	return s.write(func(tx *sql.Tx) error {
		if _, err := tx.Exec("DELETE FROM history WHERE series = ? AND result >> 32 = ?", series, j.No); err != nil {
			return err
		}
		_, err := tx.Exec(`DELETE FROM history_sources WHERE series = ?1
			AND (job = ?2 OR job IN (SELECT no FROM jobs WHERE no < ?2 AND expired = 0))`, series, j.No)
		return err
	})
}
