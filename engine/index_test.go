package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// generator makes SQL over the columns id, a, b and c. Their values are few, so that ties are many.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) value() string { return g.pick("NULL", "-1", "0", "1", "1", "2", "3", "300") }

func (g generator) list(most int, separator string, item func() string) string {
	items := make([]string, 1+g.IntN(most))
	for i := range items {
		items[i] = item()
	}
	return strings.Join(items, separator)
}

func (g generator) key() string {
	return g.pick("id", "a", "a", "b", "c") + g.pick("", " DESC") + g.pick("", "", " NULLS FIRST", " NULLS LAST")
}

func (g generator) condition() string {
	column := g.pick("id", "a", "b", "c")
	return g.pick(
		column+g.pick(" = ", " = ", " < ", " >= ")+g.value(),
		column+" IN ("+g.list(3, ", ", g.value)+")",
		g.pick(column+" IS NULL", column+" BETWEEN 0 AND 2"),
		"true",
	)
}

func (g generator) change(firstID int) string {
	row := func() string {
		firstID++
		return fmt.Sprintf("(%d, %s, %s, %s)", firstID, g.value(), g.value(), g.value())
	}
	return fmt.Sprintf("INSERT INTO @ VALUES %s; UPDATE @ SET a = %s WHERE %s AND b = 1; DELETE FROM @ WHERE %s AND c = 0",
		g.list(100, ", ", row), g.value(), g.condition(), g.condition())
}

// TestIndexesChangeNoAnswer keeps the same rows with indexes and without, in a table and in a view with no key.
func TestIndexesChangeNoAnswer(t *testing.T) {
	c, g := open(t, 2).client(""), generator{rand.New(rand.NewPCG(1, 2))}
	both := func(sql string) {
		t.Helper()
		got, want := c.must("%s", strings.ReplaceAll(sql, "@", "indexed")), c.must("%s", strings.ReplaceAll(sql, "@", "plain"))
		if got != want {
			t.Fatalf("%s\nwith indexes:\n%swithout:\n%s", sql, got, want)
		}
	}
	c.must("CREATE TABLE indexed (id int PRIMARY KEY, a int, b numeric, c float8)")
	c.must("CREATE TABLE plain (id int, a int, b numeric, c float8)")
	both("CREATE MATERIALIZED VIEW @_bag AS SELECT id % 2 AS id, a, b, c FROM @")
	for round := range 12 {
		c.must("BEGIN")
		c.must("CREATE INDEX ON indexed%s (%s)", g.pick("", "_bag"), g.list(3, ", ", g.key))
		both(g.change(100 * round))
		for query := range 80 {
			if query == 30 {
				c.must("COMMIT")
			}
			both(fmt.Sprintf("SELECT * FROM @%s WHERE %s ORDER BY %s LIMIT %d OFFSET %d",
				g.pick("", "_bag"), g.list(2, " AND ", g.condition), g.list(3, ", ", g.key), g.IntN(40), g.IntN(3)))
		}
	}
}

// concurrently runs a function in each of several sessions.
func concurrently(db *database, sessions int, run func(c *client, g generator)) {
	var group sync.WaitGroup
	for i := range sessions {
		c := db.client(fmt.Sprint("session ", i))
		group.Go(func() { run(c, generator{rand.New(rand.NewPCG(uint64(i), 0))}) })
	}
	group.Wait()
}

func TestUpsertsNeitherFailNorLoseCounts(t *testing.T) {
	const sessions, each = 6, 60
	db := open(t, 2)
	db.client("").must("CREATE TABLE counter (id int PRIMARY KEY, name int UNIQUE, n int)")
	concurrently(db, sessions, func(c *client, g generator) {
		for i := range each {
			sql := fmt.Sprintf(`INSERT INTO counter VALUES (%d, %[1]d, 1) ON CONFLICT (%s) DO UPDATE SET n = counter.n + 1;
				UPDATE counter SET n = n + 1 WHERE name = %[1]d`, i/3, g.pick("id", "name"))
			if transcript, err := c.run(t.Context(), sql); err != nil {
				t.Error(transcript)
			}
		}
	})
	if got := db.client("").must("SELECT sum(n) FROM counter"); got != fmt.Sprintln(2*sessions*each) {
		t.Errorf("the counts add up to %s", got)
	}
}

func TestUniqueIndexHoldsFromItsCreation(t *testing.T) {
	const create = "CREATE UNIQUE INDEX u ON t (a)"
	db := open(t, 2)
	db.client("").must("CREATE TABLE t (a int)")
	concurrently(db, 5, func(c *client, g generator) {
		for range 80 {
			sql := g.pick("INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (1)", "DELETE FROM t", "TRUNCATE t", create)
			switch transcript, err := c.run(t.Context(), sql); {
			case err == nil && sql == create:
				if count, _ := c.run(t.Context(), "SELECT count(*) FROM t; DROP INDEX u"); count != "0\n" && count != "1\n" {
					t.Errorf("rows under a unique index: %s", count)
				}
			case pgerr.Is(err, pgerr.DeadlockDetected) && sql != "DELETE FROM t":
				t.Errorf("%s: %s", sql, transcript)
			}
		}
	})
}

func BenchmarkIndex(b *testing.B) {
	c := open(b, 1).client("")
	c.must("CREATE TABLE t (id int PRIMARY KEY, a int UNIQUE); INSERT INTO t VALUES (0, 0)")
	for size := 1; size < 100_000; size *= 2 {
		c.must("INSERT INTO t SELECT id + %d, a - %[1]d FROM t", size)
	}
	for _, query := range []struct{ name, sql string }{
		{"lookup", "SELECT id FROM t WHERE a = -777"},
		{"first", "SELECT id FROM t ORDER BY a LIMIT 10"},
		{"last", "SELECT id FROM t ORDER BY a DESC LIMIT 10"},
		{"skip", "INSERT INTO t VALUES (-1, -777) ON CONFLICT DO NOTHING"},
	} {
		b.Run(query.name, func(b *testing.B) {
			for b.Loop() {
				c.must("%s", query.sql)
			}
		})
	}
}
