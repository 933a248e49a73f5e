//go:build linux

package main

import (
	"bytes"
	"compress/gzip"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/net/http2"
)

// An authority signs certificates, and the home that it was made for trusts it.
type authority struct {
	t    testing.TB
	key  *ecdsa.PrivateKey
	root *x509.Certificate
}

func newAuthority(t testing.TB) *authority {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	a := &authority{t: t, key: key, root: &x509.Certificate{IsCA: true, BasicConstraintsValid: true, NotAfter: time.Now().Add(24 * time.Hour)}}
	a.root.Subject.CommonName = rand.Text()
	a.root, err = x509.ParseCertificate(a.sign(a.root))
	must(t, err)
	return a
}

func (a *authority) sign(certificate *x509.Certificate) []byte {
	signed, err := x509.CreateCertificate(rand.Reader, certificate, a.root, &a.key.PublicKey, a.key)
	must(a.t, err)
	return signed
}

func (a *authority) trustedBy(h *home) *authority {
	h.write("authority.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.root.Raw})))
	h.env = append(h.env, "SSL_CERT_FILE="+h.path("authority.pem"))
	return a
}

// secure gives a listener that speaks TLS and offers HTTP/2. spoil, if not nil, changes its certificate.
func (a *authority) secure(listener net.Listener, spoil func(*x509.Certificate)) net.Listener {
	leaf := &x509.Certificate{IPAddresses: []net.IP{listener.Addr().(*net.TCPAddr).IP}, NotAfter: a.root.NotAfter}
	if spoil != nil {
		spoil(leaf)
	}
	certificate := tls.Certificate{Certificate: [][]byte{a.sign(leaf)}, PrivateKey: a.key}
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"h2", "http/1.1"}})
}

// serveOn gives the listener's origin.
func serveOn(t testing.TB, listener net.Listener, handler http.HandlerFunc) string {
	server := quietServer(handler)
	go func() { _ = server.Serve(listener) }() // it ends with the server
	t.Cleanup(func() { server.Close() })
	if _, plain := listener.(*net.TCPListener); plain {
		return "http://" + listener.Addr().String()
	}
	return "https://" + listener.Addr().String()
}

func serveBytes(answer string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, answer) // the client may have gone
			conn.Close()
		}
	}
}

// serveStream writes until the client goes.
func serveStream(chunk int, gap time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for ; r.Context().Err() == nil; time.Sleep(gap) {
			_, _ = w.Write(bytes.Repeat([]byte("x"), chunk)) // the context ends with the connection
			w.(http.Flusher).Flush()
		}
	}
}

// serveBomb compresses zeros in each encoding in turn.
func serveBomb(t *testing.T, size int64, encodings ...string) http.HandlerFunc {
	var packed bytes.Buffer
	source := io.LimitReader(zeroReader{}, size)
	for _, encoding := range encodings {
		packed = bytes.Buffer{}
		var packer io.WriteCloser
		switch encoding {
		case "gzip":
			packer, _ = gzip.NewWriterLevel(&packed, gzip.BestSpeed)
		case "br":
			packer = brotli.NewWriterLevel(&packed, 1)
		case "zstd":
			packer, _ = zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
		}
		_, err := io.Copy(packer, source)
		must(t, err)
		must(t, packer.Close())
		source = bytes.NewReader(packed.Bytes())
	}
	return serveBytes("HTTP/1.1 200 OK\r\nContent-Encoding: " + strings.Join(encodings, ", ") + "\r\n\r\n" + packed.String())
}

type zeroReader struct{}

func (zeroReader) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// goAwayAlways answers each request of HTTP/2 with GOAWAY. With handled, it claims to have begun on the request.
func goAwayAlways(listener net.Listener, handled bool) string {
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				// Each error means that the client has gone.
				_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
				framer := http2.NewFramer(conn, conn)
				_ = framer.WriteSettings()
				for frame, err := framer.ReadFrame(); err == nil; frame, err = framer.ReadFrame() {
					if head := frame.Header(); head.Type == http2.FrameHeaders && handled {
						_ = framer.WriteGoAway(head.StreamID, http2.ErrCodeInternal, nil)
						return
					} else if head.Type == http2.FrameHeaders {
						_ = framer.WriteGoAway(0, http2.ErrCodeNo, nil)
					}
				}
			}()
		}
	}()
	return "https://" + listener.Addr().String()
}

// A badHost has a fault, and a verdict for it. An empty code is a success.
type badHost struct {
	name, origin, code string
	impatient          bool // only its timeout ends a request
}

