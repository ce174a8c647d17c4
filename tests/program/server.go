package program

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// Patience bounds every wait, so that a hang fails with a message. No test comes near it otherwise.
var Patience = time.Minute

var (
	listening = regexp.MustCompile(`listening for SQL clients.* address=(\S+)`)
	answering = regexp.MustCompile(`serving the console.* url=(\S+)`)
	alarming  = regexp.MustCompile(`level=ERROR|DATA RACE|panic|fatal error`)
	// Badger's collector reads one word while a write changes it, and either value will do.
	harmless = regexp.MustCompile(`DATA RACE\n((?:.+\n)+\n)?.+\n.+badger/v4\.\(\*DB\)\.MaxVersion`)
)

// Server is one run of millrace serve.
type Server struct {
	t       T
	command *exec.Cmd
	// The addresses are set once ready is closed. The log and the process's state are complete once exited is.
	address, web  string
	log           strings.Builder
	ready, exited chan struct{}
	// Alarming is what fails the test if it is in the log.
	Alarming *regexp.Regexp
}

// Launch starts a server on a folder and returns at once. The test's end kills it and checks its log.
func Launch(t T, data string, flags ...string) *Server {
	t.Helper()
	program, err := built()
	Check(t, err)
	command := ServeCommand(program, data, flags...)
	// A tiny --memory is meant to make operators evict, not to keep the garbage collector running.
	command.Env = append(os.Environ(), "GOMEMLIMIT=1GiB")
	return LaunchCommand(t, command)
}

// ServeCommand returns the command that serves a folder on free ports.
func ServeCommand(program, data string, flags ...string) *exec.Cmd {
	command := exec.Command(program, "serve", "--data", data, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0")
	command.Args = append(command.Args, flags...)
	return command
}

// LaunchCommand is Launch for a command of the caller's own.
func LaunchCommand(t T, command *exec.Cmd) *Server {
	t.Helper()
	s := &Server{t: t, command: command, ready: make(chan struct{}), exited: make(chan struct{}), Alarming: alarming}
	stderr, err := s.command.StderrPipe()
	Check(t, err)
	Check(t, s.command.Start())
	go s.watch(bufio.NewReader(stderr))
	t.Cleanup(func() {
		_ = s.command.Process.Kill() // it may be gone
		<-s.exited
		if s.Alarming.MatchString(harmless.ReplaceAllString(s.log.String(), "")) {
			t.Errorf("%v logged:\n%s", command, &s.log)
		}
	})
	return s
}

// Serve starts a server and waits until it takes clients.
func Serve(t T, data string, flags ...string) *Server {
	t.Helper()
	return Launch(t, data, flags...).Ready()
}

// Ready waits until the server takes clients, and returns it.
func (s *Server) Ready() *Server {
	s.t.Helper()
	if !s.Starts() {
		s.t.Fatalf("the server did not start: %v\n%s", s.command.ProcessState, &s.log)
	}
	return s
}

// Starts waits until the server takes clients or has exited, and reports whether it was the first.
func (s *Server) Starts() bool {
	s.t.Helper()
	select {
	case <-s.ready:
		return true
	case <-s.exited:
	case <-time.After(Patience):
		s.Abort("the server is still starting")
	}
	return false
}

// URL returns the connection string of a server that is ready.
func (s *Server) URL() string {
	return "postgres://millrace@" + s.address + "/millrace?sslmode=disable"
}

// HTTP returns the root of the HTTP door of a server that is ready.
func (s *Server) HTTP() string { return s.web }

// PID returns the id of the server's process.
func (s *Server) PID() int { return s.command.Process.Pid }

func (s *Server) watch(log *bufio.Reader) {
	for {
		line, err := log.ReadString('\n')
		s.log.WriteString(line)
		if err != nil {
			break
		}
		if match := answering.FindStringSubmatch(line); match != nil {
			s.web = match[1]
		}
		if match := listening.FindStringSubmatch(line); match != nil {
			s.address = match[1]
			close(s.ready)
		}
	}
	_ = s.command.Wait() // the outcome is in ProcessState
	close(s.exited)
}

// Wait returns the server's exit code, which is −1 if a signal ended it.
func (s *Server) Wait() int {
	s.t.Helper()
	select {
	case <-s.exited:
	case <-time.After(Patience):
		s.Abort("the server has not exited")
	}
	return s.command.ProcessState.ExitCode()
}

// Abort fails the test with the stacks of the server's goroutines.
func (s *Server) Abort(why string) {
	s.t.Helper()
	s.Signal(syscall.SIGQUIT)
	<-s.exited
	s.t.Fatalf("%s\n%s", why, &s.log)
}

// Signal sends one, unless the server is gone.
func (s *Server) Signal(signal os.Signal) { _ = s.command.Process.Signal(signal) }

// Stop sends a signal, and fails the test unless the server exits with this code.
func (s *Server) Stop(signal os.Signal, wantCode int) {
	s.t.Helper()
	s.Signal(signal)
	if code := s.Wait(); code != wantCode {
		s.t.Fatalf("after the signal %q the exit code is %d, want %d\n%s", signal, code, wantCode, &s.log)
	}
}

// Kill is kill -9.
func (s *Server) Kill() { s.Stop(syscall.SIGKILL, -1) }

// Terminate sends SIGTERM, after which the server must exit 0.
func (s *Server) Terminate() { s.Stop(syscall.SIGTERM, 0) }

// Check fails the test if there is an error.
func Check(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// AppendFile adds to a file, which it creates if need be.
func AppendFile(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// Log returns what a server that has exited wrote to standard error.
func (s *Server) Log() string { return s.log.String() }
