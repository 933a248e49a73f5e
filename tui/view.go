// Package tui is the live view of a job. It draws snapshots that it asks for on a tick, so it can never hold the job up.
package tui

import (
	"os"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/sheaf/sheaf/batch/job"
	_ "github.com/sheaf/sheaf/tui/noquery" // see its comment
)

// Controls are how a view reads and steers its job. They are called from the view's own goroutines.
type Controls struct {
	Look           func() (job.Snapshot, error)
	Pause          func(paused bool)
	SetConcurrency func(int)
	// Stop is called for each press of q or Ctrl-C.
	Stop func()
	// Watching says that another process works the job, so stopping leaves it running.
	Watching bool
}

// A View has the terminal until it is closed.
type View struct {
	program *tea.Program
	ended   chan struct{}
}

// Open draws on screen, and reads keys from keyboard if that is not nil.
func Open(screen, keyboard *os.File, controls Controls) *View {
	input := tea.WithInput(nil)
	if keyboard != nil {
		input = tea.WithInput(keyboard)
	}
	v := &View{ended: make(chan struct{})}
	v.program = tea.NewProgram(newModel(controls, newStyles(screen)), tea.WithOutput(screen), input,
		tea.WithAltScreen(), tea.WithoutSignalHandler(), tea.WithoutBracketedPaste(), tea.WithFPS(20))
	go func() {
		defer close(v.ended)
		_, _ = v.program.Run() // a job is no worse for a view that fails
	}()
	return v
}

// Close gives the terminal back as it was.
func (v *View) Close() {
	v.program.Quit()
	<-v.ended
}
