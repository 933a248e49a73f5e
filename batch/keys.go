package batch

import (
	"crypto/rand"
	"time"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/store"
)

// ErrNoKey says that a key is unknown or revoked.
var ErrNoKey = store.ErrNoKey

// CreateKey makes a key with k's name, scopes and limits, and returns its secret. Only a hash of that is kept.
func (s *Service) CreateKey(k job.Key) (secret string, err error) {
	secret, k.CreatedAt = "sheaf_"+rand.Text(), time.Now()
	return secret, s.store.CreateKey(&k, secret)
}

// Keys lists the keys, revoked ones too.
func (s *Service) Keys() ([]job.Key, error) { return s.store.Keys() }

// KeyOf gives the key with this secret, with what it has spent and holds now.
func (s *Service) KeyOf(secret string) (job.Key, error) { return s.store.KeyOf(secret) }

// RevokeKey makes a key useless. Its jobs go on.
func (s *Service) RevokeKey(k job.Key) error { return s.store.RevokeKey(k.No) }

// AnyKey stands for all keys, and for the command line.
const AnyKey = store.AnyKey

// JobsOfKey lists up to limit of a key's jobs whose No is below before, newest first. A status, if given, chooses among them.
func (s *Service) JobsOfKey(key int64, status job.Status, before int64, limit int) ([]job.Job, error) {
	return s.store.JobsOfKey(key, status, before, limit)
}
