//go:build linux

package main

import (
	"bufio"
	"crypto/x509"
	"fmt"
	"io"
	"net"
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

// A tunnelListener plays a proxy. Each connection that it gives has had its CONNECT answered.
type tunnelListener struct{ net.Listener }

func (l tunnelListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	// In TLS the client waits for the answer, so the buffer takes nothing more. A broken connection shows in the handshake.
	if _, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
	}
	return conn, nil
}

// BenchmarkSecureHosts fetches one page from each of many hosts, with a handshake and HTTP/2 for each.
func BenchmarkSecureHosts(b *testing.B) {
	for _, hosts := range []int{5_000, 50_000} {
		b.Run(fmt.Sprint(hosts), func(b *testing.B) {
			h, proxy := newHome(b), tunnelListener{listenApart(b)}
			serveOn(b, newAuthority(b).trustedBy(h).secure(proxy, func(c *x509.Certificate) { c.DNSNames = []string{"*.sites.test"} }), servePage)
			urls := make([]string, hosts)
			for i := range urls {
				urls[i] = fmt.Sprintf("https://h%d.sites.test/%d", i, i)
			}
			h.write("urls.txt", urls...)
			for b.Loop() {
				p := h.command("run", "urls.txt", "-o", "out.jsonl", "-f", "html", "--proxy", "http://"+proxy.Addr().String(), "--quiet")
				b.ReportMetric(p.capped(0).peakMB, "MB")
			}
		})
	}
}
