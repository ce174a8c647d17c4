package wire

import (
	"bytes"
	"fmt"
	"math/big"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// thousandRows creates the table thousand, in which n goes from 0 to 999.
const thousandRows = `CREATE TABLE thousand (n int);
	INSERT INTO thousand WITH d (n) AS (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))
	SELECT 100 * a.n + 10 * b.n + c.n FROM d a, d b, d c`

var moment = time.Date(1999, 12, 31, 23, 59, 58, 123456000, time.UTC)

type sample struct {
	typ   string
	value any
	text  string
}

// samples has a value of each type, and its text form.
var samples = []sample{
	{"bool", true, "true"},
	{"int2", int16(-32768), "-32768"},
	{"int4", int32(-7), "-7"},
	{"int8", int64(1) << 62, "4611686018427387904"},
	{"float4", float32(1.5), "1.5"},
	{"float8", -0.1, "-0.1"},
	{"numeric", pgtype.Numeric{Int: big.NewInt(-1234567), Exp: -3, Valid: true}, "-1234.567"},
	{"text", "it's é", "it's é"},
	{"varchar", "", ""},
	{"date", moment.Truncate(24 * time.Hour), "1999-12-31"},
	{"timestamp", moment, "1999-12-31 23:59:58.123456"},
	{"timestamptz", moment, "1999-12-31 23:59:58.123456+00"},
	{"interval", pgtype.Interval{Months: 14, Days: 3, Microseconds: 1e6, Valid: true}, "1 year 2 mons 3 days 00:00:01"},
	{"jsonb", `{"b":1,"a":[null]}`, `{"a": [null], "b": 1}`},
}

// declaredSamples are values that pgx can send only when it is told their type.
var declaredSamples = []sample{
	{"time", pgtype.Time{Microseconds: 1500000, Valid: true}, "00:00:01.5"},
	{"bytea", []byte{0, 255}, `\x00ff`},
	{"uuid", [16]byte{0xa0, 15: 1}, "a0000000-0000-0000-0000-000000000001"},
	{"json", `{"b":1,"a":2}`, `{"b":1,"a":2}`},
	{"bpchar", "a ", "a"},
	{"_int4", [][]int32{{1, 2}, {3, 4}}, "{{1,2},{3,4}}"},
	{"_text", []*string{nil, new("a b")}, `{NULL,"a b"}`},
	{"_timestamptz", []time.Time{moment}, `{"1999-12-31 23:59:58.123456+00"}`},
	{"_bytea", [][]byte{{0}, nil}, `{"\\x00",NULL}`},
}

func TestValuesInEveryQueryMode(t *testing.T) {
	f := serve(t)
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		c := f.connect("default_query_exec_mode=" + mode)
		for _, s := range samples {
			asText := fmt.Sprintf("SELECT CAST($1 AS %s)::text", s.typ)
			c.expect(s.text, asText, s.value)
			c.expect("<nil>", asText, nil)
			var returned any
			check(t, c.QueryRow(t.Context(), fmt.Sprintf("SELECT CAST($1 AS %s)", s.typ), s.value).Scan(&returned))
			if s.typ != "jsonb" { // pgx decodes it into a map, which it can encode only when it knows the type.
				c.expect(s.text, asText, returned)
			}
		}
	}
}

// pgx prefers text for some types, so this asks for binary outright.
func TestBinaryValues(t *testing.T) {
	c := serve(t).connect()
	binary := []int16{pgproto3.BinaryFormat}
	for _, s := range slices.Concat(samples, declaredSamples) {
		typ, _ := c.TypeMap().TypeForName(s.typ)
		sent, err := c.TypeMap().Encode(typ.OID, pgproto3.BinaryFormat, s.value, []byte{})
		check(t, err)
		result := c.PgConn().ExecParams(t.Context(), "SELECT $1, $1::text", [][]byte{sent}, []uint32{typ.OID},
			binary, binary).Read()
		check(t, result.Err)
		if s.typ == "jsonb" {
			sent = []byte("\x01" + s.text)
		}
		equal(t, fmt.Sprintf("%q", result.Rows), fmt.Sprintf("[[%q %q]]", sent, s.text))
	}
}

