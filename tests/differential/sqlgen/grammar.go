package sqlgen

import "slices"

// grammar keeps values small, so that only its fallible productions can fail: it multiplies by constants
// or remainders, and narrows only remainders.
var grammar = slices.Concat(
	conditionals, predicates, arithmetic, stringFunctions, timeFunctions, jsonFunctions, arrayFunctions, rowValues,
)

var conditionals = []production{{kinds: allKinds, templates: []string{
	"CASE WHEN {bool} THEN {T} END",
	"CASE WHEN {bool} THEN {T} WHEN {bool} THEN {'T} ELSE {T} END",
	"CASE {X} WHEN {Y} THEN {T} ELSE {T} END",
	"COALESCE({T}, {T})",
	"NULLIF({T}, {T})",
	"{GREATEST;LEAST}({T}, {T})",
}}}

var comparisons = []string{
	"{X} {=;<>;<;<=;>;>=} {Y}",
	"{X} {=;<>;<;<=;>;>=} {'X}",
	"{X} IS {;NOT }DISTINCT FROM {Y}",
	"{X} IS {;NOT ;NOT }NULL",
	"{X} {;NOT }IN ({'X}, {'X}{;;, NULL})",
	"{X} {;NOT }IN ({X}, {Y})",
	"{X} {;NOT }BETWEEN {;SYMMETRIC }{Y} AND {X}",
}

var predicates = []production{
	{kinds: []kind{boolean}, templates: comparisons},
	{kinds: []kind{boolean}, templates: []string{
		"{bool} AND {bool}", "{bool} OR {bool}", "{bool} OR {bool} {AND;OR} {bool}", "NOT {bool}",
		"{bool} IS {;NOT }{TRUE;FALSE;UNKNOWN}", "{int4}::bool",
	}},
}

var arithmetic = []production{
	{kinds: numbers, templates: []string{"{T} {+;-} {T}", "- {T}", "abs({T})", "{T} * {'int2}"}},
	{kinds: integers, templates: []string{
		"({T} % '7') * ({T} % '7')", "{T} {/;%} NULLIF({T}, '0')", "{T} {&;|;#} {T}", "{T} + {int2}",
		"CASE WHEN {T} <> 0 THEN '7' / {same} END",
	}},
	{kinds: integers, fallible: true, templates: []string{"{T} {/;%} {T}"}},
	{kinds: []kind{int2}, templates: []string{"({int8} % 5)::int2"}},
	{kinds: []kind{int4}, templates: []string{
		"({int8} % 5)::int4", "(NULLIF({numeric}, 'NaN') % 9)::int4", "{bool}::int4",
	}},
	{kinds: []kind{int4}, fallible: true, templates: []string{"{int8}::int4", "{varchar}::int4"}},
	{kinds: []kind{int8}, templates: []string{"{int4}::int8", "{int4} - {int8}"}},
	{kinds: []kind{float4}, templates: []string{"{int4}::float4", "{float8}::float4"}},
	{kinds: []kind{float8}, templates: []string{
		"{float4} + {int4}", "{numeric}::float8", "{float8} / 3", "{ceil;floor;round;trunc;sign}({float8})",
	}},
	{kinds: []kind{numeric}, templates: []string{
		"{numeric} * {numeric}", "{numeric} + {int8}", "{int4}::numeric", "{numeric} % NULLIF({numeric}, 0)",
		"({numeric} % 100)::numeric(6, 1){;::numeric}", "{ceil;floor;sign;trim_scale}({numeric})",
		"{round;trunc}({numeric}, {-1;0;1;3})",
	}},
	{kinds: []kind{numeric}, spelled: true, templates: []string{"{numeric} / NULLIF({numeric}, 0)"}},
}

var stringFunctions = []production{
	{kinds: []kind{text}, templates: []string{
		"{text} || {varchar}", "{text} || {int4}", "{lower;upper;initcap;reverse;md5;btrim}({text})",
		"{left;right;substr}({text}, {int2})", "replace({text}, {text}, {text})", "{lpad;rpad}({text}, 3, {text})",
		"split_part({text}, {text}, {1;2;-1})", "concat_ws({text}, {text}, {int8}, {bool})",
	}},
	{kinds: []kind{text}, spelled: true, templates: []string{"{X}::text", "concat({X}, {text})"}},
	{kinds: []kind{bpchar}, templates: []string{"{text}::char({1;3}){;::bpchar}"}},
	{kinds: []kind{text}, templates: []string{"{bpchar}::text", "encode({bytea}, 'hex')", "{uuid}::text"}},
	{kinds: []kind{bytea}, templates: []string{"{bytea} || {bytea}", "substr({bytea}, 2)"}},
	{kinds: []kind{varchar}, templates: []string{"{text}::varchar{;(1);(3);(2)::varchar}", "{int4}::varchar"}},
	{kinds: []kind{int4}, templates: []string{"{length;octet_length}({text})", "strpos({text}, {varchar})"}},
	{kinds: []kind{boolean}, templates: []string{
		"{text} {;NOT }{LIKE;ILIKE} '{a%;%b%;_;b\\_}'", "{varchar} LIKE {text}", "{text} {~;!~*} '{^a;b$;[0-9]}'",
	}},
}

