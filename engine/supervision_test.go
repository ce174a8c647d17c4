package engine_test

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace-db/millrace/internal/fault"
)

// panicAt has a step panic for a subject, until the test ends or the function that it returns is called. The log of that
// can be read once the engine has stopped.
func panicAt(t *testing.T, step fault.Step, subject string) (mend func(), log *bytes.Buffer) {
	log, usual := new(bytes.Buffer), slog.Default()
	slog.SetDefault(slog.New(slog.NewTextHandler(log, nil)))
	mend = fault.Inject(func(at fault.Step, of string) error {
		if at == step && of == subject {
			panic("boom")
		}
		return nil
	})
	t.Cleanup(func() { mend(); slog.SetDefault(usual) })
	return mend, log
}

func (c *client) expectRows(sql, want string) {
	c.t.Helper()
	if got := strings.Join(strings.Fields(c.must("%s", sql)), " "); got != want {
		c.t.Errorf("%s: got %q, want %q", sql, got, want)
	}
}

func (c *client) expectFailure(sql, want string) {
	c.t.Helper()
	if _, err := c.run(c.t.Context(), sql); !strings.Contains(fmt.Sprint(err), want) {
		c.t.Fatalf("%s: got %q, want an error with %q", sql, &c.out, want)
	}
}

func expectFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s has %q, want %q: %v", path, got, want, err)
	}
}

func TestFailedViewResumesUnderItsDependents(t *testing.T) {
	db, out := open(t, 2), t.TempDir()
	db.client("").must(`CREATE TABLE item (id int PRIMARY KEY, n int); CREATE TABLE label (n int PRIMARY KEY, name text);
		CREATE MATERIALIZED VIEW frail AS SELECT n, count(*) AS items FROM item GROUP BY n;
		CREATE INDEX ON frail (items);
		CREATE MATERIALIZED VIEW named AS SELECT n, name, items FROM frail JOIN label USING (n);
		CREATE MATERIALIZED VIEW sound AS SELECT sum(n) FROM item;
		CREATE SINK s FROM named WITH (connector = 'file', path = '%s', primary_key = 'n') FORMAT UPSERT ENCODE CSV;
		INSERT INTO label VALUES (1, 'one'); INSERT INTO item VALUES (1, 1); FLUSH`, out)
	mend, log := panicAt(t, fault.Operator, "frail")
	db.client("").must("INSERT INTO item VALUES (2, 2); INSERT INTO label VALUES (2, 'two')")
	db.restart()
	if got := log.String(); strings.Count(got, "an operator panicked") < 3 || !strings.Contains(got, "exec/task.go") {
		t.Errorf("the panics are not logged with their stacks:\n%s", got)
	}

	c := db.client("")
	c.expectRows("SELECT name, state, last_error LIKE '%boom' FROM mr_catalog.views ORDER BY 1",
		"frail|failed|t named|waiting|t sound|running|NULL")
	const cause = "materialized view frail was stopped after failing repeatedly: an operator panicked: boom"
	for _, sql := range []string{
		"TABLE frail", "TABLE named", "SUBSCRIBE named", "FLUSH", "CREATE MATERIALIZED VIEW more AS TABLE named",
		"ALTER MATERIALIZED VIEW named RESUME",
	} {
		c.expectFailure(sql, cause)
	}
	c.expectTranscript("ALTER MATERIALIZED VIEW frail RESUME", "ERROR XX000: an operator panicked: boom")
	c.expectRows("INSERT INTO item VALUES (3, 2); TABLE sound", "5")

	mend()
	c.expectRows("ALTER MATERIALIZED VIEW frail RESUME; FLUSH; SELECT * FROM named ORDER BY n", "1|one|1 2|two|2")
	c.expectRows("SELECT n FROM frail WHERE items = 2; SELECT DISTINCT state FROM mr_catalog.views", "2 running")
	expectFile(t, filepath.Join(out, "s-000001.csv"), "op,n,name,items\nupsert,1,one,1\nupsert,2,two,2\n")
	c.expectRows("ALTER MATERIALIZED VIEW frail RESUME; FLUSH; SELECT sum(items) FROM named", "3")
	c.expectTranscript("ALTER MATERIALIZED VIEW IF EXISTS none RESUME", "NOTICE")
	c.expectTranscript("ALTER MATERIALIZED VIEW item RESUME", "ERROR 42809")
}

