package capture

import "testing"

func TestPostgresColumnsAreInferredWithoutASlot(t *testing.T) {
	p := newPair(t)
	p.up.Must("CREATE TABLE t (id int PRIMARY KEY, price numeric(6, 2)); INSERT INTO t VALUES (1, 2.5)")
	p.down.Expect("SELECT mr_catalog.infer_columns($$"+capturing("t")+"$$)::text",
		`{"columns":[{"name":"id","type":"integer"},{"name":"price","type":"numeric(6,2)"}],"primaryKey":["id"],`+
			`"formatOptions":{},"sample":[["1","2.50"]],"notes":[]}`)
	p.up.Expect(held, "0|0")
}
