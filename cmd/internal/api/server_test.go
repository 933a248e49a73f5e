package api

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

func TestAFailedHandlerCostsItsCallAloneAndNeverLooksLikeASuccess(t *testing.T) {
	type list struct {
		Words []string `json:"words"`
	}
	failAfter := func(words int) func(*web.Call) error {
		return func(c *web.Call) error {
			return web.ReplyWithList(c, &list{[]string{}}, "words", func(add func(string) error) (err error) {
				for range words {
					err = errors.Join(err, add("word"))
				}
				return errors.Join(err, errors.New("the disk broke"))
			})
		}
	}
	var log bytes.Buffer
	s := &Server{Log: slog.New(slog.NewTextHandler(&log, nil)), Patience: time.Minute}
	server := httptest.NewServer(s.mux(t.Context(), web.Dialect{Routes: []web.Route{
		{Pattern: "GET /panic", Handle: func(*web.Call) error { panic("a bug") }},
		{Pattern: "GET /early", Handle: failAfter(1)},
		{Pattern: "GET /late", Handle: failAfter(100_000)},
		{Pattern: "GET /sound", Handle: func(c *web.Call) error { return web.Reply(c, "fine") }},
	}}))
	for _, want := range []struct {
		path   string
		status int
		holds  string
		err    error
	}{
		{"/panic", 500, string(web.Internal), nil}, {"/early", 500, string(web.Internal), nil}, {"/late", 200, `"word"`, io.ErrUnexpectedEOF}, {"/sound", 200, "fine", nil},
	} {
		response, err := http.Get(server.URL + want.path)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		if text := string(body); response.StatusCode != want.status || !errors.Is(err, want.err) || !strings.Contains(text, want.holds) || strings.Contains(text, "bug") {
			t.Errorf("%s: got %d, %v: %.200s", want.path, response.StatusCode, err, body)
		}
	}
	server.Close()
	if text := log.String(); !strings.Contains(text, "panic: a bug") || !strings.Contains(text, "server_test.go") || strings.Count(text, "the disk broke") != 2 {
		t.Errorf("the log lacks a cause: %s", text)
	}
}
