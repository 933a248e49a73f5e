package store

import (
	"database/sql"
	"iter"

	"github.com/sheaf/sheaf/batch/job"
)

// requeueChunk results take about a turn to queue again.
const requeueChunk = 4096

// Requeue deletes the results of the job's failed items, and with unreached also of those that it never reached.
// The items keep their attempt counts. If there are any, a finished job goes back to the queue.
// It holds the given credits of the job's key for them. The caller holds the job's lock.
func (s *Store) Requeue(j job.Job, unreached bool, hold job.Credits) (_ job.Job, requeued int, err error) {
	for after, upTo := int64(0), j.LastCommit; after < upTo; after += requeueChunk {
		page, err := s.retryable(&j, after, min(after+requeueChunk, upTo), unreached)
		if err != nil {
			return j, requeued, err
		}
		if len(page) == 0 {
			continue
		}
		if j.Status.Finished() { // a host that is down at the start of the new round should fail fast again
			if err := s.forgetHosts(&j); err != nil {
				return j, requeued, err
			}
		}
		if j, err = s.update(j.No, func(tx *sql.Tx, j *job.Job) error { return requeue(tx, j, page, hold) }); err != nil {
			return j, requeued, err
		}
		requeued, hold = requeued+len(page), 0
	}
	return j, requeued, nil
}

// Failed yields the failed results of j after a commit number, without their content, in commit order.
func (s *Store) Failed(j *job.Job, after int64) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		for ; after < j.LastCommit; after += requeueChunk {
			page, err := s.retryable(j, after, min(after+requeueChunk, j.LastCommit), false)
			if err != nil {
				yield(nil, err)
				return
			}
			for i := range page {
				if !yield(&page[i], nil) {
					return
				}
			}
		}
	}
}

func (s *Store) retryable(j *job.Job, after, upTo int64, unreached bool) (all []Record, err error) {
	for {
		page, err := s.readResults(j.ID, withoutContent+resultsByID+
			"r.id > ? AND r.id <= ? AND (r.status = 'failed' OR ? AND r.status != 'succeeded' AND i.problem IS NULL) ORDER BY r.id",
			rowID(j.No, after), rowID(j.No, upTo), unreached)
		if err != nil || len(page) == 0 {
			return all, err
		}
		all, after = append(all, page...), page[len(page)-1].Commit
	}
}

func requeue(tx *sql.Tx, j *job.Job, records []Record, hold job.Credits) error {
	before := *j
	if j.Status.Finished() {
		j.Reopen()
	} else if j.StoppedReason == job.StopFailureThreshold {
		j.StoppedReason = "" // it was reached by failures that were still to be queued
	}
	j.Held += hold
	if err := checkKey(tx, &before, j); err != nil {
		return err
	}
	keep, err := tx.Prepare("UPDATE items SET attempts = ? WHERE id = ?")
	if err != nil {
		return err
	}
	remove, err := tx.Prepare("DELETE FROM results WHERE id = ?")
	if err != nil {
		return err
	}
	for i := range records {
		r := &records[i]
		if r.Attempts > 0 {
			if _, err := keep.Exec(r.Attempts, rowID(j.No, r.Seq)); err != nil {
				return err
			}
		}
		if _, err := remove.Exec(rowID(j.No, r.Commit)); err != nil {
			return err
		}
		j.Progress.Count(&r.Result, r.ContentBytes, -1)
	}
	return nil
}
