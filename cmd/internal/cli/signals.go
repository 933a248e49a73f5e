package cli

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// signals turns SIGINT and SIGTERM into a drain while there is something to drain, and otherwise into an exit.
type signals struct {
	mu              sync.Mutex
	drain           context.CancelCauseFunc // nil while a signal exits at once
	onDrain, onExit func()                  // either may be nil
}

func watchSignals() *signals {
	s := &signals{}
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
		if s.onExit != nil {
			s.onExit()
		}
		os.Exit(int(code)) // all that is committed is safe
	}
	defer s.mu.Unlock()
	s.drain(code)
	s.drain = nil
	if s.onDrain != nil {
		s.onDrain()
	}
}

// beforeExit has do run before a signal ends the process.
func (s *signals) beforeExit(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onExit = do
}

// drainable gives a context that the next signal ends, with its exitCode as the cause, and then calls onDrain.
// The signal after that exits at once, as does any after done.
func (s *signals) drainable(onDrain func()) (ctx context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drain, s.onDrain = cancel, onDrain
	return ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.drain = nil
		cancel(nil)
	}
}
