package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

func TestViewsCreatedTogetherSeeEveryRow(t *testing.T) {
	const rows = 30000
	c := open(t, 3).client("")
	var data strings.Builder
	for id := range rows {
		fmt.Fprintln(&data, id)
	}
	c.copyIn = data.String()
	c.must(`CREATE TABLE t (id int PRIMARY KEY); COPY t FROM STDIN;
		BEGIN;
		CREATE MATERIALIZED VIEW a AS SELECT id FROM t;
		CREATE MATERIALIZED VIEW b AS SELECT a.id %% 7 AS n FROM a JOIN t USING (id);
		CREATE MATERIALIZED VIEW c AS SELECT count(*) FROM b;
		COMMIT`)
	if got, want := c.must("TABLE c; DELETE FROM t; TABLE c"), fmt.Sprint(rows, "\n0\n"); got != want {
		t.Errorf("the counts are %q, want %q", got, want)
	}
}

// Each subquery is an outer join. If their passing changes did not cancel, these would take 3^40 steps.
func TestManySubqueriesInOneView(t *testing.T) {
	var terms []string
	for i := range 40 {
		terms = append(terms, fmt.Sprintf("(SELECT count(*) FROM t b WHERE b.id = a.id + %d)", i))
	}
	c := open(t, 2).client("")
	c.must(`CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3);
		CREATE MATERIALIZED VIEW v AS SELECT sum(%s) FROM t a`, strings.Join(terms, " + "))
	if got, want := c.must("TABLE v; INSERT INTO t VALUES (4); TABLE v"), "6\n10\n"; got != want {
		t.Errorf("the sums are %q, want %q", got, want)
	}
}

func TestViewsShowTheirBackfill(t *testing.T) {
	db := open(t, 2)
	c := db.client("")
	c.must(`CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 20000);
		CREATE MATERIALIZED VIEW old AS SELECT id %% 2 AS n FROM t`)
	const status = "SELECT name, state, rows FROM mr_catalog.views WHERE backfill_rows > 0"
	for name, want := range map[string]string{"old": "old|running|20000\n", "fresh": "fresh|building|NULL\n"} {
		ctx, cancel := context.WithCancel(t.Context())
		builder, done := db.client("builder"), make(chan struct{})
		go func() {
			defer close(done)
			// It would take hours.
			_, _ = builder.run(ctx, "CREATE OR REPLACE MATERIALIZED VIEW "+name+
				" AS SELECT sum(a.id + b.id + c.id) FROM t a, t b, t c")
		}()
		var got string
		for got == "" {
			got = c.must("%s AND name = '%s'", status, name)
		}
		cancel()
		if <-done; got != want {
			t.Errorf("the view is shown as %q, want %q", got, want)
		}
	}
}
