package browser

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/sheaf/sheaf/fetcher"
)

const (
	gatewayUser = "sheaf"
	// The gateway answers for this host itself. One request for it teaches the browser the gateway's password.
	greetingHost = "gateway.invalid"
	// Chromium opens at most 255 WebSockets, and fewer other connections to one proxy.
	gatewayConnections = 512
)

// A gateway is one tab's proxy, on loopback. It has a password because its way out may be a proxy that the user
// pays for, and other users of the machine can reach its port.
type gateway struct {
	address, password string
	server            *http.Server
	running           sync.WaitGroup

	mu      sync.Mutex
	way     *way // nil until the first document has arrived
	refusal error
	closed  bool
}

// A way is an exit, with the lifetime of the connections that were made through it.
type way struct {
	exit  fetcher.Exit
	open  context.Context
	close context.CancelFunc
}

func openGateway() (*gateway, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	g := &gateway{address: listener.Addr().String(), password: rand.Text()}
	g.server = &http.Server{Handler: g, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	g.running.Go(func() { _ = g.server.Serve(netutil.LimitListener(listener, gatewayConnections)) }) // it ends with close
	return g, nil
}

// use sends all later requests through exit. Connections that another policy or proxy allowed are cut.
func (g *gateway) use(exit fetcher.Exit) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.refusal = nil
	if g.way != nil {
		if g.way.exit.Same(exit) {
			return
		}
		g.way.close()
	}
	g.way = &way{exit: exit}
	g.way.open, g.way.close = context.WithCancel(context.Background())
}

func (g *gateway) close() {
	g.mu.Lock()
	if g.closed = true; g.way != nil {
		g.way.close()
	}
	g.mu.Unlock()
	g.server.Close()
	g.running.Wait()
}

// refused gives the address policy's last refusal since use was called, or nil.
func (g *gateway) refused() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.refusal
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	want := "Basic " + base64.StdEncoding.EncodeToString([]byte(gatewayUser+":"+g.password))
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(want)) == 0 {
		w.Header().Set("Proxy-Authenticate", `Basic realm="sheaf"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	if r.Host == greetingHost {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	g.mu.Lock()
	way, closed := g.way, g.closed
	if way != nil && !closed {
		g.running.Add(1)
		defer g.running.Done()
	}
	g.mu.Unlock()
	if way == nil || closed {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	if r.Method == http.MethodConnect {
		g.tunnel(w, r, way)
		return
	}
	ctx, cancel := within(r.Context(), way.open)
	defer cancel(nil)
	(&httputil.ReverseProxy{
		Rewrite:      func(*httputil.ProxyRequest) {},
		Transport:    way.exit,
		ErrorLog:     g.server.ErrorLog,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { g.fail(w, err) },
	}).ServeHTTP(w, r.WithContext(ctx))
}

func (g *gateway) fail(w http.ResponseWriter, err error) {
	if fetcher.IsBlocked(err) {
		g.mu.Lock()
		g.refusal = err
		g.mu.Unlock()
	}
	// Two different lengths make the browser report a network error, which is the truth, and not a site's answer.
	// A cut connection would do that too, but the browser would send the request again.
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_, _ = io.WriteString(conn, "HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\nContent-Length: 1\r\n\r\n") // the browser may have gone
		conn.Close()
	}
}

func (g *gateway) tunnel(w http.ResponseWriter, r *http.Request, way *way) {
	ctx, cancel := within(r.Context(), way.open)
	defer cancel(nil)
	far, err := way.exit.Tunnel(ctx, r.Host)
	if err != nil {
		g.fail(w, err)
		return
	}
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		far.Close()
		return
	}
	cut := func() {
		near.Close()
		far.Close()
	}
	defer context.AfterFunc(way.open, cut)()
	// An error on either side ends the tunnel, and the browser reports it to the page.
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	var copying sync.WaitGroup
	for _, ends := range [][2]net.Conn{{near, far}, {far, near}} {
		copying.Go(func() {
			_, _ = io.Copy(ends[0], ends[1])
			cut()
		})
	}
	copying.Wait()
}
