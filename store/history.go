package store

import (
	"cmp"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/batch/job"
)

// SeriesOfName is the history of the delivered jobs with this name, as j sees them. Those of the API have their own, and so have
// those of each confined key, since a change that one client was told of is still news to another.
func SeriesOfName(j *job.Job, name string) string {
	switch {
	case j.Origin != job.FromAPI:
		return "name:" + name
	case j.Terms.Confined:
		return fmt.Sprintf("key %d:%s", j.Terms.Key, name)
	}
	return "api:" + name
}

// SeriesOfJob is the history of one job.
func SeriesOfJob(id string) string { return "job:" + id }

// UpdateHistory enters in a series the successes that it lacks, and reports how many jobs stand behind it.
func (s *Store) UpdateHistory(series string) (sources int, err error) {
	// A name that is run every minute has many jobs, of which few are new to its series.
	const behind = "hidden = '' AND (name = ?2 AND own_series = ?1 AND delivered_at IS NOT NULL OR id = ?2 AND 'job:' || id = ?1)"
	_, name, _ := strings.Cut(series, ":")
	jobs, err := s.jobsWhere(behind+" AND last_commit > coalesce((SELECT last_commit FROM history_sources WHERE series = ?1 AND job = no), 0) ORDER BY no", series, name)
	if err != nil {
		return 0, err
	}
	for i := range jobs {
		if err := s.enter(series, &jobs[i]); err != nil {
			return 0, err
		}
	}
	err = s.read("SELECT count(*) FROM jobs WHERE "+behind, func(rows *sql.Rows) error { return rows.Scan(&sources) }, series, name)
	return sources, err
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
func (s *Store) setBaselines(j *job.Job, items []job.Item) error {
	if j.Series == "" {
		return nil
	}
	// In the order of their keys, neighbours share the reading of a page of the series.
	type lookup struct {
		pageKey int64
		item    *job.Item
	}
	lookups, keys := make([]lookup, len(items)), make([]int64, len(items))
	for i := range items {
		lookups[i] = lookup{PageKey(&items[i]), &items[i]}
	}
	slices.SortFunc(lookups, func(a, b lookup) int { return cmp.Compare(a.pageKey, b.pageKey) })
	for i := range lookups {
		keys[i] = lookups[i].pageKey
	}
	var at int
	var found job.Baseline
	columns := []any{asNumber(&at), asNumber(&found.Fingerprint), asNumber(&found.Result)}
	return s.read("SELECT wanted.key, fingerprint, result FROM json_each(?) wanted CROSS JOIN history ON series = ? AND page_key = wanted.value",
		func(rows *sql.Rows) error {
			err := rows.Scan(columns...)
			lookups[at].item.Baseline = found
			return err
		}, asJSON(&keys), j.Series)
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
