package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// The tests run sheaf as users do: as a process of its own. The test binary is that program when this variable is set,
// so it is built with the race detector whenever the tests are.
const asSheaf = "RUN_AS_SHEAF"

func TestMain(m *testing.M) {
	if os.Getenv(asSheaf) != "" {
		if file := os.Getenv(profileInto); file != "" {
			mainWithProfile(file)
		}
		main()
	}
	os.Exit(m.Run())
}

// patience bounds every wait. No test measures speed.
const patience = 2 * time.Minute

// A home is an empty home folder, in which commands also run.
type home struct {
	t   testing.TB
	dir string
	env []string
}

func newHome(t testing.TB) *home {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	dir := t.TempDir()
	return &home{t: t, dir: dir, env: []string{
		asSheaf + "=1", "GORACE=atexit_sleep_ms=0 halt_on_error=1", "PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir,
		"XDG_DATA_HOME=" + filepath.Join(dir, "data"), "XDG_CONFIG_HOME=" + filepath.Join(dir, "config"),
	}}
}

func (h *home) path(name string) string { return filepath.Join(h.dir, name) }

func (h *home) db() string { return h.path("data/sheaf/sheaf.db") }

func (h *home) write(name string, lines ...string) string {
	h.t.Helper()
	must(h.t, os.MkdirAll(filepath.Dir(h.path(name)), 0o755))
	must(h.t, os.WriteFile(h.path(name), []byte(strings.Join(lines, "\n")+"\n"), 0o644))
	return name
}

func (h *home) read(name string) string {
	h.t.Helper()
	data, err := os.ReadFile(h.path(name))
	must(h.t, err)
	return string(data)
}

// A process is one run of sheaf.
type process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr syncBuffer
	ended          chan struct{}
}

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

func (h *home) command(args ...string) *process {
	self, err := os.Executable()
	must(h.t, err)
	p := &process{t: h.t, cmd: exec.Command(self, args...), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = h.dir, h.env, &p.stdout, &p.stderr
	return p
}

func (p *process) start() *process {
	p.t.Helper()
	must(p.t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // the exit code is read from the process's state
		close(p.ended)
	}()
	p.t.Cleanup(p.kill)
	return p
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.ended
}

func (p *process) wait() int {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.t.Fatalf("sheaf %v did not end; stderr:\n%s", p.cmd.Args[1:], p.stderr.String())
	}
	return p.cmd.ProcessState.ExitCode()
}

// exits waits for the process to end with this code.
func (p *process) exits(code int) *process {
	p.t.Helper()
	if got := p.wait(); got != code {
		p.t.Fatalf("sheaf %v exited with %d, want %d; stderr:\n%s", p.cmd.Args[1:], got, code, p.stderr.String())
	}
	return p
}

// says checks that stderr holds each of texts.
func (p *process) says(texts ...string) *process {
	p.t.Helper()
	for _, text := range texts {
		if !strings.Contains(p.stderr.String(), text) {
			p.t.Errorf("sheaf %v does not say %q; stderr:\n%s", p.cmd.Args[1:], text, p.stderr.String())
		}
	}
	return p
}

func (p *process) lines() []line { return parseLines(p.t, p.stdout.String()) }

func (h *home) start(args ...string) *process { return h.command(args...).start() }

// run runs sheaf to its end, which must be with this code.
func (h *home) run(code int, args ...string) *process {
	h.t.Helper()
	return h.start(args...).exits(code)
}

type line struct {
	Seq        int
	URL        string
	FinalURL   string `json:"final_url"`
	ExternalID string `json:"external_id"`
	Status     string
	Change     string
	Attempts   int
	HTTPStatus int `json:"http_status"`
	Credits    int `json:"credits_micro"`
	Meta       json.RawMessage
	Result     struct {
		Markdown, HTML, Text string
		Data                 json.RawMessage
	}
	Error struct {
		Code, Message string
		Retryable     bool
	}
}

