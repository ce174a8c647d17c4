package capture

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/tests/postgres"
	"github.com/millrace-db/millrace/tests/program"
)

// pair is a PostgreSQL, and a Millrace with a connection to it.
type pair struct {
	t        *testing.T
	pg       postgres.Server
	data     string
	server   *program.Server
	up, down *program.Client
}

func newPair(t *testing.T) *pair {
	t.Parallel()
	p := &pair{t: t, pg: postgres.StartLogical(t), data: t.TempDir()}
	p.up = program.Connect(t, p.pg.Address)
	p.serve()
	p.down.Must("CREATE CONNECTION pg WITH (type = 'postgres-cdc', " + p.options() + ")")
	return p
}

func (p *pair) options() string {
	return fmt.Sprintf("hostname = '127.0.0.1', port = %d, username = 'postgres', database.name = 'postgres'", p.pg.Port)
}

func (p *pair) serve() {
	p.server = program.Serve(p.t, p.data)
	p.down = p.server.Connect()
}

func capturing(table string) string {
	return fmt.Sprintf("CREATE TABLE IF NOT EXISTS %[1]s WITH (connection = pg, table.name = '%[1]s')", table)
}

// expectEqual compares the answers to some queries, after FLUSH.
func (p *pair) expectEqual(queries ...string) {
	p.t.Helper()
	p.down.Must("FLUSH")
	for _, sql := range queries {
		want, err := p.up.Query(sql)
		program.Check(p.t, err)
		p.down.Expect(sql, want...)
	}
}

const held = "SELECT (SELECT count(*) FROM pg_replication_slots), (SELECT count(*) FROM pg_publication)"

func TestPostgresChanges(t *testing.T) {
	p := newPair(t)
	const large = "(SELECT string_agg(md5(i || '%s'), '') FROM generate_series(1, 500) i)"
	p.up.Must(`CREATE TYPE mood AS ENUM ('up', 'down'); CREATE DOMAIN price AS numeric(8, 2);
		CREATE TABLE doc (id int, part text, body text, n int, PRIMARY KEY (part, id));
		CREATE TABLE kinds (id bigint PRIMARY KEY, b bool, f float8, p price, v varchar(5), c char(3), m mood, y bytea, j jsonb, u uuid,
			d date, at timestamptz(3), i interval day, a int[], twice bigint GENERATED ALWAYS AS (id * 2) STORED);
		CREATE TABLE bag (n int, body text); ALTER TABLE bag REPLICA IDENTITY FULL;
		CREATE TABLE parted (id int PRIMARY KEY) PARTITION BY HASH (id);
		CREATE TABLE even PARTITION OF parted FOR VALUES WITH (MODULUS 1, REMAINDER 0)`)
	fill := func(id int) {
		p.up.Must(fmt.Sprintf(`INSERT INTO doc VALUES (%[1]d, 'a', %[2]s, 0), (%[1]d, 'b', NULL, 0); INSERT INTO parted VALUES (%[1]d);
			INSERT INTO bag VALUES (1, ''), (1, ''), (%[1]d, %[2]s);
			INSERT INTO kinds VALUES (%[1]d, true, 0.1, 2.5, 'é"', 'a', 'up', '\x00ff', '{"a": [1]}', gen_random_uuid(), 'infinity', now(),
				'3 days', '{1,NULL}'); INSERT INTO kinds VALUES (-%[1]d)`, id, fmt.Sprintf(large, fmt.Sprint(id))))
	}
	fill(1)
	p.down.Must(capturing("doc")+";"+capturing("kinds"), capturing("bag"),
		"CREATE TABLE parted WITH (connection = pg, table.name = 'parted', partition.changes = 'ignore')",
		"CREATE TABLE slim (n bigint, id int, part text, next int AS id + 1) WITH (connection = pg, table.name = 'doc')",
		"CREATE MATERIALIZED VIEW sizes AS SELECT n, count(*), max(length(body)) FROM bag GROUP BY n")
	p.up.Must(`CREATE VIEW slim AS SELECT n, id, part, id + 1 FROM doc;
		CREATE VIEW sizes AS SELECT n, count(*), max(length(body)) FROM bag GROUP BY n; SET synchronous_commit = off`)
	p.up.Expect(held, "1|1")
	p.down.Expect("SELECT DISTINCT pg_typeof(m), pg_typeof(p), pg_typeof(a) FROM kinds", "text|numeric|integer[]")
	for _, change := range []string{
		"", "UPDATE doc SET n = 1; UPDATE bag SET n = n + 1", "UPDATE doc SET id = id + 100",
		"UPDATE doc SET n = 2; UPDATE doc SET id = id + 100; UPDATE doc SET body = 'x' || body WHERE id < 203; UPDATE doc SET n = 3",
		"DELETE FROM doc WHERE part = 'b'; DELETE FROM bag WHERE ctid = (SELECT min(ctid) FROM bag WHERE body = '')",
		"ALTER TABLE doc ADD COLUMN extra int DEFAULT 5; UPDATE doc SET n = 4; ALTER TABLE doc DROP COLUMN extra",
		"UPDATE doc SET n = 5; TRUNCATE doc, bag, parted; INSERT INTO doc VALUES (0, '', " + fmt.Sprintf(large, "") + "); UPDATE doc SET n = 6",
	} {
		count, err := p.up.Query("SELECT max(id) + 1 FROM kinds")
		program.Check(t, err)
		id, _ := strconv.Atoi(count[0])
		fill(id)
		p.up.Must(change)
		p.expectEqual("TABLE doc", "TABLE slim", "TABLE bag", "TABLE sizes", "TABLE parted",
			"SELECT id, b, f, p, v, c, m, y, j, u, d, at, i, a FROM kinds")
	}
	p.down.Expect("TABLE mr_catalog.rejected_counts")
	expectCode(p.down, "DELETE FROM doc", "42809")

	p.down.Must("DROP TABLE doc, kinds, bag, parted CASCADE")
	p.up.Expect(held, "1|1")
	p.down.Must("DROP TABLE slim")
	p.up.Await(held, "0|0")
}

