package browser

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/fetcher"
)

// newProxy gives the setting for a proxy that wants a password, and takes s for every host.
func newProxy(t *testing.T, s *site) (setting string, tunnels *atomic.Int32) {
	tunnels = new(atomic.Int32)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic dXNlcjpwYXNz":
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method != http.MethodConnect:
			s.Config.Handler.ServeHTTP(w, r)
		default:
			tunnels.Add(1)
			far, err := net.Dial("tcp", s.Listener.Addr().String())
			must(t, err)
			near, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
			pass := func(to, from net.Conn) func() { return func() { _, _ = io.Copy(to, from); to.Close() } }
			together(pass(near, far), pass(far, near))
		}
	}))
	t.Cleanup(proxy.Close)
	return fmt.Sprintf(`"proxy": ["http://user:pass@%s"]`, proxy.Listener.Addr()), tunnels
}

// probes is a page that loads from ORIGIN in every way that a page can.
const probes = menu + `<img src="ORIGIN/img"><iframe src="ORIGIN/frame"></iframe><script src="ORIGIN/script"></script><script>
	navigator.sendBeacon("ORIGIN/beacon"); window.open("ORIGIN/popup");
	Promise.allSettled([
		fetch("ORIGIN/fetch", {mode: "no-cors"}), fetch("/hop", {mode: "no-cors"}),
		new Promise(r => { const s = new WebSocket("ORIGIN/socket".replace("http", "ws")); s.onerror = s.onmessage = r }),
		new Promise(r => new Worker(URL.createObjectURL(new Blob(['fetch("ORIGIN/worker", {mode: "no-cors"}).finally(() => postMessage(0))']))).onmessage = r),
	]).then(() => say("tried"))</script>`

func TestPublicPageLoadsNothingPrivate(t *testing.T) {
	r := newRig(t)
	private := strings.Replace(newSite(t, nil).URL, "127.0.0.1", "localhost", 1)
	s := newSite(t, map[string]string{
		"/probes": strings.ReplaceAll(probes, "ORIGIN", private),
		"/leads":  `<script>location = "` + private + `/page"</script>`,
		"/shell":  `<script src="` + private + `/script"></script>`,
	})
	s.answer("/hop", 302, "", "Location", private+"/redirected")
	s.HandleFunc("/socket", serveSocket)
	// The proxy answers for both names, so no request leaves it.
	proxy, tunnels := newProxy(t, s)
	settings := proxy + `, "wait_for": "p", "block_resources": ["none"]`
	paths := []string{"/img", "/frame", "/script", "/beacon", "/fetch", "/redirected", "/socket", "/worker"}

	r.load("http://public.test/probes", settings).shows("said:tried").warns("localhost is a private address")
	r.load("http://public.test/leads", proxy).fails(job.CodeSSRFBlocked, false, "localhost")
	r.load("http://public.test/shell", proxy).fails(job.CodeSSRFBlocked, false, "localhost")
	for _, path := range append(paths, "/popup", "/page") {
		equal(t, "requests for "+path, s.hitsOn(path), 0)
	}

	allowed := r.request("http://public.test/probes", settings)
	allowed.Onward = fetcher.Private
	r.loadFor("job", allowed).shows("said:tried")
	for _, path := range paths {
		eventually(t, path+" is loaded once that is allowed", func() bool { return s.hitsOn(path) > 0 })
	}
	equal(t, "tunnels through the proxy", tunnels.Load(), 1)
	r.load("http://public.test/shell", strings.Replace(proxy, "pass", "wrong", 1)).fails(job.CodeProxyAuthFailed, false, "")
}

