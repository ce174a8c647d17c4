package engine_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// changes fetches what a cursor has ready, and returns the last epoch and the rows without theirs. Those of one epoch
// and sign are sorted.
func (c *client) changes(cursor string) (epoch int, rows []string) {
	c.t.Helper()
	start, lastGroup := 0, ""
	for line := range strings.Lines(c.must("FETCH ALL %s WITH (timeout = '0s')", cursor)) {
		number, row, _ := strings.Cut(strings.TrimSpace(line), "|")
		if group := number + row[:1]; group != lastGroup {
			start, lastGroup = len(rows), group
		}
		epoch, _ = strconv.Atoi(number)
		rows = append(rows, row)
		slices.Sort(rows[start:])
	}
	return epoch, rows
}

func (c *client) expectChanges(cursor string, want ...string) (epoch int) {
	c.t.Helper()
	epoch, got := c.changes(cursor)
	if !slices.Equal(got, want) {
		c.t.Fatalf("cursor %s gave %q, want %q", cursor, got, want)
	}
	return epoch
}

func (c *client) expectCode(code pgerr.Code, format string, args ...any) {
	c.t.Helper()
	if transcript, err := c.run(c.t.Context(), fmt.Sprintf(format, args...)); !pgerr.Is(err, code) {
		c.t.Fatalf("%s gave %.300q, want error %s", format, transcript, code)
	}
}

func TestSubscriberGetsSnapshotThenNetChanges(t *testing.T) {
	db := open(t, 3)
	w, s := db.client("writer"), db.client("subscriber")
	w.must(`CREATE TABLE sale (id int PRIMARY KEY, shop text); CREATE TABLE bag (n int);
		CREATE MATERIALIZED VIEW shops AS SELECT shop, count(*) FROM sale GROUP BY shop;
		CREATE MATERIALIZED VIEW top AS SELECT shop FROM sale ORDER BY id DESC LIMIT 1;
		INSERT INTO sale VALUES (1, 'a'), (2, 'a'); INSERT INTO bag VALUES (1), (2)`)
	s.must(`BEGIN; DECLARE c CURSOR FOR SUBSCRIBE shops WITH (progress = true); DECLARE top CURSOR FOR SUBSCRIBE top;
		DECLARE later CURSOR FOR SUBSCRIBE sale WITH (snapshot = false); DECLARE bag CURSOR FOR SUBSCRIBE bag`)
	w.must("UPDATE sale SET shop = 'b' WHERE id = 2")
	s.expectChanges("c", "1|a|2", "0|NULL|NULL", "-1|a|2", "1|a|1", "1|b|1", "0|NULL|NULL")
	s.expectChanges("later", "-1|2|a", "1|2|b")
	s.expectChanges("top", "1|a", "-1|a", "1|b")

	w.must(`BEGIN; INSERT INTO sale VALUES (3, 'c'); DELETE FROM sale WHERE id = 3; UPDATE sale SET shop = shop; COMMIT;
		BEGIN; DELETE FROM sale; ROLLBACK; INSERT INTO sale VALUES (4, 'b'); UPDATE bag SET n = 1`)
	s.expectChanges("later", "1|4|b")
	s.expectChanges("top")
	s.expectChanges("bag", "1|1", "1|2", "-1|2", "1|1")

	w.must("DROP MATERIALIZED VIEW shops")
	s.expectCode(pgerr.UndefinedTable, "FETCH 1 c")
}

func TestSinceResumesWithinRetainedHistory(t *testing.T) {
	db := open(t, 2)
	db.options.Clock = wall.Manual()
	db.restart()
	c := db.client("")
	c.must(`CREATE TABLE t (n int PRIMARY KEY); INSERT INTO t VALUES (1);
		CREATE MATERIALIZED VIEW v WITH (retain_history = '1 hour') AS SELECT n FROM t;
		DECLARE c CURSOR WITH HOLD FOR SUBSCRIBE v`)
	const resume = "DECLARE c CURSOR WITH HOLD FOR SUBSCRIBE v SINCE %d"
	first := c.expectChanges("c", "1|1")
	c.must("INSERT INTO t VALUES (2)")
	second := c.expectChanges("c", "1|2")
	c.must("CLOSE c; SELECT mr_catalog.advance_clock('40 minutes'); DELETE FROM t WHERE n = 1")

	db.options.Workers++
	db.restart()
	c = db.client("")
	c.expectCode(pgerr.SnapshotTooOld, resume, 1)
	c.expectCode(pgerr.InvalidParameterValue, resume, second+1000)
	c.must(resume, first)
	c.expectChanges("c", "1|2", "-1|1")
	c.must("CLOSE c; SELECT mr_catalog.advance_clock('40 minutes')")
	c.expectCode(pgerr.SnapshotTooOld, resume, first)
	c.must("INSERT INTO t VALUES (3)")
	c.expectCode(pgerr.SnapshotTooOld, resume, first)
	c.must(resume, second)
	c.expectChanges("c", "-1|1", "1|3")
}

func TestSharesHoldEachRowOnceAndKeepAKeyTogether(t *testing.T) {
	c := open(t, 2).client("")
	c.must(`CREATE TABLE t (id int PRIMARY KEY, shop int);
		INSERT INTO t SELECT n, n %% 50 FROM generate_series(1, 5000) n`)
	const shares = 3
	for i := range shares {
		c.must(`DECLARE c%d CURSOR WITH HOLD FOR SUBSCRIBE t WITH (key = 'shop', partition = %[1]d, partitions = %d)`,
			i, shares)
	}
	c.must("DELETE FROM t WHERE id > 4000")
	owners, total := map[string]int{}, 0
	for i := range shares {
		_, rows := c.changes(fmt.Sprint("c", i))
		for _, row := range rows {
			shop := row[strings.LastIndexByte(row, '|'):]
			if owner, seen := owners[shop]; seen && owner != i {
				t.Fatalf("shares %d and %d both have %s", owner, i, row)
			}
			owners[shop] = i
		}
		if total += len(rows); len(rows) == 0 {
			t.Errorf("share %d is empty", i)
		}
	}
	if total != 6000 {
		t.Errorf("%d changes, want 6000", total)
	}
}

func TestStalledSubscriberIsCutOffAlone(t *testing.T) {
	c := open(t, 2).client("")
	c.must(`CREATE TABLE t (s text); DECLARE stalled CURSOR WITH HOLD FOR SUBSCRIBE t WITH (max_backlog = '100KB');
		DECLARE reading CURSOR WITH HOLD FOR SUBSCRIBE t WITH (max_backlog = '100KB')`)
	for round := range 20 {
		c.must("INSERT INTO t SELECT md5(%d || ' ' || n) FROM generate_series(1, 500) n", round)
		if _, rows := c.changes("reading"); len(rows) != 500 {
			t.Fatalf("%d rows in round %d, want 500", len(rows), round)
		}
	}
	c.expectCode(pgerr.ConfigurationLimitExceeded, "FETCH 1 stalled")
}
