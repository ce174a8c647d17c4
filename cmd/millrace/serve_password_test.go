package main

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestPasswordFromTheEnvironmentLasts(t *testing.T) {
	args := append([]string{"serve", "--data", filepath.Join(t.TempDir(), "data")}, anyPorts...)
	for _, variable := range []string{"opensesame", ""} {
		t.Setenv("MILLRACE_PASSWORD", variable)
		p := start(t, args...)
		address := p.await(`listening.* address=(\S+)`)
		if _, err := pgx.Connect(t.Context(), "postgres://millrace@"+address); err == nil ||
			!strings.Contains(err.Error(), "28P01") {
			t.Errorf("with no password, got %v", err)
		}
		conn, err := pgx.Connect(t.Context(), "postgres://millrace:opensesame@"+address)
		check(t, err)
		check(t, conn.Close(t.Context()))
		p.stop(syscall.SIGTERM, 0)
	}
}

func TestNoListeningBeyondLoopbackWithoutPassword(t *testing.T) {
	for _, flag := range []string{"--listen", "--http"} {
		args := append([]string{"serve", "--data", filepath.Join(t.TempDir(), "data")}, anyPorts...)
		p := start(t, append(args, flag, "0.0.0.0:0")...)
		if first := p.await(`(listening for|answering|refusing to listen)`); first != "refusing to listen" {
			t.Errorf("with %s, the server is %s", flag, first)
		}
		if p.Wait() == nil {
			t.Errorf("with %s, the server succeeded", flag)
		}
	}
}
