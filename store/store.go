// Package store keeps jobs, items and results in one SQLite file that several processes can share.
//
// No method takes a context: a write that is cancelled may still have committed, and every
// transaction here is short.
package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	_ "modernc.org/sqlite" // the driver
)

// A Store is an open database. It is safe for concurrent use.
type Store struct {
	path              string
	file              fs.FileInfo // what path named when it was opened
	writing           sync.Mutex
	writer            *sql.DB // one connection
	readers           *sql.DB
	readJob, writeJob *sql.Stmt // on writer
	prepared          sync.Map  // query text to *sql.Stmt on readers
}

// Open opens the database at path, creating or upgrading it as needed.
func Open(path string) (_ *Store, err error) {
	s := &Store{}
	if s.path, err = create(path); err == nil {
		s.file, err = os.Stat(s.path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the database %s: %w", path, err)
	}
	// In WAL mode, NORMAL loses nothing when the process dies, and only the last commits in a power cut.
	// A checkpoint every 8 MiB is short enough for the pipeline to ride out. A statement of several rows journals the pages that it changes, by default in a file.
	if s.writer, err = connect(s.path, "synchronous(NORMAL)", "wal_autocheckpoint(1024)", "journal_size_limit(67108864)",
		"secure_delete(FAST)", "temp_store(MEMORY)", "cache_size(-8000)"); err != nil {
		return nil, err
	}
	s.writer.SetMaxOpenConns(1)
	if s.readers, err = connect(s.path, "query_only(1)"); err != nil {
		return nil, errors.Join(err, s.writer.Close())
	}
	s.readers.SetMaxOpenConns(4)
	s.readers.SetMaxIdleConns(4)
	if err = s.migrate(); err == nil {
		err = s.prepareUpdate()
	}
	if err != nil {
		_ = s.Close() // the first error is the cause
		return nil, s.wrap(err)
	}
	return s, nil
}

// create makes the file for its owner alone, since settings can hold credentials, and gives its real path.
func create(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	// O_EXCL, because closing any descriptor of an open database would drop this process's locks on it.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func connect(path string, pragmas ...string) (*sql.DB, error) {
	// With mode=rw, a connection that is opened after the file was deleted does not make an empty one.
	query := url.Values{"mode": {"rw"}, "_txlock": {"immediate"}, "_pragma": append([]string{fmt.Sprintf("busy_timeout(%d)", writePatience.Milliseconds())}, pragmas...)}
	dsn := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query.Encode()}
	return sql.Open("sqlite", dsn.String())
}

// Path is the database file.
func (s *Store) Path() string { return s.path }

// Close closes the database.
func (s *Store) Close() error { return s.wrap(errors.Join(s.readers.Close(), s.writer.Close())) }

// errEnough ends a read before its last row.
var errEnough = errors.New("enough rows")

// read calls scan for each row. Callers keep their reads short, as an open one holds the WAL back.
func (s *Store) read(query string, scan func(*sql.Rows) error, args ...any) error {
	cached, ok := s.prepared.Load(query)
	if !ok {
		statement, err := s.readers.Prepare(query)
		if err != nil {
			return s.wrap(err)
		}
		cached, _ = s.prepared.LoadOrStore(query, statement)
	}
	rows, err := cached.(*sql.Stmt).Query(args...)
	if err != nil {
		return s.wrap(err)
	}
	return s.wrap(eachRow(rows, scan))
}

func eachRow(rows *sql.Rows, scan func(*sql.Rows) error) error {
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return rows.Err()
}

// rowID is the key of an item by its seq, or of a result by its commit number.
func rowID(jobNo, n int64) int64 { return jobNo<<32 + n }

// inJob takes the seq or commit number out of a row's key.
func inJob(id int64) int64 { return id & (1<<32 - 1) }
