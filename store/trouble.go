package store

import (
	"errors"
	"fmt"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// ErrLost says that the database is damaged or gone, so that trying again cannot help.
var ErrLost = errors.New("cannot be used")

const (
	heldTooLong = "has been held by another process for a minute; resume or end that one, which may be suspended"
	// The log grows to 32 MB before a checkpoint, which needs as much again.
	makeRoom = `free 100 MB there, after which "sheaf gc" and "sheaf delete" can free more`
)

// wrap says what an error from SQLite means, and what to do about it. Any other error comes back as it is.
func (s *Store) wrap(err error) error {
	cause, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	advice := "failed"
	switch cause.Code() & 0xff {
	case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
		return s.Damaged(cause.Error())
	case codes.SQLITE_FULL:
		advice = "is on a full disk; " + makeRoom
	case codes.SQLITE_IOERR: // also a quota, a limit on file size, and a full disk under the -shm file
		advice = "is on a disk that is full or failing; if it is full, " + makeRoom
	case codes.SQLITE_READONLY, codes.SQLITE_CANTOPEN, codes.SQLITE_PERM:
		advice = "cannot be opened for writing; make it, its folder and the files beside it writable, or name another with --db"
	case codes.SQLITE_BUSY:
		advice = heldTooLong
	}
	return fmt.Errorf("the database %s %s\nSQLite says: %s", s.path, advice, cause.Error())
}

// Damaged makes the error for a database in which something is not as it must be.
func (s *Store) Damaged(detail string) error {
	return fmt.Errorf("the database %s %w: it is damaged; put a backup in its place, or move it away to start a new one\nthe sign of it: %s", s.path, ErrLost, detail)
}

// Check reads the whole file for damage, and makes sure that it can be written.
func (s *Store) Check() error {
	var verdict string
	if err := s.readers.QueryRow("PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return s.wrap(err)
	} else if verdict != "ok" {
		return s.Damaged(verdict)
	}
	return s.exec("DELETE FROM secrets WHERE 0")
}
