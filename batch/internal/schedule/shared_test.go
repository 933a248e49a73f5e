package schedule

import (
	"testing"
	"time"

	"github.com/sheaf/sheaf/batch/job"
)

// Two jobs ask one host, and each request takes a second. The second job's requests fail between two times.
func TestAJobThatCannotReachASharedHostHoldsNoOtherUp(t *testing.T) {
	const never = 24 * time.Hour
	refused := Outcome{Contact: job.Unreachable, Failure: job.FailForNow(job.CodeConnectionFailed, "refused")}
	noProxy := Outcome{Contact: job.Offline, Failure: job.FailForNow(job.CodeProxyUnreachable, "gone")}
	for name, c := range map[string]struct {
		fault       Outcome
		from, until time.Duration
		allSucceed  bool
	}{
		"a closed port":           {refused, 0, never, false},
		"a proxy that dies":       {noProxy, 5 * time.Second, never, false},
		"a proxy that comes back": {noProxy, 5 * time.Second, 3 * time.Minute, true},
		"a port that comes back":  {refused, 5 * time.Second, 3 * time.Minute, true},
	} {
		t.Run(name, func(t *testing.T) {
			scheduler, epoch, sizes := New(1), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), []int{8000, 100}
			var queues []*Queue
			for no, size := range sizes {
				sim := newSimulation(t)
				sim.add("h", size, nil)
				sim.limits.Job, sim.limits.Concurrency = int64(no), 4
				queues = append(queues, scheduler.NewQueue(sim.limits, sim.load))
				queues[no].Add(epoch, sim.items)
			}
			var ended, failed, lastSecond [2]int
			for second := 0; ended != [2]int(sizes); second++ {
				at := time.Duration(second) * time.Second
				if at > time.Hour {
					t.Fatalf("only %v have ended", ended)
				}
				scheduler.Advance(epoch.Add(at))
				var flights [2][]*Task
				for no, q := range queues {
					for task, _ := q.Next(epoch.Add(at), admitAll); task != nil; task, _ = q.Next(epoch.Add(at), admitAll) {
						if task.Kind == End {
							ended[no], failed[no] = ended[no]+1, failed[no]+1
						} else {
							flights[no] = append(flights[no], task)
						}
					}
				}
				for no, q := range queues {
					for _, task := range flights[no] {
						outcome := Outcome{Contact: job.Answered, Served: job.URL{Host: "h"}}
						if no == 1 && c.from <= at && at < c.until {
							outcome = c.fault
						}
						if outcome.Job = int64(no); q.Done(epoch.Add(at+time.Second), task, outcome) {
							if ended[no], lastSecond[no] = ended[no]+1, second; task.Failure != nil {
								failed[no]++
							}
						}
					}
				}
			}
			if failed[0] > 0 || lastSecond[0] > sizes[0]/4+10 || (failed[1] == 0) != c.allSucceed {
				t.Errorf("failed: %v; the first job took %d s", failed, lastSecond[0])
			}
		})
	}
}