var timeFunctions = []production{
	{kinds: []kind{date}, templates: []string{"{date} {+;-} {int2}", "{timestamp}::date", "{timestamptz}::date"}},
	{kinds: []kind{timestamp, timestamptz}, templates: []string{
		"date_trunc('{hour;day;week;month}', {T})", "{T} {+;-} interval {'interval}",
	}},
	{kinds: []kind{timestamp, timestamptz}, spelled: true, templates: []string{"{T} {+;-} {interval}"}},
	{kinds: []kind{timestamp}, templates: []string{
		"{date}::timestamp", "{timestamp}::timestamp(0){;::timestamp}", "{timestamptz} AT TIME ZONE 'Europe/Paris'",
	}},
	{kinds: []kind{timestamptz}, templates: []string{"{date}::timestamptz", "{timestamp}::timestamptz"}},
	{kinds: []kind{timeOfDay}, templates: []string{"{timestamp}::time", "{time} + interval '90 minutes'"}},
	{kinds: []kind{interval}, templates: []string{
		"{interval} {+;-} {interval}", "- {interval}", "{interval} * 2", "{timestamp} - {timestamp}",
	}},
	{kinds: []kind{int4}, templates: []string{"({date} - {date}) % 40"}},
	{kinds: []kind{numeric}, templates: []string{"extract({year;month;dow;second} FROM {timestamp})"}},
	{kinds: []kind{text}, templates: []string{"to_char({timestamp}, 'YYYY-MM')"}},
}

var jsonFunctions = []production{
	{kinds: []kind{jsonb}, templates: []string{"{jsonb} -> {text}", "{jsonb} -> {int4}", "{jsonb} -> 'a'"}},
	{kinds: []kind{text}, templates: []string{"jsonb_typeof({jsonb})"}},
	{kinds: []kind{text}, spelled: true, templates: []string{"{jsonb} ->> '{a;b}'"}},
	{kinds: []kind{boolean}, templates: []string{"{jsonb} {@>;<@} {jsonb}", "{jsonb} ? {text}"}},
}

var arrayFunctions = []production{
	{kinds: arrays, templates: []string{"{T} || {T}", "({T})[{1;2}:{1;3}]"}},
	{kinds: []kind{integerArray}, templates: []string{
		"ARRAY[{int4}, {int4}]", "array_{append;remove}({T}, {int4})",
	}},
	{kinds: []kind{textArray}, templates: []string{"ARRAY[{text}]", "string_to_array({text}, 'b')", "{_int4}::text[]"}},
	{kinds: []kind{int4}, templates: []string{"({_int4})[{int4}]", "cardinality({_text})"}},
	{kinds: []kind{text}, templates: []string{"({_text})[1]", "array_to_string({_int4}, ',')"}},
	{kinds: []kind{boolean}, templates: []string{
		"{int4} {=;<>;<} {ANY;ALL} ({_int4}::int4[])", "{_text} {@>;<@;&&} {_text}",
	}},
}

var rowValues = []production{
	{kinds: []kind{boolean}, templates: []string{
		"({X}, {int4}) {=;<>;<;>=;IS DISTINCT FROM} ({Y}, {int4})", "({X}, {text}) IS {;NOT }NULL",
	}},
	{kinds: []kind{text}, templates: []string{"ROW({int4}, {text})::text", "to_json(ROW({int4}, {_text}))::text"}},
}

// sets are templates of calls that return a few rows.
var sets = map[kind][]string{
	int4: {"generate_series({0;1}, {int4} % 4)", "generate_series({int4} % 3, -1, -2)", "unnest(({_int4})[:4])"},
	int8: {"generate_series({int8} % 3, 2)"},
	text: {"unnest(({_text})[:4])"},
}
