package store

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// ErrLocked says that someone else holds a lock.
var ErrLocked = errors.New("another process holds the lock")

// A Lock is an operating system lock on a file beside the database. It dies with its process,
// so nobody ever waits for a lease to run out.
type Lock struct{ file *flock.Flock }

// turnstile is the file that writers pass. Unlike the other locks, it stays when it is free.
const turnstile = "turnstile"

func (s *Store) locksDir() string { return s.path + "-locks" }

// Lock takes the lock with the given name, or returns ErrLocked once patience has run out.
func (s *Store) Lock(name string, patience time.Duration) (*Lock, error) {
	sum := sha256.Sum256([]byte(name))
	return s.lockFile(hex.EncodeToString(sum[:12]), patience)
}

func (s *Store) lockFile(name string, patience time.Duration) (*Lock, error) {
	if err := os.MkdirAll(s.locksDir(), 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the database's folder for locks: %w", err)
	}
	file := flock.New(filepath.Join(s.locksDir(), name))
	for deadline := time.Now().Add(patience); ; time.Sleep(2 * time.Millisecond) {
		locked, err := file.TryLock()
		if err != nil {
			return nil, fmt.Errorf("cannot take a lock beside the database: %w", err)
		}
		if locked && stillLinked(file) {
			return &Lock{file}, nil
		}
		if err := file.Unlock(); err != nil {
			return nil, fmt.Errorf("cannot take a lock beside the database: %w", err)
		}
		if !locked && !time.Now().Before(deadline) {
			return nil, ErrLocked
		}
	}
}

// LockJob takes the lock that lets one process work, change or delete the job with the given id.
func (s *Store) LockJob(id string, patience time.Duration) (*Lock, error) {
	return s.Lock("job "+id, patience)
}

// LockAppend takes the lock that lets one process add items to a job, which another may be working.
func (s *Store) LockAppend(jobNo int64, patience time.Duration) (*Lock, error) {
	return s.Lock(fmt.Sprint("append ", jobNo), patience)
}

// sweepLocks removes the files of locks whose holders were killed.
func (s *Store) sweepLocks() {
	files, _ := os.ReadDir(s.locksDir()) // a file that stays behind is harmless
	for _, file := range files {
		if file.Name() == turnstile {
			continue
		}
		if lock, err := s.lockFile(file.Name(), 0); err == nil {
			lock.Release()
		}
	}
}

// stillLinked is false if the last holder removed the file between our opening and locking it.
func stillLinked(file *flock.Flock) bool {
	held, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(file.Path())
	return err == nil && os.SameFile(held, named)
}

// Release gives the lock up.
func (l *Lock) Release() {
	// A file that stays behind is harmless, and closing the descriptor frees the lock whatever Unlock reports.
	_ = os.Remove(l.file.Path())
	_ = l.file.Unlock()
}