func TestFailedViewSendsEachWindowOnce(t *testing.T) {
	db, in, out := open(t, 2), t.TempDir(), t.TempDir()
	day := func(n int) string { return filepath.Join(in, fmt.Sprint(n, ".jsonl")) }
	arrive := func(n int) { writeFile(t, day(n), fmt.Sprintf(`{"at": "2024-01-%02d"}`+"\n", n)) }
	arrive(1)
	arrive(2)
	c := db.client("")
	c.must(`CREATE SOURCE hit (at timestamp, WATERMARK FOR at AS at) WITH (connector = 'file', path = '%s') FORMAT PLAIN ENCODE JSON;
		CREATE MATERIALIZED VIEW frail AS TABLE hit;
		CREATE SINK s AS SELECT window_start::date AS day, count(*) FROM TUMBLE(frail, at, INTERVAL '1 day')
			GROUP BY window_start EMIT ON WINDOW CLOSE WITH (connector = 'file', path = '%s') FORMAT PLAIN ENCODE CSV;
		FLUSH`, in, out)
	mend, _ := panicAt(t, fault.Operator, "frail")
	arrive(3)
	arrive(4)
	c.expectFailure("FLUSH", "frail was stopped")
	mend()

	c.expectRows("ALTER MATERIALIZED VIEW frail RESUME; FLUSH; SELECT count(*) FROM frail", "4")
	sent, err := os.ReadFile(filepath.Join(out, "s-000001.csv"))
	if days := slices.Sorted(strings.Lines(string(sent))); err != nil ||
		strings.Join(days, "") != "2024-01-01,1\n2024-01-02,1\n2024-01-03,1\nday,count\n" {
		t.Errorf("the sink sent %q: %v", sent, err)
	}

	mend, _ = panicAt(t, fault.Operator, "frail")
	arrive(5)
	c.expectFailure("FLUSH", "frail was stopped")
	mend()
	if err := os.Remove(day(1)); err != nil {
		t.Fatal(err)
	}
	c.expectFailure("ALTER MATERIALIZED VIEW frail RESUME", "source hit no longer has all its history")
}

func TestFailedViewCanBeReplacedOrDropped(t *testing.T) {
	c := open(t, 2).client("")
	c.must("CREATE TABLE item (n int); CREATE MATERIALIZED VIEW frail AS SELECT sum(n) FROM item")
	for n, remedy := range []string{
		"CREATE OR REPLACE MATERIALIZED VIEW frail AS SELECT sum(n) FROM item",
		"DROP MATERIALIZED VIEW frail; CREATE MATERIALIZED VIEW frail AS SELECT sum(n) FROM item",
	} {
		mend, _ := panicAt(t, fault.Seal, "frail")
		c.expectTranscript("INSERT INTO item VALUES (1); FLUSH", "WARNING 01000: FLUSH did not wait for materialized view frail")
		mend()
		c.expectRows(remedy+"; TABLE frail", fmt.Sprint(n+1))
	}
}

