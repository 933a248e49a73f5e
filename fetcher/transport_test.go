package fetcher

import (
	"crypto/tls"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/sheaf/sheaf/batch/job"
)

func TestClosedHTTP2ConnectionsAreLetGo(t *testing.T) {
	r := newRig(t)
	server := r.serveTLS(say("here"))
	conns := map[weak.Pointer[tls.Conn]]bool{}
	trace := &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { conns[weak.Make(got.Conn.(*tls.Conn))] = true }}
	const made = 60
	for len(conns) < made {
		step, err := r.Begin(r.request(server.URL)).Finish(httptrace.WithClientTrace(t.Context(), trace))
		if err != nil || step.Failure != nil {
			t.Fatal(err, step.Failure)
		}
		step.Response.Release()
		r.closeIdle()
	}
	// Some may stay, since the runtime clears stopped timers away only when they are a quarter of all.
	for deadline := time.Now().Add(pingAfter / 2); len(conns) > made/2; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d of %d connections are still in memory", len(conns), made)
		}
		runtime.GC()
		maps.DeleteFunc(conns, func(conn weak.Pointer[tls.Conn], _ bool) bool { return conn.Value() == nil })
	}
}

func TestAHostThatTimedOutGetsANewConnectionWithPings(t *testing.T) {
	r := newRig(t)
	server := r.serveTLS(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/hang" {
			<-req.Context().Done()
		}
		_, _ = io.WriteString(w, req.RemoteAddr)
	})
	pings := func() bool {
		transport, _, err := r.Begin(r.request(server.URL)).route(t.Context())
		return err == nil && transport.HTTP2 != nil && transport.HTTP2.SendPingTimeout > 0
	}
	_, first := r.do(r.request(server.URL))
	if expect(r, server.URL, first); pings() {
		t.Error("a host that answers is pinged")
	}

	patient := r.settings.Timeout
	r.settings.Timeout = job.Duration(100 * time.Millisecond)
	expect(r, server.URL+"/hang", job.CodeTimeout)
	r.settings.Timeout = patient
	step, second := r.do(r.request(server.URL))
	if step.Failure != nil || second == first || !pings() {
		t.Errorf("after a timeout on %s: got %s, with pings %v", first, second, pings())
	}
	expect(r, server.URL, second)
}