func TestCopyInBinary(t *testing.T) {
	c := serve(t).connect()
	for i, s := range declaredSamples {
		table := fmt.Sprint("t", i)
		c.exec(fmt.Sprintf("CREATE TABLE %s (v %s)", table, s.typ))
		_, err := c.CopyFrom(t.Context(), pgx.Identifier{table}, []string{"v"}, pgx.CopyFromRows([][]any{{s.value}}))
		check(t, err)
		c.expect(s.text, "SELECT v::text FROM "+table)
	}
}

func TestBatchIsOneTransaction(t *testing.T) {
	c := serve(t).connect()
	c.exec("CREATE TABLE t (id int PRIMARY KEY); CREATE MATERIALIZED VIEW total AS SELECT sum(id) FROM t")
	insert := func(ids ...int) error {
		var batch pgx.Batch
		for _, id := range ids {
			batch.Queue("INSERT INTO t VALUES ($1)", id)
		}
		return c.SendBatch(t.Context(), &batch).Close()
	}
	check(t, insert(1, 2, 3))
	hasCode(t, insert(4, 1, 5), pgerr.UniqueViolation)
	c.expect("6", "SELECT * FROM total")
}

func TestCopyBothWays(t *testing.T) {
	const rows = 20000
	c := serve(t).connect()
	c.exec("CREATE TABLE t (id int, name text); CREATE TABLE u (id int, name text)")
	n, err := c.CopyFrom(t.Context(), pgx.Identifier{"t"}, []string{"id", "name"},
		pgx.CopyFromSlice(rows, func(i int) ([]any, error) { return []any{i, fmt.Sprint("row ", i)}, nil }))
	check(t, err)
	equal(t, n, rows)
	var data bytes.Buffer
	_, err = c.PgConn().CopyTo(t.Context(), &data, "COPY t TO STDOUT BINARY")
	check(t, err)
	_, err = c.PgConn().CopyFrom(t.Context(), &data, "COPY u FROM STDIN BINARY")
	check(t, err)
	c.expect(fmt.Sprint(rows), "SELECT count(*) FROM t JOIN u USING (id, name)")
}

func TestFetchesSpanBatches(t *testing.T) {
	f := serve(t)
	f.connect().exec(thousandRows)
	c := f.logIn()
	c.send(&pgproto3.Parse{Query: "SELECT 1000 * a.n + b.n FROM thousand a, thousand b WHERE a.n < 7 ORDER BY 1"},
		&pgproto3.Bind{})
	want := new(strings.Builder)
	for n := range 7000 {
		if n%1500 == 0 {
			c.send(&pgproto3.Execute{MaxRows: 1500})
		}
		if fmt.Fprintf(want, "DataRow \"%d\"\n", n); n%1500 == 1499 {
			want.WriteString("PortalSuspended\n")
		}
	}
	c.send(&pgproto3.Sync{})
	equal(t, c.until("CommandComplete"), "ParseComplete\nBindComplete\n"+want.String()+"CommandComplete SELECT 1000\n")
}

func TestLargeValue(t *testing.T) {
	value := strings.Repeat("0123456789", 300_000)
	serve(t).connect().expect(value, "SELECT $1::text", value)
}

func TestPsql(t *testing.T) {
	path, err := exec.LookPath("psql")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("psql is not installed")
	}
	check(t, err)
	psql := exec.CommandContext(t.Context(), path, "--no-psqlrc", "--no-align", serve(t).url())
	psql.Env = append(os.Environ(), "PGCLIENTENCODING=UTF8", "LC_ALL=C")
	psql.Stdin = strings.NewReader(`CREATE TABLE t (a int, b text);
COPY t FROM STDIN CSV;
1,é
\.
SELECT * FROM t;
COPY t TO STDOUT CSV;
SELECT 'é', c FROM t;
`)
	output, err := psql.CombinedOutput()
	check(t, err)
	contains(t, string(output), "CREATE TABLE\nCOPY 1\na|b\n1|é\n(1 row)\n1,é\n")
	contains(t, string(output), "LINE 1: SELECT 'é', c FROM t;\n                    ^\n")
}
