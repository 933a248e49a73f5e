package store

import (
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// ErrNoJob says that no job, or more than one, goes by a reference.
var ErrNoJob = errors.New("no such job")

// The columns that an update writes, in the order of changeable.
const changeableColumns = `status, open, stopped_reason, settings, destination, warnings, resume_key, terms, held_micro, announcement,
	next_seq, last_commit, round,
	total, succeeded, missing, failed, cancelled, skipped, credits_micro, bytes, content_bytes, estimate_micro, worked_ms,
	submitted_at, started_at, active_at, finished_at, delivered_at`

const selectJobs = "SELECT " + changeableColumns + ", no, id, origin, input_key, series, expires_at, expired > 0, webhook FROM job_records "

// changeable serves both as arguments and as places to scan into.
func changeable(j *job.Job) []any {
	p := &j.Progress
	return []any{
		&j.Status, &j.Open, &j.StoppedReason, asJSON(&j.Settings), asJSON(&j.Destination), asJSON(&j.Warnings), &j.ResumeKey,
		asJSON(&j.Terms), &j.Held, &j.Announcement, &j.NextSeq, &j.LastCommit, &j.Round,
		&p.Total, &p.Succeeded, &p.Missing, &p.Failed, &p.Cancelled, &p.Skipped, &p.Credits, &p.Bytes, &p.ContentBytes, &j.Estimate, span{&j.Worked},
		instant{&j.SubmittedAt}, instant{&j.StartedAt}, instant{&j.ActiveAt}, instant{&j.FinishedAt}, instant{&j.DeliveredAt},
	}
}

func scanJob(scan func(...any) error) (j job.Job, err error) {
	j.Webhook.Status = job.DeliveryPending
	err = scan(append(changeable(&j), &j.No, &j.ID, &j.Origin, &j.InputKey, &j.Series, instant{&j.ExpiresAt}, &j.Expired, asJSON(&j.Webhook))...)
	if errors.Is(err, sql.ErrNoRows) {
		return j, ErrNoJob
	}
	j.Expired = j.Expired || !j.ExpiresAt.IsZero() && !time.Now().Before(j.ExpiresAt)
	return j, err
}

func keepMillis(j *job.Job) int64 {
	if j.Settings.Keep == job.Forever {
		return -1
	}
	return time.Duration(j.Settings.Keep).Milliseconds()
}

func placeholders(n int) string { return "(?" + strings.Repeat(",?", n-1) + ")" }

// CreateJob stores j with no items and sets its number. It stays hidden until AddItems has succeeded.
// The caller holds the job's lock, or the job is swept away as the remains of a crash.
func (s *Store) CreateJob(j *job.Job) error {
	args := append(changeable(j), keepMillis(j), j.Claim(), j.ID, j.Settings.Name, j.Origin, j.InputKey, j.Series, "importing")
	return s.write(func(tx *sql.Tx) error {
		return tx.QueryRow("INSERT INTO jobs ("+changeableColumns+", keep_ms, claim_micro, id, name, origin, input_key, series, hidden) VALUES "+
			placeholders(len(args))+" RETURNING no", args...).Scan(&j.No)
	})
}

// Update lets change alter the job as it stands, in one transaction, then settles and returns it.
// If change fails, nothing is written.
func (s *Store) Update(no int64, change func(*job.Job) error) (job.Job, error) {
	return s.update(no, func(_ *sql.Tx, j *job.Job) error { return change(j) })
}

// prepareUpdate parses the two long statements that every commit runs.
func (s *Store) prepareUpdate() (err error) {
	if s.readJob, err = s.writer.Prepare(selectJobs + "WHERE no = ? AND hidden != 'deleting'"); err != nil {
		return err
	}
	values := placeholders(len(changeable(&job.Job{})) + 2)
	s.writeJob, err = s.writer.Prepare("UPDATE jobs SET (" + changeableColumns + ", keep_ms, claim_micro) = " + values + " WHERE no = ?")
	return err
}

func (s *Store) update(no int64, change func(*sql.Tx, *job.Job) error) (j job.Job, err error) {
	err = s.write(func(tx *sql.Tx) error {
		if j, err = scanJob(tx.Stmt(s.readJob).QueryRow(no).Scan); err != nil {
			return err
		}
		before := j
		if err := change(tx, &j); err != nil {
			return err
		}
		j.Settle(time.Now())
		if err := chargeKey(tx, &before, &j); err != nil {
			return err
		}
		if err := announce(tx, &before, &j); err != nil {
			return err
		}
		_, err := tx.Stmt(s.writeJob).Exec(append(changeable(&j), keepMillis(&j), j.Claim(), no)...)
		return err
	})
	return j, err
}

// Heartbeat stores how long a job has been worked, and what its worker is doing. A nil activity says that the worker is leaving.
func (s *Store) Heartbeat(no int64, worked time.Duration, activity *job.Activity) error {
	return s.exec("UPDATE jobs SET worked_ms = ?, active_at = ?, activity = ? WHERE no = ?", worked.Milliseconds(), time.Now().UnixMilli(), asJSON(&activity), no)
}

// Activity gives what Heartbeat last stored.
func (s *Store) Activity(no int64) (activity job.Activity, err error) {
	err = s.read("SELECT activity FROM jobs WHERE no = ?", func(rows *sql.Rows) error { return rows.Scan(asJSON(&activity)) }, no)
	return activity, err
}
