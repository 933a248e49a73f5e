//go:build unix

package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const keyboardPath = "/dev/tty"

// inBackground reports whether a shell has another job in the foreground. Reading keys would then stop this process.
func inBackground(terminal *os.File) bool {
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	own, ownErr := unix.Getpgid(0)
	return err == nil && ownErr == nil && int32(foreground) != int32(own)
}

func isPipe(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}

// pipesToTerminal reports whether what is written to file may show up on the terminal, by way of programs such as jq.
// The live view would draw over it. Where there is no /proc to follow the pipeline in, every pipe may.
func pipesToTerminal(file *os.File) bool {
	if !isPipe(file) {
		return false
	}
	pipe, err := os.Readlink("/proc/self/fd/1")
	terminal, _ := os.Readlink("/proc/self/fd/2")
	if err != nil {
		return true
	}
	readers := map[string]string{} // the folder of a process, by its stdin
	inputs, _ := filepath.Glob("/proc/[0-9]*/fd/0")
	for _, input := range inputs {
		if target, err := os.Readlink(input); err == nil {
			readers[target] = strings.TrimSuffix(input, "fd/0")
		}
	}
	for pipe != terminal {
		process, found := readers[pipe]
		delete(readers, pipe)
		name, _ := os.ReadFile(process + "comm")
		// These print nothing until their input ends.
		if !found || !strings.HasPrefix(pipe, "pipe:") || slices.Contains([]string{"wc\n", "sort\n", "tail\n", "tac\n"}, string(name)) {
			return false
		}
		pipe, _ = os.Readlink(process + "fd/1")
	}
	return true
}

// awaitReaderGone reports whether file is a pipe whose reader went away before ctx ended.
// Without it, sheaf would find out only with its next result.
func awaitReaderGone(ctx context.Context, file *os.File) bool {
	for ticks := time.Tick(50 * time.Millisecond); isPipe(file); {
		select {
		case <-ctx.Done():
			return false
		case <-ticks:
		}
		polled := []unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLOUT}}
		if _, err := unix.Poll(polled, 0); err == nil && polled[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
			return true
		}
	}
	return false
}

func isBrokenPipe(err error) bool { return errors.Is(err, unix.EPIPE) }
