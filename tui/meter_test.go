package tui

import (
	"testing"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

func TestNoTimeLeftIsGivenDuringAStall(t *testing.T) {
	for name, c := range map[string]struct {
		done  func(second int64) int64
		tells bool
	}{
		"steady":  {func(second int64) int64 { return 10 * second }, true},
		"slow":    {func(second int64) int64 { return second / 8 }, true},
		"stalled": {func(second int64) int64 { return 10 * min(second, 25) }, false},
	} {
		var m Meter
		for second := range int64(31) {
			m.Add(&job.Snapshot{At: time.Unix(second, 0), Job: job.Job{Progress: job.Progress{Total: 1000, Succeeded: c.done(second)}}})
		}
		if left := m.TimeLeft(); (left > 0) != c.tells {
			t.Errorf("%s: got %v", name, left)
		}
	}
}
