package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// signals turns SIGINT and SIGTERM into a drain while there is something to drain, and otherwise into an exit.
type signals struct {
	stderr io.Writer

	mu    sync.Mutex
	drain context.CancelCauseFunc // nil while a signal exits at once
	say   string
}

func watchSignals(stderr io.Writer) *signals {
	s := &signals{stderr: stderr}
	// Without this a write to a closed stdout would kill the process, and the job would not be told.
	signal.Ignore(syscall.SIGPIPE)
	received := make(chan os.Signal, 2)
	signal.Notify(received, os.Interrupt, syscall.SIGTERM)
	go func() { // lives as long as the process
		for sig := range received {
			s.handle(exitCode(128 + sig.(syscall.Signal)))
		}
	}()
	return s
}

func (s *signals) handle(code exitCode) {
	s.mu.Lock()
	if s.drain == nil {
		os.Exit(int(code)) // all that is committed is safe
	}
	defer s.mu.Unlock()
	s.drain(code)
	s.drain = nil
	fmt.Fprint(s.stderr, s.say)
}

// drainable gives a context that the next signal ends, with its exitCode as the cause, after printing say.
// The signal after that exits at once, as does any after done.
func (s *signals) drainable(say string) (ctx context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drain, s.say = cancel, say
	return ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.drain = nil
		cancel(nil)
	}
}
