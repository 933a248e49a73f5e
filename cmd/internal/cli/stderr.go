package cli

import (
	"bytes"
	"io"
	"sync"
)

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
