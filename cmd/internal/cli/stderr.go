package cli

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/sheaf/sheaf/tui"
)

// notice tells the user something, unless they asked for quiet.
func (a *app) notice(format string, args ...any) {
	if !a.quiet {
		a.warn(format, args...)
	}
}

// warn tells the user that something went wrong.
func (a *app) warn(format string, args ...any) {
	if a.progress == progressJSON {
		a.printEvent(event{Event: "notice", Message: fmt.Sprintf(format, args...)})
		return
	}
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		fmt.Fprintln(a.stderr, "sheaf:", tui.Printable(strings.TrimSuffix(line, "\n")))
	}
}

// A heldWriter is stderr, which keeps messages back while the live view has the screen.
type heldWriter struct {
	mu   sync.Mutex
	out  io.Writer
	held *bytes.Buffer // nil while messages pass
}

func (w *heldWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.held != nil {
		return w.held.Write(p)
	}
	return w.out.Write(p)
}

// hold keeps messages until release is called.
func (w *heldWriter) hold() (release func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = &bytes.Buffer{}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		_, _ = w.held.WriteTo(w.out) // there is nowhere to report a broken stderr
		w.held = nil
	}
}
