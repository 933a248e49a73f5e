package fetcher

import (
	"io"
	"strings"
	"testing"
)

func TestAnExitTunnelsThroughEachKindOfProxy(t *testing.T) {
	r := newRig(t)
	site := r.serve(say("far side"))
	address := site.Listener.Addr().String()
	for _, proxy := range [][]string{nil, {r.httpProxy("a")}, {r.socksProxy()}} {
		r.settings.Proxy = proxy
		attempt := r.Begin(r.request(site.URL))
		if step, err := attempt.Finish(t.Context()); err != nil || step.Failure != nil {
			t.Fatal(proxy, step.Failure, err)
		}
		exit := attempt.Exit()
		conn, err := exit.Tunnel(t.Context(), address)
		if err != nil {
			t.Fatal(proxy, err)
		}
		_, _ = io.WriteString(conn, "GET / HTTP/1.0\r\n\r\n")
		answer, _ := io.ReadAll(conn)
		conn.Close()
		if !strings.HasSuffix(string(answer), "far side") {
			t.Errorf("through %v: got %q", proxy, answer)
		}
		exit.reach = PublicOnly
		if _, err := exit.Tunnel(t.Context(), address); !IsBlocked(err) {
			t.Errorf("through %v, a public page's tunnel to loopback: got %v", proxy, err)
		}
	}
}
