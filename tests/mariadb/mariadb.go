// Package mariadb starts a throw-away MariaDB whose binary log can be captured. The server ends with the test, even
// one that crashes. If MILLRACE_MYSQLD is the path of MySQL's mysqld, it starts that instead.
package mariadb

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/client"

	"github.com/millrace-db/millrace/tests/program"
)

// supervisor runs its arguments until its standard input names a signal or closes, which it does however the test ends.
const supervisor = `"$@" & read -r signal; kill "-${signal:-KILL}" $!; wait`

// Database is one that a new server has, empty.
const Database = "shop"

// Server is reached by TCP on the loopback address, as root with no password.
type Server struct {
	Port    int
	IsMySQL bool
	// Data is its folder.
	Data string

	t       testing.TB
	command []string
	stop    func(signal string)
}

// Start skips the test if MariaDB is not installed or, if CI=true, fails it.
func Start(t testing.TB) *Server {
	t.Helper()
	mysqld := os.Getenv("MILLRACE_MYSQLD")
	s := &Server{t: t, IsMySQL: mysqld != "", Data: filepath.Join(t.TempDir(), "data")}
	owner, err := user.Current()
	program.Check(t, err)
	// Servers that share a folder for temporary files remove each other's as they start.
	common := []string{"--no-defaults", "--datadir=" + s.Data, "--tmpdir=" + t.TempDir(), "--user=" + owner.Username}
	install := exec.Command(mysqld, append(common, "--initialize-insecure")...)
	own := []string{"--mysqlx=OFF", "--sync-binlog=0"}
	if !s.IsMySQL {
		if mysqld, err = exec.LookPath("mariadbd"); err != nil {
			mysqld, err = exec.LookPath("/usr/sbin/mariadbd")
		}
		own = []string{"--innodb-log-file-size=16M", "--binlog-format=ROW", "--character-set-server=utf8mb4"}
		install = exec.Command("mariadb-install-db",
			append(common, own[0], "--auth-root-authentication-method=normal", "--skip-test-db")...)
		if err = cmp.Or(err, install.Err); err != nil && os.Getenv("CI") != "true" {
			t.Skip(err)
		}
		program.Check(t, err)
	}
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", install, err, output)
	}
	s.Port = program.Port(t)
	s.command = append(append(append([]string{"-c", supervisor, "sh", mysqld}, common...), own...),
		"--bind-address=127.0.0.1", fmt.Sprint("--port=", s.Port), "--socket=socket", "--log-error=errors.log",
		"--log-bin=binlog", "--server-id=1", "--innodb-flush-log-at-trx-commit=2", "--performance-schema=OFF")
	t.Cleanup(func() { s.stop("KILL") })
	s.launch()
	return s
}

// Restart stops the server as a crash would, or else in good order, and starts it again with some more settings.
func (s *Server) Restart(crash bool, settings ...string) {
	s.t.Helper()
	s.stop(map[bool]string{true: "KILL", false: "TERM"}[crash])
	s.launch(settings...)
}

// launch returns once the server takes connections.
func (s *Server) launch(settings ...string) {
	s.t.Helper()
	s.stop = func(string) {}
	server := exec.Command("sh", append(s.command, settings...)...)
	lifeline, err := server.StdinPipe()
	program.Check(s.t, err)
	program.Check(s.t, server.Start())
	s.stop = func(signal string) {
		_, err := io.WriteString(lifeline, signal+"\n")
		program.Check(s.t, errors.Join(err, lifeline.Close(), server.Wait()))
	}
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		conn, err := client.Connect(s.address(), "root", "", "")
		if err == nil {
			_, err = conn.Execute("CREATE DATABASE IF NOT EXISTS " + Database)
			program.Check(s.t, errors.Join(err, conn.Quit()))
			return
		}
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(filepath.Join(s.Data, "errors.log"))
			s.t.Fatalf("%v\n%s", err, log)
		}
	}
}

func (s *Server) address() string { return fmt.Sprint("127.0.0.1:", s.Port) }

// Client is a connection to the Database.
type Client struct {
	*client.Conn
	t testing.TB
}

// Dial opens a connection, which the caller must close.
func (s *Server) Dial() (*Client, error) {
	conn, err := client.Connect(s.address(), "root", "", Database)
	return &Client{conn, s.t}, err
}

// Connect opens a connection, which the test's end closes.
func (s *Server) Connect() *Client {
	s.t.Helper()
	c, err := s.Dial()
	program.Check(s.t, err)
	s.t.Cleanup(func() { c.Close() })
	c.Must("SET NAMES utf8mb4")
	return c
}

// Exec runs statements one after another, and stops at the first that fails.
func (c *Client) Exec(statements ...string) error {
	for _, sql := range statements {
		if _, err := c.Execute(sql); err != nil {
			return fmt.Errorf("%s: %w", sql, err)
		}
	}
	return nil
}

// Must is Exec that fails the test.
func (c *Client) Must(statements ...string) {
	c.t.Helper()
	program.Check(c.t, c.Exec(statements...))
}

// Rows returns the answer to a query as program.Client does.
func (c *Client) Rows(sql string) (rows []string) {
	c.t.Helper()
	result, err := c.Execute(sql)
	program.Check(c.t, err)
	for i := range result.RowNumber() {
		cells := make([]string, result.ColumnNumber())
		for j := range cells {
			cells[j], err = result.GetString(i, j)
			program.Check(c.t, err)
		}
		rows = append(rows, program.Row(cells...))
	}
	return rows
}
