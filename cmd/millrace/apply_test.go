package main

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/jackc/pgx/v5"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/wire"
)

// database is a server in the test's own process, which MILLRACE_URL names, and an empty working folder.
type database struct {
	t    *testing.T
	conn *pgx.Conn
}

func serveInProcess(t *testing.T) *database {
	t.Chdir(t.TempDir())
	e, err := engine.Open(engine.Options{Dir: t.TempDir(), Workers: 2, Memory: 256 << 20})
	check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	served := make(chan error)
	go func() {
		served <- (&wire.Server{Engine: e, Logger: slog.New(slog.DiscardHandler)}).Serve(t.Context(), listener)
	}()
	t.Cleanup(func() {
		check(t, <-served)
		check(t, e.Close())
	})
	t.Setenv("MILLRACE_URL", "postgres://millrace@"+listener.Addr().String()+"/millrace")
	db := &database{t: t}
	db.conn = db.connect()
	return db
}

func (db *database) connect() *pgx.Conn {
	conn, err := pgx.Connect(db.t.Context(), os.Getenv("MILLRACE_URL"))
	check(db.t, err)
	db.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func (db *database) sql(sql string) string {
	db.t.Helper()
	results, err := db.conn.PgConn().Exec(db.t.Context(), sql).ReadAll()
	if err != nil {
		db.t.Fatalf("%s: %v", sql, err)
	}
	var out strings.Builder
	for _, result := range results {
		for _, row := range result.Rows {
			fmt.Fprintf(&out, "%s\n", bytes.Join(row, []byte("|")))
		}
	}
	return out.String()
}

// millrace returns standard output, then standard error, then any exit code but 0.
func (db *database) millrace(line string) string {
	var out, errs bytes.Buffer
	if code := execute(db.t.Context(), strings.Fields(line), streams{nil, &out, &errs}); code != exitDone {
		fmt.Fprintln(&errs, "exit", code)
	}
	return out.String() + errs.String()
}

var (
	keptLine     = regexp.MustCompile(`(?m)^keep .*\n([^ ])`)
	progressLine = regexp.MustCompile(`(?m)^building .*\n`)
)

// deploy applies the folder db. The plan must have foretold that, and a second apply must find nothing to do.
func (db *database) deploy(flags string) string {
	planned := db.millrace("plan db " + strings.ReplaceAll(flags, "--allow-drop", ""))
	applied := progressLine.ReplaceAllString(db.millrace("apply db "+flags), "")
	if !strings.HasPrefix(applied, planned) {
		db.t.Errorf("planned:\n%s\nbut applied:\n%s", planned, applied)
	}
	if strings.Contains(applied, "\napplied\n") {
		contains(db.t, db.millrace("apply db "+flags), "\nnothing to change\n")
	}
	for keptLine.MatchString(applied) {
		applied = keptLine.ReplaceAllString(applied, "$1")
	}
	return applied
}

// TestDeployments plays the files in testdata/apply, each against a new server. The commands are:
//
//	write name=FILE    make a file
//	remove name=FILE   delete it
//	edit name=FILE     in that file, replace the text of each odd line with that of the next, of which - is none
//	apply              deploy, with any flags on the next line, and show all but the objects that are simply kept
//	millrace           run a command line
//	sql                run statements, and show their rows
func TestDeployments(t *testing.T) {
	testdata, err := filepath.Abs("testdata/apply")
	check(t, err)
	datadriven.Walk(t, testdata, func(t *testing.T, path string) {
		db := serveInProcess(t)
		folder, err := os.Getwd()
		check(t, err)
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) (out string) {
			var name string
			switch d.MaybeScanArgs(t, "name", &name); d.Cmd {
			case "write":
				write(t, name, quoted.ReplaceAllString(d.Input, "")+"\n")
			case "remove":
				check(t, os.Remove(name))
			case "edit":
				text := read(t, name)
				for lines := strings.Split(d.Input, "\n"); len(lines) > 0; lines = lines[2:] {
					contains(t, text, lines[0])
					text = strings.Replace(text, lines[0], strings.TrimPrefix(lines[1], "-"), 1)
				}
				write(t, name, text)
			case "apply":
				out = db.deploy(d.Input)
			case "millrace":
				out = db.millrace(d.Input)
			case "sql":
				out = db.sql(d.Input)
			default:
				d.Fatalf(t, "unknown command %s", d.Cmd)
			}
			return strings.ReplaceAll(out, folder, ".")
		})
	})
}

