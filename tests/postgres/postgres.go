// Package postgres starts a throw-away PostgreSQL 15 for a test or a benchmark to compare with. The server ends
// with the test, even one that crashes.
package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace-db/millrace/tests/program"
)

// supervisor runs its arguments until its standard input names a signal or closes, which it does however the test ends.
const supervisor = `"$@" & read -r signal; kill "-${signal:-QUIT}" $!; wait`

// Start starts a server in UTC and the locale C.UTF-8, and returns its superuser's connection string.
// It listens only on a Unix socket in a private folder, and nothing that it writes is durable.
// Where PostgreSQL 15 is not installed it skips the test or, if CI=true, fails it.
func Start(t testing.TB) string {
	t.Helper()
	if _, err := Programs(); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	address, _ := start(t, 5432, "--listen_addresses=", "--fsync=off", "--jit=off", "--autovacuum=off")
	return address
}

// StartDurable is Start for a server that is to be timed. It has PostgreSQL's defaults but for the settings given, as
// in --work_mem=64MB, and is reached by TCP on the loopback address, as Millrace is.
func StartDurable(t program.T, settings ...string) string {
	t.Helper()
	port := program.Port(t)
	start(t, port, append(settings, "--listen_addresses=127.0.0.1")...)
	return addressOf("127.0.0.1", port)
}

func addressOf(host string, port int) string {
	return fmt.Sprintf("host='%s' port=%d user=postgres dbname=postgres sslmode=disable", host, port)
}

// Server is one that can be restarted. It is reached by TCP on the loopback address, with no password.
type Server struct {
	Port    int
	Address string
	// Restart stops the server as a crash would, or else in good order, and starts it again.
	Restart func(crash bool)
}

// StartLogical is Start for a server whose log can be captured.
func StartLogical(t testing.TB, settings ...string) Server {
	t.Helper()
	if _, err := Programs(); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	port := program.Port(t)
	usual := []string{"--listen_addresses=127.0.0.1", "--wal_level=logical", "--fsync=off"}
	_, restart := start(t, port, append(usual, settings...)...)
	return Server{port, addressOf("127.0.0.1", port), restart}
}

// start returns the connection string of the server's Unix socket.
func start(t program.T, port int, settings ...string) (address string, restart func(crash bool)) {
	t.Helper()
	bin, err := Programs()
	program.Check(t, err)
	// The path of t.TempDir can be too long for a socket, and its parent is closed to other users.
	dir, err := os.MkdirTemp("", "postgres")
	program.Check(t, err)
	t.Cleanup(func() { program.Check(t, os.RemoveAll(dir)) })
	owner, err := handOver(dir)
	program.Check(t, err)
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(name, args...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
		return cmd
	}

	initdb := command(filepath.Join(bin, "initdb"), "--pgdata=data", "--username=postgres", "--auth=trust",
		"--encoding=UTF8", "--locale=C.UTF-8", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	address = addressOf(dir, port)
	launch := func() func(signal string) {
		server := command("sh", "-c", supervisor, "sh", filepath.Join(bin, "postgres"), "-D", "data", "-k", dir,
			"-p", strconv.Itoa(port), "--timezone=UTC", "--log_min_messages=log")
		server.Args = append(server.Args, settings...)
		return serve(t, server, address)
	}
	stop := launch()
	return address, func(crash bool) {
		stop(map[bool]string{true: "QUIT", false: "INT"}[crash])
		stop = launch()
	}
}

// Programs returns the folder that holds PostgreSQL 15's initdb and postgres.
func Programs() (string, error) {
	candidates, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil {
		candidates = append([]string{onPath}, candidates...)
	}
	for _, initdb := range candidates {
		if version, _ := exec.Command(initdb, "--version").Output(); bytes.Contains(version, []byte("(PostgreSQL) 15.")) {
			target, err := filepath.EvalSymlinks(initdb)
			return filepath.Dir(target), err
		}
	}
	return "", errors.New("the initdb of PostgreSQL 15 is neither on PATH nor in /usr/lib/postgresql/*/bin")
}

// handOver gives the folder to an ordinary user if this is root, as whom PostgreSQL refuses to run.
func handOver(dir string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	owner, err := user.Lookup("postgres")
	if err != nil {
		if owner, err = user.Lookup("nobody"); err != nil {
			return nil, err
		}
	}
	uid, uidErr := strconv.Atoi(owner.Uid)
	gid, gidErr := strconv.Atoi(owner.Gid)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return nil, err
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(dir, uid, gid)
}

// serve starts the supervised server, and returns once it takes connections.
func serve(t program.T, server *exec.Cmd, address string) (stop func(signal string)) {
	var log bytes.Buffer
	server.Stderr = &log
	lifeline, err := server.StdinPipe()
	program.Check(t, err)
	program.Check(t, server.Start())
	ready, stopped := false, false
	stop = func(signal string) {
		if stopped {
			return
		}
		_, err := io.WriteString(lifeline, signal+"\n")
		if stopped, err = true, errors.Join(err, lifeline.Close(), server.Wait()); err != nil || !ready {
			t.Errorf("postgres: %v\n%s", err, &log)
		}
	}
	t.Cleanup(func() { stop("QUIT") })
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for !ready {
		conn, err := pgconn.Connect(ctx, address)
		if ready = err == nil; ready {
			program.Check(t, conn.Close(ctx))
		} else {
			program.Check(t, ctx.Err())
			time.Sleep(20 * time.Millisecond)
		}
	}
	return stop
}
