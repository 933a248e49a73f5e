// Package api serves jobs over HTTP. It holds keys, logging and timeouts; a subpackage translates each dialect.
package api

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/batch/webhook"
	"github.com/sheaf/sheaf/cmd/internal/api/firecrawl"
	"github.com/sheaf/sheaf/cmd/internal/api/scavio"
	"github.com/sheaf/sheaf/cmd/internal/api/scrapa"
	"github.com/sheaf/sheaf/cmd/internal/api/v1"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

// Encoders gives the webhook encoder of each dialect that has its own.
func Encoders() map[job.Dialect]webhook.Encoder {
	return map[job.Dialect]webhook.Encoder{job.DialectScrapa: scrapa.Encode, job.DialectScavio: scavio.Encode, job.DialectFirecrawl: firecrawl.Encode}
}

// A Server answers the API's calls.
type Server struct {
	Site    web.Site
	Courier *webhook.Courier
	Log     *slog.Logger
	// Patience is how long a client may take to send a request, or to take the next piece of an answer.
	Patience time.Duration

	dialects []web.Dialect
	answers  answerCounts
	calls    sync.WaitGroup // http.Server does not wait for WebSockets
}

// Serve answers on listener until ctx ends, and then for as long as Patience lets the calls in progress finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           s.mux(ctx, s.allDialects()...),
		ReadHeaderTimeout: s.Patience / 3, ReadTimeout: s.Patience, IdleTimeout: 4 * s.Patience, MaxHeaderBytes: 32 << 10,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelDebug),
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	var err error
	select {
	case err = <-served:
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.Patience)
		defer cancel()
		_ = server.Shutdown(grace) // Close cuts off whatever is left
		if closed := <-served; !errors.Is(closed, http.ErrServerClosed) {
			err = closed
		}
	}
	server.Close()
	s.calls.Wait()
	return err
}

func (s *Server) allDialects() []web.Dialect {
	return []web.Dialect{v1.Dialect(s.Courier), scrapa.Dialect(), scavio.Dialect(), firecrawl.Dialect(), s.ownRoutes()}
}

// mux routes to the dialects. Streams end with ending.
func (s *Server) mux(ending context.Context, dialects ...web.Dialect) *http.ServeMux {
	s.dialects = dialects
	mux := http.NewServeMux()
	for i := range dialects {
		for _, route := range dialects[i].Routes {
			mux.Handle(route.Pattern, s.handler(ending, &dialects[i], route))
		}
	}
	mux.Handle("/", s.handler(ending, &dialects[0], web.Route{Pattern: "unknown", OneJob: true, Handle: func(c *web.Call) error { return noRoute(c, mux) }}))
	return mux
}

func noRoute(c *web.Call, mux *http.ServeMux) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		if _, pattern := mux.Handler(&http.Request{Method: method, URL: c.R.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return web.NewProblem(web.NotFound, "there is no such route; /openapi.json lists them")
	}
	c.W.Header().Set("Allow", strings.Join(allowed, ", "))
	return web.NewProblem(web.MethodNotAllowed, "this route takes %s", strings.Join(allowed, " and "))
}
