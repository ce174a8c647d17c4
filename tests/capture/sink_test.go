package capture

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace-db/millrace/tests/postgres"
	"github.com/millrace-db/millrace/tests/program"
)

func destination(port int) string {
	return fmt.Sprintf("host = '127.0.0.1', port = %d, user = 'postgres', database = 'postgres', ssl.mode = 'disable'", port)
}

// newSinkPair has the connection dest too, for sinks that write the same PostgreSQL.
func newSinkPair(t *testing.T) *pair {
	p := newPair(t)
	p.down.Must("CREATE CONNECTION dest WITH (type = 'postgres', " + destination(p.pg.Port) + ")")
	return p
}

func TestSinkChanges(t *testing.T) {
	p := newSinkPair(t)
	const kinds = `(id int PRIMARY KEY, "a ""b" text, b bool, f float8, p numeric(8, 2), v varchar(5), c char(3), m mood, y bytea, j jsonb,
		u uuid, d date, at timestamptz, i interval, a text[])`
	p.up.Must(`CREATE TYPE mood AS ENUM ('up', 'down'); CREATE TABLE kinds ` + kinds + `; CREATE SCHEMA "x;y"; CREATE TABLE "x;y"."Log.1" ` + kinds + `;
		CREATE TABLE groups (g text, h int, n int, extra serial, UNIQUE (h, g) INCLUDE (n)); CREATE TABLE keys (id int PRIMARY KEY)`)
	p.down.Must("CREATE TYPE mood AS ENUM ('up', 'down')", "CREATE TABLE kinds "+kinds, "CREATE TABLE log "+kinds+" APPEND ONLY",
		"CREATE TABLE item (id int PRIMARY KEY, g text, h int)",
		"CREATE VIEW groups AS SELECT g, h, count(*) AS n FROM item GROUP BY g, h")
	fill := func(id int) {
		for _, table := range []string{"kinds", "log"} {
			p.down.Must(fmt.Sprintf(`INSERT INTO %s VALUES (%d, E'\\N\t"é\n\\.', true, 1e-300, 1.5, 'abc', 'x', 'up', '\x00ff', '{"a": [1, "\\"]}',
				'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '0044-03-15 BC', '2024-01-02 03:04:05.678+02', '-1 month 2 days -3 hours', '{"a,b",NULL,""}')`, table, id),
				fmt.Sprintf("INSERT INTO %s (id) VALUES (-%d)", table, id))
		}
		p.down.Must(fmt.Sprintf("INSERT INTO item SELECT %d * 100 + i, nullif(i %% 3, 0)::text, nullif(i %% 2, 0) FROM generate_series(1, 20) i", id))
	}
	fill(1)
	p.down.Must("CREATE SINK s1 FROM kinds WITH (connector = 'postgres', "+destination(p.pg.Port)+", table = 'kinds', type = 'upsert', primary_key = 'id')",
		`CREATE SINK s2 FROM log WITH (connection = dest, schema = 'x;y', table = 'Log.1', type = 'append-only')`,
		"CREATE SINK s3 FROM groups WITH (connection = dest, table = 'groups')",
		"CREATE SINK s4 AS SELECT id FROM item WITH (connection = dest, table = 'keys')")
	p.up.Must(`CREATE VIEW log AS TABLE "x;y"."Log.1"; CREATE VIEW item AS TABLE keys`)
	check := func() {
		t.Helper()
		p.expectEqual("TABLE kinds", "TABLE log", "SELECT g, h, n FROM groups", "SELECT id FROM item")
	}
	check()
	fill(2)
	p.down.Must("UPDATE kinds SET id = 7, v = NULL WHERE id = 1", "UPDATE kinds SET p = 2 WHERE id = 2", "DELETE FROM item WHERE g IS NULL AND h = 1")
	check()

	// Many epochs go as one, and a connection that was lost while idle fails nothing.
	p.pg.Restart(false)
	p.up = program.Connect(t, p.pg.Address)
	p.down.Must("ALTER SINK s3 PAUSE", "DELETE FROM item")
	fill(3)
	p.down.Must("DELETE FROM item WHERE g = '1'", "ALTER SINK s3 RESUME")
	check()
	p.down.Must("CREATE OR REPLACE VIEW groups AS SELECT g, h, count(*) + 1 AS n FROM item WHERE h = 1 GROUP BY g, h",
		"CREATE OR REPLACE SINK s4 AS SELECT id FROM item WHERE id > 310 WITH (connection = dest, table = 'keys')", "DELETE FROM item WHERE id <= 310")
	check()

	// A value that does not fit is not cut short, and waits until it does.
	p.up.Must("ALTER TABLE kinds ALTER v TYPE varchar(3)")
	p.down.Must("UPDATE kinds SET v = 'abcde'")
	expectCode(p.down, "FLUSH", "22001")
	p.up.Must("ALTER TABLE kinds ALTER v TYPE varchar(5)")
	check()
}