func TestHeadersGoToTheOwnOriginOnly(t *testing.T) {
	r := newRig(t)
	other := newSite(t, map[string]string{"/page": menu})
	s := newSite(t, map[string]string{"/page": strings.ReplaceAll(probes, "ORIGIN", other.URL) +
		`<script>document.cookie = "own=1"; fetch("/api", {method: "POST", body: "sent"}).then(r => r.text()).then(say)</script>`})
	s.answer("/hop", 302, "", "Location", other.URL+"/redirected")
	s.answer("/leaves", 302, "", "Location", other.URL+"/lures")
	s.HandleFunc("/api", func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	other.answer("/lures", 200, menu+`<script src="`+s.URL+`/lured"></script>`, "Content-Type", "text/html")
	const settings = `"headers": {"X-Api-Key": "secret", "Cookie": "session=secret"}, "user_agent": "ferry/1", "block_resources": ["none"]`
	withUser := strings.Replace(s.URL, "//", "//user:secret@", 1)

	r.load(withUser+"/page", settings).shows("said:sent")
	r.load(withUser+"/leaves", settings).shows("Fares")
	for _, path := range []string{"/page", "/api"} {
		equal(t, path+": key", s.header(path, "X-Api-Key"), "secret")
		equal(t, path+": password", s.header(path, "Authorization"), "Basic dXNlcjpzZWNyZXQ=")
	}
	equal(t, "cookies", s.header("/api", "Cookie"), "session=secret; own=1")
	equal(t, "a stranger's page gets a request without the key", s.hitsOn("/lured") == 1 && s.header("/lured", "X-Api-Key") == "", true)
	for _, path := range []string{"/img", "/frame", "/script", "/fetch", "/redirected", "/lures"} {
		equal(t, path+": user agent", other.header(path, "User-Agent"), "ferry/1")
		sent := other.header(path, "X-Api-Key") + other.header(path, "Cookie") + other.header(path, "Referer")
		equal(t, path+" has a secret", strings.Contains(sent, "secret") || other.header(path, "Authorization")+other.header(path, "Proxy-Authorization") != "", false)
	}
}

func TestPagesCannotTouchFiles(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_DOWNLOAD_DIR", home)
	file := filepath.Join(t.TempDir(), "secret.js")
	must(t, os.WriteFile(file, []byte(`say("the " + "secret")`), 0o600))
	r := newRigWith(t, Options{})
	s := newSite(t, map[string]string{"/page": menu + strings.ReplaceAll(`<script src="FILE"></script><iframe src="FILE"></iframe><a href="/file" download="saved.txt">Save</a>
		<script>fetch("FILE").then(r => r.text()).then(say, () => say("refused")).then(() => location = "FILE"); fetch("/login").then(r => say(r.status))</script>`, "FILE", "file://"+filepath.ToSlash(file))})
	s.answer("/file", 200, "content")
	s.answer("/login", 401, "", "WWW-Authenticate", `Basic realm="x"`)
	r.load(s.URL+"/page", `"actions": [{"type": "click", "selector": "a"}, {"type": "wait", "ms": 500}]`).shows("said:refused", "said:401").lacks("the secret")
	must(t, filepath.WalkDir(home, func(path string, _ os.DirEntry, err error) error {
		equal(t, path+" is a download", strings.Contains(path, "saved") || strings.Contains(path, "crdownload"), false)
		return err
	}))
}

func TestGatewayWantsItsPassword(t *testing.T) {
	g, err := openGateway()
	must(t, err)
	defer g.close()
	transport := &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: g.address, User: url.UserPassword(gatewayUser, "guess")})}
	defer transport.CloseIdleConnections()
	response, err := (&http.Client{Transport: transport}).Get(newSite(t, nil).URL)
	must(t, err)
	response.Body.Close()
	equal(t, "status", response.StatusCode, http.StatusProxyAuthRequired)
}

func TestRunningBrowser(t *testing.T) {
	t.Parallel()
	needBrowser(t)
	program, _ := Options{}.find()
	folder, err := newFolder()
	must(t, err)
	defer folder.remove()
	cmd := exec.Command(program, append(flags(folder.profile()), "--remote-debugging-port=0")...)
	cmd.Dir, cmd.Env = folder.path, append(os.Environ(), "TMPDIR=.")
	wire, err := startWithPipes(cmd)
	must(t, err)
	defer func() {
		kill(cmd.Process)
		wire.close()
		_ = cmd.Wait()
	}()
	var port string
	eventually(t, "the browser listens", func() (ok bool) {
		text, _ := os.ReadFile(filepath.Join(folder.profile(), "DevToolsActivePort"))
		port, _, ok = strings.Cut(string(text), "\n")
		return ok
	})

	s := newSite(t, map[string]string{
		"/page":  `<script>fetch("/after/10ms").then(r => r.text()).then(say)</script>`,
		"/shell": `<script src="http://localhost:` + port + `/script"></script>`,
	})
	proxy, _ := newProxy(t, s)
	for range 2 { // it outlives an Engine
		r := newRigWith(t, Options{URL: "http://127.0.0.1:" + port})
		r.load(s.URL+"/page", "").shows("said:late")
		r.load("http://public.test/page", proxy).shows("said:late")
		r.load("http://public.test/shell", proxy).fails(job.CodeSSRFBlocked, false, "localhost")
		r.Close()
	}
}
