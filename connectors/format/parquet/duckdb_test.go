package parquet

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// duckdb runs the real program in a folder, and returns its lines.
func duckdb(t *testing.T, folder, sql string) []string {
	t.Helper()
	if _, err := exec.LookPath("duckdb"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("duckdb is not installed")
	}
	command := exec.CommandContext(t.Context(), "duckdb", "-no-init", "-list", "-noheader", "-c", sql)
	command.Dir = folder
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
}

func writtenByDuckDB(t *testing.T, query, options string) []byte {
	folder := t.TempDir()
	duckdb(t, folder, fmt.Sprintf("COPY (%s) TO 'f.parquet' (FORMAT parquet%s)", query, options))
	data, err := os.ReadFile(filepath.Join(folder, "f.parquet"))
	check(t, err)
	return data
}

func TestReadsEveryTypeOfDuckDB(t *testing.T) {
	cases := [][3]string{
		{"true", "boolean", "t"},
		{"(-128)::tinyint", "smallint", "-128"},
		{"255::utinyint", "smallint", "255"},
		{"65535::usmallint", "integer", "65535"},
		{"4294967295::uinteger", "bigint", "4294967295"},
		{"18446744073709551615::ubigint", "numeric(20,0)", "18446744073709551615"},
		{"1.5::float", "real", "1.5"},
		{"'nan'::double", "double precision", "NaN"},
		{"-1.25::decimal(4,2)", "numeric(4,2)", "-1.25"},
		{"-1.25::decimal(18,3)", "numeric(18,3)", "-1.250"},
		{"-12345678901234567890123.5::decimal(38,1)", "numeric(38,1)", "-12345678901234567890123.5"},
		{"'é'", "text", "é"},
		{"'b'::enum('a', 'b')", "text", "b"},
		{`'\xFF'::blob`, "bytea", `\xff`},
		{"'f0010203-0405-0607-0809-0a0b0c0d0e0f'::uuid", "uuid", "f0010203-0405-0607-0809-0a0b0c0d0e0f"},
		{`'{"b":1,"a":2}'::json`, "jsonb", `{"a": 2, "b": 1}`},
		{"date '1969-12-31'", "date", "1969-12-31"},
		{"date '-infinity'", "date", "-infinity"},
		{"time '01:02:03.000004'", "time without time zone", "01:02:03.000004"},
		{"'2024-01-02 03:04:05.006'::timestamp_ms", "timestamp without time zone", "2024-01-02 03:04:05.006"},
		{"'2024-01-02 03:04:05.000000999'::timestamp_ns", "timestamp without time zone", "2024-01-02 03:04:05"},
		{"timestamp '-infinity'", "timestamp without time zone", "-infinity"},
		{"timestamptz '2024-01-02 03:00:00+01'", "timestamp with time zone", "2024-01-02 02:00:00+00"},
		{"interval '14 months 2 days 3.5 seconds'", "interval", "1 year 2 mons 2 days 00:00:03.5"},
		{"[1, NULL]", "integer[]", "{1,NULL}"},
		{"[]::varchar[]", "text[]", "{}"},
		{"[[1], [], NULL, [2, 3]]", "jsonb", "[[1], [], null, [2, 3]]"},
		{"map {1: ['x'], 2: NULL}", "jsonb", `{"1": ["x"], "2": null}`},
		{"[{a: 1.50, b: {c: date '2024-01-02'}}, NULL, {a: NULL, b: NULL}]", "jsonb", `[{"a": 1.50, "b": {"c": "2024-01-02"}}, null, {"a": null, "b": null}]`},
	}
	var list []string
	var want string
	for i, c := range cases {
		list, want = append(list, fmt.Sprintf(`CASE WHEN range = 1 THEN %s END AS "Column%d"`, c[0], i)), want+"|"+c[2]
	}
	data := writtenByDuckDB(t, "SELECT "+strings.Join(list, ", ")+" FROM range(3)", "")
	columns, err := describe(connectors.Format{}, section(data), "")
	check(t, err)
	for i, c := range columns {
		if c.Name != fmt.Sprint("column", i) || c.Type.String() != cases[i][1] {
			t.Errorf("%s is %s %s", cases[i][0], c.Name, c.Type)
		}
	}
	nulls := strings.Repeat("|NULL", len(cases))
	if got, err := read(data, 0); err != nil || !slices.Equal(got, []string{nulls, want, nulls}) {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}
}