func TestPostgresRefusals(t *testing.T) {
	p := newPair(t)
	p.up.Must("CREATE TABLE t (id int PRIMARY KEY, n int); CREATE TABLE keyless (n int); CREATE VIEW v AS TABLE t",
		"CREATE TABLE parted (id int PRIMARY KEY) PARTITION BY HASH (id)")
	const from = " WITH (connection = pg, table.name = 't')"
	for sql, code := range map[string]string{
		capturing("missing"): "42P01", capturing("v"): "42809", capturing("keyless"): "42P16", capturing("parted"): "0A000",
		"CREATE TABLE t (id int, m int)" + from: "42703", "CREATE TABLE t (n int)" + from: "42P16",
		"CREATE TABLE t (id int, n int PRIMARY KEY)" + from: "42P16", "CREATE SOURCE t" + from: "0A000",
		"CREATE TABLE t WITH (connection = pg, table.name = 't', password = 'x')": "22023",
		"CREATE TABLE t (id int) APPEND ONLY" + from:                              "0A000",
		"CREATE TABLE t (id int); ALTER TABLE t RESNAPSHOT":                       "0A000",
	} {
		expectCode(p.down, sql, code)
	}
	p.down.Must("BEGIN", capturing("t"), "TABLE t", "ROLLBACK")
	p.up.Expect(held, "0|0")
}

