package flink

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/millrace-db/millrace/tests/program"
)

// TestLostJobs has jobs cancelled behind Millrace's back, and then lost with their cluster. One is dropped meanwhile.
func TestLostJobs(t *testing.T) {
	r, out := newRig(t), t.TempDir()
	r.Must("CREATE TABLE event (id int, kind int) APPEND ONLY")
	r.twin("kinds", "", "SELECT kind, count(*) AS n, sum(id) FROM event GROUP BY kind")
	r.Must("CREATE MATERIALIZED VIEW doomed WITH (engine = big) AS TABLE event", "CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM kinds", fmt.Sprintf(`CREATE SINK even AS SELECT id FROM event
		WHERE id %% 2 = 0 WITH (engine = big, connector = 'file', path = '%s') FORMAT PLAIN ENCODE JSON`, out))
	rows := 0
	insert := func() {
		r.Must(fmt.Sprintf("INSERT INTO event SELECT n, n %% 7 FROM generate_series(%d, %d) AS n", rows+1, rows+1000))
		rows += 1000
	}
	check := func(epoch string) {
		t.Helper()
		insert()
		r.Await("SELECT DISTINCT state, epoch FROM mr_catalog.deployments", "running|"+epoch)
		r.Must("FLUSH")
		r.agree("kinds")
		r.Expect("TABLE total", fmt.Sprint(rows))
	}
	check("1")
	r.Expect("SELECT name, engine, consistency FROM mr_catalog.views", "kinds|big|eventual", "kinds_here||immediate", "total||eventual",
		"doomed|big|eventual")

	insert()
	for _, job := range r.cluster.liveJobs(t) {
		program.Check(t, r.cluster.call(http.MethodPatch, "/jobs/"+job+"?mode=cancel", &struct{}{}))
	}
	check("2")

	insert()
	r.cluster.kill(0)
	r.Await("SELECT state, last_error LIKE 'could not reach Flink%' FROM mr_catalog.views WHERE name = 'kinds'", "failing|t")
	r.begin("DROP MATERIALIZED VIEW doomed")
	r.Await("SELECT count(*) FROM mr_catalog.views WHERE name = 'doomed'", "0")
	r.server.Kill()
	r.serve()
	for node := range r.cluster.nodes {
		r.cluster.restart(t, node)
	}
	check("3")
	r.Must(fmt.Sprintf("CREATE SOURCE back (id int) WITH (connector = 'file', path = '%s') FORMAT PLAIN ENCODE JSON", out))
	r.Expect("SELECT count(*), count(DISTINCT id) FROM back", program.Row(rows/2, rows/2))
	// A task marks a checkpoint that has long been harvested.
	outputs, _ := filepath.Glob(filepath.Join(r.staging, "*", "3", "out"))
	program.Check(t, os.WriteFile(filepath.Join(outputs[0], "1.complete"), nil, 0o666))
	var left []string
	defer func() { t.Log("left in the staging folder:", left) }()
	await(t, "consumed files to go", func() bool {
		pieces, _ := filepath.Glob(filepath.Join(r.staging, "*", "in", "*"))
		epochs, _ := filepath.Glob(filepath.Join(r.staging, "*", "[12]"))
		journals, _ := filepath.Glob(filepath.Join(r.staging, "*", "3", "out", "*"))
		left = slices.Concat(pieces, epochs, journals)
		return len(left) == 0
	})
	r.dropAll()
}

// TestFiles gives Flink's reader and the embedded one the same bad, late, unfinished and rotated lines.
func TestFiles(t *testing.T) {
	r, folder := newRig(t), t.TempDir()
	add := func(name string, lines ...string) {
		program.Check(t, program.AppendFile(filepath.Join(folder, name), []byte(strings.Join(lines, "\n"))))
	}
	row := func(second int, rest string) string {
		return fmt.Sprintf(`{"at": "2030-01-01 00:%02d:%02d", %s}`, second/60, second%60, rest)
	}
	add("a.jsonl", "\ufeff"+row(10, `"n": 1, "note": "é"`), "", row(5, `"N": 2`)+"\r", row(4, `"n": 4`), "{broken", row(30, `"n": "x"`),
		row(24, `"n": 8`), `{"n": 16}`, row(31, `"n": 3.0, "note": {"a": [1]}`), row(32, `"n": 3000000000`), `{"at": "2030-01-01T00:00:33Z", "n`)
	r.Must(fmt.Sprintf(`CREATE SOURCE reading (at timestamp, n int, note text, WATERMARK FOR at AS at - INTERVAL '5 seconds')
		WITH (connector = 'file', path = '%s/*.jsonl') FORMAT PLAIN ENCODE JSON`, folder))
	const query = `SELECT window_start, sum(n), max(note) FROM TUMBLE(reading, at, INTERVAL '10 seconds') GROUP BY 1 EMIT ON WINDOW CLOSE`
	add("a.jsonl", `": 32}`, "")
	r.twin("direct", "", query)
	r.twin("relayed", ", relay_sources = true", query)
	check := func(decode, late int) {
		t.Helper()
		r.Must("FLUSH")
		r.agree("direct")
		r.agree("relayed")
		for _, name := range []string{"reading", "direct"} {
			r.Expect(fmt.Sprintf("SELECT reason, count FROM mr_catalog.rejected_counts WHERE relation = '%s'", name),
				program.Row[any]("decode", decode), program.Row[any]("late", late))
		}
	}
	check(4, 2)
	add("a.jsonl", row(45, `"n": 64`), "")
	program.Check(t, os.Rename(filepath.Join(folder, "a.jsonl"), filepath.Join(folder, "a.1")))
	r.Must("FLUSH")
	add("a.jsonl", row(39, `"n": 128`), row(70, `"n": 256`), "")
	check(4, 3)
	r.Expect("SELECT sum(sum) FROM direct", "102")

	// A file whose rows are all late still holds the watermark.
	add("b.jsonl", row(1, `"n": 1`), "")
	r.Must("FLUSH")
	add("a.jsonl", row(200, `"n": 1`), "")
	r.Must("FLUSH")
	add("b.jsonl", row(100, `"n": 1`), row(300, `"n": 1`), "")
	check(4, 4)

	r.twin("later", "", "SELECT note FROM reading WHERE at < '2030-01-01 00:00:11' AND note IS NOT NULL")
	r.agree("later")
	r.Must(fmt.Sprintf("CREATE SOURCE absent (n int) WITH (connector = 'file', path = '%s/none') FORMAT PLAIN ENCODE JSON", folder))
	r.refuses("CREATE MATERIALIZED VIEW v WITH (engine = big) AS TABLE absent", "58P01", "none")
	r.dropAll()
}

