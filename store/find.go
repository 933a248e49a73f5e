package store

import (
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

func (s *Store) jobsWhere(condition string, args ...any) (jobs []job.Job, err error) {
	err = s.read(selectJobs+"WHERE "+condition, func(rows *sql.Rows) error {
		j, err := scanJob(rows.Scan)
		jobs = append(jobs, j)
		return err
	}, args...)
	return jobs, err
}

// newest gives the latest visible job that meets the condition, or ErrNoJob.
func (s *Store) newest(condition string, args ...any) (job.Job, error) {
	jobs, err := s.jobsWhere("hidden = '' AND "+condition+" ORDER BY no DESC LIMIT 1", args...)
	if err != nil {
		return job.Job{}, err
	}
	if len(jobs) == 0 {
		return job.Job{}, ErrNoJob
	}
	return jobs[0], nil
}

// Job gives the job with this number.
func (s *Store) Job(no int64) (job.Job, error) { return s.newest("no = ?", no) }

const listed = "hidden = '' AND origin != 'scrape'"

// named are the jobs that a name or "last" can stand for. A confined key must not put its own in the place of those.
const named = listed + " AND terms ->> 'confined' IS NULL"

// Jobs lists up to limit jobs with a number below before, newest first. A status, if given, chooses among them.
func (s *Store) Jobs(status job.Status, before int64, limit int) ([]job.Job, error) {
	return s.JobsOfKey(AnyKey, status, before, limit)
}

// AnyKey stands for all keys, and for the command line.
const AnyKey = 0

// JobsOfKey is Jobs for those that one key made.
func (s *Store) JobsOfKey(key int64, status job.Status, before int64, limit int) ([]job.Job, error) {
	// SQLite takes a partial index only if the query's own text implies its condition.
	from, chosen := "jobs", listed+" AND no < ?1"
	if key != AnyKey {
		chosen += " AND api_key = ?3"
	}
	if status.Finished() {
		chosen += " AND status = ?4 AND finished_at IS NOT NULL"
	} else if status != "" {
		from, chosen = "jobs INDEXED BY jobs_unfinished", chosen+" AND status = ?4 AND finished_at IS NULL"
	}
	return s.jobsWhere("no IN (SELECT no FROM "+from+" WHERE "+chosen+" ORDER BY no DESC LIMIT ?2) ORDER BY no DESC", before, limit, key, status)
}

// Counts gives the number of jobs in each status, and the sum of their counters. It leaves out those whose content has been cleared away.
func (s *Store) Counts() (jobs map[job.Status]int64, sum job.Progress, err error) {
	jobs = map[job.Status]int64{}
	err = s.read(`SELECT status, count(*), sum(total), sum(succeeded), sum(failed), sum(skipped), sum(cancelled), sum(credits_micro), sum(bytes)
		FROM jobs INDEXED BY jobs_unswept WHERE expired < 2 AND `+listed+" GROUP BY status", func(rows *sql.Rows) error {
		var status job.Status
		var count int64
		var p job.Progress
		err := rows.Scan(&status, &count, &p.Total, &p.Succeeded, &p.Failed, &p.Skipped, &p.Cancelled, &p.Credits, &p.Bytes)
		jobs[status], sum = count, job.Progress{
			Total: sum.Total + p.Total, Succeeded: sum.Succeeded + p.Succeeded, Failed: sum.Failed + p.Failed, Skipped: sum.Skipped + p.Skipped,
			Cancelled: sum.Cancelled + p.Cancelled, Credits: sum.Credits + p.Credits, Bytes: sum.Bytes + p.Bytes,
		}
		return err
	})
	return jobs, sum, err
}

// superseded holds for a job that has pages from before a later job delivered to the same place.
// Working it unasked would put those in the place of the newer ones.
const superseded = `started_at IS NOT NULL AND EXISTS (SELECT 1 FROM jobs later WHERE later.no > job_records.no AND later.delivered_at IS NOT NULL
	AND later.output = job_records.output)`

// Superseded reports whether a later job has delivered to the output of j, since j started.
func (s *Store) Superseded(j *job.Job) (bool, error) {
	jobs, err := s.jobsWhere("no = ? AND "+superseded, j.No)
	return len(jobs) > 0, err
}

// A Place is a job's in the queue of a server.
type Place struct {
	No       int64
	Priority int
}

// Servable lists the first jobs, by priority, that a server should take up.
func (s *Store) Servable(limit int) (queue []Place, err error) {
	err = s.read("SELECT no, priority FROM job_records WHERE servable AND NOT (output IS NOT NULL AND "+superseded+") ORDER BY priority DESC, no LIMIT ?",
		func(rows *sql.Rows) error {
			var p Place
			err := rows.Scan(&p.No, asNumber(&p.Priority))
			queue = append(queue, p)
			return err
		}, limit)
	return queue, err
}

// ByID gives the job with exactly this id.
func (s *Store) ByID(id string) (job.Job, error) { return s.newest(listed+" AND id = ?", id) }

// ByIdempotency gives the newest job that was submitted with this idempotency key since the given time.
func (s *Store) ByIdempotency(key string, since time.Time) (job.Job, error) {
	return s.newest("idempotency = ? AND submitted_at >= ?", key, since.UnixMilli())
}

// LastDelivered gives the newest job that was delivered.
func (s *Store) LastDelivered() (job.Job, error) {
	return s.newest(named + " AND delivered_at IS NOT NULL")
}

// Undelivered gives the newest job with this resume key, if it is neither delivered nor cancelled.
func (s *Store) Undelivered(resumeKey string) (job.Job, error) {
	j, err := s.newest("resume_key = ?", resumeKey)
	if err == nil && (!j.DeliveredAt.IsZero() || j.StoppedReason == job.StopCancelled) {
		return job.Job{}, ErrNoJob
	}
	return j, err
}

// Find gives the job that ref stands for: "last", an id, a name's newest job, or a unique prefix of an id.
func (s *Store) Find(ref string) (job.Job, error) {
	if ref == "last" {
		if j, err := s.newest(named); !errors.Is(err, ErrNoJob) {
			return j, err
		}
	}
	// An id goes first: a client of the API can give its job any name.
	j, err := s.ByID(ref)
	if errors.Is(err, ErrNoJob) && ref != "" {
		j, err = s.newest(named+" AND name = ?", ref)
	}
	if !errors.Is(err, ErrNoJob) {
		return j, err
	}
	jobs, err := s.jobsWhere(listed+" AND ?1 != '' AND id > ?1 AND id < ?1 || '~' LIMIT 2", ref)
	switch {
	case err != nil:
		return j, err
	case len(jobs) == 0:
		return j, fmt.Errorf("%w: %q; \"sheaf list\" shows the jobs in %s", ErrNoJob, ref, s.path)
	case len(jobs) > 1:
		return j, fmt.Errorf("%w: more than one id starts with %q; give more of it", ErrNoJob, ref)
	}
	return jobs[0], nil
}