func TestPlanTakesNoLockAndTouchesNothing(t *testing.T) {
	db := serveInProcess(t)
	db.sql("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
	db.sql("BEGIN; LOCK TABLE t")
	write(t, "db/all.sql", `CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL UNIQUE);
		CREATE SINK s FROM t WITH (connector = 'file', path = 'out/') FORMAT UPSERT ENCODE JSON`)
	contains(t, db.millrace("plan db"), "1 to create, 1 to alter\n")
	if _, err := os.Stat("out"); !os.IsNotExist(err) {
		t.Errorf("the sink's folder gives %v", err)
	}
}

// tripwire calls a function whenever it is written a line that matches.
type tripwire struct {
	strings.Builder
	pattern string
	trip    func()
}

func (w *tripwire) Write(text []byte) (int, error) {
	if regexp.MustCompile(w.pattern).Match(text) {
		w.trip()
	}
	return w.Builder.Write(text)
}

func TestSecondApplyStartsFromWhatTheFirstLeaves(t *testing.T) {
	db := serveInProcess(t)
	db.sql("CREATE TABLE t (id int PRIMARY KEY)")
	// Whichever is first cannot end until the other has had to wait for it.
	db.sql("BEGIN; LOCK TABLE t")
	write(t, "db/all.sql", "CREATE TABLE t (id int PRIMARY KEY, n int)")
	var outputs [2]strings.Builder
	var applies sync.WaitGroup
	waiting := make(chan bool, len(outputs))
	for i := range outputs {
		log := &tripwire{pattern: "^waiting for another apply", trip: func() { waiting <- true }}
		applies.Go(func() { execute(t.Context(), []string{"apply", "db"}, streams{nil, &outputs[i], log}) })
	}
	<-waiting
	db.sql("COMMIT")
	applies.Wait()
	both := outputs[0].String() + outputs[1].String()
	contains(t, both, "1 to alter\napplied\n")
	contains(t, both, "nothing to change\n")
}

func TestApplyShowsProgressAndCanBeInterrupted(t *testing.T) {
	defer func(usual time.Duration) { progressPeriod = usual }(progressPeriod)
	progressPeriod = time.Millisecond
	db := serveInProcess(t)
	db.sql("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 20000)")
	// The view would take hours.
	write(t, "db/all.sql", `CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u (id int);
		CREATE MATERIALIZED VIEW n AS SELECT sum(a.id + b.id + c.id) FROM t a, t b, t c`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	out, log := &strings.Builder{}, &tripwire{pattern: "^building materialized view public.n: [1-9]", trip: cancel}
	if code := execute(ctx, []string{"apply", "db"}, streams{nil, out, log}); code != exitFailed {
		t.Errorf("exit code %d", code)
	}
	contains(t, log.String(), " rows read\n")
	contains(t, log.String(), "(57014)")
	contains(t, db.millrace("plan db"), "2 to create, 1 to keep\n")
	for count(t, db.conn, "SELECT count(*) FROM mr_catalog.backfills") > 0 {
		time.Sleep(time.Millisecond)
	}
}

func TestLineEndsInCommentsAreNoChange(t *testing.T) {
	db := serveInProcess(t)
	const sql = "CREATE TABLE t (a int); COMMENT ON TABLE t IS 'x\ny'; COMMENT ON COLUMN t.a IS 'x\ny'"
	write(t, "db/all.sql", sql)
	contains(t, db.deploy(""), "applied")
	write(t, "db/all.sql", strings.ReplaceAll(sql, "\n", "\r\n"))
	contains(t, db.deploy(""), "nothing to change")
}
