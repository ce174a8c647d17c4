package flink

import (
	"fmt"
	"strings"
	"testing"
)

const createOddities = `CREATE TABLE odd (id int PRIMARY KEY, s smallint, i int, b bigint, f float8, n numeric, m numeric(8,2),
	t text, u text, ok boolean, d date, at timestamp, tz timestamptz, j jsonb, key uuid, span interval, tags text[]);
INSERT INTO odd VALUES
	(1, 7, -7, 9223372036854775807, 2.5, 2.500, 1.25, 'Grüße, 世界 😀', 'ß', true, '2024-02-29', '2024-01-31 23:59:59.999999',
		'2024-03-10 01:30+05', '{"a": [1, null]}', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '1 year 2 days 3 seconds', '{a,"b c",NULL}'),
	(2, -32768, 2147483647, -9223372036854775808, '-0', -0.001, -999999.99, '', '', false, '0001-01-01 BC', '1969-12-31 23:59:59.5',
		'1900-01-01 00:00+00', '"x"', '00000000-0000-0000-0000-000000000000', '-1 microsecond', '{}'),
	(3, 0, 0, 0, 'NaN', 'NaN', 0, E'it''s \\ "q" */ \\u0041 $1 %_\n', '_', NULL, 'infinity', 'infinity', '-infinity', 'null', NULL, NULL, NULL),
	(4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(5, 32767, -2147483648, -1, 1e308, 123456789012345678901234567890123456789012345.678, 0.05, ' 42 ', '%4%', true, '2021-01-03',
		'2021-01-03 12:00', '2021-01-03 12:00+00', '1.50', 'ffffffff-0000-0000-0000-000000000000', '0', '{x}'),
	(6, -1, 3, 10, '-Infinity', 'Infinity', 2.50, 'a=1&channel_id=77&b', '\uFFFD', false, '1999-12-31', '0099-06-15 06:07:08.09',
		'2000-01-01', '[]', NULL, NULL, NULL),
	(7, 2, -1, 3, 0.1, 2.5, -2.5, U&'\FFFD', 'yes', true, '1970-01-01', '1970-01-01', '1970-01-01', '{}', NULL, NULL, NULL)`

// sound are expressions that fail on no row.
var sound = []string{
	"s", "i", "b", "f", "n", "m", "t", "ok", "d", "at", "tz", "j", "key", "span", "tags",
	"i / 2", "i % 3", "b / 7", "mod(b, 10)", "i::bigint * s", "s::int + 1", "-(i::bigint)", "abs(s::int)", "+s",
	"n + m", "n - 1", "n * m", "n / 3", "m / 7", "m % 0.3", "-n", "abs(n)", "floor(n)", "ceil(m)", "round(n)", "round(m, 1)",
	"round(n, -2)", "trunc(m, 1)", "0.908 * b", "b::numeric / 3", "f::numeric",
	"-f", "abs(f)", "floor(f)", "ceil(f)", "round(f)", "trunc(f)", "b::float8", "m::float8", "'-0'::float8", "'NaN'::float8",
	"n = m", "n < m", "n >= 2.5", "f = 0", "f > 1e300", "f <> f", "t < u", "t = ''", "t > '😀'", "key > 'a0000000-0000-0000-0000-000000000000'",
	"ok < true", "d > '2000-01-01'", "n IS DISTINCT FROM m", "t IS NOT DISTINCT FROM u", "i IS NULL", "ok IS NOT TRUE",
	"i IN (3, -7)", "i NOT IN (3, NULL)", "t IN ('', 'a', ' 42 ')", "n IN (2.5, 0)", "i BETWEEN -1 AND 3",
	"ok AND i > 0", "ok OR i > 0", "NOT ok", "coalesce(t, 'none')", "nullif(n, 2.5)", "greatest(n, m, 1)", "least(t, u)", "least(f, 0)",
	"CASE WHEN ok THEN 'a' WHEN NOT ok THEN 'longer' END", "CASE s WHEN 7 THEN n WHEN 0 THEN 1.0 ELSE m END",
	"CASE WHEN s <> 0 THEN 100 / s END", "s <> 0 AND 100 / s > 1", "coalesce(1, 1 / s)",
	"length(t)", "octet_length(t)", "lower(t)", "upper(t)", "reverse(t)", "replace(t, u, '<>')", "position(u IN t)", "starts_with(t, 'Gr')",
	"substr(t, 3)", "substring(t FROM -1 FOR 4)", "left(t, s)", "right(t, -2)", "btrim(t)", "ltrim(t, 'Gr ')", "rtrim(t, '😀')",
	"split_part(t, ',', 2)", "t || u", "t || i", "ok || u", "concat(t, ok, n, d, at, j)", "t::varchar(3)",
	`t || E'it''s \\ "q" */ \\u0041 $1\n\t😀'`, `t = E'it''s \\ "q" */ \\u0041 $1 %_\n'`,
	"t LIKE '%4_%'", `t NOT LIKE '%\%\_%'`, "t ILIKE 'grü%'", "t ~ '^[A-Z].*😀$'", `t !~ '\d{2}|[Qq]'`, "t ~ '_.$'",
	"(regexp_match(t, '(&|^)channel_id=([^&]*)'))[2]", "regexp_match(t, 'e,') IS NULL", `substring(t FROM '\d+')`,
	"i::text", "n::text", "ok::text", "ok::int", "i::boolean", "d::text", "at::text", "span::text", "at::date", "d::timestamp", "tz::timestamp",
	"at + INTERVAL '1 month 1 day'", "tz - INTERVAL '90 minutes'", "d + INTERVAL '1 hour'", "d + 1", "d - 400",
	"date_trunc('hour', at)", "date_trunc('week', at)", "date_trunc('quarter', tz)", "date_trunc('milliseconds', at)",
	"date_bin('7 minutes', at, '2001-01-01 00:01')", "to_char(at, 'YYYY-MM-DD HH24:MI:SS.US')", "to_char(tz, 'DD/MM, MS')",
	"extract(year FROM at)", "extract(week FROM d)", "extract(dow FROM d)", "extract(doy FROM tz)", "extract(second FROM at)",
	"extract(epoch FROM tz)", "date_part('hour', at)",
}

