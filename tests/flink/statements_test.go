package flink

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/tests/program"
)

// refuses checks that a statement fails with a code, and with some words in its message.
func (r *rig) refuses(sql, code, words string) {
	r.t.Helper()
	err := r.Exec(sql)
	if program.SQLState(err) != code || !strings.Contains(strings.TrimPrefix(err.Error(), sql), words) {
		r.t.Errorf("%s: got %v, want %s with %q", sql, err, code, words)
	}
}

func TestRefusals(t *testing.T) {
	r := newRig(t)
	r.Must("CREATE TABLE t (id int PRIMARY KEY, n int)", "CREATE MATERIALIZED VIEW plain AS TABLE t", "CREATE ROLE ann",
		"GRANT ALL ON t TO ann", "GRANT CREATE ON SCHEMA public TO ann",
		fmt.Sprintf("CREATE CONNECTION disk WITH (type = 'file', root = '%s')", t.TempDir()))
	connection := func(url, staging string) string {
		return fmt.Sprintf("CREATE CONNECTION c WITH (type = 'flink', url = '%s', staging = '%s')", url, staging)
	}
	view := func(options string) string { return "CREATE MATERIALIZED VIEW v WITH (" + options + ") AS TABLE t" }
	r.refuses(connection("jobmanager:8081", "file:///x"), "22023", "url")
	r.refuses(connection(r.cluster.address, "/x"), "22023", "staging")
	r.refuses(connection(r.cluster.address, "file:///dev/null/x"), "58030", "could not write")
	r.refuses(connection(r.server.HTTP(), "file://"+r.staging), "08006", "could not reach Flink")
	r.refuses("ALTER CONNECTION big SET (staging = 'file:///tmp')", "55P02", "cannot be changed")
	r.refuses(view("engine = small"), "42704", "small")
	r.refuses(view("engine = disk"), "42809", "not flink")
	r.refuses(view("parallelism = 2"), "22023", "with an engine")
	r.refuses(view("engine = big, parallelism = 0"), "22023", "parallelism")
	r.refuses(view("engine = big, retention = '1 day'"), "0A000", "retention")
	r.refuses("CREATE SINK s FROM t WITH (engine = big, connector = 'console', snapshot = false)", "0A000", "snapshot")
	r.refuses(view("engine = big")+"; TABLE v", "55000", "until it is committed")
	r.refuses("CREATE OR REPLACE MATERIALIZED VIEW plain WITH (engine = big) AS TABLE t", "0A000", "again")
	r.refuses(`CREATE OR REPLACE MATERIALIZED VIEW plain AS SELECT * FROM t WHERE n > 0;
		CREATE OR REPLACE MATERIALIZED VIEW plain WITH (engine = big) AS TABLE t`, "0A000", "again")
	r.refuses("ALTER MATERIALIZED VIEW plain PAUSE", "0A000", "no engine")
	r.Must("SET ROLE ann")
	r.refuses(view("engine = big"), "42501", "big")
	r.refuses(connection(r.cluster.address, "file:///x"), "42501", "superuser")
	r.expectNothingLeft()
}