func TestSinkRefusals(t *testing.T) {
	p := newSinkPair(t)
	p.up.Must(`CREATE TABLE good (id int PRIMARY KEY, n int); CREATE TABLE keyless (id int, n int, UNIQUE (id, n));
		CREATE TABLE deferred (id int UNIQUE DEFERRABLE, n int); CREATE TABLE narrow (id int PRIMARY KEY);
		CREATE TABLE wide (id int PRIMARY KEY, n int, more int NOT NULL); CREATE TABLE dated (id int PRIMARY KEY, n date);
		CREATE TABLE computed (id int PRIMARY KEY, n int GENERATED ALWAYS AS (id) STORED); CREATE VIEW seen AS TABLE good;
		CREATE UNLOGGED TABLE brief (id int PRIMARY KEY, n int); CREATE ROLE reader LOGIN; GRANT SELECT, INSERT ON good TO reader`)
	p.down.Must("CREATE TABLE t (id int PRIMARY KEY, n int)")
	for table, code := range map[string]string{
		"missing": "42P01", "keyless": "42P10", "deferred": "42P10", "narrow": "42703", "wide": "23502", "dated": "42804",
		"computed": "428C9", "seen": "42809", "brief": "42809",
	} {
		expectCode(p.down, "CREATE SINK s FROM t WITH (connection = dest, table = '"+table+"')", code)
	}
	for sql, code := range map[string]string{
		"FROM t WITH (connection = dest, table = 'good', type = 'append-only')":                                                                               "0A000",
		"FROM t WITH (connection = dest, table = 'good') FORMAT UPSERT ENCODE JSON":                                                                           "42P17",
		"AS SELECT n FROM t WITH (connection = dest, table = 'good')":                                                                                         "42P17",
		"AS SELECT count(*) AS n FROM t WITH (connection = dest, table = 'good')":                                                                             "42P17",
		fmt.Sprintf("FROM t WITH (connector = 'postgres', host = '127.0.0.1', port = %d, user = 'reader', database = 'postgres', table = 'good')", p.pg.Port): "42501",
	} {
		expectCode(p.down, "CREATE SINK s "+sql, code)
	}
}

// loseCommits relays connections to a port, and cuts every other one that commits, before its answer.
func loseCommits(t *testing.T, port int) (_ int, commits *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	program.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	commits = new(atomic.Int32)
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(client, server) }()
		for buffer := make([]byte, 1<<16); err == nil; {
			var n int
			if n, err = client.Read(buffer); bytes.Contains(buffer[:n], []byte("COMMIT")) && commits.Add(1)%2 == 1 {
				client.Close()
			}
			_, _ = server.Write(buffer[:n])
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port, commits
}

func TestSinkWithLostAnswersAndACopiedFolder(t *testing.T) {
	p := newPair(t)
	port, commits := loseCommits(t, p.pg.Port)
	p.up.Must("CREATE TABLE t (n int)")
	p.down.Must("CREATE TABLE t (n int) APPEND ONLY", "CREATE SINK s FROM t WITH (connector = 'postgres', "+destination(port)+", table = 't')")
	insert := func(n int) {
		p.down.Must(fmt.Sprintf("INSERT INTO t VALUES (%d)", n))
		_ = p.down.Exec("FLUSH") // it may be the attempt that is cut
		p.expectEqual("TABLE t")
	}
	for n := range 4 {
		insert(n)
	}
	if commits.Load() < 4 {
		t.Errorf("the relay saw %d commits", commits.Load())
	}
	p.server.Terminate()
	older := filepath.Join(t.TempDir(), "copy")
	program.Check(t, os.CopyFS(older, os.DirFS(p.data)))
	p.serve()
	insert(4)
	rival := program.Serve(t, older).Connect()
	rival.Must("INSERT INTO t VALUES (-1)")
	expectCode(rival, "FLUSH", "55000")
	rival.Expect("SELECT state FROM mr_catalog.sinks", "stopped")
	insert(5)
}

