package optimize_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/millrace-db/millrace/planner/internal/plantest"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/planner/optimize"
)

var schema = []string{
	"CREATE TABLE customer (id int PRIMARY KEY, name text, region text)",
	"CREATE TABLE sale (sale_id int PRIMARY KEY, buyer int, item int, quantity int, amount numeric, tax numeric(6, 2))",
	"CREATE TABLE product (sku int, stock int, weight float8)",
	"CREATE TABLE click (who int, page text, at timestamptz, WATERMARK FOR at AS at) APPEND ONLY",
	"CREATE TABLE payment (payer int, paid numeric, paid_at timestamptz, WATERMARK FOR paid_at AS paid_at) APPEND ONLY",
}

// TestRules runs the file in testdata that is named after each rule. Regenerate them with -rewrite.
// The command opt takes a query or a view through the earlier rules, and shows its plan before and after this one.
func TestRules(t *testing.T) {
	names := plantest.Create(t, schema)
	for i, rule := range optimize.Rules {
		t.Run(rule.Name, func(t *testing.T) {
			datadriven.RunTest(t, filepath.Join("testdata", rule.Name), func(t *testing.T, d *datadriven.TestData) string {
				if d.Cmd != "opt" {
					d.Fatalf(t, "unknown command %s", d.Cmd)
				}
				q, err := names.Bind(t, d.Input, time.UTC)
				if err != nil {
					d.Fatalf(t, "%v", err)
				}
				for _, earlier := range optimize.Rules[:i] {
					q.Root = earlier.Apply(q, time.UTC)
				}
				before := logical.Format(q.Root)
				after := logical.Format(rule.Apply(q, time.UTC))
				if after == before {
					return section("unchanged", before)
				}
				return section("before", before) + section("after", after)
			})
		})
	}
}

func section(title, plan string) string {
	return title + ":\n  " + strings.ReplaceAll(strings.TrimSpace(plan), "\n", "\n  ") + "\n"
}
