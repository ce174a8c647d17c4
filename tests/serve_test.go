package tests

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/millrace-db/millrace/tests/program"
)

// withTally connects, and creates a table and a view that counts its rows.
func withTally(s *program.Server) *program.Client {
	c := s.Connect()
	c.Must("CREATE TABLE note (id int PRIMARY KEY)", "CREATE MATERIALIZED VIEW tally AS SELECT count(*) FROM note")
	return c
}

// addNote writes the nth note, which must be in the view when the write returns.
func addNote(c *program.Client, n int) {
	c.T.Helper()
	c.Must(fmt.Sprintf("INSERT INTO note VALUES (%d)", n))
	c.Expect("SELECT * FROM tally", program.Row(n))
}

func loadNumbers(c *program.Client, n int) {
	c.Must("CREATE TABLE number (n int PRIMARY KEY)")
	c.Load("number", []string{"n"}, n, func(i int) []any { return []any{i} })
}

// endlessView would take hours to build from 200,000 numbers.
const endlessView = "CREATE MATERIALIZED VIEW pairs AS SELECT max(a.n - b.n) FROM number a CROSS JOIN number b"

// headStart lets a statement get under way. A test that loses this race checks less, but still passes.
const headStart = 200 * time.Millisecond

func TestTerminateWaitsForNoClient(t *testing.T) {
	data := t.TempDir()
	s := program.Serve(t, data)
	c := withTally(s)
	addNote(c, 1)
	loadNumbers(c, 200_000)
	c.Must("BEGIN", "INSERT INTO note VALUES (2)")
	blocked, building := s.Connect(), s.Connect().Start(endlessView)
	blocked.Must("BEGIN")
	waiting := blocked.Start("INSERT INTO note VALUES (2)")
	time.Sleep(headStart)
	s.Terminate()
	if err := <-waiting; !program.IsDisconnection(err) {
		t.Errorf("the write that waited for a lock: %v", err)
	}
	if <-building == nil {
		t.Error("the interrupted CREATE was acknowledged")
	}

	c = program.Serve(t, data).Connect()
	c.Expect("SELECT name FROM mr_catalog.views", "tally")
	addNote(c, 2)
}

func TestSecondServerIsRefused(t *testing.T) {
	data := t.TempDir()
	c := withTally(program.Serve(t, data))
	second := program.Launch(t, data)
	if code := second.Wait(); code != 1 || !strings.Contains(second.Log(), "in use") {
		t.Errorf("the second server exited with code %d, saying:\n%s", code, second.Log())
	}
	addNote(c, 1)
}

func TestAppendedRowsShowUp(t *testing.T) {
	folder := t.TempDir()
	write := func(name, lines string) {
		program.Check(t, program.AppendFile(filepath.Join(folder, name), []byte(lines)))
	}
	write("a.jsonl", `{"n": 1}`+"\n")
	c := program.Serve(t, t.TempDir()).Connect()
	c.Must(
		"CREATE SOURCE line (n int) WITH (connector = 'file', path = '"+folder+"') FORMAT PLAIN ENCODE JSON",
		"CREATE MATERIALIZED VIEW lines AS SELECT n FROM line",
	)
	c.Expect("SELECT * FROM lines", "1")
	write("a.jsonl", `{"n": 2}`+"\n")
	c.Await("SELECT * FROM lines", "1", "2")
	write("b.jsonl", `{"n": 3}`+"\n")
	c.Await("SELECT * FROM lines", "1", "2", "3")
}

func TestCancelCreate(t *testing.T) {
	const queryCanceled = "57014"
	data := t.TempDir()
	s := program.Serve(t, data)
	c, creator := withTally(s), s.Connect()
	loadNumbers(c, 200_000)
	building := creator.Start(endlessView)
	time.Sleep(headStart)
	writing := c.Start("INSERT INTO note VALUES (1)")
	if err := cancel(creator, building); program.SQLState(err) != queryCanceled {
		t.Fatalf("the CREATE ended with %v", err)
	}
	program.Check(t, <-writing)
	addNote(c, 2)
	creator.Expect("SELECT name FROM mr_catalog.views WHERE state <> 'building'", "tally")
	// A view left running would keep this write waiting, and its input from being dropped.
	creator.Must("UPDATE number SET n = -1 - n", "DROP TABLE number")
	creator.Must("CREATE MATERIALIZED VIEW pairs AS SELECT count(*) FROM note a CROSS JOIN note b")

	s.Kill()
	c = program.Serve(t, data).Connect()
	addNote(c, 3)
	c.Expect("SELECT * FROM pairs", "9")
}

// cancel asks until the statement ends, since a request that overtakes its statement does nothing.
func cancel(c *program.Client, done <-chan error) error {
	for {
		program.Check(c.T, c.Conn.PgConn().CancelRequest(c.T.Context()))
		select {
		case err := <-done:
			return err
		case <-time.After(5 * time.Second):
		}
	}
}

func TestViewsStayFreshDuringBackfill(t *testing.T) {
	const numbers = 300_000
	s := program.Serve(t, t.TempDir(), "--workers", "1")
	c := withTally(s)
	loadNumbers(c, numbers)
	// A write or two may get in before a back-fill begins, and one waits for its end. A slow disk can leave no more.
	for notes, during, tries := 0, 0, 0; during < 5; notes, tries = notes+during, tries+1 {
		if tries == 5 {
			t.Fatal("the back-fill held up the writes")
		}
		c.Must("DROP MATERIALIZED VIEW IF EXISTS spread")
		building := s.Connect().Start(`CREATE MATERIALIZED VIEW spread AS
			SELECT count(DISTINCT a.n), max(b.n) FROM number a JOIN number b ON a.n = b.n`)
		for during = 0; len(building) == 0; during++ {
			addNote(c, notes+during+1)
		}
		program.Check(t, <-building)
	}
	c.Expect("SELECT * FROM spread", program.Row(numbers, numbers-1))
}