// fallible are expressions that fail on some rows, by the type that they are shown as.
var fallible = map[string][]string{
	"text": {
		"s + s", "i * 2", "b - 1", "i / -1", "100 / s", "i % s", "abs(b)", "b::int", "1 / m", "n::numeric(3,1)", "n::int", "f::bigint",
		"t::int", "t::numeric", "u::boolean", "substr(t, 1, s)", "split_part(t, ' ', s)", `t LIKE u || '\'`, "d - '2000-01-01'",
		"extract(epoch FROM at - '2000-01-01')", "CASE WHEN ok THEN i + 1 ELSE i - 1 END", "ok OR 1 / s > 0",
		"(s || 'e99999')::numeric * (s || 'e99999')::numeric", "(d - 1720000) - INTERVAL '90 years'",
	},
	"float8": {"f * 10", "1 / f", "sqrt(f)", "t::float8"},
}

// TestExpressions has every function and cast meet the values on which Flink and PostgreSQL are likely to differ.
func TestExpressions(t *testing.T) {
	r := newRig(t)
	r.Must(createOddities)
	var columns, branches []string
	for i, e := range sound {
		columns = append(columns, fmt.Sprintf("%s AS c%d", e, i))
	}
	r.twin("sound", ", parallelism = 1", "SELECT id, "+strings.Join(columns, ", ")+" FROM odd")
	for i, e := range sound {
		want, _ := r.Query(fmt.Sprintf("SELECT id, c%[1]d, c%[1]d IS NULL FROM sound_here", i))
		if err := r.Verify(fmt.Sprintf("SELECT id, c%[1]d, c%[1]d IS NULL FROM sound", i), want...); err != nil || len(want) != 7 {
			t.Errorf("%s, on %d rows: %v", e, len(want), err)
		}
	}
	for kind, all := range fallible {
		for _, e := range all {
			shown := map[string]string{"text": "(%s)::text, NULL::float8", "float8": "NULL::text, %s"}[kind]
			branches = append(branches, fmt.Sprintf("SELECT $$%s$$, id, "+shown+" FROM odd", e, e))
		}
	}
	r.twin("fallible", ", parallelism = 1", "SELECT * FROM ("+strings.Join(branches, " UNION ALL ")+") AS u (e, id, t, f)")
	r.agree("fallible")
	r.Must("DELETE FROM odd WHERE id IN (2, 3)", "FLUSH")
	r.agree("fallible")
	r.dropAll()
}
