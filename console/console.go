// Package console is the server's HTTP door. It answers the probes of supervisors and load balancers:
// GET /healthz while the process lives, and GET /readyz while it serves SQL.
package console

import (
	"io"
	"log/slog"
	"net/http"
	"time"
)

// New returns the console's server. Any goroutine may call ready.
func New(logger *slog.Logger, ready func() bool) *http.Server {
	routes := http.NewServeMux()
	routes.Handle("GET /healthz", probe(func() bool { return true }))
	routes.Handle("GET /readyz", probe(ready))
	return &http.Server{
		Handler:           routes,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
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
