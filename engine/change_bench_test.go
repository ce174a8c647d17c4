package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// BenchmarkOneRowChange times a durable UPDATE of one random row under a view, with tables of two sizes.
// The cost should follow the change, not the table. The store is opened anew first, so no state is cached.
func BenchmarkOneRowChange(b *testing.B) {
	views := []struct{ name, query string }{
		{"join", "SELECT a.id, a.v, b.v AS partner FROM t a JOIN t b ON b.id = a.partner"},
		{"min", "SELECT min(v) FROM t"},
		{"topN", "SELECT id, v FROM t ORDER BY v LIMIT 10"},
		{"lag", "SELECT id, lag(v) OVER (ORDER BY id) FROM t"},
	}
	for _, view := range views {
		for _, rows := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/rows=%d", view.name, rows), func(b *testing.B) {
				random := rand.New(rand.NewPCG(1, 1))
				db := open(b, 2)
				db.options.Memory = 2 << 30
				db.restart()
				var data strings.Builder
				for id := range rows {
					fmt.Fprintf(&data, "%d\t%d\t%d\n", id, random.IntN(rows), random.IntN(rows))
				}
				db.client("").copyIn = data.String()
				db.client("").must(`CREATE TABLE t (id int PRIMARY KEY, partner int, v int); COPY t FROM STDIN;
					CREATE MATERIALIZED VIEW v AS %s`, view.query)
				db.restart()
				c, id := db.client(""), 0
				for i := 0; b.Loop(); i++ {
					// Each row first becomes the least and then leaves that place, so that every view changes.
					value := random.IntN(rows)
					if i%2 == 0 {
						id, value = random.IntN(rows), -1
					}
					c.must("UPDATE t SET v = %d WHERE id = %d", value, id)
				}
			})
		}
	}
}
