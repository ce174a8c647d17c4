package tests

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// withTally connects, and creates a table and a view that counts its rows.
func withTally(s *server) *client {
	c := s.connect()
	c.must("CREATE TABLE note (id int PRIMARY KEY)", "CREATE MATERIALIZED VIEW tally AS SELECT count(*) FROM note")
	return c
}

// addNote writes the nth note, which must be in the view when the write returns.
func addNote(c *client, n int) {
	c.t.Helper()
	c.must(fmt.Sprintf("INSERT INTO note VALUES (%d)", n))
	c.expect("SELECT * FROM tally", row(n))
}

func loadNumbers(c *client, n int) {
	c.must("CREATE TABLE number (n int PRIMARY KEY)")
	c.load("number", []string{"n"}, n, func(i int) []any { return []any{i} })
}

// endlessView would take hours to build from 200,000 numbers.
const endlessView = "CREATE MATERIALIZED VIEW pairs AS SELECT max(a.n - b.n) FROM number a CROSS JOIN number b"

// headStart lets a statement get under way. A test that loses this race checks less, but still passes.
const headStart = 200 * time.Millisecond

func TestTerminateWaitsForNoClient(t *testing.T) {
	data := t.TempDir()
	s := serve(t, data)
	c := withTally(s)
	addNote(c, 1)
	loadNumbers(c, 200_000)
	c.must("BEGIN", "INSERT INTO note VALUES (2)")
	blocked, building := s.connect(), s.connect().start(endlessView)
	blocked.must("BEGIN")
	waiting := blocked.start("INSERT INTO note VALUES (2)")
	time.Sleep(headStart)
	s.terminate()
	if err := <-waiting; !isDisconnection(err) {
		t.Errorf("the write that waited for a lock: %v", err)
	}
	if <-building == nil {
		t.Error("the interrupted CREATE was acknowledged")
	}

	c = serve(t, data).connect()
	c.expect("SELECT name FROM mr_catalog.views", "tally")
	addNote(c, 2)
}

func TestSecondServerIsRefused(t *testing.T) {
	data := t.TempDir()
	c := withTally(serve(t, data))
	second := launch(t, data)
	if code := second.wait(); code != 1 || !strings.Contains(second.log.String(), "in use") {
		t.Errorf("the second server exited with code %d, saying:\n%s", code, &second.log)
	}
	addNote(c, 1)
}

func TestAppendedRowsShowUp(t *testing.T) {
	folder := t.TempDir()
	write := func(name, lines string) { check(t, appendFile(filepath.Join(folder, name), []byte(lines))) }
	write("a.jsonl", `{"n": 1}`+"\n")
	c := serve(t, t.TempDir()).connect()
	c.must(
		"CREATE SOURCE line (n int) WITH (connector = 'file', path = '"+folder+"') FORMAT PLAIN ENCODE JSON",
		"CREATE MATERIALIZED VIEW lines AS SELECT n FROM line",
	)
	c.expect("SELECT * FROM lines", "1")
	write("a.jsonl", `{"n": 2}`+"\n")
	c.await("SELECT * FROM lines", "1", "2")
	write("b.jsonl", `{"n": 3}`+"\n")
	c.await("SELECT * FROM lines", "1", "2", "3")
}

func TestCancelCreate(t *testing.T) {
	const queryCanceled = "57014"
	data := t.TempDir()
	s := serve(t, data)
	c, creator := withTally(s), s.connect()
	loadNumbers(c, 200_000)
	building := creator.start(endlessView)
	time.Sleep(headStart)
	writing := c.start("INSERT INTO note VALUES (1)")
	if err := cancel(creator, building); sqlState(err) != queryCanceled {
		t.Fatalf("the CREATE ended with %v", err)
	}
	check(t, <-writing)
	addNote(c, 2)
	creator.expect("SELECT name FROM mr_catalog.views", "tally")
	// A view left running would keep this write waiting, and its input from being dropped.
	creator.must("UPDATE number SET n = -1 - n", "DROP TABLE number")
	creator.must("CREATE MATERIALIZED VIEW pairs AS SELECT count(*) FROM note a CROSS JOIN note b")

	s.kill()
	c = serve(t, data).connect()
	addNote(c, 3)
	c.expect("SELECT * FROM pairs", "9")
}

// cancel asks until the statement ends, since a request that overtakes its statement does nothing.
func cancel(c *client, done <-chan error) error {
	for {
		check(c.t, c.conn.PgConn().CancelRequest(c.t.Context()))
		select {
		case err := <-done:
			return err
		case <-time.After(5 * time.Second):
		}
	}
}

func TestViewsStayFreshDuringBackfill(t *testing.T) {
	const numbers = 300_000
	s := serve(t, t.TempDir(), "--workers", "1")
	c := withTally(s)
	loadNumbers(c, numbers)
	building := s.connect().start(`CREATE MATERIALIZED VIEW spread AS
		SELECT count(DISTINCT a.n), max(b.n) FROM number a JOIN number b ON a.n = b.n`)
	notes := 0
	for ; len(building) == 0; notes++ {
		addNote(c, notes+1)
	}
	check(t, <-building)
	// A write or two may get in before the back-fill begins, and one waits for its end.
	if t.Logf("%d writes during the back-fill", notes); notes < 5 {
		t.Error("the back-fill held up the writes")
	}
	c.expect("SELECT * FROM spread", row(numbers, numbers-1))
}
