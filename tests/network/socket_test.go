package network

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/tests/program"
)

// listen returns the options that reach a new listener, and the way to take its next connection.
func listen(t *testing.T) (options string, accept func() net.Conn) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	program.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	program.Check(t, listener.SetDeadline(time.Now().Add(program.Patience)))
	return fmt.Sprintf("connector = 'socket', host = '127.0.0.1', port = %d", listener.Addr().(*net.TCPAddr).Port), func() net.Conn {
		conn, err := listener.Accept()
		program.Check(t, err)
		t.Cleanup(func() { conn.Close() })
		program.Check(t, conn.SetDeadline(time.Now().Add(program.Patience)))
		return conn
	}
}

func say(t *testing.T, to io.Writer, text string) {
	t.Helper()
	_, err := io.WriteString(to, text)
	program.Check(t, err)
}

func TestSocketTable(t *testing.T) {
	data := t.TempDir()
	server := program.Serve(t, data)
	db := server.Connect()
	options, accept := listen(t)
	expectCode(db, "CREATE SOURCE t (n int) WITH ("+options+") FORMAT PLAIN ENCODE JSON", "0A000")
	expectCode(db, "CREATE TABLE t (n int) WITH ("+options+") FORMAT PLAIN ENCODE PARQUET", "0A000")
	db.Must("CREATE TABLE t (n int) WITH (" + options + ", max_line_size = '100') FORMAT PLAIN ENCODE JSON")
	peer := accept()
	say(t, peer, "{\"n\": 1}\r\nnonsense\n"+strings.Repeat("x", 1<<20)+"\n{\"n\": \"x\"}\n{\"n\": 2}\n")
	db.Await("TABLE t", "1", "2")
	db.Must("CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM t")
	say(t, peer, strings.Repeat("{\"n\": 1}\n", 100_000)+`{"n": 3`)
	peer.Close()
	say(t, accept(), "{\"n\": 4}\n")
	db.Await("TABLE total", "100007")
	db.Expect("SELECT position FROM mr_catalog.rejected_rows", "line 2", "line 3", "line 4", "line 100006")

	db.Must("ALTER TABLE t PAUSE", "ALTER TABLE t ADD COLUMN m int")
	server.Kill()
	db = program.Serve(t, data).Connect()
	db.Must("ALTER TABLE t RESUME")
	say(t, accept(), strings.Repeat("nonsense\n", 1500)+"{\"n\": 5, \"m\": 6}\n")
	db.Await("SELECT sum(n), sum(m) FROM t", "100012|6")
}

func TestSocketSink(t *testing.T) {
	db := program.Serve(t, t.TempDir()).Connect()
	options, accept := listen(t)
	db.Must("CREATE TABLE t (id int PRIMARY KEY)", "CREATE SINK s FROM t WITH ("+options+") FORMAT UPSERT ENCODE CSV")
	for _, step := range [][2]string{{"INSERT INTO t VALUES (1)", "upsert,1\n"}, {"DELETE FROM t", "delete,1\n"}} {
		db.Must(step[0], "FLUSH")
		peer := accept()
		// Once this side has ended the connection the sink hangs up, and makes another for its next change.
		program.Check(t, peer.(*net.TCPConn).CloseWrite())
		if got, err := io.ReadAll(bufio.NewReader(peer)); string(got) != "op,id\n"+step[1] {
			t.Errorf("after %s got %q, %v", step[0], got, err)
		}
	}
}
