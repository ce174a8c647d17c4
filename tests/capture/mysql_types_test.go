package capture

import (
	"fmt"
	"strings"
	"testing"
)

// sample is a value of a type upstream, and what it is here.
type sample struct{ typ, literal, want string }

var samples = []sample{
	{"tinyint(1)", "2", "smallint 2"}, {"tinyint", "-128", "smallint -128"}, {"tinyint unsigned", "255", "smallint 255"},
	{"smallint unsigned", "65535", "integer 65535"}, {"mediumint", "-8388608", "integer -8388608"},
	{"mediumint unsigned", "16777215", "integer 16777215"}, {"int(5) zerofill", "7", "bigint 7"},
	{"int unsigned", "4294967295", "bigint 4294967295"}, {"bigint", "-9223372036854775808", "bigint -9223372036854775808"},
	{"bigint unsigned", "18446744073709551615", "numeric 18446744073709551615"},
	{"decimal(30, 10)", "-12345678901234567890.5", "numeric -12345678901234567890.5000000000"},
	{"decimal(6, 2) zerofill", "0.5", "numeric 0.50"}, {"decimal", "0", "numeric 0"},
	{"float", "1.2345678", "real 1.2345678"}, {"float(7, 2)", "1.1", "real 1.1"},
	{"double", "0.1e0 + 0.2e0", "double precision 0.30000000000000004"}, {"double", "-1e300", "double precision -1e+300"},
	{"bit", "1", "boolean true"}, {"bit(10)", "513", "bigint 513"}, {"bit(64)", "18446744073709551615", "numeric 18446744073709551615"},
	{`enum('a', 'it''s, \\ é') CHARSET latin1`, "2", `text it's, \ é`}, {"enum('a')", "'none'", "text "},
	{"set('a', 'b', 'c')", "'c,a'", "text a,c"}, {"set('a')", "''", "text "},
	{"year", "2155", "smallint 2155"}, {"year", "0", "smallint 0"},
	{"time", "'838:59:59'", "interval 838:59:59"}, {"time(2)", "'-00:00:01.25'", "interval -00:00:01.25"},
	{"time(6)", "0", "interval 00:00:00"}, {"date", "'1000-01-01'", "date 1000-01-01"},
	{"datetime(3)", "'9999-12-31 23:59:59.5'", "timestamp without time zone 9999-12-31 23:59:59.5"},
	{"timestamp(6) NULL", "'2024-02-29 03:00:00.000001'", "timestamp with time zone 2024-02-29 01:00:00.000001+00"},
	{"date", "'0000-00-00'", "date NULL"}, {"datetime(2)", "0", "timestamp without time zone NULL"},
	{"timestamp NULL", "0", "timestamp with time zone NULL"},
	{"char(5)", "' é  '", "character varying  é"}, {"char(100)", "'😀 '", "character varying 😀"},
	{"char(3) CHARSET utf16", "'😀 '", "character varying 😀"}, {"char(3) CHARSET utf32", "'Ġ'", "character varying Ġ"},
	{"varchar(300)", "'a  '", "character varying a  "}, {"varchar(0)", "''", "character varying "},
	{"varchar(5) CHARSET latin1", "x'e98081'", "character varying é€\u0081"}, {"text CHARSET cp1251", "'да'", "text да"},
	{"tinytext CHARSET sjis", "'日本'", "text 日本"}, {"mediumtext CHARSET gbk", "'中'", "text 中"},
	{"longtext CHARSET ucs2", "'é'", "text é"}, {"varchar(2) CHARSET dec8", "'a'", `bytea \x61`},
	{"binary(4)", "x'002000'", `bytea \x00200000`}, {"binary(2)", "x'2020'", `bytea \x2020`},
	{"varbinary(4)", "x'ff00'", `bytea \xff00`}, {"blob", "''", `bytea \x`},
	{"point", "point(0, 0)", `bytea \x000000000101000000` + strings.Repeat("00", 16)},
}

