package cli

import (
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/job"
)

// showProgress prints a line now and then, until stop is called.
func (a *app) showProgress(service *batch.Service, j job.Job) (stop func()) {
	if a.quiet {
		return func() {}
	}
	every := 30 * time.Second
	if isTerminal(a.stderr) {
		every = 2 * time.Second
	}
	done := make(chan struct{})
	var printer sync.WaitGroup
	printer.Go(func() {
		for ticks := time.Tick(every); ; {
			select {
			case <-done:
				return
			case <-ticks:
			}
			// If the database fails, the work itself will say so.
			if now, err := service.Find(j.ID); err == nil {
				p := now.Progress
				a.notice("%s of %s done: %s", humanize.Comma(p.Completed()), humanize.Comma(p.Total), describeCounts(p))
			}
		}
	})
	return func() {
		close(done)
		printer.Wait()
	}
}
