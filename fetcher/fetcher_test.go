package fetcher

import (
	"context"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/sheaf/sheaf/batch/job"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A rig is a Fetcher that resolves every name to loopback, except those under .invalid and .flaky.
type rig struct {
	*Fetcher
	t        *testing.T
	settings job.ItemSettings
	roots    *x509.CertPool
	lookups  atomic.Int64
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{t: t, settings: job.Defaults().ItemSettings, roots: x509.NewCertPool()}
	r.Fetcher = New(Options{RootCAs: r.roots, Lookup: func(_ context.Context, name string) ([]netip.Addr, error) {
		r.lookups.Add(1)
		if strings.HasSuffix(name, ".invalid") || strings.HasSuffix(name, ".flaky") {
			return nil, &net.DNSError{Name: name, Err: "no luck", IsNotFound: strings.HasSuffix(name, ".invalid")}
		}
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}})
	r.envProxy = func(*url.URL) (*url.URL, error) { return nil, nil }
	t.Cleanup(r.Close)
	return r
}

func (r *rig) unstarted(handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	r.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

func (r *rig) serve(handler http.HandlerFunc) *httptest.Server {
	server := r.unstarted(handler)
	server.Start()
	return server
}

// serveTLS serves HTTP/2 with a certificate that the rig trusts.
func (r *rig) serveTLS(handler http.HandlerFunc) *httptest.Server {
	server := r.unstarted(handler)
	server.EnableHTTP2 = true
	server.StartTLS()
	r.roots.AddCert(server.Certificate())
	return server
}

// raw answers every request with these bytes, and closes the connection.
func raw(answer string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, answer)
			conn.Close()
		}
	}
}

func say(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

// refusing gives the URL of a loopback port that refuses connections. It is the near end of one of our own,
// so nothing else can start to listen there.
func (r *rig) refusing() string {
	conn, err := net.Dial("tcp", r.serve(nil).Listener.Addr().String())
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { conn.Close() })
	return "http://" + conn.LocalAddr().String()
}

func (r *rig) request(rawURL string) Request {
	r.t.Helper()
	u, err := job.ParseURL(rawURL)
	if err != nil {
		r.t.Fatal(err)
	}
	return Request{URL: u, Settings: &r.settings, Reach: Anywhere}
}

// do makes a whole attempt, and gives its last step and its page, or else its failure's code.
func (r *rig) do(request Request) (Step, string) {
	r.t.Helper()
	step, err := r.Begin(request).Finish(r.t.Context())
	var page Page
	if err == nil && step.Failure == nil {
		page, step.Failure, err = new(Decoder).Decode(step.Response, r.settings.MaxPageBytes)
	}
	if err != nil {
		r.t.Fatal(err)
	}
	defer step.Response.Release()
	if step.Failure != nil {
		return step, string(step.Failure.Code)
	}
	return step, string(page.Bytes)
}

// expect checks the page of a URL, or its failure's code.
func expect[T ~string](r *rig, rawURL string, want T) Step {
	r.t.Helper()
	step, got := r.do(r.request(rawURL))
	if got != string(want) {
		r.t.Errorf("%s: got %.200q (%v), want %.200q", rawURL, got, step.Failure, want)
	}
	return step
}

func TestATargetIsSentAsABrowserWouldOverBothProtocols(t *testing.T) {
	r := newRig(t)
	echo := func(w http.ResponseWriter, req *http.Request) { say(req.Proto+" "+req.RequestURI)(w, req) }
	for proto, server := range map[string]*httptest.Server{"HTTP/1.1": r.serve(echo), "HTTP/2.0": r.serveTLS(echo)} {
		expect(r, server.URL+"/a|b%2Fc/../d%2Fe f?q=tea pot;x=%zz#part", proto+" /d%2Fe%20f?q=tea%20pot;x=%zz")
		expect(r, server.URL+"/a|b%2Fc?", proto+" /a|b%2Fc?")
		expect(r, server.URL+"//twice/é", proto+" //twice/%C3%A9")
	}
}

func TestLookupsAndConnectionsAreReused(t *testing.T) {
	r := newRig(t)
	var connections atomic.Int64
	server := r.unstarted(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/moved" {
			http.Redirect(w, req, "/", http.StatusFound)
		}
	})
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	for range 20 {
		expect(r, strings.Replace(server.URL, "127.0.0.1", "shop.test", 1)+"/moved", "")
	}
	// A connection goes back to the pool a moment after its answer, so a request can just miss it.
	if r.lookups.Load() != 1 || connections.Load() > 10 {
		t.Errorf("40 requests took %d look-ups and %d connections", r.lookups.Load(), connections.Load())
	}
}
