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
	want := `|3 errors and 0 warnings in 3 files, read as goose migrations|
m/2.sql:1:8: ERROR: column "b" does not exist (42703)
    SELECT b FROM t;
           ^
`
	got := shell(t, strings.Fields("millrace check m"), "")
	contains(t, got, want)
	contains(t, got, "m/2.sql:3:5: ERROR: syntax error at end of input (42601)\n    FROM\n        ^\n")
	contains(t, got, "m/3.sql:1:1: ERROR: the file is in UTF-16")
}

func TestCheckFollowsEachTool(t *testing.T) {
	const create, alter, read = "CREATE TABLE t (a int);", "ALTER TABLE t ADD b int;", "CREATE VIEW v AS SELECT b FROM t;"
	for kind, files := range map[string]map[string]string{
		"Flyway migrations": {
			"z/V1__a.sql": create, "V1.1__b.sql": alter, "U1_1__b.sql": "ALTER TABLE t DROP b",
			"V1.10__c.sql": "SELECT c FROM t", "V1_2__c.sql": "ALTER TABLE t ADD c int", "R__v.sql": read,
		},
		"Prisma migrations": {"0_a/migration.sql": create, "20240101_b/migration.sql": alter + read},
		"Diesel migrations": {"1_a/up.sql": create, "1_a/down.sql": "DROP TABLE t", "2_b/up.sql": alter},
		"dbmate migrations": {
			"1_a.sql": "-- migrate:up\r\n" + create + "\r\n-- migrate:down\r\nDROP TABLE t",
			"2_b.sql": "-- migrate:up transaction:false\nCREATE INDEX CONCURRENTLY ON t (a);\n-- migrate:down\n",
		},
		"numbered migrations": {"2.sql": create, "10.sql": alter},
		"declarations":        {"a.sql": "CREATE VIEW v AS SELECT a FROM t", "b.sql": create},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Chdir(t.TempDir())
			for name, sql := range files {
				write(t, "m/"+name, sql)
			}
			want := "|0 errors and 0 warnings in " + plural(len(files), "file") + ", read as " + kind + "|"
			contains(t, shell(t, strings.Fields("millrace check m"), ""), want)
			write(t, "m.slt", "include m\n\nstatement ok\nSELECT a FROM t\n")
			contains(t, shell(t, strings.Fields("millrace test m.slt"), ""), "1 file passed, 0 failed")
		})
	}
}

func TestCheckKnowsWhatACommitDoes(t *testing.T) {
	t.Chdir(t.TempDir())
	const scratch = "CREATE TEMP TABLE s (a int) ON COMMIT DROP; INSERT INTO s VALUES (1);\n"
	write(t, "m/1.up.sql", scratch+"CREATE TYPE e AS ENUM ('a'); CREATE TABLE y (x e DEFAULT 'a')")
	write(t, "m/2.up.sql", scratch+"ALTER TYPE e ADD VALUE 'b'; ALTER TYPE e ADD VALUE 'c' AFTER 'b'; SELECT 'a'::e;\n"+
		"CREATE TABLE z (x e DEFAULT 'b');\nINSERT INTO y VALUES ('c');\nSELECT 'd'::e")
	write(t, "m/3.up.sql", scratch+"INSERT INTO y VALUES ('b')")
	got := shell(t, strings.Fields("millrace check m"), "")
	contains(t, got, "|3 errors and 0 warnings")
	contains(t, got, `m/2.up.sql:3:29: ERROR: unsafe use of new value "b" of enum type e (55P04)`)
	contains(t, got, `unsafe use of new value "c"`)
	contains(t, got, `invalid input value for enum e: "d" (22P02)`)
}