// parseLines fails on a torn line.
func parseLines(t testing.TB, text string) (lines []line) {
	t.Helper()
	for raw := range strings.Lines(text) {
		var l line
		if err := json.Unmarshal([]byte(raw), &l); err != nil || !strings.HasSuffix(raw, "\n") {
			t.Fatalf("not a whole result line: %.200q", raw)
		}
		lines = append(lines, l)
	}
	return lines
}

func (h *home) lines(name string) []line { return parseLines(h.t, h.read(name)) }

// eachOnce checks that lines holds the seqs from 0 up to n, each once, and sorts them.
func eachOnce(t testing.TB, lines []line, n int) []line {
	t.Helper()
	slices.SortFunc(lines, func(a, b line) int { return a.Seq - b.Seq })
	equal(t, "results", len(lines), n)
	for i, l := range lines {
		equal(t, "seq", l.Seq, i)
	}
	return lines
}

func countStatus(lines []line, status string) (n int) {
	for _, l := range lines {
		if l.Status == status {
			n++
		}
	}
	return n
}

type jobObject struct {
	ID, Status    string
	StoppedReason string `json:"stopped_reason"`
	Progress      struct {
		Total, Completed, Succeeded, Failed, Skipped, Cancelled int
		Credits                                                 float64 `json:"credits_charged"`
		ContentBytes                                            int     `json:"content_bytes"`
	}
}

// jobs lists the jobs, newest first.
func (h *home) jobs() (jobs []jobObject) {
	h.t.Helper()
	must(h.t, json.Unmarshal([]byte(h.run(0, "list", "--json").stdout.String()), &jobs))
	return jobs
}

func (h *home) status(ref string) (j jobObject) {
	h.t.Helper()
	must(h.t, json.Unmarshal([]byte(h.run(0, "status", ref, "--json").stdout.String()), &j))
	return j
}

// A site is a loopback server that counts the requests for each page.
type site struct {
	*httptest.Server
	mu   sync.Mutex
	hits map[string]int
}

// newSite serves with handler, or if that is nil gives each path a small page.
func newSite(t testing.TB, handler http.HandlerFunc) *site {
	if handler == nil {
		handler = servePage
	}
	s := &site{hits: map[string]int{}}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			s.mu.Lock()
			s.hits[r.URL.Path]++
			s.mu.Unlock()
		}
		handler(w, r)
	}))
	// The test's context ends before its clean-up, which frees every request that a gate holds.
	s.Config.BaseContext = func(net.Listener) context.Context { return t.Context() }
	s.Start()
	t.Cleanup(s.Close)
	return s
}

func servePage(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html")
	fmt.Fprintf(w, "<title>A page</title><h1>Page %s</h1><p>The ferry leaves at nine.</p>", strings.TrimPrefix(r.URL.Path, "/"))
}

// A gate holds back the requests for pages from a number on, until it is opened.
type gate struct {
	from   int
	opened chan struct{}
}

func newGate(from int) *gate { return &gate{from, make(chan struct{})} }

func (g *gate) open() { close(g.opened) }

func (g *gate) serve(w http.ResponseWriter, r *http.Request) {
	if pageNumber(r) >= g.from {
		select {
		case <-g.opened:
		case <-r.Context().Done():
			return
		}
	}
	servePage(w, r)
}

func pageNumber(r *http.Request) (n int) {
	_, _ = fmt.Sscanf(r.URL.Path, "/%d", &n) // any other path is page 0
	return n
}

// urls lists the pages /0 up to /n.
func (s *site) urls(n int) []string {
	urls := make([]string, n)
	for i := range urls {
		urls[i] = fmt.Sprintf("%s/%d", s.URL, i)
	}
	return urls
}

func (s *site) hitsOn(path string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hits[path]
}

func (s *site) requests() (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, hits := range s.hits {
		n += hits
	}
	return n
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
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
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, os.ErrNotExist)
}
