package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/coder/websocket"
)

// A server is a running "sheaf serve", with a key.
type server struct {
	*home
	*process
	url, key string
	header   http.Header // sent with each call
}

func (h *home) serve(flags ...string) *server {
	h.t.Helper()
	s := &server{home: h, process: h.start(append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)}
	s.url = s.awaitMatch(`url=(\S+)`)
	s.key = h.newKey()
	return s
}

// awaitMatch gives the pattern's group once stderr matches it.
func (p *process) awaitMatch(pattern string) string {
	p.t.Helper()
	var match []string
	eventually(p.t, "stderr matches "+pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(p.stderr.String())
		return match != nil
	})
	return match[1]
}

func (h *home) newKey(flags ...string) string {
	return strings.TrimSpace(h.run(0, append([]string{"keys", "create"}, flags...)...).stdout.String())
}

// as gives the server as a client with another key, or more headers, sees it.
func (s server) as(key string, header ...string) *server {
	s.key, s.header = key, http.Header{}
	for i := 0; i < len(header); i += 2 {
		s.header.Set(header[i], header[i+1])
	}
	return &s
}

// A reply is an answer of the API.
type reply struct {
	t      testing.TB
	header http.Header
	body   string
}

// call makes a request such as "GET /v1/batch", which must get this status. The body is made as by fmt.Sprintf.
func (s *server) call(status int, route string, body ...any) reply {
	t := s.home.t
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	text := ""
	if len(body) > 0 {
		text = fmt.Sprintf(body[0].(string), body[1:]...)
	}
	request, err := http.NewRequestWithContext(t.Context(), method, s.url+strings.TrimPrefix(path, s.url), strings.NewReader(text))
	must(t, err)
	if request.Header = s.header.Clone(); request.Header == nil {
		request.Header = http.Header{}
	}
	if s.key != "" {
		request.Header.Set("Authorization", "Bearer "+s.key)
	}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(t, err)
	if response.StatusCode != status {
		t.Fatalf("%s %.200s: got %d, want %d: %.500s\n%s", route, text, response.StatusCode, status, data, s.stderr.String())
	}
	return reply{t, response.Header, string(data)}
}

// stream starts a GET, and gives its body once the headers have come.
func (s *server) stream(path string) io.ReadCloser {
	t := s.home.t
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.url+path, nil)
	must(t, err)
	request.Header.Set("Authorization", "Bearer "+s.key)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	equal(t, "status of "+path, response.StatusCode, http.StatusOK)
	return response.Body
}

// watch opens a WebSocket.
func (s *server) watch(path string) *websocket.Conn {
	t := s.home.t
	socket, _, err := websocket.Dial(t.Context(), s.url+path, &websocket.DialOptions{Subprotocols: []string{s.key}}) //nolint:bodyclose // the library does
	must(t, err)
	socket.SetReadLimit(-1)
	return socket
}

// get gives the values at some paths, such as "progress.total data.0.url", joined by spaces. "#" is a list's length.
func (r reply) get(paths string) string {
	r.t.Helper()
	var values []string
	for path := range strings.FieldsSeq(paths) {
		raw := json.RawMessage(r.body)
		for step := range strings.SplitSeq(path, ".") {
			var object map[string]json.RawMessage
			var list []json.RawMessage
			var index int
			switch _, notIndex := fmt.Sscan(step, &index); {
			case json.Unmarshal(raw, &object) == nil:
				raw = object[step]
			case json.Unmarshal(raw, &list) == nil && step == "#":
				raw = fmt.Append(nil, len(list))
			case notIndex == nil && index < len(list):
				raw = list[index]
			default:
				raw = nil
			}
		}
		text := string(raw)
		if raw == nil {
			text = "absent"
		} else if raw[0] == '"' {
			must(r.t, json.Unmarshal(raw, &text))
		}
		values = append(values, text)
	}
	return strings.Join(values, " ")
}

func (r reply) has(paths, want string) reply {
	r.t.Helper()
	if got := r.get(paths); got != want {
		r.t.Fatalf("%s: got %.300q, want %.300q, in %.1000s", paths, got, want, r.body)
	}
	return r
}

// line gives one line of an answer in JSON Lines.
func (r reply) line(i int) reply {
	r.body = strings.Split(r.body, "\n")[i]
	return r
}

// submit gives the path of a new job.
func (s *server) submit(body ...any) string {
	s.home.t.Helper()
	return "/v1/batch/" + s.call(202, "POST /v1/batch", body...).get("id")
}

// await polls a path until its answer has the wanted values.
func (s *server) await(path, paths, want string) (r reply) {
	s.home.t.Helper()
	eventually(s.home.t, path+" has "+paths+" "+want, func() bool {
		r = s.call(200, "GET "+path)
		return r.get(paths) == want
	})
	return r
}

func jsonList(texts []string) string {
	data, _ := json.Marshal(texts)
	return string(data)
}
