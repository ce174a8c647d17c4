package parser

import "testing"

func TestViewOfSink(t *testing.T) {
	const head, tail = `CREATE MATERIALIZED VIEW a."B" WITH (on_error = 'skip') AS `, " WITH (connector = 'c') FORMAT PLAIN ENCODE JSON"
	for sink, want := range map[string]string{
		`CREATE SINK a."B" FROM s.v -- why` + "\n" + tail:                          "SELECT * FROM s.v",
		`create sink if not exists a."B" as WITH w AS (TABLE v) TABLE w` + tail:    "WITH w AS (TABLE v) TABLE w",
		`CREATE SINK a."B" AS SELECT 1 EMIT ON WINDOW CLOSE` + tail:                "SELECT 1 EMIT ON WINDOW CLOSE",
		`CREATE SINK a."B" FROM v` + tail + " (option = 'x') EMIT ON WINDOW CLOSE": "SELECT * FROM v EMIT ON WINDOW CLOSE",
	} {
		if got := ViewOfSink(sink); got != head+want {
			t.Errorf("%s: got %s", sink, got)
		}
	}
}
