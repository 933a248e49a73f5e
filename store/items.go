package store

import (
	"database/sql"
	"encoding/json"
	"iter"

	"github.com/sheaf/sheaf/batch/job"
)

// A chunk of items is one transaction. At this size it holds other writers up for some 20 ms.
const (
	chunkItems = 8192
	chunkBytes = 8 << 20
)

// AddItems stores items, whose seqs rise from the job's NextSeq, and then lets publish update the job in the
// transaction that makes them visible. Until then they do not exist for anyone else.
// Only one caller at a time may add to a job.
func (s *Store) AddItems(j *job.Job, items iter.Seq2[job.Item, error], publish func(*job.Job) error) (job.Job, error) {
	if err := s.deleteRange("items", rowID(j.No, j.NextSeq), rowID(j.No+1, 0)); err != nil {
		return job.Job{}, err
	}
	var chunk []job.Item
	size := 0
	for item, err := range items {
		if err != nil {
			return job.Job{}, err
		}
		chunk = append(chunk, item)
		if size += item.Size(); len(chunk) == chunkItems || size >= chunkBytes {
			if err := s.setBaselines(j, chunk); err != nil {
				return job.Job{}, err
			}
			if err := s.write(func(tx *sql.Tx) error { return insertItems(tx, j, chunk) }); err != nil {
				return job.Job{}, err
			}
			chunk, size = chunk[:0], 0
		}
	}
	if err := s.setBaselines(j, chunk); err != nil {
		return job.Job{}, err
	}
	return s.update(j.No, func(tx *sql.Tx, current *job.Job) error {
		before := *current
		if err := publish(current); err != nil {
			return err
		}
		if err := checkKey(tx, &before, current); err != nil {
			return err
		}
		if _, err := tx.Exec("UPDATE jobs SET hidden = '' WHERE no = ?", j.No); err != nil {
			return err
		}
		return insertItems(tx, j, chunk)
	})
}

func insertItems(tx *sql.Tx, j *job.Job, items []job.Item) error {
	columns := []string{"id", "url", "host", "external_id", "meta", "overrides", "policy", "problem", "baseline_fingerprint", "baseline_result"}
	values := make([]any, 0, len(items)*len(columns))
	for i := range items {
		item := &items[i]
		values = append(values, rowID(j.No, item.Seq), item.URL, item.Host, textOrNull(item.ExternalID), textOrNull(item.Meta),
			textOrNull(item.Overrides), numberOrNull(item.Policy), textOrNull(item.Problem), numberOrNull(item.Baseline.Fingerprint), numberOrNull(item.Baseline.Result))
	}
	return insertRows(tx, "items", columns, values)
}

const selectItems = `SELECT i.id, i.url, i.host, i.external_id, i.meta, i.overrides, i.policy, i.problem, i.attempts,
	i.baseline_fingerprint, i.baseline_result FROM `

// readItems stops early once it holds chunkBytes.
func (s *Store) readItems(from string, args ...any) (items []job.Item, err error) {
	var item job.Item
	size := 0
	columns := []any{asNumber(&item.Seq), asText(&item.URL), asText(&item.Host), asText(&item.ExternalID), &item.Meta, asText(&item.Overrides),
		asNumber(&item.Policy), asText(&item.Problem), asNumber(&item.Attempts), asNumber(&item.Baseline.Fingerprint), asNumber(&item.Baseline.Result)}
	err = s.read(selectItems+from, func(rows *sql.Rows) error {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		item.Seq = inJob(item.Seq)
		items = append(items, item)
		if size += item.Size(); size >= chunkBytes {
			return errEnough
		}
		return nil
	}, args...)
	return items, err
}

// Pending gives the first items of j that have no result and a seq of at least from, up to limit of them.
// It gives none only if there are none.
func (s *Store) Pending(j *job.Job, from int64, limit int) ([]job.Item, error) {
	return s.readItems("items i WHERE i.id >= ? AND i.id < ? AND NOT EXISTS (SELECT 1 FROM results WHERE item = i.id) ORDER BY i.id LIMIT ?",
		rowID(j.No, from), rowID(j.No, j.NextSeq), limit)
}

// Items gives the items with these seqs, in that order. If they are large it gives only the first of them.
func (s *Store) Items(jobNo int64, seqs []int64) ([]job.Item, error) {
	list, err := json.Marshal(seqs)
	if err != nil {
		return nil, err
	}
	return s.readItems("json_each(?) wanted CROSS JOIN items i ON i.id = ? + wanted.value", string(list), rowID(jobNo, 0))
}

// AllItems yields every item of j with a seq of at least from.
func (s *Store) AllItems(j *job.Job, from int64) iter.Seq2[job.Item, error] {
	return func(yield func(job.Item, error) bool) {
		for {
			items, err := s.readItems("items i WHERE i.id >= ? AND i.id < ? ORDER BY i.id LIMIT 1024", rowID(j.No, from), rowID(j.No, j.NextSeq))
			if err != nil {
				yield(job.Item{}, err)
			}
			if err != nil || len(items) == 0 {
				return
			}
			for _, item := range items {
				if from = item.Seq + 1; !yield(item, nil) {
					return
				}
			}
		}
	}
}

// ServedURL gives a page that host has served to the job, or "". It looks only at the items shortly before seq, since no index has hosts.
func (s *Store) ServedURL(jobNo int64, host string, seq int64) (url string, err error) {
	const reach = 100_000
	err = s.read(`SELECT coalesce(nullif(r.final_url, ''), i.url) FROM items i CROSS JOIN results r ON r.item = i.id
		WHERE i.id >= ? AND i.id < ? AND i.host = ? AND r.status = 'succeeded' ORDER BY i.id DESC LIMIT 1`,
		func(rows *sql.Rows) error { return rows.Scan(&url) }, rowID(jobNo, max(0, seq-reach)), rowID(jobNo, seq), host)
	return url, err
}

// HostAnswered reports whether a commit has recorded an answer from host in this round of the job.
func (s *Store) HostAnswered(jobNo int64, host string) (answered bool, err error) {
	err = s.read("SELECT 1 FROM answered_hosts WHERE job = ? AND host = ?", func(*sql.Rows) error {
		answered = true
		return nil
	}, jobNo, host)
	return answered, err
}
