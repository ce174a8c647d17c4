// Package console is the server's HTTP door. It answers the probes of supervisors and load balancers: GET /healthz
// while the process lives, and GET /readyz while it serves SQL.
//
// Under /api/v1 each request logs in as a role and has a session of its own. A route there is an endpoint, which is
// given that session and returns what to answer as JSON.
package console

import (
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"
)

// Server is the console. Its API refuses requests until Admit is called.
type Server struct {
	*http.Server
	logger    *slog.Logger
	passwords *passwords
	// seats has a token for each request that has a session.
	seats chan struct{}

	mu      sync.Mutex
	service *service
}

// New returns the console's server. Any goroutine may call ready.
func New(logger *slog.Logger, ready func() bool) *Server {
	routes := http.NewServeMux()
	s := &Server{logger: logger, passwords: newPasswords(), seats: make(chan struct{}, maxSessions), Server: &http.Server{
		Handler:           routes,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    64 << 10,
	}}
	routes.Handle("GET /healthz", probe(func() bool { return true }))
	routes.Handle("GET /readyz", probe(ready))
	routes.Handle("POST /api/v1/tables/{name}/rows", s.api(postRows))
	return s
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
