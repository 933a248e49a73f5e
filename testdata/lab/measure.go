package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A measurement is one run of one tool.
type measurement struct {
	wall, cpu time.Duration
	peakBytes int64
	pages     int
	traffic
	databaseBytes, outputBytes int64
}

func measure(ctx context.Context, tool string, o *options, sites *origin, b bench) (m measurement, err error) {
	if err := os.Mkdir(b.dir, 0o755); err != nil {
		return m, err
	}
	defer os.RemoveAll(b.dir)
	words, err := commandLine(tool, o, b)
	if err != nil {
		return m, err
	}
	var said bytes.Buffer
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Stdout, cmd.Stderr = &said, &said
	// With no proxy, every request stays on loopback.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return strings.HasSuffix(strings.ToLower(name), "_proxy")
	})
	sites.seen.reset()
	syscall.Sync() // or this tool would pay for writing out the last one's files
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return m, err
	}
	ended, peak := make(chan struct{}), make(chan int64)
	go func() { peak <- watchMemory(cmd.Process.Pid, ended) }()
	exit := cmd.Wait()
	m.wall, m.cpu = time.Since(began), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
	close(ended)
	m.peakBytes, m.traffic = <-peak, sites.seen.reset()
	m.databaseBytes, m.outputBytes = sizeOf(b.database()), sizeOf(b.output())

	// Some pages cannot be had, for which sheaf exits with 3, and a peer as it likes.
	const someFailed = 3
	if m.pages, err = countPages(tool, o.scenario.format, sites.mark, b); err == nil && m.pages == 0 {
		err = errors.New("it got no page")
	}
	if err != nil || ctx.Err() != nil || tool == "sheaf" && exit != nil && cmd.ProcessState.ExitCode() != someFailed {
		return m, fmt.Errorf("%w\n%s", errors.Join(exit, err, ctx.Err()), said.Bytes()[max(0, said.Len()-2000):])
	}
	return m, nil
}

// watchMemory gives the most that a process had resident. The figure from wait4 would count our own memory too, which the child had until its exec.
func watchMemory(pid int, ended <-chan struct{}) (peakBytes int64) {
	for ticks := time.Tick(50 * time.Millisecond); ; {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // it may have just ended
		_, rest, _ := bytes.Cut(status, []byte("VmHWM:"))
		var kibibytes int64
		if _, err := fmt.Sscan(string(rest), &kibibytes); err == nil {
			peakBytes = kibibytes << 10
		}
		select {
		case <-ended:
			return peakBytes
		case <-ticks:
		}
	}
}

// sizeOf is zero for a file that is not there.
func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
