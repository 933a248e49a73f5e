package store

import (
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"
)

// The format version of a database is the number of these files that it has been through.
//
//go:embed migrations/*.sql
var migrations embed.FS

// applicationID marks a SQLite file as sheaf's: "shef" in ASCII.
const applicationID = 0x73686566

func (s *Store) migrate() error {
	steps, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	if version, err := s.version(len(steps)); err != nil || version == len(steps) {
		return err
	}
	// SQLite does not wait for a lock while it switches to WAL, so first opens take turns.
	lock, err := s.Lock("schema", time.Minute)
	if err != nil {
		return err
	}
	defer lock.Release()
	version, err := s.version(len(steps))
	if err != nil {
		return err
	}
	if version == 0 {
		// The first two take effect only before the first page is written.
		if _, err := s.writer.Exec("PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL"); err != nil {
			return err
		}
	}
	for ; version < len(steps); version++ {
		script, err := migrations.ReadFile(steps[version])
		if err != nil {
			return err
		}
		err = s.write(func(tx *sql.Tx) error {
			_, err := tx.Exec(fmt.Sprintf("%s; PRAGMA application_id = %d; PRAGMA user_version = %d", script, applicationID, version+1))
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// version gives the database's format version, and refuses a file that this program must not touch.
func (s *Store) version(latest int) (version int, err error) {
	var application, tables int
	err = s.writer.QueryRow("SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version, pragma_application_id").
		Scan(&version, &application, &tables)
	switch {
	case err != nil:
		return 0, err
	case application != applicationID && tables+version > 0:
		return 0, errors.New("it belongs to another program; name a new file with --db")
	case version > latest:
		return 0, fmt.Errorf("a newer sheaf wrote it (format %d, and this one reads up to %d); upgrade sheaf", version, latest)
	}
	return version, nil
}
