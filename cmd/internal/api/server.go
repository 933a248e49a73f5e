// Package api serves jobs over HTTP. It holds keys, logging and timeouts; a subpackage translates each dialect.
package api

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sheaf/sheaf/batch"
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
	s.dialects = []web.Dialect{v1.Dialect(s.Courier), scrapa.Dialect(), scavio.Dialect(), firecrawl.Dialect(), s.ownRoutes()}
	mux := http.NewServeMux()
	for i := range s.dialects {
		for _, route := range s.dialects[i].Routes {
			mux.Handle(route.Pattern, s.handler(ctx, &s.dialects[i], route))
		}
	}
	mux.Handle("/", s.handler(ctx, &s.dialects[0], web.Route{Pattern: "unknown", OneJob: true, Handle: func(c *web.Call) error { return noRoute(c, mux) }}))
	server := &http.Server{
		Handler: mux, ReadHeaderTimeout: s.Patience / 3, ReadTimeout: s.Patience, IdleTimeout: 4 * s.Patience, MaxHeaderBytes: 32 << 10,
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

func (s *Server) handler(ending context.Context, dialect *web.Dialect, route web.Route) http.HandlerFunc {
	return func(raw http.ResponseWriter, r *http.Request) {
		s.calls.Add(1)
		defer s.calls.Done()
		began, id, w := time.Now(), "req_"+strings.ToLower(rand.Text()[:16]), &answer{ResponseWriter: raw, patience: s.Patience}
		for name, value := range map[string]string{
			"X-Request-Id": id, "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Content-Security-Policy": "default-src 'none'; sandbox",
		} {
			w.Header().Set(name, value)
		}
		c := web.NewCall(ending, &s.Site, &route, w, r)
		err := authorize(c, &route)
		if err == nil {
			err = route.Handle(c)
		}
		level, cause := slog.LevelDebug, ""
		if r.Method != http.MethodGet || err != nil {
			level = slog.LevelInfo
		}
		if err != nil && w.status == 0 {
			problem := web.ProblemOf(err)
			if cause, problem.RequestID = string(problem.Code), id; problem.Code == web.Internal && r.Context().Err() == nil {
				level, cause = slog.LevelError, err.Error()
			}
			refuse(w, dialect, problem)
		}
		// The route and not the path, which is the client's to fill with anything.
		s.answers.add(route.Pattern, w.status)
		s.Log.Log(r.Context(), level, "call", "route", route.Pattern, "status", w.status, "took", time.Since(began), "key", c.Key.No, "request", id, "cause", cause)
	}
}

func refuse(w http.ResponseWriter, dialect *web.Dialect, problem *web.Problem) {
	if problem.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	// If the client has gone, there is nobody to tell.
	if dialect.Problem == nil {
		_ = web.Send(w, problem.Status, "application/problem+json", problem)
	} else {
		_ = web.Send(w, problem.Status, "application/json", dialect.Problem(problem))
	}
}

func authorize(c *web.Call, route *web.Route) (err error) {
	if route.Scope == "" {
		return nil
	}
	if scheme, secret, _ := strings.Cut(c.R.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		c.Secret = strings.TrimSpace(secret)
	} else {
		c.Secret = c.R.Header.Get("Sec-WebSocket-Protocol") // a WebSocket cannot set headers of its own
	}
	if c.Secret == "" {
		return web.NewProblem(web.MissingKey, `send "Authorization: Bearer KEY"; "sheaf keys create" makes a key`)
	}
	if c.Key, err = c.Service.KeyOf(c.Secret); errors.Is(err, batch.ErrNoKey) {
		return web.NewProblem(web.InvalidKey, "the key is unknown or revoked")
	} else if err != nil {
		return err
	}
	// Whoever may submit a job may also read it.
	if !slices.Contains(c.Key.Scopes, route.Scope) && (route.Scope != job.ScopeRead || !slices.Contains(c.Key.Scopes, job.ScopeBatch)) {
		return web.NewProblem(web.InsufficientScope, "this route needs a key with the scope %q", route.Scope)
	}
	if c.OnlyJob != "" && !route.OneJob {
		return web.NewProblem(web.Conflict, `this process shows only job %s; "sheaf serve" takes others`, c.OnlyJob)
	}
	return nil
}