func TestReadsLayoutsOfDuckDB(t *testing.T) {
	const rows = 13000
	want := make([]string, rows)
	for i := range want {
		want[i] = fmt.Sprintf(`|%d|%d|s%d|%d|{"l": [%s], "n": %d}`, i, i, i, i%7, []string{"", "0", "0, 1"}[i%3], i)
	}
	query := "SELECT i, i::double AS f, 's' || i AS s, (i % 7)::varchar AS few, {n: i, l: range(i % 3)} AS nested FROM range(13000) t(i)"
	for _, options := range []string{"zstd, PARQUET_VERSION v2", "gzip, ROW_GROUP_SIZE 6000", "lz4", "uncompressed"} {
		if got, err := read(writtenByDuckDB(t, query, ", COMPRESSION "+options), 0); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %d rows, %v", options, len(got), err)
		}
	}
	if got, err := read(writtenByDuckDB(t, query+" WHERE false", ""), 0); err != nil || len(got) > 0 {
		t.Errorf("an empty file: %v, %v", got, err)
	}
}

func TestDuckDBReadsEveryType(t *testing.T) {
	cases := []struct {
		of types.Type
		// DuckDB finds the type stored, and a value that equals same.
		value, stored, same string
	}{
		{types.Bool.Type(), "t", "BOOLEAN", "true"},
		{types.Int2.Type(), "-32768", "SMALLINT", "-32768"},
		{types.Int4.Type(), "7", "INTEGER", "7"},
		{types.Int8.Type(), "9007199254740993", "BIGINT", "9007199254740993"},
		{types.Float4.Type(), "NaN", "FLOAT", "'nan'"},
		{types.Float8.Type(), "0.1", "DOUBLE", "0.1"},
		{decimal(12, 2), "-1.5", "DECIMAL(12,2)", "-1.5"},
		{decimal(38, 2), "-123456789012345678901234567890.25", "DECIMAL(38,2)", "-123456789012345678901234567890.25"},
		{decimal(3, -2), "12300", "DECIMAL(5,0)", "12300"},
		{decimal(2, 4), "0.0012", "DECIMAL(4,4)", "0.0012"},
		{types.NumericKind.Type(), "0.33333333333333333333", "VARCHAR", "'0.33333333333333333333'"},
		{types.Text.Type(), "é", "VARCHAR", "'é'"},
		{types.Varchar.Type(), "", "VARCHAR", "''"},
		{types.ByteaKind.Type(), `\x00ff`, "BLOB", `'\x00\xFF'`},
		{types.UUIDKind.Type(), "f0010203-0405-0607-0809-0a0b0c0d0e0f", "UUID", "'f0010203-0405-0607-0809-0a0b0c0d0e0f'"},
		{types.JSONBKind.Type(), `{"a":1}`, "JSON", `'{"a": 1}'`},
		{types.DateKind.Type(), "1969-12-31", "DATE", "'1969-12-31'"},
		{types.DateKind.Type(), "-infinity", "DATE", "'-infinity'"},
		{types.TimeKind.Type(), "24:00", "TIME", "'24:00:00'"},
		{types.TimestampKind.Type(), "2024-01-02 03:04:05.000006", "TIMESTAMP", "'2024-01-02 03:04:05.000006'"},
		{types.TimestampKind.Type(), "-infinity", "TIMESTAMP", "'-infinity'"},
		{types.TimestamptzKind.Type(), "2024-01-02 03:00+01", "TIMESTAMP WITH TIME ZONE", "'2024-01-02 02:00:00+00'"},
		{types.IntervalKind.Type(), "14 mons -2 days -0.000001 s", "VARCHAR", "interval '14 months -2 days -1 microsecond'"},
		{types.Int2.Type().Array(), "{1,NULL}", "SMALLINT[]", "[1, NULL]"},
		{decimal(20, 1).Array(), "{}", "DECIMAL(20,1)[]", "[]"},
	}
	var columns []types.Column
	var vectors []*batch.Vector
	var queries []string
	for i, c := range cases {
		columns, vectors = append(columns, types.Column{Name: fmt.Sprint("c", i), Type: c.of}), append(vectors, parse(t, c.of, "NULL", c.value))
		queries = append(queries, fmt.Sprintf("SELECT typeof(max(c%d)), count(c%[1]d), count(*) FILTER (c%[1]d = %s) FROM 'f.parquet'", i, c.same))
	}
	folder, rows := t.TempDir(), batch.New(2, vectors...)
	data := write(t, "snappy", columns, rows.Take([]int32{0}), rows)
	if got, err := read(data, 1, columns...); err != nil || !slices.Equal(got, spell(rows)) {
		t.Errorf("read back %q, %v\nwant %q", got, err, spell(rows))
	}
	check(t, os.WriteFile(filepath.Join(folder, "f.parquet"), data, 0o600))
	for i, got := range duckdb(t, folder, strings.Join(queries, ";")) {
		if got != cases[i].stored+"|1|1" {
			t.Errorf("%s %s: %s", cases[i].of, cases[i].value, got)
		}
	}
}
