package checkpoint_test

import (
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestFailingViewIsStopped(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, func(s session) {
		s.expect(`CREATE TABLE item (id int PRIMARY KEY, n int);
			CREATE MATERIALIZED VIEW sound AS SELECT count(*), sum(n) FROM item;
			CREATE MATERIALIZED VIEW broken AS SELECT n, count(*) AS items FROM item GROUP BY n;
			CREATE MATERIALIZED VIEW dependent AS SELECT max(items) FROM broken;
			INSERT INTO item VALUES (1, 10)`, "")
	})
	breakPlan(t, dir, "broken")
	expectStopped := func(s session) {
		s.expect("SELECT name, state FROM mr_catalog.views ORDER BY name",
			"broken failed dependent waiting sound running")
		s.expectError("SELECT * FROM broken", "an operator panicked")
		s.expectError("SELECT * FROM dependent", "an operator panicked")
	}

	log := run(t, dir, func(s session) {
		// The write meets the broken view each time that it is resubmitted, and must count once.
		s.expect("INSERT INTO item VALUES (2, 20)", "")
		s.expect("SELECT * FROM item ORDER BY id; SELECT * FROM sound", "1 10 2 20 2 30")
		expectStopped(s)
	})
	expectRollbacks(t, log, 3)

	log = run(t, dir, func(s session) {
		expectStopped(s)
		s.expect("INSERT INTO item VALUES (3, 20); SELECT * FROM sound", "3 50")
		s.expectError("CREATE MATERIALIZED VIEW late AS SELECT * FROM broken", "stopped")
		s.expect(`DROP MATERIALIZED VIEW broken CASCADE;
			CREATE MATERIALIZED VIEW broken AS SELECT n, count(*) FROM item GROUP BY n;
			SELECT * FROM broken ORDER BY n`, "10 1 20 2")
	})
	expectRollbacks(t, log, 0)
}

func TestResubmittedWritesAreJudgedOnce(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, func(s session) {
		s.expect(`CREATE TABLE click (n int, at timestamp, WATERMARK FOR at AS at) APPEND ONLY;
			CREATE MATERIALIZED VIEW broken AS SELECT n, count(*) FROM click GROUP BY n`, "")
	})
	breakPlan(t, dir, "broken")
	log := run(t, dir, func(s session) {
		// A watermark that outlived the roll-back would make the first row late.
		s.expect("INSERT INTO click VALUES (1, '2020-01-02'), (2, '2020-01-03'), (3, '2020-01-01')", "")
		s.expect("SELECT n FROM click ORDER BY n; SELECT * FROM mr_catalog.rejected_counts", "1 2 click late 1")
	})
	expectRollbacks(t, log, 3)
}

func expectRollbacks(t *testing.T, log string, want int) {
	t.Helper()
	if got := strings.Count(log, "going back to the last commit"); got != want {
		t.Errorf("the dataflow went back %d times, want %d:\n%s", got, want, log)
	}
}

// breakPlan makes a stored view key its rows by a column that it lacks, so that it panics on every change.
func breakPlan(t *testing.T, dir, view string) {
	store, err := storage.Open(dir, storage.Options{})
	check(t, err)
	defer func() { check(t, store.Close()) }()
	snapshot := store.Committed()
	defer snapshot.Release()
	definitions := relation.Collection(catalog.Root, catalog.RowsSlot)
	draft, entries := storage.NewDraft(definitions), snapshot.Read(definitions).Scan(nil, nil)
	for entries.Next() {
		o, err := catalog.Decode(entries.Value())
		if check(t, err); o.Name != view {
			continue
		}
		root, err := physical.Decode(o.Plan)
		check(t, err)
		root.Op.(*physical.Store).Layout.Key[0] = len(root.Columns) + 1
		o.Plan, err = physical.Encode(root)
		check(t, err)
		stored, err := catalog.Encode(o)
		check(t, err)
		draft.Put(entries.Key(), len(entries.Key()), stored)
	}
	check(t, entries.Err())
	check(t, store.Stage(storage.Changes{Pieces: []*storage.Piece{draft.Seal()}}).Commit())
}

// run opens the database for one session, closes it, and returns what it logged.
func run(t *testing.T, dir string, work func(session)) string {
	var log strings.Builder
	logger := slog.New(slog.NewTextHandler(&log, nil))
	func() {
		e, err := engine.Open(engine.Options{Dir: dir, Workers: 2, Memory: 64 << 20, Logger: logger})
		check(t, err)
		defer func() { check(t, e.Close()) }()
		s, err := e.Connect(engine.Superuser, engine.DefaultDatabase, nil, deaf{})
		check(t, err)
		defer s.Close()
		work(session{t, s})
	}()
	return log.String()
}

// deaf is a client that ignores notices and cannot COPY.
type deaf struct{}

func (deaf) Notice(string, *pgerr.Error)               {}
func (deaf) CopyIn(bool, int) (io.Reader, error)       { return nil, io.ErrClosedPipe }
func (deaf) CopyOut(bool, int) (io.WriteCloser, error) { return nil, io.ErrClosedPipe }

type session struct {
	t *testing.T
	*engine.Session
}

// query commits each statement, and returns all their values with spaces between.
func (s session) query(sql string) (string, error) {
	statements, err := s.Parse(sql)
	check(s.t, err)
	var values []string
	for _, statement := range statements {
		p, err := s.Prepare(statement, nil, false)
		if err == nil {
			_, err = s.Execute(s.t.Context(), p, nil, func(b *batch.Batch) error {
				for row := range b.Len() {
					for i, column := range b.Columns {
						text := codec.TextPrinter(p.Columns[i].Type.Kind, s.Zone())(nil, column, row)
						values = append(values, string(text))
					}
				}
				return nil
			})
		}
		if err == nil {
			err = s.Sync(s.t.Context())
		}
		if err != nil {
			s.Fail()
			return "", err
		}
	}
	return strings.Join(values, " "), nil
}

func (s session) expect(sql, want string) {
	s.t.Helper()
	if got, err := s.query(sql); err != nil || got != want {
		s.t.Errorf("%s: got %q and error %v, want %q", sql, got, err, want)
	}
}

func (s session) expectError(sql, want string) {
	s.t.Helper()
	if _, err := s.query(sql); !strings.Contains(fmt.Sprint(err), want) {
		s.t.Errorf("%s: got error %v, want one with %q", sql, err, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
