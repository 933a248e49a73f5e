package batch

import (
	"cmp"
	"slices"
	"time"

	"github.com/sheaf/sheaf/batch/internal/schedule"
	"github.com/sheaf/sheaf/batch/job"
)

// activityRows is how many hosts and requests an Activity names.
const activityRows = 24

// A Monitor takes snapshots of one job, whichever process works it. It serves one goroutine.
type Monitor struct {
	service *Service
	no      int64
	causes  job.Causes
	// The failures up to this commit of this round are counted.
	round           int
	commit, counted int64
}

// Monitor starts to watch j.
func (s *Service) Monitor(j job.Job) *Monitor { return &Monitor{service: s, no: j.No} }

// Look gives the job as it stands.
func (m *Monitor) Look() (job.Snapshot, error) {
	s := m.service
	j, err := s.store.Job(m.no)
	if err == nil {
		j, err = s.finishStopped(j, 0)
	}
	if err != nil {
		return job.Snapshot{}, err
	}
	activity, here := s.engine.activity(m.no)
	if !here {
		if activity, err = s.store.Activity(m.no); err != nil {
			return job.Snapshot{}, err
		} else if time.Since(activity.At) > 3*heartbeat {
			activity = job.Activity{}
		}
	}
	if j.Round != m.round {
		*m = Monitor{service: s, no: m.no, round: j.Round}
	}
	if j.Progress.Failed != m.counted {
		for failed, err := range s.store.Failed(&j, m.commit) {
			if err != nil {
				return job.Snapshot{}, err
			}
			m.causes.Add(&failed.Result)
		}
	}
	m.commit, m.counted = j.LastCommit, j.Progress.Failed
	return job.Snapshot{Job: j, At: time.Now(), Activity: activity, Causes: m.causes.Sorted()}, nil
}

// SetConcurrency changes how many requests j may have in flight, whichever process works it.
func (s *Service) SetConcurrency(j job.Job, concurrency int) error {
	_, err := s.steer(j, func(j *job.Job) error {
		j.Settings.Concurrency = min(max(concurrency, 1), job.MaxConcurrency)
		return nil
	})
	return err
}

// Hold keeps this process from starting requests for j, or lets it again. Unlike Pause, it does not end the work.
func (s *Service) Hold(j job.Job, held bool) {
	s.engine.withRun(j.No, func(r *run, _ time.Time) { r.held = held })
}

func (e *engine) activity(no int64) (activity job.Activity, found bool) {
	e.withRun(no, func(r *run, now time.Time) { activity, found = r.activity(now), true })
	return activity, found
}

func (r *run) activity(now time.Time) job.Activity {
	hosts := append(r.plain.Hosts(now), r.browsing.Hosts(now)...)
	a := job.Activity{At: now, Brake: r.brake(now), InFlight: r.inFlight(), Hosts: len(hosts)}
	rank := func(h *job.HostActivity) int {
		if h.Waits() {
			return 1
		}
		return 0
	}
	for i := range hosts {
		a.Waiting += rank(&hosts[i])
	}
	// Most of a long list's hosts have not been asked yet, and need not be sorted.
	hosts = slices.DeleteFunc(hosts, func(h job.HostActivity) bool { return h.InFlight == 0 && h.Latency == 0 })
	slices.SortFunc(hosts, func(a, b job.HostActivity) int {
		return cmp.Or(cmp.Compare(rank(&b), rank(&a)), cmp.Compare(b.Pending, a.Pending), cmp.Compare(a.Name, b.Name))
	})
	// Those that wait must not push all the others out.
	if a.Waiting > activityRows/2 {
		hosts = slices.Delete(hosts, min(activityRows/2, len(hosts)), min(a.Waiting, len(hosts)))
	}
	a.Busiest = hosts[:min(len(hosts), activityRows)]

	for w, at := range r.sent {
		url := job.HideCredentials(w.task.Item.URL)
		if w.task.Kind == schedule.Probe {
			url = w.task.Host() + " (a probe)"
		}
		a.Oldest = append(a.Oldest, job.Request{URL: url, Age: now.Sub(at)})
	}
	slices.SortFunc(a.Oldest, func(a, b job.Request) int { return cmp.Compare(b.Age, a.Age) })
	a.Oldest = a.Oldest[:min(len(a.Oldest), activityRows/4)]
	for i := range a.Oldest {
		a.Oldest[i].URL = a.Oldest[i].URL[:min(len(a.Oldest[i].URL), 256)]
	}
	return a
}

func (r *run) brake(now time.Time) job.Brake {
	backedUp := r.piped >= mostPipedItems*3/4 || r.pipedBytes >= mostPipedBytes/2
	switch {
	case r.leaving:
		return job.BrakeLeaving
	case r.held:
		return job.BrakeHeld
	case r.job.Progress.Remaining() == 0:
		return job.BrakeIdle
	case r.piped > 0 && now.Sub(r.pipeMovedAt) > time.Second:
		return job.BrakeOutput
	case backedUp:
		return job.BrakeCPU
	case r.inFlight() >= min(r.concurrency, r.engine.mostInFlight):
		return job.BrakeConcurrency
	case r.browsing.InFlight() >= r.engine.browser.Tabs():
		return job.BrakeBrowser
	}
	return job.BrakeHosts
}