func TestWhatCannotStartLeavesTheRestRunning(t *testing.T) {
	db := open(t, 2)
	db.client("").must(`CREATE TABLE item (n int); CREATE TABLE other (n int); INSERT INTO item VALUES (1);
		CREATE MATERIALIZED VIEW total AS SELECT sum(n) FROM item`)
	mend, _ := panicAt(t, fault.Recover, "total")
	db.restart()
	db.client("").expectRows("INSERT INTO item VALUES (2); SELECT state FROM mr_catalog.views", "failed")
	mend()
	db.client("").expectRows("ALTER MATERIALIZED VIEW total RESUME; TABLE total", "3")

	mend, _ = panicAt(t, fault.Recover, "item")
	db.restart()
	db.client("").expectTranscript("INSERT INTO item VALUES (3)", "ERROR XX000: table item is failing")
	db.client("").expectRows("INSERT INTO other VALUES (1); TABLE total", "3")
	mend()
	db.restart()
	db.client("").expectRows("INSERT INTO item VALUES (3); TABLE total", "6")
}

func TestPanicsInConnectorsLoseNothing(t *testing.T) {
	for step, subject := range map[fault.Step]string{
		fault.Poll: "", fault.Decode: "", fault.Emit: "", fault.Feed: "hit", fault.SinkWrite: "s", fault.SinkCommitted: "s",
	} {
		t.Run(string(step), func(t *testing.T) {
			c, in, out := open(t, 2).client(""), t.TempDir(), t.TempDir()
			writeFile(t, filepath.Join(in, "1.jsonl"), `{"n": 1}`+"\n")
			c.must(`CREATE SOURCE hit (n int) WITH (connector = 'file', path = '%s') FORMAT PLAIN ENCODE JSON;
				CREATE SINK s FROM hit WITH (connector = 'file', path = '%s') FORMAT PLAIN ENCODE CSV; FLUSH`, in, out)
			mend, _ := panicAt(t, step, subject)
			writeFile(t, filepath.Join(in, "2.jsonl"), `{"n": 2}`+"\n")
			c.expectFailure("FLUSH", "panicked: boom")
			mend()
			c.expectRows(`ALTER SOURCE hit RESUME; FLUSH;
				SELECT state FROM mr_catalog.sources UNION SELECT state FROM mr_catalog.sinks`, "running")
			expectFile(t, filepath.Join(out, "s-000001.csv"), "n\n1\n2\n")
		})
	}
}

func TestHeldSourcesLetAViewBeDropped(t *testing.T) {
	db, in := open(t, 2), t.TempDir()
	db.client("").must(`CREATE SOURCE hit (n int) WITH (connector = 'file', path = '%s') FORMAT PLAIN ENCODE JSON;
		CREATE MATERIALIZED VIEW greedy AS TABLE hit; CREATE MATERIALIZED VIEW hits AS SELECT count(*) FROM hit`, in)
	db.options.HoldSources = true
	db.restart()
	writeFile(t, filepath.Join(in, "1.jsonl"), `{"n": 1}`+"\n")
	db.client("").expectFailure("FLUSH", "source hit is held back by --hold-sources")
	db.client("").expectRows("DROP MATERIALIZED VIEW greedy; TABLE hits", "0")
	db.options.HoldSources = false
	db.restart()
	db.client("").expectRows("FLUSH; TABLE hits", "1")
}

func TestFailedChunkLeavesEarlierOnesInTime(t *testing.T) {
	c, in := open(t, 2).client(""), t.TempDir()
	var lines strings.Builder
	for second := range 150_000 {
		fmt.Fprintf(&lines, `{"at": "%s"}`+"\n", time.Unix(int64(second), 0).UTC().Format(time.DateTime))
	}
	c.must(`CREATE SOURCE hit (at timestamp, WATERMARK FOR at AS at) WITH (connector = 'file', path = '%s') FORMAT PLAIN ENCODE JSON;
		CREATE MATERIALIZED VIEW hits AS SELECT count(*) FROM hit`, in)
	var chunks atomic.Int32
	defer fault.Inject(func(step fault.Step, _ string) error {
		if step != fault.Decode {
			return nil
		}
		switch chunks.Add(1) {
		case 1:
			time.Sleep(100 * time.Millisecond) // for the third to overtake it, if it can
		case 2:
			return io.ErrUnexpectedEOF
		}
		return nil
	})()
	writeFile(t, filepath.Join(in, "1.jsonl"), lines.String())
	c.await("FLUSH; TABLE mr_catalog.rejected_counts; TABLE hits", "150000\n")
}