// badHosts serves each fault that a lone URL can meet. A page may have 1 MB.
func badHosts(t *testing.T, ca *authority) []badHost {
	plain := func(handler http.HandlerFunc) string { return serveOn(t, listenApart(t), handler) }
	secure := func(handler http.HandlerFunc) string { return serveOn(t, ca.secure(listenApart(t), nil), handler) }
	spoiled := func(spoil func(*x509.Certificate)) string {
		return serveOn(t, ca.secure(listenApart(t), spoil), servePage)
	}
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	loop := func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path+"x", http.StatusFound) }
	breakOff := func(w http.ResponseWriter, r *http.Request) {
		servePage(w, r)
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	hugeHeaders := func(w http.ResponseWriter, _ *http.Request) {
		for i := range 100 {
			w.Header().Set(fmt.Sprint("X-", i), strings.Repeat("x", 4000))
		}
	}
	var calls atomic.Int64
	closed, bomb := listenApart(t), effort[int64](4<<20, 2<<30)
	closed.Close()
	return []badHost{
		{"well", plain(servePage), "", false},
		{"well, over HTTP/2", secure(servePage), "", false},
		{"reset once", plain(func(w http.ResponseWriter, r *http.Request) {
			if calls.Add(1) == 1 {
				resetConnection(w)
			} else {
				servePage(w, r)
			}
		}), "", false},
		{"refused", "http://" + closed.Addr().String(), "CONNECTION_FAILED", false},
		{"not HTTP", plain(serveBytes("SSH-2.0-OpenSSH\r\n")), "CONNECTION_FAILED", false},
		{"reset", plain(func(w http.ResponseWriter, _ *http.Request) { resetConnection(w) }), "CONNECTION_RESET", false},
		{"half the head", plain(serveBytes("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n")), "CONNECTION_RESET", false},
		{"half a body", plain(serveBytes("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nhalf")), "CONNECTION_RESET", false},
		{"half the chunks", plain(breakOff), "CONNECTION_RESET", false},
		{"half a stream of HTTP/2", secure(breakOff), "CONNECTION_RESET", false},
		{"half a gzip stream", plain(serveBytes("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x00")), "CONNECTION_RESET", false},
		{"GOAWAY with an error", goAwayAlways(ca.secure(listenApart(t), nil), true), "CONNECTION_RESET", false},
		{"GOAWAY before each request", goAwayAlways(ca.secure(listenApart(t), nil), false), "CONNECTION_RESET", false},
		{"hanging", plain(hang), "TIMEOUT", true},
		{"hanging in the handshake", "https://" + listenApart(t).Addr().String(), "TIMEOUT", true},
		{"a trickle", plain(serveStream(1, 20*time.Millisecond)), "TIMEOUT", true},
		{"an endless stream", plain(serveStream(32<<10, 0)), "TOO_LARGE", false},
		{"an endless stream of HTTP/2", secure(serveStream(32<<10, 0)), "TOO_LARGE", false},
		{"a gzip bomb", plain(serveBomb(t, bomb/4+1<<20, "gzip")), "TOO_LARGE", false},
		{"a br bomb", plain(serveBomb(t, bomb, "br")), "TOO_LARGE", false},
		{"a zstd bomb", plain(serveBomb(t, bomb, "zstd")), "TOO_LARGE", false},
		{"a nested bomb", plain(serveBomb(t, bomb, "zstd", "br", "gzip")), "TOO_LARGE", false},
		{"huge headers", plain(hugeHeaders), "TOO_LARGE", false},
		{"huge headers in HTTP/2", secure(hugeHeaders), "CONNECTION_RESET", false}, // net/http tells only of a protocol error
		{"a redirect loop", plain(loop), "TOO_MANY_REDIRECTS", false},
		{"an expired certificate", spoiled(func(c *x509.Certificate) { c.NotAfter = time.Now().Add(-time.Hour) }), "TLS_FAILED", false},
		{"another's certificate", spoiled(func(c *x509.Certificate) { c.IPAddresses, c.DNSNames = nil, []string{"other.test"} }), "TLS_FAILED", false},
		{"an unknown authority", serveOn(t, newAuthority(t).secure(listenApart(t), nil), servePage), "TLS_FAILED", false},
		{"always 429", plain(serveBytes("HTTP/1.1 429 No\r\nRetry-After: 1\r\n\r\n")), "RATE_LIMITED", false},
		{"Retry-After in a century", plain(serveBytes("HTTP/1.1 429 No\r\nRetry-After: 3153600000\r\n\r\n")), "RATE_LIMITED", false},
		{"503 until the year 9999", plain(serveBytes("HTTP/1.1 503 No\r\nRetry-After: Fri, 31 Dec 9999 23:59:59 GMT\r\n\r\n")), "RATE_LIMITED", false},
	}
}

