package engine_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/planner/physical"
)

func TestExplainAnalyzeCountsWhatEachOperatorDid(t *testing.T) {
	c := open(t, 3).client("")
	c.must(`CREATE TABLE t (k int, n int);
		CREATE MATERIALIZED VIEW v AS SELECT k, max(n) FROM t WHERE n > 40 GROUP BY k;
		CREATE SINK s FROM v WITH (connector = 'blackhole')`)
	c.must("INSERT INTO t SELECT i %% 7, i FROM generate_series(1, 100) i")
	c.must("INSERT INTO t VALUES (0, 1000), (0, 1)")
	for subject, want := range map[string]map[string]int64{
		"MATERIALIZED VIEW v":                   {"Scan": 102, "Filter": 61, "Store": 9},
		"SINK s":                                {"Scan": 9, "Discard": 9},
		"SELECT DISTINCT k FROM t WHERE n > 90": {"Scan": 102, "Filter": 11, "Aggregate": 7},
	} {
		var root physical.Explanation
		if err := json.Unmarshal([]byte(c.must("EXPLAIN (ANALYZE, FORMAT JSON) %s", subject)), &root); err != nil {
			t.Fatal(err)
		}
		for e := &root; len(want) > 0; {
			if rows, listed := want[e.Operator]; listed && e.Usage.Rows != rows {
				t.Errorf("in %s, %s gave %d rows, not %d", subject, e.Operator, e.Usage.Rows, rows)
			}
			if e.Operator == "Aggregate" && e.Usage.Time == 0 || e.Operator == "Store" && e.Usage.StoredBytes == 0 {
				t.Errorf("in %s, %s has %v", subject, e.Operator, e.Usage)
			}
			if delete(want, e.Operator); e.Inputs == nil {
				break
			}
			e = e.Inputs[0]
		}
		if len(want) > 0 {
			t.Errorf("%s lacks %v", subject, want)
		}
	}
	line := regexp.MustCompile(`Aggregate .*\n *\| rows: 9, time: [\d.]+ ms, .*stored: \d+ B`)
	if text := c.must("EXPLAIN ANALYZE MATERIALIZED VIEW v"); !line.MatchString(text) {
		t.Errorf("the text is\n%s", text)
	}
	if refusal, _ := c.run(t.Context(), "EXPLAIN ANALYZE DELETE FROM t"); !strings.Contains(refusal, "0A000") {
		t.Errorf("analyzing a write gives %q", refusal)
	}
}
