package tests

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience bounds every wait, so that a hang fails with a message. Nothing comes near it otherwise.
const patience = time.Minute

var (
	listening = regexp.MustCompile(`listening for SQL clients.* address=(\S+)`)
	alarming  = regexp.MustCompile(`level=ERROR|DATA RACE|panic|fatal error`)
)

// server is one run of millrace serve.
type server struct {
	t       *testing.T
	command *exec.Cmd
	// address is set once ready is closed. The log and the process's state are complete once exited is.
	address       string
	log           strings.Builder
	ready, exited chan struct{}
}

// launch starts a server on a folder and returns at once. The test's end kills it and checks its log.
func launch(t *testing.T, data string, flags ...string) *server {
	t.Helper()
	program, err := build()
	check(t, err)
	s := &server{t: t, ready: make(chan struct{}), exited: make(chan struct{})}
	s.command = exec.Command(program, "serve", "--data", data, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0")
	s.command.Args = append(s.command.Args, flags...)
	// A tiny --memory is meant to make operators evict, not to keep the garbage collector running.
	s.command.Env = append(os.Environ(), "GOMEMLIMIT=1GiB")
	stderr, err := s.command.StderrPipe()
	check(t, err)
	check(t, s.command.Start())
	go s.watch(bufio.NewReader(stderr))
	t.Cleanup(func() {
		_ = s.command.Process.Kill() // it may be gone
		<-s.exited
		if alarming.MatchString(s.log.String()) {
			t.Errorf("the server with flags %v logged:\n%s", flags, &s.log)
		}
	})
	return s
}

// serve starts a server and waits until it takes clients.
func serve(t *testing.T, data string, flags ...string) *server {
	t.Helper()
	s := launch(t, data, flags...)
	select {
	case <-s.ready:
	case <-s.exited:
		t.Fatalf("the server did not start: %v\n%s", s.command.ProcessState, &s.log)
	case <-time.After(patience):
		s.abort("the server is still starting")
	}
	return s
}

func (s *server) watch(log *bufio.Reader) {
	for {
		line, err := log.ReadString('\n')
		s.log.WriteString(line)
		if err != nil {
			break
		}
		if match := listening.FindStringSubmatch(line); match != nil {
			s.address = match[1]
			close(s.ready)
		}
	}
	_ = s.command.Wait() // the outcome is in ProcessState
	close(s.exited)
}

// wait returns the server's exit code, which is −1 if a signal ended it.
func (s *server) wait() int {
	s.t.Helper()
	select {
	case <-s.exited:
	case <-time.After(patience):
		s.abort("the server has not exited")
	}
	return s.command.ProcessState.ExitCode()
}

// abort fails the test with the stacks of the server's goroutines.
func (s *server) abort(why string) {
	s.t.Helper()
	_ = s.command.Process.Signal(syscall.SIGQUIT) // it may be gone
	<-s.exited
	s.t.Fatalf("%s\n%s", why, &s.log)
}

func (s *server) stop(signal os.Signal, wantCode int) {
	s.t.Helper()
	_ = s.command.Process.Signal(signal) // if it is gone, the exit code says so
	if code := s.wait(); code != wantCode {
		s.t.Fatalf("after the signal %q the exit code is %d, want %d\n%s", signal, code, wantCode, &s.log)
	}
}

func (s *server) kill()      { s.stop(syscall.SIGKILL, -1) }
func (s *server) terminate() { s.stop(syscall.SIGTERM, 0) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
