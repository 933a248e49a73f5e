package store

import (
	"database/sql"

	"github.com/sheaf/sheaf/batch/job"
)

// A page of results ends at whichever of these comes first.
const (
	pageResults = 512
	pageBytes   = 8 << 20 // of content, unpacked
)

const selectResults = `SELECT r.id, i.id, i.url, i.external_id, i.meta, r.status, r.attempts, final_url, http_status, content_type, engine,
	credits_micro, bytes, content_bytes, duration_ms, finished_at, error, warnings, change, page_key, fingerprint,
	settings_key, etag, last_modified`

const (
	withContent    = selectResults + ", markdown, html, text, links, metadata, data, screenshot, body FROM "
	withoutContent = selectResults + ", NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL FROM "
	resultsByID    = "results r CROSS JOIN items i ON i.id = r.item WHERE "
)

// readResults gives one page.
func (s *Store) readResults(jobID, query string, args ...any) (page []Record, err error) {
	var r Record
	var finalURL sql.NullString
	columns := []any{
		asNumber(&r.Commit), asNumber(&r.Seq), asText(&r.URL), asText(&r.ExternalID), &r.Meta, asText(&r.Status), asNumber(&r.Attempts),
		&finalURL, asNumber(&r.HTTPStatus), asText(&r.ContentType), asText(&r.Engine), asNumber(&r.Credits), asNumber(&r.Bytes),
		asNumber(&r.ContentBytes), span{&r.Duration}, instant{&r.FinishedAt}, asJSON(&r.Failure), asJSON(&r.Warnings), asText(&r.Change),
		asNumber(&r.PageKey), asNumber(&r.Fingerprint), asNumber(&r.Validators.SettingsKey), asText(&r.Validators.ETag), asText(&r.Validators.LastModified),
	}
	for i := range r.Packed {
		columns = append(columns, &r.Packed[i])
	}
	size := 0
	err = s.read(query, func(rows *sql.Rows) error {
		r = Record{}
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		r.JobID, r.Commit, r.Seq, r.URL = jobID, inJob(r.Commit), inJob(r.Seq), job.HideCredentials(r.URL)
		if r.FinalURL = finalURL.String; finalURL.Valid && r.FinalURL == "" {
			r.FinalURL = r.URL
		}
		page = append(page, r)
		if size += int(r.ContentBytes) + len(r.Meta); len(page) == pageResults || size >= pageBytes {
			return errEnough
		}
		return nil
	}, args...)
	return page, err
}

// ResultsAfter gives the next page of results in commit order: those after one commit number, up to another.
func (s *Store) ResultsAfter(j *job.Job, after, upTo int64) ([]Record, error) {
	return s.readResults(j.ID, withContent+resultsByID+"r.id > ? AND r.id <= ? ORDER BY r.id", rowID(j.No, after), rowID(j.No, upTo))
}

// ResultsFrom gives the next page of results in seq order, starting at seq from. It passes over pending items.
func (s *Store) ResultsFrom(j *job.Job, from int64) ([]Record, error) {
	return s.readResults(j.ID, withContent+resultsByID+"r.item >= ? AND r.item < ? ORDER BY r.item", rowID(j.No, from), rowID(j.No+1, 0))
}

// Listing gives the next page of at most limit items in seq order, starting at seq from. A pending item has no Status.
func (s *Store) Listing(j *job.Job, from int64, limit int) ([]Record, error) {
	return s.readResults(j.ID, withContent+"items i LEFT JOIN results r ON r.item = i.id WHERE i.id >= ? AND i.id < ? ORDER BY i.id LIMIT ?",
		rowID(j.No, from), rowID(j.No, j.NextSeq), limit)
}

// NthSuccess gives the commit number of the job's nth success, counted from 1, or its last commit if it has fewer.
func (s *Store) NthSuccess(j *job.Job, n int64) (int64, error) {
	id := rowID(j.No, j.LastCommit)
	err := s.read("SELECT id FROM results WHERE id > ? AND id <= ? AND status = 'succeeded' ORDER BY id LIMIT 1 OFFSET ?",
		func(rows *sql.Rows) error { return rows.Scan(&id) }, rowID(j.No, 0), id, n-1)
	return inJob(id), err
}

// Earlier gives the result that a baseline points to, with or without its content, or nil if it is gone.
func (s *Store) Earlier(baseline job.Baseline, content bool) (*Record, error) {
	query := withoutContent
	if content {
		query = withContent
	}
	page, err := s.readResults("", query+resultsByID+"r.id = ?", baseline.Result)
	if err != nil || len(page) == 0 {
		return nil, err
	}
	return &page[0], nil
}

// CheckIntact fails if the job's results are being deleted or are gone. A reader calls it after its last page,
// so that it never takes what is left for the whole.
func (s *Store) CheckIntact(j *job.Job) error {
	intact := false
	err := s.read("SELECT 1 FROM jobs WHERE no = ? AND hidden = '' AND expired = 0", func(*sql.Rows) error {
		intact = true
		return nil
	}, j.No)
	if err == nil && !intact {
		return j.Refuse("expired or was deleted while its results were being read")
	}
	return err
}
