package store

import (
	"database/sql"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sheaf/sheaf/batch/job"
)

func TestALongChangeLetsAnotherWriterInAfterEachTurn(t *testing.T) {
	busy := openNew(t)
	other := openAt(t, busy.path)
	j := newJob(t, other, "a", 1)
	var turns atomic.Int64
	var over atomic.Bool
	var change errgroup.Group
	change.Go(func() error {
		return busy.inTurns("SELECT 1", func(*sql.Stmt) (bool, error) {
			time.Sleep(turnLength)
			return over.Load() || turns.Add(1) == 500, nil
		})
	})
	var waited []int64
	for range 9 {
		before := turns.Load()
		for turns.Load() == before && before < 500 {
			time.Sleep(time.Millisecond)
		}
		_, err := other.Update(j.No, func(*job.Job) error {
			waited = append(waited, turns.Load()-before-1)
			return nil
		})
		must(t, err)
	}
	over.Store(true)
	must(t, change.Wait())
	if slices.Sort(waited); waited[len(waited)/2] > 2 || turns.Load() >= 500 {
		t.Errorf("the writes waited for %v turns", waited)
	}
}
