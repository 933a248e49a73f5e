package store

import (
	"testing"

	"github.com/sheaf/sheaf/batch/job"
)

func TestAPanicInATransactionLeavesTheDatabaseWritable(t *testing.T) {
	s := openNew(t)
	j := newJob(t, s, "a", 1)
	func() {
		defer func() { _ = recover() }()
		_, _ = s.Update(j.No, func(*job.Job) error { panic("a bug") })
	}()
	if inUse := s.writer.Stats().InUse; inUse > 0 {
		t.Fatal("the transaction is still open")
	}
}
