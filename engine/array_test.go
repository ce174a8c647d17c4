package engine_test

import (
	"fmt"
	"testing"
)

func TestArrayParameters(t *testing.T) {
	session := open(t, 1).client("").session
	for sql, want := range map[string]string{
		"SELECT 1::int8 = ANY ($1)":          "[bigint[]]",
		"SELECT $1 < ALL (ARRAY[1.5])":       "[numeric]",
		"SELECT (ARRAY[1, $1])[$2:] || $3":   "[integer integer integer[]]",
		"SELECT (1, true) IN (($1, $2))":     "[integer boolean]",
		"SELECT ARRAY[$1, $2]::date[] && $3": "[date date date[]]",
	} {
		statements, err := session.Parse(sql)
		if err != nil {
			t.Fatal(err)
		}
		if p, err := session.Prepare(statements[0], nil, true); err != nil {
			t.Errorf("%s: %v", sql, err)
		} else if got := fmt.Sprintf("%v", p.Parameters); got != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
}