func TestWhatCannotCatchUpIsNotResumed(t *testing.T) {
	db := open(t, 2)
	c := db.client("")
	c.must(`CREATE TABLE click (n int, at timestamp, WATERMARK FOR at AS at) APPEND ONLY; CREATE TABLE sale (n int) APPEND ONLY;
		CREATE MATERIALIZED VIEW frail WITH (retention = '1 day') AS TABLE click;
		CREATE MATERIALIZED VIEW latest AS SELECT n, max(at) FROM frail GROUP BY n;
		CREATE MATERIALIZED VIEW looked AS SELECT max FROM sale s JOIN latest FOR SYSTEM_TIME AS OF PROCTIME() l ON l.n = s.n;
		CREATE MATERIALIZED VIEW daily AS SELECT count(*) FROM TUMBLE(frail, at, INTERVAL '1 day') GROUP BY window_start
			EMIT ON WINDOW CLOSE`)
	mend, _ := panicAt(t, fault.Operator, "frail")
	c.must("INSERT INTO click VALUES (1, '2024-01-01')")
	mend()
	c.expectRows("SELECT name, state FROM mr_catalog.views ORDER BY 1", "daily|waiting frail|failed latest|waiting looked|failed")
	c.expectFailure("ALTER MATERIALIZED VIEW frail RESUME", "cannot rebuild materialized view frail under what reads it")

	db.options.Bounded = true
	db.restart()
	c = db.client("")
	c.expectRows("SELECT count(*) FROM click", "1")
	c.must("CREATE OR REPLACE MATERIALIZED VIEW frail WITH (retention = '1 day', history = 'discard') AS TABLE click")
	c.expectFailure("ALTER MATERIALIZED VIEW looked RESUME", "no longer has all its history")
}

func TestStoppedSinkIsNotRevivedByAReplacement(t *testing.T) {
	c := open(t, 2).client("")
	c.must(`CREATE TABLE click (n int, at timestamp, WATERMARK FOR at AS at) APPEND ONLY; CREATE MATERIALIZED VIEW v AS TABLE click;
		CREATE SINK s AS SELECT count(*) FROM TUMBLE(v, at, INTERVAL '1 day') GROUP BY window_start EMIT ON WINDOW CLOSE
			WITH (connector = 'file', path = '%s') FORMAT PLAIN ENCODE CSV`, t.TempDir())
	mend, _ := panicAt(t, fault.Operator, "s")
	c.must("INSERT INTO click VALUES (1, '2024-01-01'), (1, '2024-01-03')")
	mend()
	c.expectFailure("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT * FROM click WHERE n > 0", "sink s cannot follow")
}

func TestFailingTableFailsOnlyItsOwnWrites(t *testing.T) {
	c := open(t, 2).client("")
	c.must(`CREATE TABLE other (n int); CREATE TABLE item (n int);
		CREATE TABLE tick (n int, at timestamptz AS proctime(), WATERMARK FOR at AS at) APPEND ONLY WITH (retention = '1 second')`)
	mend, _ := panicAt(t, fault.Operator, "item")
	for range 4 {
		c.expectFailure("INSERT INTO item VALUES (1)", "table item is failing: an operator panicked")
	}
	mend()
	var panics atomic.Int32
	defer fault.Inject(func(step fault.Step, of string) error {
		if step == fault.Seal && of == "tick" {
			panics.Add(1)
			return io.ErrUnexpectedEOF
		}
		return nil
	})()
	for panics.Load() < 3 {
		c.must("INSERT INTO other VALUES (1)")
	}
	c.expectFailure("INSERT INTO tick VALUES (1)", "table tick is failing")
	c.expectRows("INSERT INTO item VALUES (2); TABLE item", "2")
}
