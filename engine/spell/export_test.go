package spell

import (
	"encoding/json"
	"testing"

	"github.com/millrace-db/millrace/sql/parser"
)

func TestOptionProps(t *testing.T) {
	statements, err := parser.Parse(`CREATE SINK k FROM t WITH (connection = ops."K", after = j, a = SECRET ops.s,
		b = '1', c = -1.5, d = .5, e = null, f = true, g = "1") FORMAT UPSERT ENCODE JSON`)
	if err != nil {
		t.Fatal(err)
	}
	got, _ := json.Marshal(optionProps(statements[0].Node))
	const want = `{"connection":"ops.\"K\"","options":{"a":{"secret":"ops.s"},"b":"1","c":-1.5,"d":".5","e":"null",` +
		`"f":true,"g":"1"},"format":{"envelope":"upsert","encoding":"json"}}`
	if string(got) != want {
		t.Errorf("got %s", got)
	}
}
