package cli

import (
	"errors"
	"fmt"

	"github.com/sheaf/sheaf/batch"
	"github.com/sheaf/sheaf/batch/input"
	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/batch/output"
)

// An exitCode, as an error, ends a command that has already said all there is to say.
type exitCode int

// The exit codes. Scripts depend on them.
const (
	exitOK          exitCode = 0
	exitTrouble     exitCode = 1
	exitUsage       exitCode = 2
	exitPartial     exitCode = 3
	exitState       exitCode = 4
	exitBusy        exitCode = 5
	exitUnfinished  exitCode = 11
	exitInterrupted exitCode = 128 + 2
	exitPipe        exitCode = 128 + 13
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// A usageError is a bad flag or argument.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// exit reports err, and gives its exit code.
func (a *app) exit(err error) int {
	code := codeOf(err)
	if !is[exitCode](err) && code != exitOK && code != exitPipe {
		a.warn("%v", withRemedy(err))
	}
	return int(code)
}

func codeOf(err error) exitCode {
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return code
	}
	switch {
	case isBrokenPipe(err):
		return exitPipe
	case is[usageError](err), is[*job.SettingError](err), is[*input.Error](err), is[*batch.InputError](err), errors.Is(err, batch.ErrNoJob):
		return exitUsage
	case is[*job.StateError](err):
		return exitState
	case errors.Is(err, batch.ErrBusy), errors.Is(err, output.ErrBusy):
		return exitBusy
	}
	return exitTrouble
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// outcome is the exit code that reports a job's state.
func outcome(j *job.Job) exitCode {
	switch {
	case !j.Status.Finished():
		return exitUnfinished
	case j.Status != job.Completed:
		return exitState
	case j.Progress.Succeeded < j.Progress.Total:
		return exitPartial
	}
	return exitOK
}
