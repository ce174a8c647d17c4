package main

import (
	"strings"
	"testing"
)

func TestCheckReadsFilesAsTheyAreSaved(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "m/1.sql", "\ufeff-- +goose Up\r\nCREATE TABLE t (a int)\r\n-- +goose Down\r\nDROP TABLE t")
	write(t, "m/2.sql", "\ufeffSELECT b FROM t;\r\nSELECT a\r\nFROM\r\n\r\n")
	write(t, "m/3.sql", "\xff\xfeS\x00;\x00")
	want := `|3 errors and 0 warnings in 3 files|
m/2.sql:1:8: ERROR: column "b" does not exist (42703)
    SELECT b FROM t;
           ^
`
	got := shell(t, strings.Fields("millrace check m"), "")
	contains(t, got, want)
	contains(t, got, "m/2.sql:3:5: ERROR: syntax error at end of input (42601)\n    FROM\n        ^\n")
	contains(t, got, "m/3.sql:1:1: ERROR: the file is in UTF-16")
}
