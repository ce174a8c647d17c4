package engine_test

import (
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