func TestPostgresSlotFollowsOurCommits(t *testing.T) {
	p := newPair(t)
	p.up.Must("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE other (n int)")
	p.down.Must("CREATE TABLE t WITH (connector = 'postgres-cdc', table.name = 't', " + p.options() + ")")
	passed := func(write string) string {
		p.up.Must(write)
		end, err := p.up.Query("SELECT pg_current_wal_lsn()")
		program.Check(t, err)
		return fmt.Sprintf("SELECT confirmed_flush_lsn >= '%s' FROM pg_replication_slots", end[0])
	}
	p.up.Await(passed("INSERT INTO other SELECT generate_series(1, 1000)"), "t")

	p.down.Must("ALTER TABLE t PAUSE")
	behind := passed("INSERT INTO t SELECT generate_series(1, 20000)")
	p.down.Await("SELECT retained_bytes > 1e6 FROM mr_catalog.sources", "t")
	p.up.Expect(behind, "f")
	p.down.Must("ALTER TABLE t RESUME")
	p.expectEqual("TABLE t")
	p.up.Await(behind, "t")
}

func TestPostgresStopsOneTable(t *testing.T) {
	p := newPair(t)
	names := []string{"sound", "narrowed", "retyped", "dropped", "renewed"}
	for _, name := range names {
		p.up.Must(fmt.Sprintf("CREATE TABLE %[1]s (id int PRIMARY KEY, n int); INSERT INTO %[1]s VALUES (1, 1)", name))
		p.down.Must(capturing(name))
	}
	p.down.Must("CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM retyped")
	p.up.Must(`ALTER TABLE narrowed DROP n; ALTER TABLE retyped ALTER n TYPE bigint USING n + 1; DROP TABLE dropped;
		ALTER TABLE renewed DROP n, ADD n int; INSERT INTO narrowed VALUES (2); INSERT INTO sound VALUES (2, 2)`)
	expectCode(p.down, "FLUSH", "55000")
	p.server.Kill()
	p.serve()
	p.down.Await("SELECT name, state, last_error FROM mr_catalog.sources", "sound|running|",
		`narrowed|stopped|the upstream table has no column "n"`, "dropped|stopped|the upstream table was dropped",
		`retyped|stopped|the upstream column "n" has changed its type`,
		`renewed|stopped|the upstream column "n" was dropped, and another took its name`)
	p.down.Await("SELECT count(*), (SELECT count(*) FROM narrowed) FROM sound", "2|1")

	expectCode(p.down, "ALTER TABLE narrowed RESNAPSHOT", "42P16")
	p.down.Must("DROP TABLE narrowed, dropped, renewed; ALTER TABLE retyped RESNAPSHOT")
	p.down.Expect("TABLE total", "2")
	p.up.Must("ALTER TABLE sound ADD note text DEFAULT 'old'; INSERT INTO retyped VALUES (2, 5)")
	p.down.Must("ALTER TABLE sound ADD note text")
	p.expectEqual("TABLE sound", "TABLE retyped")
	p.down.Expect("TABLE total", "7")
}

