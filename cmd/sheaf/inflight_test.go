//go:build linux

package main

import (
	"fmt"
	"net/http"
	"os/exec"
	"sync"
	"syscall"
	"testing"
)

// A throng holds back its answers until a number of requests wait at once.
type throng struct {
	wanted int
	full   chan struct{}

	mu            sync.Mutex
	waiting, peak int
}

func (c *throng) count(change int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waiting += change; c.waiting > c.peak {
		if c.peak = c.waiting; c.peak == c.wanted {
			close(c.full)
		}
	}
}

func (c *throng) serve(w http.ResponseWriter, r *http.Request) {
	c.count(1)
	select {
	case <-c.full:
	case <-r.Context().Done():
	}
	c.count(-1)
	servePage(w, r)
}

func TestAsManyRequestsAreInFlightAsOpenFilesAllow(t *testing.T) {
	for _, c := range []struct {
		files, hosts, inFlight int
		secure                 bool
	}{
		{8192, 1000, 2000, effort(false, true)},
		{1024, effort(200, 3000), 330, effort(false, true)},
		{256, effort(300, 3000), 74, true},
	} {
		t.Run(fmt.Sprint(c.files), func(t *testing.T) {
			var limit syscall.Rlimit
			if must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)); limit.Max < 16384 {
				t.Skip("the test's own limit of open files is too low")
			}
			h := newHome(t)
			ca, crowd := newAuthority(t).trustedBy(h), &throng{wanted: c.inFlight, full: make(chan struct{})}
			var urls []string
			for range c.hosts {
				listener := listenApart(t)
				if c.secure {
					listener = ca.secure(listener, nil)
				}
				origin := serveOn(t, listener, crowd.serve)
				urls = append(urls, origin+"/0", origin+"/1")
			}
			p := h.command("run", h.write("urls.txt", urls...), "-c", "2000", "--timeout", "10m", "--max-attempts", "1")
			shell, err := exec.LookPath("sh")
			must(t, err)
			p.cmd.Path, p.cmd.Args = shell, append([]string{"sh", "-c", fmt.Sprintf(`ulimit -n %d && exec "$@"`, c.files), "sh"}, p.cmd.Args...)
			t.Log(p.capped(0))
			eachOnce(t, p.lines(), len(urls))
			crowd.mu.Lock()
			defer crowd.mu.Unlock()
			equal(t, "most in flight", crowd.peak, c.inFlight)
		})
	}
}
