package store

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"time"
)

const (
	// writePatience is how long a writer waits for others. Only one that is suspended takes anything like it.
	writePatience = time.Minute
	// turnLength is how long a transaction of a large change goes on. Below it, the commits become the cost.
	turnLength = 20 * time.Millisecond
)

// write runs do in one transaction. The errors of do come back as they are, unless they are SQLite's.
func (s *Store) write(do func(tx *sql.Tx) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	tx, err := s.begin()
	if err != nil {
		return s.wrap(err)
	}
	// Also after a panic that a caller survives, or the one writing connection would never be free again.
	defer tx.Rollback() //nolint:errcheck // it fails only if the transaction is over
	if err := do(tx); err != nil {
		return s.wrap(err)
	}
	return s.wrap(tx.Commit())
}

// begin holds a turnstile while it waits for SQLite's lock. SQLite's waiters only look now and then, so without it
// a process that writes one transaction after another would keep the lock until its last.
func (s *Store) begin() (*sql.Tx, error) {
	// SQLite would go on writing to a file that nobody can open again.
	if now, err := os.Stat(s.path); errors.Is(err, os.ErrNotExist) || err == nil && !os.SameFile(now, s.file) {
		return nil, fmt.Errorf("the database %s %w: it was moved or deleted while in use; put it back, or start again with a new one", s.path, ErrLost)
	}
	turn, err := s.lockFile(turnstile, writePatience)
	if errors.Is(err, ErrLocked) {
		return nil, fmt.Errorf("the database %s %s", s.path, heldTooLong)
	} else if err != nil {
		return nil, err
	}
	defer turn.file.Close()
	return s.writer.Begin()
}

func (s *Store) exec(query string, args ...any) error {
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec(query, args...)
		return err
	})
}

// inTurns runs a statement again and again until step is done with it, and lets other writers in between.
func (s *Store) inTurns(query string, step func(*sql.Stmt) (done bool, err error)) (err error) {
	for done := false; !done && err == nil; {
		err = s.write(func(tx *sql.Tx) error {
			statement, err := tx.Prepare(query)
			for began := time.Now(); err == nil && !done && time.Since(began) < turnLength; {
				done, err = step(statement)
			}
			return err
		})
	}
	return err
}

// Sync makes all that has been committed outlast a power cut. Call it before telling anyone of a change that
// sheaf could not make again by itself. It holds no other writer up.
func (s *Store) Sync() error {
	// A commit is in the log until a checkpoint has synced it into the database. SQLite keeps no lock on the log
	// that closing this descriptor could drop.
	log, err := os.OpenFile(s.path+"-wal", os.O_RDWR, 0)
	if err == nil {
		err = cmp.Or(log.Sync(), log.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot sync the database: %w", err)
	}
	return nil
}
