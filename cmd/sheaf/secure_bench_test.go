//go:build linux

package main

import (
	"bufio"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"
)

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
