package job

import (
	"errors"
	"testing"
	"time"
)

func TestCommandsFitOnlySomeStates(t *testing.T) {
	const refused Status = "refused"
	for from, want := range map[Status][3]Status{ // after start, pause and cancel
		Queued:     {Running, Paused, Cancelling},
		Running:    {Running, Paused, Cancelling},
		Paused:     {Running, Paused, Cancelling},
		Cancelling: {Cancelling, refused, Cancelling},
		Completed:  {Completed, refused, refused},
		Failed:     {Failed, refused, refused},
		Cancelled:  {Cancelled, refused, refused},
	} {
		var got [3]Status
		for i, command := range []func(*Job) error{func(j *Job) error { j.Start(time.Now()); return nil }, (*Job).Pause, (*Job).Cancel} {
			j := Job{Status: from}
			if _, is := errors.AsType[*StateError](command(&j)); is && j.Status == from {
				j.Status = refused
			}
			got[i] = j.Status
		}
		if got != want {
			t.Errorf("from %s: got %v, want %v", from, got, want)
		}
	}
}

func TestJobEndsOnceClosedWithEveryItemEnded(t *testing.T) {
	for _, c := range []struct {
		name     string
		open     bool
		progress Progress
		stop     StopReason
		status   Status
		reason   StopReason
	}{
		{"items left", false, Progress{Total: 2, Succeeded: 1}, "", Running, ""},
		{"all ended", false, Progress{Total: 2, Succeeded: 1, Failed: 1}, "", Completed, ""},
		{"open", true, Progress{Total: 1, Succeeded: 1}, "", Running, ""},
		{"budget closes it", true, Progress{Total: 1, Skipped: 1}, StopCreditBudget, Completed, StopCreditBudget},
		{"threshold with items left", false, Progress{Total: 3, Failed: 2}, "", Running, StopFailureThreshold},
		{"threshold", true, Progress{Total: 2, Failed: 2}, "", Failed, StopFailureThreshold},
		{"first reason stands", false, Progress{Total: 2, Failed: 2}, StopCancelled, Cancelled, StopCancelled},
	} {
		j := Job{Status: Running, Open: c.open, Progress: c.progress, Settings: Settings{FailureThreshold: 2}}
		if c.stop != "" {
			j.Stop(c.stop)
		}
		j.Settle(time.Now())
		if j.Status != c.status || j.StoppedReason != c.reason || j.FinishedAt.IsZero() == c.status.Finished() {
			t.Errorf("%s: got %s, %q, finished at %v", c.name, j.Status, j.StoppedReason, j.FinishedAt)
		}
	}
}

func TestDeliveryCountsOnceARound(t *testing.T) {
	j := Job{Status: Failed, StoppedReason: StopFailureThreshold}
	j.Deliver(time.Unix(1, 0))
	j.Deliver(time.Unix(2, 0))
	if j.DeliveredAt.Unix() != 1 {
		t.Errorf("delivered at %v", j.DeliveredAt)
	}
	j.Reopen()
	j.Deliver(time.Unix(3, 0))
	if j.Status != Queued || j.StoppedReason != "" || j.Round != 1 || !j.DeliveredAt.IsZero() {
		t.Errorf("after a retry: %+v", j)
	}
}

func TestCountingAResultCanBeUndone(t *testing.T) {
	count := func(p *Progress, sign int64) {
		for _, ending := range Endings() {
			p.Count(&Result{Status: ending, HTTPStatus: 404, Credits: 1, Bytes: 2}, 3, sign)
		}
	}
	var p Progress
	if count(&p, 1); p != (Progress{Succeeded: 1, Missing: 1, Failed: 1, Cancelled: 1, Skipped: 1, Credits: 4, Bytes: 8, ContentBytes: 12}) {
		t.Errorf("got %+v", p)
	}
	if count(&p, -1); p != (Progress{}) {
		t.Errorf("got %+v", p)
	}
}
