// Package console is the server's HTTP door: probes, metrics, the API that openapi.json describes, and the web pages.
//
// Under /api/v1 each request logs in as a role and has a session of its own. A route there is an endpoint, which is
// given that session and returns what to answer as JSON. It does its work in SQL, so it can do no more than psql.
package console

import (
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Server is the console. Its API refuses requests until Admit is called.
type Server struct {
	*http.Server
	logger    *slog.Logger
	passwords *passwords
	tickets   *tickets
	// seats has a token for each request that has a session, and streams for each that is a subscription.
	seats, streams chan struct{}

	mu      sync.Mutex
	service *service
}

// New returns the console's server. Any goroutine may call ready.
func New(logger *slog.Logger, ready func() bool) *Server {
	routes := http.NewServeMux()
	s := &Server{
		logger: logger, passwords: newPasswords(), tickets: newTickets(),
		seats: make(chan struct{}, maxSessions), streams: make(chan struct{}, maxStreams),
		Server: &http.Server{
			Handler:           guarded(routes),
			ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
			ReadHeaderTimeout: 10 * time.Second,
			IdleTimeout:       time.Minute,
			MaxHeaderBytes:    64 << 10,
		},
	}
	for pattern, handler := range s.routes(ready) {
		routes.Handle(pattern, handler)
	}
	routes.Handle("/api/", noSuchRoute(routes))
	routes.Handle("/", pages())
	return s
}

func (s *Server) routes(ready func() bool) map[string]http.Handler {
	return map[string]http.Handler{
		"GET /healthz":                    probe(func() bool { return true }),
		"GET /readyz":                     probe(ready),
		"GET /metrics":                    s.api(getMetrics),
		"GET /api/v1/openapi.json":        http.HandlerFunc(serveDescription),
		"POST /api/v1/session":            s.api(s.signIn),
		"DELETE /api/v1/session":          http.HandlerFunc(s.signOut),
		"GET /api/v1/status":              s.api(getStatus),
		"POST /api/v1/sql":                s.api(postSQL),
		"POST /api/v1/analyse":            s.api(postAnalyse),
		"GET /api/v1/subscribe/{name}":    s.stream(subscribe),
		"POST /api/v1/tables/{name}/rows": s.api(postRows),
		"POST /api/v1/jobs/{name}/runs":   s.api(startRun),
		"GET /api/v1/runs/{id}":           s.api(getRun),
		"POST /api/v1/runs/{id}/cancel":   s.api(cancelRun),
	}
}

// noSuchRoute answers in JSON, as the routes themselves do.
func noSuchRoute(routes *http.ServeMux) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := refusal{http.StatusNotFound, pgerr.New(pgerr.UndefinedObject, "there is no route %s %s", r.Method, r.URL.Path).
			Hintf("GET /api/v1/openapi.json lists them.")}
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
			if _, pattern := routes.Handler(&http.Request{Method: method, URL: r.URL}); strings.HasPrefix(pattern, method) {
				w.Header().Add("Allow", method)
				err.status = http.StatusMethodNotAllowed
			}
		}
		respond(w, r, nil, err)
	}
}

func probe(passes func() bool) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if passes() {
			_, _ = io.WriteString(w, "ok\n")
		} else {
			http.Error(w, "not ready", http.StatusServiceUnavailable)
		}
	}
}
