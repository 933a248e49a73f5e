package store

import (
	"database/sql"
	"embed"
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
	if version, logged, err := s.version(len(steps)); err != nil || logged && version == len(steps) {
		return err
	}
	// SQLite does not wait for a lock while it switches to WAL, so first opens take turns.
	lock, err := s.Lock("schema", time.Minute)
	if err != nil {
		return err
	}
	defer lock.Release()
	version, logged, err := s.version(len(steps))
	if err != nil {
		return err
	}
	if !logged { // it is new, or a copy made by VACUUM INTO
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

// version gives the database's format version and whether it is in WAL mode. It refuses a file that this program must not touch.
func (s *Store) version(latest int) (version int, logged bool, err error) {
	var application, tables int
	err = s.writer.QueryRow(`SELECT user_version, journal_mode = 'wal', application_id, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_user_version, pragma_journal_mode, pragma_application_id`).Scan(&version, &logged, &application, &tables)
	switch {
	case err != nil:
	case application != applicationID && tables+version > 0:
		err = fmt.Errorf("the database %s belongs to another program; name a new file with --db", s.path)
	case version > latest:
		err = fmt.Errorf("the database %s is from a newer sheaf (format %d, and this one reads up to %d); upgrade sheaf, or name another file with --db", s.path, version, latest)
	}
	return version, logged, err
}
