package store

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// ErrNoKey says that there is no such key.
var ErrNoKey = errors.New("no such key")

const selectKeys = `SELECT no, name, scopes, limits, iif(month = strftime('%Y-%m'), spent_micro, 0), created_at, revoked_at,
	(SELECT coalesce(sum(claim_micro), 0) FROM jobs INDEXED BY jobs_unfinished WHERE api_key = k.no AND finished_at IS NULL AND hidden = ''),
	(SELECT count(*) FROM jobs INDEXED BY jobs_unfinished WHERE api_key = k.no AND finished_at IS NULL AND ` + listed + `) FROM api_keys k `

func scanKey(scan func(...any) error) (k job.Key, err error) {
	err = scan(&k.No, &k.Name, asJSON(&k.Scopes), asJSON(&k.KeyLimits), &k.Spent, instant{&k.CreatedAt}, instant{&k.RevokedAt}, &k.Held, &k.Jobs)
	return k, err
}

func (s *Store) keysWhere(condition string, args ...any) (keys []job.Key, err error) {
	err = s.read(selectKeys+"WHERE "+condition, func(rows *sql.Rows) error {
		k, err := scanKey(rows.Scan)
		keys = append(keys, k)
		return err
	}, args...)
	return keys, err
}

// execSynced is for a change to keys and secrets, which a power cut must not undo once anyone has been told of it.
func (s *Store) execSynced(query string, args ...any) error {
	if err := s.exec(query, args...); err != nil {
		return err
	}
	return s.Sync()
}

// CreateKey stores k under the hash of its secret.
func (s *Store) CreateKey(k *job.Key, secret string) error {
	hash := sha256.Sum256([]byte(secret))
	return s.execSynced("INSERT INTO api_keys (name, hash, scopes, limits, created_at) VALUES (?, ?, ?, ?, ?)",
		k.Name, hash[:], asJSON(&k.Scopes), asJSON(&k.KeyLimits), instant{&k.CreatedAt})
}

// Keys lists the keys, revoked ones too.
func (s *Store) Keys() ([]job.Key, error) { return s.keysWhere("1 ORDER BY no") }

// KeyOf gives the key with this secret, unless it is revoked.
func (s *Store) KeyOf(secret string) (job.Key, error) {
	hash := sha256.Sum256([]byte(secret))
	keys, err := s.keysWhere("hash = ? AND revoked_at IS NULL", hash[:])
	if err != nil {
		return job.Key{}, err
	}
	if len(keys) == 0 {
		return job.Key{}, ErrNoKey
	}
	return keys[0], nil
}

// RevokeKey makes a key useless. Its jobs go on.
func (s *Store) RevokeKey(no int64) error {
	return s.execSynced("UPDATE api_keys SET revoked_at = coalesce(revoked_at, ?) WHERE no = ?", time.Now().UnixMilli(), no)
}

// Draw adds between least and most to what a job holds of its key's allowance, or nothing, and returns how much.
// If that fails for a job that is idle, the job gives back what it holds. mayFree says that other jobs hold some.
func (s *Store) Draw(jobNo int64, least, most job.Credits, idle bool) (drawn job.Credits, mayFree bool, err error) {
	_, err = s.update(jobNo, func(tx *sql.Tx, j *job.Job) error {
		key, err := scanKey(tx.QueryRow(selectKeys+"WHERE no = ?", j.Terms.Key).Scan)
		mayFree = key.Held > j.Claim()
		switch remaining := key.Remaining(); {
		case remaining >= least:
			drawn = max(least, min(most, remaining/4)) // the key's other jobs need some too
		case idle:
			drawn = -j.Held
		}
		j.Held += drawn
		return err
	})
	return drawn, mayFree, err
}

// checkKey refuses a change to a job that would take its key past a limit. The change is not written yet.
func checkKey(tx *sql.Tx, before, j *job.Job) error {
	if j.Terms.Key == 0 {
		return nil
	}
	key, err := scanKey(tx.QueryRow(selectKeys+"WHERE no = ?", j.Terms.Key).Scan)
	if err != nil {
		return err
	}
	var counted bool
	if err := tx.QueryRow("SELECT origin = 'scrape' OR hidden = '' AND finished_at IS NULL FROM jobs WHERE no = ?", j.No).Scan(&counted); err != nil {
		return err
	}
	switch more := j.Claim() - before.Claim(); {
	case key.MaxItems > 0 && j.Progress.Total > key.MaxItems:
		return &job.LimitError{Limit: job.LimitItems, Message: fmt.Sprintf("a job of this key holds at most %d items", key.MaxItems)}
	case key.MaxJobs > 0 && !counted && key.Jobs >= key.MaxJobs:
		return &job.LimitError{Limit: job.LimitJobs, Message: fmt.Sprintf("this key has %d unfinished jobs, which is its limit", key.Jobs)}
	case key.Allowance > 0 && more > key.Remaining():
		return &job.LimitError{Limit: job.LimitAllowance, Message: fmt.Sprintf("this could cost %s credits, and the key has %s left this month", more, key.Remaining())}
	}
	return nil
}

// chargeKey adds what the job has just spent to its key's month.
func chargeKey(tx *sql.Tx, before, j *job.Job) error {
	spent := j.Progress.Credits - before.Progress.Credits
	if j.Terms.Key == 0 || spent <= 0 {
		return nil
	}
	_, err := tx.Exec("UPDATE api_keys SET spent_micro = iif(month = strftime('%Y-%m'), spent_micro, 0) + ?, month = strftime('%Y-%m') WHERE no = ?",
		spent, j.Terms.Key)
	return err
}
