package tests

import (
	"testing"

	"github.com/millrace-db/millrace/tests/program"
)

func TestTemporaryTablesGoWithTheirSession(t *testing.T) {
	const schemas = "SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'pg_temp%'"
	data := t.TempDir()
	server := program.Serve(t, data)
	staying, leaving := server.Connect(), server.Connect()
	for _, c := range []*program.Client{staying, leaving} {
		c.Must("CREATE TEMP TABLE scratch AS SELECT 1 AS n")
	}
	staying.Expect(schemas, "2")
	program.Check(t, leaving.Conn.Close(t.Context()))
	staying.Await(schemas, "1")
	staying.Expect("TABLE scratch", "1")

	server.Kill()
	program.Serve(t, data).Connect().Expect(schemas, "0")
}