// meetBadHosts runs one job over the host that is well and some of the others.
func meetBadHosts(t *testing.T, h *home, most int, flags ...string) {
	hosts := badHosts(t, newAuthority(t).trustedBy(h))
	seeded(t, 72).Shuffle(len(hosts)-1, func(i, j int) { hosts[i+1], hosts[j+1] = hosts[j+1], hosts[i+1] })
	hosts = hosts[:min(most, len(hosts))]
	var items []string
	for _, host := range hosts {
		timeout := 30_000
		if host.impatient {
			timeout = effort(500, timeout)
		}
		items = append(items, fmt.Sprintf(`{"url": "%s/1", "timeout": %d}`, host.origin, timeout))
	}
	p := h.command(append([]string{"run", h.write("items.jsonl", items...), "--max-page-bytes", "1MB"}, flags...)...)
	p.t.Log(p.capped(3))
	for i, l := range eachOnce(t, p.lines(), len(hosts)) {
		if host := hosts[i]; strings.TrimPrefix(l.Error.Code, "ERR::UPSTREAM::") != host.code || l.Attempts > 3 || (host.code == "") != (l.Result.Markdown != "") {
			t.Errorf("%s: got %+v after %d attempts, want %q", host.name, l.Error, l.Attempts, host.code)
		}
	}
}

func TestEachBadHostEndsInItsCode(t *testing.T) { meetBadHosts(t, newHome(t), 99, "--render", "never") }

func TestHostsThatNeverServeDoNotHoldUpTheEnd(t *testing.T) {
	h, n := newHome(t), effort(500, 10_000)
	urls := newEstate(t, refusing, 1).urls(10, "")
	var dead []*estate
	for _, how := range downfalls()[:3] {
		e := newEstate(t, how, 1)
		e.fall()
		dead, urls = append(dead, e), append(urls, e.urls(n, "")...)
	}
	// These are given a minute, as they may be restarting.
	var asked atomic.Int64
	for _, status := range effort(nil, []int{429, 500, 503}) {
		origin := serveOn(t, listenApart(t), func(w http.ResponseWriter, _ *http.Request) {
			asked.Add(1)
			w.WriteHeader(status)
		})
		for i := range n {
			urls = append(urls, fmt.Sprint(origin, "/", i))
		}
	}
	started := time.Now()
	lines := eachOnce(t, h.scrape("dead", urls).exits(3).lines(), len(urls))
	t.Log(time.Since(started), "and", asked.Load(), "requests to the hosts that answer")
	equal(t, "successes", countStatus(lines, "succeeded"), 10)
	for i, e := range dead {
		equal(t, string(e.how), lines[10+i*n+n-1].Error.Code, "ERR::UPSTREAM::HOST_DOWN")
		equal(t, fmt.Sprint(e.whileDown.Load(), " requests are few"), e.whileDown.Load() <= 20, true)
	}
	equal(t, fmt.Sprint(asked.Load(), " requests are few"), asked.Load() <= 120, true)
}

func TestAnUnreadableRobotsIsWaitedForAndNotFetchedForEachItem(t *testing.T) {
	var reads atomic.Int64
	h, s := newHome(t), newSite(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" && reads.Add(1) <= 10 {
			w.WriteHeader(http.StatusInternalServerError)
		}
		servePage(w, r)
	})
	allSucceed(t, "robots.txt", h.scrape("robots", s.urls(300), "--robots", "--per-host", "1", "--timeout", "1m"), 300)
	equal(t, "requests for pages", s.requests()-s.hitsOn("/robots.txt"), 300)
	equal(t, fmt.Sprint(reads.Load(), " reads are few"), reads.Load() <= 12, true)
}

// The connections that a freezingListener has when it is frozen pass nothing on, as when a router has forgotten them.
type freezingListener struct {
	net.Listener
	frozen atomic.Bool
}

type freezingConn struct {
	net.Conn
	frozen *atomic.Bool
}

func (l *freezingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil && !l.frozen.Load() {
		conn = freezingConn{conn, &l.frozen}
	}
	return conn, err
}

func (c freezingConn) Write(p []byte) (int, error) {
	if c.frozen.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestHTTP2ConnectionsThatEndCostNoItem(t *testing.T) {
	h := newHome(t)
	ca, freezing := newAuthority(t).trustedBy(h), &freezingListener{Listener: listenApart(t)}
	leaving := serveOn(t, ca.secure(listenApart(t), nil), func(w http.ResponseWriter, r *http.Request) {
		if pageNumber(r)%5 == 0 {
			w.Header().Set("Connection", "close") // net/http then sends GOAWAY
		}
		servePage(w, r)
	})
	dying := serveOn(t, ca.secure(freezing, nil), func(w http.ResponseWriter, r *http.Request) {
		if pageNumber(r) == 50 {
			freezing.frozen.Store(true)
		}
		servePage(w, r)
	})
	var urls []string
	for i := range 100 {
		urls = append(urls, fmt.Sprint(leaving, "/", i), fmt.Sprint(dying, "/", i))
	}
	allSucceed(t, "HTTP/2", h.scrape("h2", urls, "--timeout", effort("3s", "30s")), len(urls))
}