// TestChangesAround alters and replaces what is under and over a view, which keeps its state throughout.
func TestChangesAround(t *testing.T) {
	const query = "SELECT n, count(*) FROM doubled JOIN t USING (id) GROUP BY n"
	r := newRig(t)
	r.Must("CREATE TABLE t (spare text, id int PRIMARY KEY, n int)", "INSERT INTO t VALUES ('', 1, 5), ('', 2, 5), ('', 3, 6)",
		"CREATE MATERIALIZED VIEW doubled AS SELECT id * 2 AS id FROM t")
	r.twin("v", "", query)
	r.Must("CREATE INDEX ON v (count)", "ALTER TABLE t DROP COLUMN spare", "ALTER CONNECTION big RENAME TO large",
		"CREATE OR REPLACE MATERIALIZED VIEW doubled AS SELECT id + 1 AS id FROM t", "INSERT INTO t VALUES (4, 6)", "FLUSH")
	r.agree("v")
	r.Expect("SHOW CREATE MATERIALIZED VIEW v", "v|CREATE MATERIALIZED VIEW v WITH (engine = large, on_error = 'skip') AS "+query)
	r.refuses("DROP CONNECTION large", "2BP01", "depend")
	r.refuses("CREATE OR REPLACE MATERIALIZED VIEW v WITH (engine = large) AS "+query+" HAVING n > 1", "0A000", "again")
	r.refuses("ALTER MATERIALIZED VIEW v SET (engine = large)", "55P02", "cannot be changed")
	r.Must("ALTER TABLE t RENAME TO u", "CREATE OR REPLACE MATERIALIZED VIEW v WITH (engine = large, parallelism = 2) AS "+
		strings.Replace(query, "JOIN t", "JOIN u", 1), "ALTER TABLE u RENAME TO t")
	r.Expect("SELECT state, epoch FROM mr_catalog.deployments", "running|2")

	r.Must("CREATE OR REPLACE MATERIALIZED VIEW v AS "+query, "DELETE FROM t WHERE id = 1")
	r.agree("v")
	r.expectNothingLeft()
}

// TestTrouble has a view meet what it cannot take, and go on once that has passed.
func TestTrouble(t *testing.T) {
	r, folder := newRig(t), t.TempDir()
	write := func(name, line string) {
		program.Check(t, program.AppendFile(filepath.Join(folder, name), []byte(line+"\n")))
	}
	status := func(want string) { r.Await("SELECT state, left(last_error, 17) FROM mr_catalog.deployments", want) }
	write("a", `{"n": 9e131071}`)
	r.Must(fmt.Sprintf("CREATE SOURCE s (n numeric) WITH (connector = 'file', path = '%s') FORMAT PLAIN ENCODE JSON", folder),
		"CREATE MATERIALIZED VIEW v WITH (engine = big) AS SELECT count(*), sum(n) FROM s")
	write("a", `{"n": 9e131071}`)
	r.Must("FLUSH")
	r.Expect("SELECT message FROM mr_catalog.rejected_rows", "value overflows numeric format")

	r.Must("ALTER SOURCE s ADD COLUMN z int")
	write("a", `{"n": -9e131071}`+"\n"+`{"z": 1}`+"\n"+strings.Repeat("x", 65<<20))
	// Flink takes a backslash for a slash.
	write(`b\c`, `{"n": -9e131071}`)
	status("failing|Flink cannot read")
	program.Check(t, os.Rename(filepath.Join(folder, `b\c`), filepath.Join(folder, "b")))
	status("running|")
	r.Must("FLUSH")
	r.Expect("TABLE v", "5|0")
	r.Expect("SELECT message FROM mr_catalog.rejected_rows", "the line is longer than 64 MiB")

	r.Must("CREATE ROLE ann", "GRANT SELECT ON s TO ann", "GRANT USAGE ON CONNECTION big TO ann",
		"ALTER MATERIALIZED VIEW v OWNER TO ann", "REVOKE SELECT ON s FROM ann")
	status("failing|permission denied")
	await(t, "the job to be stopped", func() bool { return r.cluster.liveJobs(t) == nil })
	r.Must("ALTER MATERIALIZED VIEW v PAUSE")
	status("paused|")
	r.Must("GRANT SELECT ON s TO ann", "ALTER MATERIALIZED VIEW v RESUME")
	status("running|")

	// Half a line waits only while its file seems to be being written.
	half := filepath.Join(t.TempDir(), "half")
	program.Check(t, os.WriteFile(half, []byte(`{"n": `), 0o666))
	program.Check(t, os.Chtimes(half, time.Time{}, time.Now().Add(time.Hour)))
	program.Check(t, os.Rename(half, filepath.Join(folder, "half")))
	r.Await("SELECT unread_bytes > 0 FROM mr_catalog.deployments", "t")
	r.Must("ALTER SOURCE s PAUSE", "FLUSH")
	r.dropAll()
}
