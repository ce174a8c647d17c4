// Package postgres starts a throw-away PostgreSQL 15 for a test to compare with. The server listens only
// on a Unix socket in a private folder, and ends with the test, even one that crashes.
package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// supervisor runs its arguments until its standard input closes, which it does however the test ends.
const supervisor = `"$@" & read -r _; kill -QUIT $!; wait`

// Start starts a server in UTC and the locale C.UTF-8, and returns its superuser's connection string.
// Where PostgreSQL 15 is not installed it skips the test or, if CI=true, fails it.
func Start(t testing.TB) string {
	t.Helper()
	bin, err := findPrograms()
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	must(t, err)
	// The path of t.TempDir can be too long for a socket, and its parent is closed to other users.
	dir, err := os.MkdirTemp("", "postgres")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	owner, err := handOver(dir)
	must(t, err)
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
	server := command("sh", "-c", supervisor, "sh", filepath.Join(bin, "postgres"), "-D", "data", "-k", dir, "-p", "5432",
		"--listen_addresses=", "--fsync=off", "--jit=off", "--autovacuum=off", "--timezone=UTC", "--log_min_messages=log")
	address := fmt.Sprintf("host='%s' port=5432 user=postgres dbname=postgres sslmode=disable", dir)
	serve(t, server, address)
	return address
}

// findPrograms returns the folder that holds PostgreSQL 15's initdb and postgres.
func findPrograms() (string, error) {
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
func serve(t testing.TB, server *exec.Cmd, address string) {
	var log bytes.Buffer
	server.Stderr = &log
	lifeline, err := server.StdinPipe()
	must(t, err)
	must(t, server.Start())
	ready := false
	t.Cleanup(func() {
		if err := errors.Join(lifeline.Close(), server.Wait()); err != nil || !ready {
			t.Errorf("postgres: %v\n%s", err, &log)
		}
	})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for !ready {
		conn, err := pgconn.Connect(ctx, address)
		if ready = err == nil; ready {
			must(t, conn.Close(ctx))
		} else {
			must(t, ctx.Err())
			time.Sleep(20 * time.Millisecond)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
