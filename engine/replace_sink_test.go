package engine_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// versionsOfSink all have the columns k and m, and no key that could go.
var versionsOfSink = []string{
	"SELECT k, n AS m FROM v",
	"SELECT k, n AS m, k + n AS more FROM v WHERE n > 2",
	"SELECT k % 2 AS k, m FROM (SELECT k, max(n) AS m FROM v GROUP BY k) most",
	"SELECT 0 AS zero, v.k, t.n AS m FROM v JOIN t USING (k)",
}

// TestReplacedSinksAddUp replaces a sink and the view under it at random, while it is paused or not.
func TestReplacedSinksAddUp(t *testing.T) {
	db, random, folder := open(t, 3), rand.New(rand.NewPCG(9, 10)), t.TempDir()
	c, version := db.client(""), versionsOfSink[0]
	views := []string{"SELECT k, n FROM log", "SELECT k, n FROM log WHERE n > 3", "SELECT n, k FROM t WHERE k < 3"}
	const replace = "CREATE OR REPLACE SINK s AS %s WITH (connector = 'file', path = '%s') FORMAT DEBEZIUM ENCODE JSON;"
	c.must(`CREATE TABLE t (k int, n int); CREATE TABLE log (k int, n int) APPEND ONLY;
		CREATE MATERIALIZED VIEW v AS %s;`+replace, views[0], version, folder)
	for step := range 40 {
		statements := ""
		for range 1 + random.IntN(4) {
			switch random.IntN(5) {
			case 0:
				version = versionsOfSink[random.IntN(len(versionsOfSink))]
				statements += fmt.Sprintf(replace, version, folder)
			case 1:
				statements += "CREATE OR REPLACE MATERIALIZED VIEW v AS " + views[random.IntN(len(views))] + ";"
			case 2:
				statements += "ALTER SINK s PAUSE;"
			default:
				statements += fmt.Sprintf(`DELETE FROM t WHERE n = %d; INSERT INTO t VALUES (%d, %d);
					INSERT INTO log VALUES (%[2]d, %[1]d);`,
					random.IntN(9), random.IntN(4), random.IntN(9))
			}
		}
		if c.must("BEGIN; %s COMMIT", statements); step%7 == 0 {
			db.options.Workers = 1 + random.IntN(3)
			db.restart()
			c = db.client("")
		}
		if step%2 == 0 {
			continue
		}
		c.must("ALTER SINK s RESUME")
		c.must("FLUSH")
		want := c.must("SELECT k, m, count(*) FROM (%s) q GROUP BY 1, 2 ORDER BY 1, 2", version)
		if got := sumOfChanges(t, folder); got != want {
			t.Fatalf("after %s\nthe changes add up to\n%sand not\n%s", statements, got, want)
		}
	}
}

func sumOfChanges(t *testing.T, folder string) (rows string) {
	type row struct{ K, M int }
	counts := map[string]int{}
	files, _ := filepath.Glob(filepath.Join(folder, "*.jsonl"))
	for _, file := range files {
		data, err := os.ReadFile(file)
		for line := range strings.Lines(string(data)) {
			var change struct{ Before, After *row }
			if err == nil {
				err = json.Unmarshal([]byte(line), &change)
			}
			for weight, r := range map[int]*row{-1: change.Before, 1: change.After} {
				if r != nil {
					counts[fmt.Sprintf("%d|%d", r.K, r.M)] += weight
				}
			}
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, r := range slices.Sorted(maps.Keys(counts)) {
		if counts[r] != 0 {
			rows += fmt.Sprintf("%s|%d\n", r, counts[r])
		}
	}
	return rows
}