func TestPostgresLostPosition(t *testing.T) {
	p := newPair(t)
	p.up.Must("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
	p.down.Must(capturing("t"), capturing("u"), "CREATE MATERIALIZED VIEW total AS SELECT sum(id) FROM t")
	p.server.Terminate()
	p.up.Await("SELECT active FROM pg_replication_slots", "f")
	p.up.Must("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots", "UPDATE t SET id = 5 WHERE id = 1")
	p.serve()
	expectCode(p.down, "FLUSH", "55000")
	p.down.Must("ALTER TABLE t RESNAPSHOT")
	p.down.Expect("TABLE total", "7")
	p.down.Expect("SELECT name, state, last_error LIKE '%is lost%' FROM mr_catalog.sources", "t|running|", "u|stopped|t")
	p.down.Must("ALTER TABLE u RESNAPSHOT")
	p.up.Must("INSERT INTO t VALUES (3); INSERT INTO u VALUES (3)")
	p.expectEqual("TABLE t", "TABLE u")
}

func TestPostgresIsLeftNothingByATemporaryStore(t *testing.T) {
	p := newPair(t)
	p.up.Must("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
	script := filepath.Join(t.TempDir(), "sum.sql")
	program.Check(t, os.WriteFile(script,
		[]byte("CREATE TABLE t WITH (connector = 'postgres-cdc', table.name = 't', "+p.options()+"); SELECT sum(id) FROM t"), 0o600))
	if out, err := program.Command(t, "run", "--format", "csv", script).Output(); err != nil || string(out) != "sum\n3\n" {
		t.Errorf("got %q: %v", out, err)
	}
	p.up.Expect(held, "0|0")
}

func TestPostgresNoticesAGapInThePublication(t *testing.T) {
	p := newPair(t)
	p.up.Must("CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION own FOR TABLE t")
	p.down.Must("CREATE TABLE t WITH (connector = 'postgres-cdc', table.name = 't', publication.name = 'own', " + p.options() + ")")
	p.up.Must("ALTER PUBLICATION own DROP TABLE t", "INSERT INTO t VALUES (1)", "ALTER PUBLICATION own ADD TABLE t")
	expectCode(p.down, "FLUSH", "55000")
	p.down.Must("ALTER TABLE t RESNAPSHOT")
	p.expectEqual("TABLE t")
	p.down.Must("DROP TABLE t")
	p.up.Await(held, "0|1")
}

func TestPostgresTablesCanBeDeclared(t *testing.T) {
	p, folder := newPair(t), t.TempDir()
	p.up.Must("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 2)")
	program.Check(t, os.WriteFile(filepath.Join(folder, "all.sql"), []byte(`
		CREATE CONNECTION pg WITH (type = 'postgres-cdc', `+p.options()+`);
		CREATE TABLE t WITH (connection = pg, table.name = 't');
		CREATE TABLE listed (id int, n bigint) WITH (connection = pg, table.name = 't');
		CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM t;`), 0o600))
	run := func(command string) string {
		out, err := program.Command(t, command, "--url", p.server.URL(), folder).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", command, err, out)
		}
		return string(out)
	}
	run("apply")
	p.down.Expect("TABLE total", "2")
	p.up.Must("ALTER TABLE t ADD extra int")
	if plan := run("plan"); strings.Contains(plan, "TABLE") {
		t.Errorf("the plan of what has been applied is:\n%s", plan)
	}
}

func TestPostgresRowsThatDoNotFit(t *testing.T) {
	p := newPair(t)
	p.up.Must("CREATE TABLE t (id int PRIMARY KEY, n text); INSERT INTO t VALUES (1, '1'), (2, '2'), (3, 'bad')")
	p.down.Must("CREATE TABLE t (id int, n int, share int AS 100 / coalesce(n, 0)) WITH (connection = pg, table.name = 't')")
	p.up.Must("UPDATE t SET n = 'bad' WHERE id = 1; DELETE FROM t WHERE id = 2; UPDATE t SET n = '4' WHERE id = 3")
	p.down.Must("FLUSH")
	p.down.Expect("TABLE t", "3|4|25")
	p.down.Expect("TABLE mr_catalog.rejected_counts", "t|decode|2")
	expectCode(p.down, "ALTER TABLE t SET (ssl.mode = 'disable')", "22023")
}

func TestPostgresSlotIsSafeFromARestoredCopy(t *testing.T) {
	p := newPair(t)
	p.up.Must("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u (id int PRIMARY KEY)")
	p.down.Must(capturing("t"))
	data, _ := program.Restore(t, p.server.Backup(t))
	restored := program.Serve(t, data).Connect()
	expectCode(restored, "ALTER TABLE t RESNAPSHOT", "55000")
	expectCode(restored, capturing("u"), "55000")
	restored.Must("DROP TABLE t", capturing("t"))
	p.up.Expect(held, "2|2")
	restored.Must("DROP TABLE t")
	p.up.Await(held, "1|1")
	p.up.Must("INSERT INTO t VALUES (1)")
	p.expectEqual("TABLE t")
}
