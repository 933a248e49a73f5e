package browser

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/fetcher"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// patience bounds every wait. No test measures speed.
const patience = time.Minute

// A rig is an Engine with a browser of its own. It fails its test if any name but the test's own is looked up.
type rig struct {
	*Engine
	t     testing.TB
	roots *x509.CertPool
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return newRigWith(t, Options{})
}

func newRigWith(t testing.TB, options Options) *rig {
	needBrowser(t)
	roots := x509.NewCertPool()
	f := fetcher.New(fetcher.Options{RootCAs: roots, Lookup: func(_ context.Context, name string) ([]netip.Addr, error) {
		switch name {
		case "public.test": // which only a test's proxy is asked for
			return []netip.Addr{netip.MustParseAddr("93.184.215.14")}, nil
		case "gone.test":
		default:
			t.Errorf("the browser asked for %s", name)
		}
		return nil, &net.DNSError{Name: name, IsNotFound: true}
	}})
	r := &rig{New(f, options), t, roots}
	t.Cleanup(func() {
		r.Close()
		f.Close()
	})
	return r
}

func needBrowser(t testing.TB) {
	if _, failure := (Options{}).find(); failure != nil && os.Getenv("CI") == "true" {
		t.Fatal(failure)
	} else if failure != nil {
		t.Skip("no Chrome, Chromium or Edge is installed")
	}
}

// A result is a Step with its body.
type result struct {
	fetcher.Step
	t    testing.TB
	html string
}

// request makes one for a URL that the user named, with settings as in a job's JSON.
func (r *rig) request(address, settings string) fetcher.Request {
	r.t.Helper()
	s := job.Defaults().ItemSettings
	s.Timeout = job.Duration(patience)
	must(r.t, json.Unmarshal([]byte("{"+settings+"}"), &s))
	u, err := job.ParseURL(address)
	must(r.t, err)
	_, fragment, _ := strings.Cut(address, "#")
	return fetcher.Request{URL: u, Fragment: fragment, Settings: &s, Reach: fetcher.Anywhere}
}

func (r *rig) load(address, settings string) result {
	r.t.Helper()
	return r.loadFor("job", r.request(address, settings))
}

func (r *rig) loadFor(jobID string, request fetcher.Request) result {
	r.t.Helper()
	step, err := r.Load(r.t.Context(), jobID, request)
	if err != nil {
		r.t.Errorf("%s: %v", request.URL, err)
	}
	got := result{Step: step, t: r.t}
	if step.Response != nil {
		page, _, _ := new(fetcher.Decoder).Decode(step.Response, 1<<30)
		got.html = string(page.Bytes)
	}
	return got
}

// shows checks that the page loaded and holds each text. A test's scripts build these texts from parts,
// so that the source of a script is not taken for its effect.
func (r result) shows(texts ...string) result {
	r.t.Helper()
	if r.Failure != nil || r.Response == nil {
		r.t.Errorf("got no page: %+v, %v", r.Step, r.Failure)
		return r
	}
	for _, text := range texts {
		if !strings.Contains(r.html, text) {
			r.t.Errorf("%s lacks %q (%q):\n%.1500s", r.Response.URL, text, r.Response.Warnings, r.html)
		}
	}
	return r
}

func (r result) lacks(text string) result {
	r.t.Helper()
	if strings.Contains(r.html, text) {
		r.t.Errorf("the page holds %q:\n%.1500s", text, r.html)
	}
	return r
}

func (r result) warns(text string) {
	r.t.Helper()
	if r.Response == nil || !strings.Contains(strings.Join(r.Response.Warnings, "\n"), text) {
		r.t.Errorf("no warning says %q: %+v", text, r.Response)
	}
}

func (r result) fails(code job.Code, retryable bool, text string) result {
	r.t.Helper()
	if f := r.Failure; f == nil || f.Code != code || f.Retryable != retryable || !strings.Contains(f.Message, text) {
		r.t.Errorf("got %+v, want %s, retryable %v, saying %q\n%.500s", f, code, retryable, text, r.html)
	}
	return r
}

// A site is a loopback server that keeps the headers of the last request for each path.
type site struct {
	*httptest.Server
	*http.ServeMux
	mu   sync.Mutex
	seen map[string]http.Header
	hits map[string]int
}

// say is a script with which a test's page shows "said:TEXT".
const say = `<script>const say = text => document.body.append(Object.assign(document.createElement("p"), {textContent: "said" + ":" + text}))</script>`

// newSite serves pages by path, and at /after/DURATION the word "late" once that time is over.
func newSite(t testing.TB, pages map[string]string) *site {
	s := &site{ServeMux: http.NewServeMux(), seen: map[string]http.Header{}, hits: map[string]int{}}
	for path, page := range pages {
		s.answer(path, http.StatusOK, "<!doctype html><title>Test</title>"+say+"<body>"+page, "Content-Type", "text/html")
	}
	s.HandleFunc("/after/{time}", func(w http.ResponseWriter, r *http.Request) {
		length, _ := time.ParseDuration(r.PathValue("time"))
		if sleep(r.Context(), length) == nil {
			fmt.Fprint(w, "late")
		}
	})
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.seen[r.URL.Path] = r.Header
		s.hits[r.URL.Path]++
		s.mu.Unlock()
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

// answer serves a body with headers given as name, value, name, value.
func (s *site) answer(path string, status int, body string, headers ...string) {
	s.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Add(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
}

func (s *site) hitsOn(path string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hits[path]
}

func (s *site) header(path, name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seen[path].Get(name)
}

// browser gives the one that runs now, or nil.
func (r *rig) browser() *instance {
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	return r.pool.current
}

func (r *rig) tabs() (open, opened int) {
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	return r.pool.current.open, r.pool.current.opened
}

// together runs checks side by side, since most of their time is waiting.
func together(checks ...func()) {
	var running sync.WaitGroup
	for _, check := range checks {
		running.Go(check)
	}
	running.Wait()
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Errorf("gave up waiting until %s", what)
			return
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
