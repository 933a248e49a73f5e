package store

import (
	"database/sql"
	"fmt"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// An ending is what a closing event keeps of its job, which a retry may change before the event is sent.
type ending struct {
	Status        job.Status
	StoppedReason job.StopReason
	Progress      job.Progress
	FinishedAt    time.Time
}

// announce writes the events of the job itself that a change has caused.
func announce(tx *sql.Tx, before, j *job.Job) error {
	write := func(event job.EventType, end any) error {
		if !j.Settings.Webhook.Wants(event) {
			return nil
		}
		j.Webhook = job.Delivery{Status: job.DeliveryPending}
		_, err := tx.Exec("INSERT INTO outbox (job, round, event, endpoint, ending, created_at, due_at) VALUES (?, ?, ?, ?, ?, ?6, ?6)",
			j.No, j.Round, event, textOrNull(j.Settings.Webhook.Endpoint), end, time.Now().UnixMilli())
		return err
	}
	if before.StartedAt.IsZero() && !j.StartedAt.IsZero() {
		if err := write(job.EventStarted, nil); err != nil {
			return err
		}
	}
	if event, due := j.Announce(); due {
		return write(event, asJSON(&ending{j.Status, j.StoppedReason, j.Progress, j.FinishedAt}))
	}
	return nil
}

// announceItems writes an event for each of the job's results after a commit number.
func announceItems(tx *sql.Tx, j *job.Job, after int64) error {
	if !j.Settings.Webhook.Wants(job.EventItem) {
		return nil
	}
	_, err := tx.Exec(`INSERT INTO outbox (job, round, event, endpoint, result, created_at, due_at)
		SELECT ?, ?, ?, ?, id, ?5, ?5 FROM results WHERE id > ?6 AND id <= ?7 ORDER BY id`,
		j.No, j.Round, job.EventItem, textOrNull(j.Settings.Webhook.Endpoint), time.Now().UnixMilli(), rowID(j.No, after), rowID(j.No, j.LastCommit))
	return err
}

// DueEvents gives, for each job with events to send, when the first is due.
func (s *Store) DueEvents() (map[int64]time.Time, error) {
	due := map[int64]time.Time{}
	// It steps from job to job in the index, so a long backlog costs no more than a short one.
	err := s.read(`WITH RECURSIVE pending(job) AS (SELECT 0 UNION ALL
			SELECT (SELECT min(job) FROM outbox INDEXED BY outbox_due WHERE job > pending.job AND due_at IS NOT NULL) FROM pending WHERE job IS NOT NULL)
		SELECT job, (SELECT min(due_at) FROM outbox INDEXED BY outbox_due WHERE job = pending.job AND due_at IS NOT NULL) FROM pending WHERE job > 0`,
		func(rows *sql.Rows) error {
			var no int64
			var at time.Time
			err := rows.Scan(&no, instant{&at})
			due[no] = at
			return err
		})
	return due, err
}

// LockEvents takes the lock that lets one process send a job's events.
func (s *Store) LockEvents(jobNo int64) (*Lock, error) {
	return s.Lock(fmt.Sprint("events ", jobNo), 0)
}

// NextEvents gives up to most of a job's due events, longest due first, each with its result if that is still stored.
// Once it has least of them, it stops where their content passes 2 MiB.
func (s *Store) NextEvents(jobNo int64, least, most int) (events []job.Event, err error) {
	var results []int64
	var endings []ending
	err = s.read(`SELECT no, event, status, attempts, last_error, created_at, first_try_at, due_at, result, ending
		FROM outbox INDEXED BY outbox_due WHERE job = ? AND due_at <= ? ORDER BY due_at, no LIMIT ?`, func(rows *sql.Rows) error {
		var e job.Event
		var result int64
		var end ending
		err := rows.Scan(&e.No, &e.Type, &e.Status, &e.Attempts, asText(&e.LastError), instant{&e.CreatedAt}, instant{&e.FirstTryAt}, instant{&e.DueAt},
			asNumber(&result), asJSON(&end))
		events, results, endings = append(events, e), append(results, result), append(endings, end)
		return err
	}, jobNo, time.Now().UnixMilli(), most)
	if err != nil || len(events) == 0 {
		return nil, err
	}
	j, err := s.Job(jobNo)
	if err != nil {
		return nil, err
	}
	var codec Codec
	var size int64
	for i := range events {
		if i >= least && size > 2<<20 {
			return events[:i], nil
		}
		e, end := &events[i], &endings[i]
		if e.ID, e.Job = eventID(j.ID, e.No), j; end.Status != "" {
			e.Job.Status, e.Job.StoppedReason, e.Job.Progress, e.Job.FinishedAt = end.Status, end.StoppedReason, end.Progress, end.FinishedAt
		}
		if e.Item, err = s.itemOfEvent(&j, results[i], &codec); err != nil {
			return nil, err
		} else if e.Item != nil {
			size += e.Item.Content.Size() + int64(len(e.Item.Meta))
		}
	}
	return events, nil
}

// itemOfEvent gives nil if the event has no result, or that is gone or damaged, which must not hold up the job's other events.
func (s *Store) itemOfEvent(j *job.Job, result int64, codec *Codec) (*job.Result, error) {
	if result == 0 {
		return nil, nil
	}
	record, err := s.Earlier(job.Baseline{Result: result}, true)
	defer codec.Disown()
	if err != nil || record == nil || codec.Unpack(record) != nil {
		return nil, err
	}
	record.JobID = j.ID
	return &record.Result, nil
}

// SettleEvents stores how the tries at events went.
func (s *Store) SettleEvents(events []job.Event) error {
	return s.write(func(tx *sql.Tx) error {
		update, err := tx.Prepare("UPDATE outbox SET status = ?, attempts = ?, last_error = ?, first_try_at = ?, due_at = ? WHERE no = ? AND due_at IS NOT NULL")
		for i := 0; i < len(events) && err == nil; i++ {
			e := &events[i]
			_, err = update.Exec(e.Status, e.Attempts, textOrNull(e.LastError), instant{&e.FirstTryAt}, instant{&e.DueAt}, e.No)
		}
		return err
	})
}

// PassOverItemEvents counts a failed try for each of a job's item events that is due. The later tries follow the first by the given times.
func (s *Store) PassOverItemEvents(jobNo int64, cause string, second, third time.Duration) error {
	return s.exec(`UPDATE outbox SET attempts = attempts + 1, last_error = ?2, status = iif(attempts < 2, 'pending', 'failed'),
		first_try_at = coalesce(first_try_at, ?3), due_at = coalesce(first_try_at, ?3) + CASE attempts WHEN 0 THEN ?4 WHEN 1 THEN ?5 END
		WHERE job = ?1 AND due_at <= ?3 AND result IS NOT NULL`, jobNo, cause, time.Now().UnixMilli(), second.Milliseconds(), third.Milliseconds())
}

// An EventChoice narrows a list of events. The zero value takes all.
type EventChoice struct {
	JobNo    int64
	Endpoint string
	Key      int64 // that made their jobs
}

// Events lists up to limit events with a number below before, newest first. Of each event's job it gives only the id.
func (s *Store) Events(choice EventChoice, before int64, limit int) (events []job.Event, err error) {
	// Each choice has an index that gives its events in this order. Within a job, rounds rise with the numbers.
	chosen, order := "1", "o.no DESC"
	switch {
	case choice.JobNo != 0:
		chosen, order = "job = ?3", "o.round DESC, o.no DESC"
	case choice.Endpoint != "":
		chosen = "endpoint = ?4"
	case choice.Key != AnyKey:
		chosen = "job IN (SELECT no FROM jobs WHERE api_key = ?5)"
	}
	err = s.read(`SELECT o.no, event, o.status, attempts, last_error, created_at, due_at, j.id FROM outbox o CROSS JOIN jobs j ON j.no = o.job
		WHERE `+chosen+" AND ?4 IN ('', endpoint) AND ?5 IN (0, api_key) AND o.no < ?1 ORDER BY "+order+" LIMIT ?2",
		func(rows *sql.Rows) error {
			var e job.Event
			err := rows.Scan(&e.No, &e.Type, &e.Status, &e.Attempts, asText(&e.LastError), instant{&e.CreatedAt}, instant{&e.DueAt}, &e.Job.ID)
			e.ID = eventID(e.Job.ID, e.No)
			events = append(events, e)
			return err
		}, before, limit, choice.JobNo, choice.Endpoint, choice.Key)
	return events, err
}

func eventID(jobID string, no int64) string { return fmt.Sprintf("evt_%s_%d", jobID, no) }
