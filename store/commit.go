package store

import (
	"database/sql"
	"strings"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// Commit stores the results of one job and its counters in one transaction, numbers the records, and returns
// the job as it then stands. The last result finishes the job. A second result for an item is an error.
func (s *Store) Commit(jobNo int64, records []*Record) (job.Job, error) {
	return s.update(jobNo, func(tx *sql.Tx, j *job.Job) error {
		j.ActiveAt = time.Now()
		return insertResults(tx, j, records)
	})
}

func insertResults(tx *sql.Tx, j *job.Job, records []*Record) error {
	values := make([]any, 0, len(records)*len(resultColumns))
	for _, r := range records {
		j.LastCommit++
		r.Commit = j.LastCommit
		j.Progress.Count(&r.Result, r.ContentBytes, 1)
		values = appendResultArgs(append(values, rowID(j.No, r.Commit), rowID(j.No, r.Seq)), r)
		if j.Terms.Metered {
			r.Release = r.Credits
		}
		j.Held = max(0, j.Held-r.Release)
		if r.AnsweredHost != "" {
			if _, err := tx.Exec("INSERT OR IGNORE INTO answered_hosts VALUES (?, ?)", j.No, r.AnsweredHost); err != nil {
				return err
			}
		}
	}
	if err := insertRows(tx, "results", resultColumns, values); err != nil {
		return err
	}
	return announceItems(tx, j, j.LastCommit-int64(len(records)))
}

var resultColumns = strings.Fields(`id item status attempts final_url http_status content_type engine credits_micro bytes content_bytes
	duration_ms finished_at error warnings change page_key fingerprint settings_key etag last_modified
	markdown html text links metadata data screenshot body`)

func appendResultArgs(args []any, r *Record) []any {
	finalURL := textOrNull(r.FinalURL)
	if r.FinalURL == r.URL {
		finalURL = ""
	}
	var failure, warnings any
	if r.Failure != nil {
		failure = asJSON(&r.Failure)
	}
	if len(r.Warnings) > 0 {
		warnings = asJSON(&r.Warnings)
	}
	args = append(args, string(r.Status), int64(r.Attempts), finalURL, numberOrNull(r.HTTPStatus), textOrNull(r.ContentType),
		textOrNull(r.Engine), numberOrNull(r.Credits), numberOrNull(r.Bytes), numberOrNull(r.ContentBytes),
		r.Duration.Milliseconds(), r.FinishedAt.UnixMilli(), failure, warnings, textOrNull(r.Change), numberOrNull(r.PageKey),
		numberOrNull(r.Fingerprint), numberOrNull(r.Validators.SettingsKey), textOrNull(r.Validators.ETag), textOrNull(r.Validators.LastModified))
	for _, part := range r.Packed {
		if part == nil {
			args = append(args, nil)
		} else {
			args = append(args, part)
		}
	}
	return args
}

// EndUnreached gives each pending item of a stopped job its result, a chunk at a time, which finishes the job.
// The caller holds the job's lock, and has nothing in flight.
func (s *Store) EndUnreached(j job.Job) (job.Job, error) {
	for from := int64(0); !j.Status.Finished(); {
		items, err := s.Pending(&j, from, chunkItems/2)
		if err != nil {
			return j, err
		}
		if len(items) == 0 {
			return s.Update(j.No, func(*job.Job) error { return nil })
		}
		records := make([]*Record, len(items))
		for i := range items {
			records[i] = &Record{Result: job.Unreached(j.ID, &items[i], j.StoppedReason, time.Now())}
		}
		if j, err = s.Commit(j.No, records); err != nil {
			return j, err
		}
		from = items[len(items)-1].Seq + 1
	}
	return j, nil
}
