package store

import (
	"cmp"
	"database/sql"
	"math"
	"slices"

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

// An entry is a row of a series.
type entry struct{ pageKey, fingerprint, result int64 }

// enter goes on from where it last stopped. Result ids rise with the job and the commit, so the highest is the latest.
func (s *Store) enter(series string, j *job.Job) error {
	// Page keys are random, so unless they are sorted each transaction rewrites most of the series. This many take 12 MB.
	const sorted = 1 << 19
	done, _, err := s.entered(series, j)
	for err == nil && done < j.LastCommit {
		upTo := min(done+sorted, j.LastCommit)
		var entries []entry
		if entries, err = s.successes(j, done, upTo); err != nil {
			return err
		}
		slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.pageKey, b.pageKey) })
		// The job is on record first, so that a delete finds whatever a crash leaves of this.
		if err = s.setEntered(series, j, done); err == nil && len(entries) > 0 {
			err = s.inTurns(`INSERT INTO history VALUES (?, ?, ?, ?)
				ON CONFLICT DO UPDATE SET fingerprint = excluded.fingerprint, result = excluded.result WHERE excluded.result > result`,
				func(insert *sql.Stmt) (bool, error) {
					_, err := insert.Exec(series, entries[0].pageKey, entries[0].fingerprint, entries[0].result)
					entries = entries[1:]
					return len(entries) == 0, err
				})
		}
		if done = upTo; err == nil {
			err = s.setEntered(series, j, done)
		}
	}
	return err
}

// entered gives the commit number up to which j is in the series.
func (s *Store) entered(series string, j *job.Job) (done int64, begun bool, err error) {
	err = s.read("SELECT last_commit, 1 FROM history_sources WHERE series = ? AND job = ?",
		func(rows *sql.Rows) error { return rows.Scan(&done, &begun) }, series, j.No)
	return done, begun, err
}

func (s *Store) setEntered(series string, j *job.Job, done int64) error {
	return s.exec("INSERT OR REPLACE INTO history_sources VALUES (?, ?, ?)", series, j.No, done)
}

// successes gives those after one commit number, up to another.
func (s *Store) successes(j *job.Job, after, upTo int64) (entries []entry, err error) {
	entries = make([]entry, 0, upTo-after)
	var e entry
	columns := []any{asNumber(&e.pageKey), asNumber(&e.fingerprint), asNumber(&e.result)}
	for ; err == nil && after < upTo; after += chunkItems {
		err = s.read("SELECT page_key, fingerprint, id FROM results WHERE id > ? AND id <= ? AND status = 'succeeded'", func(rows *sql.Rows) error {
			err := rows.Scan(columns...)
			entries = append(entries, e)
			return err
		}, rowID(j.No, after), rowID(j.No, min(after+chunkItems, upTo)))
	}
	return entries, err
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
	if _, begun, err := s.entered(series, j); err != nil || !begun {
		return err
	}
	// Page keys are spread evenly, so each of these 4,096 ranges holds a small part of the series.
	const span = 1 << 52
	low := int64(math.MinInt64)
	err := s.inTurns("DELETE FROM history WHERE series = ? AND page_key BETWEEN ? AND ? AND result >> 32 = ?", func(remove *sql.Stmt) (bool, error) {
		high := low + (span - 1)
		_, err := remove.Exec(series, low, high, j.No)
		low += span
		return high == math.MaxInt64, err
	})
	if err != nil {
		return err
	}
	return s.exec(`DELETE FROM history_sources WHERE series = ?1
		AND (job = ?2 OR job IN (SELECT no FROM jobs WHERE no < ?2 AND expired = 0))`, series, j.No)
}
