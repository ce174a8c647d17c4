package wire

import (
	"fmt"
	"testing"
)

func TestOriginsOfColumns(t *testing.T) {
	c := serve(t).connect()
	c.exec("CREATE TABLE a (id int PRIMARY KEY, name varchar); CREATE TABLE b (x int, y int)")
	for sql, want := range map[string]string{
		"SELECT name AS n, id, id + 1, name::text FROM a ORDER BY 3":      "a.2 a.1 -.0 -.0 ",
		"SELECT * FROM a LEFT JOIN (SELECT y FROM b LIMIT 1) s ON y = id": "a.1 a.2 b.2 ",
		"SELECT y, count(*) FROM b GROUP BY y":                            "b.2 -.0 ",
		"SELECT x FROM b UNION ALL SELECT id FROM a":                      "-.0 ",
	} {
		described, err := c.PgConn().Prepare(t.Context(), "", sql, nil)
		check(t, err)
		var got string
		for _, f := range described.Fields {
			var table string
			check(t, c.QueryRow(t.Context(), "SELECT $1::oid::regclass::text", f.TableOID).Scan(&table))
			got += fmt.Sprintf("%s.%d ", table, f.TableAttributeNumber)
		}
		equal(t, got, want)
	}
}