// TestSinkThroughKills goes from one PostgreSQL through views to another. An appended row would show a repeat.
func TestSinkThroughKills(t *testing.T) {
	p, to, random := newPair(t), postgres.StartLogical(t), rand.New(rand.NewPCG(2, 2))
	const totals = "SELECT id % 50 AS bucket, sum(balance) AS total, count(*) AS n FROM account WHERE balance % 7 <> 0 GROUP BY 1 HAVING count(*) % 5 <> 0"
	p.up.Must("CREATE TABLE account (id int PRIMARY KEY, balance int); INSERT INTO account SELECT i, i FROM generate_series(1, 2000) i")
	program.Connect(t, to.Address).Must("CREATE TABLE totals (bucket int PRIMARY KEY, total bigint, n bigint); CREATE TABLE ticks (n bigint)")
	p.down.Must("CREATE CONNECTION dest WITH (type = 'postgres', "+destination(to.Port)+")", capturing("account"),
		"CREATE MATERIALIZED VIEW totals AS "+totals, "CREATE SINK upserts FROM totals WITH (connection = dest, table = 'totals')",
		"CREATE TABLE ticks (n bigserial) APPEND ONLY", "CREATE SINK appends FROM ticks WITH (connection = dest, table = 'ticks')")
	ctx, stop := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	load.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			if err := p.up.Exec(fmt.Sprintf(`UPDATE account SET balance = balance + %[1]d %% 11 WHERE id %% 97 = %[1]d %% 97;
				DELETE FROM account WHERE id = %[1]d * 3; INSERT INTO account VALUES (%[1]d + 3000, %[1]d)`, i)); err != nil {
				t.Error(err)
			}
			time.Sleep(5 * time.Millisecond)
		}
	})
	for life := range *kills {
		var ticking sync.WaitGroup
		ticking.Go(func() {
			for p.down.Exec("INSERT INTO ticks DEFAULT VALUES") == nil {
			}
		})
		time.Sleep(time.Duration(100+random.IntN(500)) * time.Millisecond)
		if life%3 == 1 {
			to.Restart(life%2 == 1)
			time.Sleep(time.Duration(random.IntN(700)) * time.Millisecond)
		}
		p.server.Kill()
		ticking.Wait()
		p.serve()
	}
	stop()
	load.Wait()
	p.down.Must("FLUSH")
	for sql, from := range map[string]struct {
		client *program.Client
		sql    string
	}{"TABLE totals": {p.up, totals}, "TABLE ticks": {p.down, "TABLE ticks"}} {
		want, err := from.client.Query(from.sql)
		if program.Check(t, err); len(want) == 0 {
			t.Errorf("%s has no rows to compare", from.sql)
		}
		program.Connect(t, to.Address).Expect(sql, want...)
	}
}

func TestSinkAfterRestore(t *testing.T) {
	p := newSinkPair(t)
	p.up.Must("CREATE TABLE t (n int)")
	p.down.Must("CREATE TABLE t (n int) APPEND ONLY", "CREATE SINK s FROM t WITH (connection = dest, table = 't')", "INSERT INTO t VALUES (1)")
	older := p.server.Backup(t)
	p.down.Must("INSERT INTO t VALUES (2)", "FLUSH")
	level := p.server.Backup(t)
	p.server.Kill()
	restore := func(backup string) {
		var resume string
		p.data, resume = program.Restore(t, backup)
		p.serve()
		p.down.Must(resume, "INSERT INTO t VALUES (3)")
	}
	restore(older)
	expectCode(p.down, "FLUSH", "55000")
	restore(level)
	p.expectEqual("TABLE t")
}