// TestRun ends a script with its windows closed and its job gone.
func TestRun(t *testing.T) {
	r := &rig{t: t, cluster: sharedCluster(t), staging: t.TempDir()}
	events, script := filepath.Join(t.TempDir(), "events.jsonl"), filepath.Join(t.TempDir(), "script.sql")
	program.Check(t, os.WriteFile(events, []byte(`{"at": "2030-01-01 00:00:01"}`+"\n"+`{"at": "2030-01-01 00:01:02"}`), 0o666))
	program.Check(t, os.WriteFile(script, fmt.Appendf(nil, `%s;
		CREATE SOURCE event (at timestamp, WATERMARK FOR at AS at) WITH (connector = 'file', path = '%s') FORMAT PLAIN ENCODE JSON;
		CREATE MATERIALIZED VIEW minutes WITH (engine = big) AS
			SELECT date_trunc('minute', at) AS minute, count(*) FROM event GROUP BY 1 EMIT ON WINDOW CLOSE;
		SELECT * FROM minutes ORDER BY 1`, r.createBig(), events), 0o666))
	output, err := program.Command(t, "run", "--format", "csv", script).Output()
	if want := "minute,count\n2030-01-01 00:00:00,1\n2030-01-01 00:01:00,1\n"; err != nil || string(output) != want {
		t.Errorf("got %q, %v", output, err)
	}
	r.expectNothingLeft()
}

// TestPauseThroughFaults pauses a job first over a network that loses the request, and then while its output is damaged.
func TestPauseThroughFaults(t *testing.T) {
	r := newRig(t)
	manager, _ := url.Parse(r.cluster.address)
	var stops atomic.Int32
	lossy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasSuffix(request.URL.Path, "/stop") && stops.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
		httputil.NewSingleHostReverseProxy(manager).ServeHTTP(w, request)
	}))
	defer lossy.Close()
	r.Must(fmt.Sprintf("ALTER CONNECTION big SET (url = '%s')", lossy.URL), "CREATE TABLE t AS VALUES (1), (2)")
	r.Must("CREATE MATERIALIZED VIEW v WITH (engine = big, parallelism = 1) AS SELECT sum(column1) FROM t")

	r.Must("ALTER MATERIALIZED VIEW v PAUSE")
	r.Await("SELECT state FROM mr_catalog.deployments", "paused")
	if savepoints, _ := filepath.Glob(filepath.Join(r.staging, "*", "1", "*", "savepoint-*")); len(savepoints) != 1 {
		t.Errorf("%d requests to stop left the savepoints %v", stops.Load(), savepoints)
	}

	r.Must("INSERT INTO t VALUES (4)", "ALTER MATERIALIZED VIEW v RESUME", "FLUSH")
	outputs, _ := filepath.Glob(filepath.Join(r.staging, "*", "2", "out"))
	for _, name := range []string{"99999.after.0.damaged.0.1", "99999.complete"} {
		program.Check(t, os.WriteFile(filepath.Join(outputs[0], name), []byte{0xff}, 0o666))
	}
	r.Await("SELECT name FROM mr_catalog.incidents WHERE ended_at IS NULL AND error LIKE '%is damaged'", "v")
	r.Must("INSERT INTO t VALUES (8)", "ALTER MATERIALIZED VIEW v PAUSE")
	r.Await("SELECT state FROM mr_catalog.deployments", "paused")
	r.Must("ALTER MATERIALIZED VIEW v RESUME", "FLUSH")
	r.Expect("TABLE v", "15")
	r.dropAll()
}
