package main

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"time"
)

// peakMB is the most memory that the process has had, where the system tells. What wait4 reports would count the test's own at the fork.
func (p *process) peakMB() float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	match := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	kB, _ := strconv.Atoi(string(match[1]))
	return float64(kB) / 1024
}

// A cost is what one run of sheaf took. The time is the processor's, which a busy machine does not lengthen.
type cost struct {
	cpu    time.Duration
	peakMB float64 // 0 where the system does not tell
}

// measured starts sheaf, if it has not started, and watches it to its end. It fails the test past 1,000 MB, or the harness's patience.
func (p *process) measured() (c cost) {
	p.t.Helper()
	if p.cmd.Process == nil {
		p.start()
	}
	for deadline, running := time.After(patience), true; running; {
		select {
		case <-p.ended:
			running = false
		case <-deadline:
			p.t.Fatalf("sheaf %.200v did not end", p.cmd.Args[1:])
		case <-time.After(2 * time.Millisecond):
			if c.peakMB = max(c.peakMB, p.peakMB()); c.peakMB > 1000 {
				p.t.Fatalf("sheaf %.200v passed 1,000 MB", p.cmd.Args[1:])
			}
		}
	}
	c.cpu = p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
	return c
}

// capped is measured for a run that must end with this code.
func (p *process) capped(code int) cost {
	p.t.Helper()
	c := p.measured()
	p.exits(code)
	return c
}

func (c cost) String() string { return fmt.Sprintf("%.2f s, %.0f MB", c.cpu.Seconds(), c.peakMB) }
