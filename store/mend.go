package store

import (
	"database/sql"

	"github.com/sheaf/sheaf/batch/job"
)

// RequeueDamaged reads all the content of j, and queues the items whose content cannot be unpacked again.
// The caller holds the job's lock, and has nothing in flight.
func (s *Store) RequeueDamaged(j job.Job) (requeued int, err error) {
	var codec Codec
	for after := int64(0); ; {
		page, err := s.ResultsAfter(&j, after, j.LastCommit)
		if err != nil || len(page) == 0 {
			return requeued, err
		}
		after = page[len(page)-1].Commit
		var damaged []Record
		for _, r := range page {
			if codec.Unpack(&r) != nil {
				damaged = append(damaged, r)
			}
		}
		if len(damaged) == 0 {
			continue
		}
		if _, err := s.update(j.No, func(tx *sql.Tx, j *job.Job) error { return requeue(tx, j, damaged, 0) }); err != nil {
			return requeued, err
		}
		requeued += len(damaged)
	}
}
