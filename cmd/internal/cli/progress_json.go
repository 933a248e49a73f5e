package cli

import (
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/tui"
)

// An event is one line of --progress json.
type event struct {
	Event   string      `json:"event"` // progress, notice or summary
	Message string      `json:"message,omitempty"`
	Job     *job.Object `json:"job,omitempty"`
	*speed
	ExitCode *exitCode `json:"exit_code,omitempty"`
	Notes    []string  `json:"notes,omitempty"`
}

type speed struct {
	Pages       float64      `json:"pages_per_second"`
	Bytes       float64      `json:"bytes_per_second"`
	SecondsLeft *float64     `json:"seconds_left"`
	Activity    job.Activity `json:"activity"`
}

func (a *app) printProgressEvent(s *job.Snapshot, meter *tui.Meter) {
	pages, bytes := meter.Rates()
	a.printEvent(event{Event: "progress", Job: new(s.Job.Object()), speed: &speed{pages, bytes, job.OrNull(meter.TimeLeft().Seconds()), s.Activity}})
}

func (a *app) printEvent(e event) { _ = printJSON(a.stderr, e) } // there is nowhere to report a broken stderr
