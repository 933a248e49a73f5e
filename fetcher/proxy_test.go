package fetcher

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/sheaf/sheaf/batch/job"
)

// tunnel joins a proxy's client to a loopback port, and reports to it with ok or refused.
func tunnel(client net.Conn, port, ok, refused string) {
	defer client.Close()
	server, err := net.Dial("tcp", "127.0.0.1:"+port)
	if err != nil {
		_, _ = io.WriteString(client, refused)
		return
	}
	_, _ = io.WriteString(client, ok)
	var up sync.WaitGroup
	up.Go(func() {
		_, _ = io.Copy(server, client)
		server.Close()
	})
	_, _ = io.Copy(client, server)
	client.Close()
	up.Wait()
}

// httpProxy wants me:pw, answers plain requests itself with its name, and tunnels the rest.
func (r *rig) httpProxy(name string) string {
	return strings.Replace(r.serve(func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("Proxy-Authorization") != "Basic bWU6cHc=" {
			w.WriteHeader(http.StatusProxyAuthRequired)
		} else if req.Method != http.MethodConnect {
			fmt.Fprint(w, name, " ", req.RequestURI)
		} else if client, _, err := http.NewResponseController(w).Hijack(); err == nil {
			tunnel(client, req.URL.Port(), "HTTP/1.1 200 OK\r\n\r\n", "HTTP/1.1 502 Bad Gateway\r\n\r\n")
		}
	}).URL, "//", "//me:pw@", 1)
}

// socksProxy speaks RFC 1928 and 1929 for IPv4 targets, and wants me:pw.
func (r *rig) socksProxy() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { listener.Close() })
	serve := func(client net.Conn) {
		defer client.Close()
		next := func() []byte {
			message := make([]byte, 64)
			n, _ := client.Read(message)
			return message[:n]
		}
		next()
		_, _ = io.WriteString(client, "\x05\x02")
		if string(next()) != "\x01\x02me\x02pw" {
			_, _ = io.WriteString(client, "\x01\x01")
			return
		}
		_, _ = io.WriteString(client, "\x01\x00")
		const bound = "\x00\x01\x00\x00\x00\x00\x00\x00"
		tunnel(client, fmt.Sprint(binary.BigEndian.Uint16(next()[8:])), "\x05\x00"+bound, "\x05\x05"+bound)
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go serve(client)
		}
	}()
	return "socks5://me:pw@" + listener.Addr().String()
}

func TestAProxysFaultsAreToldFromTheHosts(t *testing.T) {
	r := newRig(t)
	secure := r.serveTLS(func(w http.ResponseWriter, req *http.Request) {
		fmt.Fprint(w, "secure", req.Header.Get("Proxy-Authorization"))
	})
	for _, proxy := range []string{r.httpProxy("a"), r.socksProxy()} {
		r.settings.Proxy = []string{proxy}
		expect(r, secure.URL, "secure")
		expect(r, strings.Replace(r.refusing(), "http:", "https:", 1), job.CodeConnectionFailed)

		r.settings.Proxy = []string{strings.Replace(proxy, ":pw@", ":hunter2@", 1)}
		expect(r, r.refusing(), job.CodeProxyAuthFailed)
		if step := expect(r, secure.URL, job.CodeProxyAuthFailed); strings.Contains(step.Failure.Message, "hunter2") {
			t.Errorf("the message shows the password: %s", step.Failure.Message)
		}

		scheme, _, _ := strings.Cut(proxy, ":")
		r.settings.Proxy = []string{strings.Replace(r.refusing(), "http", scheme, 1)}
		expect(r, secure.URL, job.CodeProxyUnreachable)
	}
}

func TestAPoolRotatesAndRestsAFailingMember(t *testing.T) {
	r := newRig(t)
	r.settings.Proxy = []string{r.httpProxy("a"), r.refusing(), r.httpProxy("b")}
	got := map[string]int{}
	for range 9 {
		step, page := r.do(r.request("http://shop.test/a|b"))
		got[fmt.Sprint(page, " ", step.Free)]++
	}
	if want := "map[ERR::PROXY::UNREACHABLE true:1 a http://shop.test/a|b false:4 b http://shop.test/a|b false:4]"; fmt.Sprint(got) != want {
		t.Errorf("got %v", got)
	}
	r.settings.Proxy = []string{r.refusing(), r.refusing()}
	expect(r, "http://shop.test/", job.CodeProxyUnreachable)
	expect(r, "http://shop.test/", job.CodeProxyExhausted)
}

func TestAMemberThatGivesNoAnswerIsRestedToo(t *testing.T) {
	r := newRig(t)
	r.settings.Proxy = []string{r.httpProxy("a"), r.serve(raw("")).URL}
	failures := 0
	for range 20 {
		if step, _ := r.do(r.request("http://shop.test/")); step.Failure != nil && !step.Free {
			failures++
		}
	}
	if failures != 1 {
		t.Errorf("%d failures were laid on the site", failures)
	}
}
