package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/sheaf/sheaf/batch/job"
	"github.com/sheaf/sheaf/cmd/internal/api/web"
)

// statusClientLeft is logged and counted, as nginx does, for a call that was given up before its answer. It is never sent.
const statusClientLeft = 499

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
		err := handle(c, &route)
		level, cause, abort := slog.LevelDebug, "", err != nil && w.status != 0
		if r.Method != http.MethodGet || err != nil {
			level = slog.LevelInfo
		}
		if err != nil {
			problem := web.ProblemOf(err)
			cause, problem.RequestID = string(problem.Code), id
			switch {
			case problem.Code != web.Internal:
			case r.Context().Err() != nil || errors.Is(err, context.Canceled):
				cause, abort, w.status = "cut short", true, cmp.Or(w.status, statusClientLeft)
			default:
				level, cause = slog.LevelError, err.Error()
			}
			if !abort {
				refuse(w, dialect, problem)
			}
		}
		// The route and not the path, which is the client's to fill with anything.
		s.answers.add(route.Pattern, w.status)
		s.Log.Log(r.Context(), level, "call", "route", route.Pattern, "status", w.status, "took", time.Since(began), "key", c.Key.No, "request", id, "cause", cause)
		if abort {
			panic(http.ErrAbortHandler) // or the client would take what it has for the whole
		}
	}
}

// handle makes an error of a panic, which then costs only its call.
func handle(c *web.Call, route *web.Route) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if err := authorize(c, route); err != nil {
		return err
	}
	return route.Handle(c)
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
	if c.Key, err = c.Service.KeyOf(c.Secret); err != nil {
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
