package network

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/tests/program"
)

func TestRunFromASocketToTheConsole(t *testing.T) {
	options, accept := listen(t)
	run := program.Command(t, "run", "-")
	run.Stdin = strings.NewReader("CREATE TABLE t (line text) WITH (" + options + `) FORMAT PLAIN ENCODE BYTES;
		CREATE SINK s AS SELECT max(line) FROM t HAVING count(*) > 0 WITH (connector = 'console'); FLUSH; FLUSH;`)
	var out bytes.Buffer
	run.Stdout, run.Stderr = &out, &out
	program.Check(t, run.Start())
	say(t, accept(), "a\nz \x1b[1m\u009b\u202e é\n")
	program.Check(t, run.Wait())
	const want = `{"sink":"s","diff":1,"row":{"max":"z \u001b[1m\u009b\u202e é"}}` + "\n"
	if got := regexp.MustCompile(`"epoch":\d+,`).ReplaceAllString(out.String(), ""); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// TestOfflineCommands gives the connectors a port that must never be called.
func TestOfflineCommands(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	program.Check(t, err)
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			t.Error("a command connected")
			conn.Close()
		}
	}()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	address, dir := "host = '127.0.0.1', port = "+port, t.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		program.Check(t, os.MkdirAll(filepath.Dir(path), 0o777))
		program.Check(t, os.WriteFile(path, []byte(text), 0o666))
		return path
	}
	expect := func(want string, command *exec.Cmd) {
		t.Helper()
		if out, err := command.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			t.Errorf("%v: %v, want %q in:\n%s", command.Args[1:], err, want, out)
		}
	}
	local := `CREATE TABLE hook (id int PRIMARY KEY) WITH (connector = 'webhook');
		CREATE SINK shown FROM hook WITH (connector = 'console');`
	remote := `CREATE TABLE lines (id int) WITH (connector = 'socket', ` + address + `) FORMAT PLAIN ENCODE CSV;
		CREATE SINK sent FROM lines WITH (connector = 'socket', ` + address + `) FORMAT PLAIN ENCODE JSON;
		CREATE SINK kept FROM hook WITH (connector = 'postgres', ` + address + `, user = 'u', password = 'p', database = 'd', table = 't');`
	all := filepath.Dir(write("all/all.sql", local+remote))
	expect("", program.Command(t, "check", all))
	expect("", program.Command(t, "test", write("pipeline.slt", "statement ok\n"+local+remote+
		"\n\nstatement ok\nINSERT INTO hook VALUES (1); INSERT INTO lines VALUES (2)\n\nquery I\nTABLE kept UNION ALL TABLE sent ORDER BY 1\n----\n1\n2\n")))

	server := program.Serve(t, t.TempDir())
	server.Connect().Must(local, "ALTER TABLE hook PAUSE")
	expect("kept", program.Command(t, "plan", "--url", server.URL(), all))
	expect("nothing to change", program.Command(t, "plan", "--url", server.URL(), filepath.Dir(write("local/local.sql", local))))
	dump, err := program.Command(t, "dump", "--url", server.URL()).Output()
	program.Check(t, err)
	copied := program.Serve(t, t.TempDir())
	copied.Connect().Must(string(dump))
	poster(t, copied)(refused(503, "55000"), "hook", `{"id": 1}`)
}
