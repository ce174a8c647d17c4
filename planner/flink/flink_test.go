package flink_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors/flink/script"
	"github.com/millrace-db/millrace/planner/flink"
	"github.com/millrace-db/millrace/planner/internal/plantest"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/planner/optimize"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var schema = []string{
	"CREATE TABLE sale (id int PRIMARY KEY, buyer int, amount numeric, weight float8, note text, made timestamptz, doc jsonb)",
	`CREATE TABLE click (who int, page text, extra jsonb, at timestamp, WATERMARK FOR at AS at - INTERVAL '4 seconds') APPEND ONLY`,
	`CREATE TABLE bid (auction bigint, price numeric(8, 2), at timestamp, WATERMARK FOR at AS at - INTERVAL '1 minute') APPEND ONLY`,
}

// readers makes sources of the last two.
var readers = map[string]script.Reader{"click": script.Files, "bid": script.Topic}

// TestTranslate runs the files in testdata. Regenerate them with -rewrite.
// The command translate takes a view's query, and shows its Flink SQL. The command refuse takes one on each line.
func TestTranslate(t *testing.T) {
	names := plantest.Create(t, schema)
	for name := range readers {
		names[name].Kind = catalog.Source
	}
	translate := func(query, zoneName string) string {
		zone, _ := types.LoadZone(zoneName)
		q, err := names.Bind(t, "CREATE MATERIALIZED VIEW v AS "+query, zone)
		if err == nil {
			q, err = optimize.Remote(q, zone)
		}
		if err == nil {
			q, err = flink.Translate(q, zone, func(o *catalog.Object) (script.Reader, string) { return readers[o.Name], "bids" })
		}
		if err != nil {
			return fmt.Sprintf("%s: %v", pgerr.From(err).Code, err)
		}
		return strings.Join(q.Root.(*logical.Remote).Script.Lines(), "\n")
	}
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			zone := time.UTC.String()
			d.MaybeScanArgs(t, "zone", &zone)
			if d.Cmd == "translate" {
				return translate(d.Input, zone)
			}
			var refusals []string
			for query := range strings.Lines(d.Input) {
				if refusals = append(refusals, translate(query, zone)); !strings.HasPrefix(refusals[len(refusals)-1], "0A000") {
					d.Fatalf(t, "%s is not refused: %s", query, refusals[len(refusals)-1])
				}
			}
			return strings.Join(refusals, "\n")
		})
	})
}
