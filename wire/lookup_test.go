package wire

import "testing"

// A lookup by parameters skips its filter, which must not let through what that would have refused.
func TestLookupByParameters(t *testing.T) {
	c := serve(t).connect()
	c.exec(`CREATE TABLE t (a int, b text, n numeric); CREATE INDEX ON t (n);
		CREATE MATERIALIZED VIEW v AS SELECT a, b, count(*) FROM t GROUP BY a, b;
		INSERT INTO t VALUES (1, 'x', 2.50), (1, 'xy', 3), (NULL, 'x', NULL), (2, NULL, 2.5)`)
	c.expect("1", "SELECT count(*) FROM v WHERE a = $1 AND b = $2", 1, "x")
	c.expect("2", "SELECT count(*) FROM v WHERE a = $1", 1)
	c.expect("0", "SELECT count(*) FROM v WHERE a = $1 AND b = $2", nil, "x")
	c.expect("0", "SELECT count(*) FROM v WHERE a = $1 AND a = $2", 1, 2)
	c.expect("0", "SELECT count(*) FROM v WHERE a = $1 AND count = $2", 1, 5)
	c.expect("2", "SELECT count(*) FROM t WHERE n = $1", "2.500")
	c.exec("BEGIN; INSERT INTO t VALUES (1, 'z', 2.5)")
	c.expect("3", "SELECT count(*) FROM v WHERE a = $1", 1)
	c.expect("3", "SELECT count(*) FROM t WHERE n = $1", "2.5")
}
