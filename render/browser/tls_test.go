//go:build unix

package browser

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/batch/job"
)

// secure serves s over TLS and HTTP/2 as well.
func (s *site) secure(t *testing.T) *httptest.Server {
	server := httptest.NewUnstartedServer(s.Config.Handler)
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

// newSecureApp serves a page that needs a script from another origin, its own data and a secure cookie.
func newSecureApp(t *testing.T) (*site, *httptest.Server) {
	scripts := newSite(t, nil)
	scripts.answer("/app.js", 200, `fetch("/after/1ms").then(r => r.text()).then(t => say(t + " " + isSecureContext))`, "Content-Type", "text/javascript")
	s := newSite(t, map[string]string{"/page": `<script src="` + scripts.secure(t).URL + `/app.js"></script>`})
	s.answer("/enter", 302, "", "Location", "/page", "Set-Cookie", "__Host-id=1; Secure; Path=/")
	return s, s.secure(t)
}

func TestHTTPSWithAnAuthorityThatTheBrowserKnows(t *testing.T) {
	t.Parallel()
	needBrowser(t)
	s, server := newSecureApp(t)
	program, _ := Options{}.find()
	pin, wrapper := sha256.Sum256(server.Certificate().RawSubjectPublicKeyInfo), filepath.Join(t.TempDir(), "browser")
	script := fmt.Sprintf("#!/bin/sh\nexec %q --ignore-certificate-errors-spki-list=%s \"$@\"\n", program, base64.StdEncoding.EncodeToString(pin[:]))
	must(t, os.WriteFile(wrapper, []byte(script), 0o700))
	r := newRigWith(t, Options{Path: wrapper})
	r.load(server.URL+"/page", "").fails(job.CodeTLSFailed, false, "unknown authority")
	r.roots.AddCert(server.Certificate())
	for _, settings := range []string{"", `"headers": {"X-Key": "1"}`} {
		r.load(server.URL+"/enter", settings).shows("said:late true")
		equal(t, "cookie", s.header("/after/1ms", "Cookie"), "__Host-id=1")
	}
	equal(t, "the user's header", s.header("/after/1ms", "X-Key"), "1")
	equal(t, "TLS is relayed", r.relayTLS.Load(), false)
}

func TestHTTPSWithAnAuthorityThatOnlyThisMachineKnows(t *testing.T) {
	r := newRig(t)
	s, server := newSecureApp(t)
	r.load(strings.Replace(s.URL, "127.0.0.1", "localhost", 1)+"/page", "").fails(job.CodeRenderFailed, true, "/app.js could not be loaded")
	equal(t, "TLS is relayed for an authority that nobody knows", r.relayTLS.Load(), false)
	r.roots.AddCert(server.Certificate())
	for range 2 {
		r.load(server.URL+"/enter", "").shows("said:late true")
		equal(t, "cookie", s.header("/after/1ms", "Cookie"), "__Host-id=1")
	}
}