var mariaDBSamples = []sample{
	{"json", `'{"b":1,  "a":"<"}'`, `text {"b":1,  "a":"<"}`},
	{"uuid", "'123e4567-e89b-12d3-a456-426655440000'", "uuid 123e4567-e89b-12d3-a456-426655440000"},
	{"uuid", "'00000000-0000-4000-8000-0000000000ff'", "uuid 00000000-0000-4000-8000-0000000000ff"},
	{"inet6", "'2001:db8::'", "text 2001:db8::"}, {"inet4", "'10.0.0.0'", "text 10.0.0.0"},
}

var mySQLSamples = []sample{
	{"json", `'{"b":1.0, "aa":["<\\n é", 1e30, 18446744073709551615, null]}'`,
		`jsonb {"b": 1.0, "aa": ["<\n é", 1000000000000000000000000000000, 18446744073709551615, null]}`},
	{"json", "json_array(1.50, date '2020-01-02', time '01:02:03', x'ff')", `jsonb [1.50, "2020-01-02", "01:02:03.000000", "base64:type15:/w=="]`},
}

// TestMySQLTypes has the same row come by the snapshot and by the log, with no key to hide a difference.
func TestMySQLTypes(t *testing.T) {
	p := newMySQLPair(t)
	all := append(map[bool][]sample{false: mariaDBSamples, true: mySQLSamples}[p.my.IsMySQL], samples...)
	var columns, literals, asText []string
	for i, s := range all {
		columns, literals = append(columns, fmt.Sprintf("c%d %s", i, s.typ)), append(literals, s.literal)
		asText = append(asText, fmt.Sprintf("c%d text", i))
	}
	insert := []string{"INSERT INTO t VALUES (" + strings.Join(literals, ", ") + ")", "INSERT INTO t VALUES ()"}
	p.up.Must("SET sql_mode = '', time_zone = '+02:00'", "SET GLOBAL time_zone = '-05:00', sql_mode = 'PAD_CHAR_TO_FULL_LENGTH,ANSI_QUOTES'",
		"CREATE TABLE t ("+strings.Join(columns, ", ")+")")
	p.up.Must(insert...)
	p.down.Must(fromMySQL("t"), "CREATE TABLE texts ("+strings.Join(asText, ", ")+") WITH (connection = my, table.name = 't')")
	p.up.Must(insert...)
	p.down.Must("FLUSH", "SET TIME ZONE 'UTC'")
	for i, s := range all {
		value := fmt.Sprintf("pg_typeof(c%[1]d) || ' ' || coalesce(c%[1]d::text, 'NULL')", i)
		if err := p.down.Verify("SELECT "+value+" FROM t WHERE c0 IS NOT NULL", s.want, s.want); err != nil {
			t.Errorf("%s: %v", s.typ, err)
		}
		if err := p.down.Verify(fmt.Sprintf("SELECT count(DISTINCT c%d) < 2 FROM texts", i), "t"); err != nil {
			t.Errorf("%s as text: %v", s.typ, err)
		}
	}
	p.up.Must("DELETE FROM t")
	p.down.Must("FLUSH")
	p.down.Expect("SELECT (SELECT count(*) FROM t), count(*) FROM texts", "0|0")
	p.down.Expect("TABLE mr_catalog.rejected_counts")

	p.up.Must("CREATE TABLE declared (b boolean, t time, j json, d date)")
	p.down.Must("CREATE TABLE declared (b boolean, t time, j jsonb, d date) WITH (connection = my, table.name = 'declared')")
	p.up.Must(`INSERT INTO declared VALUES (1, '01:02:03', '[1,2]', '2024-01-15'), (0, 0, '1', '2024-00-15')`)
	p.down.Must("FLUSH")
	p.down.Expect("TABLE declared", "t|01:02:03|[1, 2]|2024-01-15")
	p.down.Expect("SELECT count(*) FROM mr_catalog.rejected_counts", "1")
}
