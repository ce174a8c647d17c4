package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/pflag"

	"github.com/millrace-db/millrace/console"
)

var anyPorts = []string{"--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"}

// process is millrace running as a program of its own, with a folder for its temporary files.
type process struct {
	*exec.Cmd
	t         *testing.T
	out       strings.Builder
	log       *bufio.Scanner
	temporary string
}

func start(t *testing.T, args ...string) *process {
	// The deadline only turns a hang into a failure.
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, os.Args[0], args...), t: t, temporary: t.TempDir()}
	p.Env, p.Stdout = append(os.Environ(), asProgram+"=1", "TMPDIR="+p.temporary), &p.out
	log, err := p.StderrPipe()
	check(t, err)
	_, err = p.StdinPipe()
	check(t, errors.Join(err, p.Start()))
	p.log = bufio.NewScanner(log)
	return p
}

// await reads standard error up to a line that matches, and returns the pattern's group.
func (p *process) await(pattern string) string {
	p.t.Helper()
	for wanted := regexp.MustCompile(pattern); p.log.Scan(); p.t.Log(p.log.Text()) {
		if match := wanted.FindStringSubmatch(p.log.Text()); match != nil {
			return match[1]
		}
	}
	p.t.Fatalf("no line matched %s", pattern)
	return ""
}

func (p *process) connect() *pgx.Conn {
	conn, err := pgx.Connect(p.t.Context(), "postgres://millrace@"+p.await(`listening.* address=(\S+)`)+"/millrace")
	check(p.t, err)
	p.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func (p *process) stop(signal os.Signal, wantCode int) {
	p.t.Helper()
	check(p.t, p.Process.Signal(signal))
	for p.log.Scan() {
		p.t.Log(p.log.Text())
	}
	if err := p.Wait(); p.ProcessState.ExitCode() != wantCode {
		p.t.Errorf("got %v, want exit code %d", err, wantCode)
	}
	expectEmpty(p.t, p.temporary)
}

func count(t *testing.T, conn *pgx.Conn, sql string) (n int) {
	t.Helper()
	check(t, conn.QueryRow(t.Context(), sql).Scan(&n))
	return n
}

func writeScript(t *testing.T, sql string) string {
	path := filepath.Join(t.TempDir(), "script.sql")
	check(t, os.WriteFile(path, []byte(sql), 0o600))
	return path
}

func TestServeKeepsDataAndRunsInitAtEachStart(t *testing.T) {
	script := writeScript(t, "CREATE TABLE IF NOT EXISTS t (n int); INSERT INTO t VALUES (:n)")
	args := append([]string{"serve", "--data", t.TempDir(), "--init", script, "--var", "n=10"}, anyPorts...)
	for i, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT} {
		p := start(t, args...)
		url, conn := p.await(`url=(\S+)`), p.connect()
		if got, want := count(t, conn, "SELECT sum(n) FROM t"), 10*(i+1); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
		answer, err := http.Get(url + "/readyz")
		check(t, err)
		contains(t, answer.Status, "200")
		check(t, answer.Body.Close())
		_, err = conn.Exec(t.Context(), "BEGIN; INSERT INTO t VALUES (1)")
		check(t, err)
		p.stop(signal, exitDone)
	}
}

func TestDemoChanges(t *testing.T) {
	p := start(t, append([]string{"demo"}, anyPorts...)...)
	conn := p.connect()
	seen := map[int]bool{}
	for len(seen) < 3 {
		seen[count(t, conn, "SELECT coalesce(sum(stakes), 0)::bigint FROM worst_races")] = true
		time.Sleep(10 * time.Millisecond)
	}
	if n := count(t, conn, "SELECT count(*) FROM worst_races"); n > 20 {
		t.Errorf("got %d races", n)
	}
	p.stop(syscall.SIGINT, exitDone)
	_, port, _ := net.SplitHostPort(conn.PgConn().Conn().RemoteAddr().String())
	contains(t, p.out.String(), "psql -h 127.0.0.1 -p "+port+" -U millrace")
}

func TestInterruptedRunFails(t *testing.T) {
	p := start(t, "run", writeScript(t, "CREATE TABLE t (n int); DROP TABLE IF EXISTS u; COPY t FROM STDIN"))
	p.await("(NOTICE)")
	p.stop(syscall.SIGTERM, exitFailed)
}

func TestOnlyAChosenHTTPAddressMustBeFree(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer taken.Close()
	var log strings.Builder
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	s := newServer(flags, streams{out: io.Discard, err: &log})
	s.httpAddress = taken.Addr().(*net.TCPAddr)
	check(t, s.startConsole(console.New(s.Logger, s.ready.Load).Server))
	contains(t, log.String(), "level=WARN")

	check(t, flags.Set("http", taken.Addr().String()))
	if err := s.startConsole(console.New(s.Logger, s.ready.Load).Server); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("got %v", err)
	}
}
