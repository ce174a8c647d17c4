package sqlgen

import (
	"slices"
)

// kind is the name of a type, without modifiers.
type kind string

const (
	boolean      kind = "bool"
	int2         kind = "int2"
	int4         kind = "int4"
	int8         kind = "int8"
	float4       kind = "float4"
	float8       kind = "float8"
	numeric      kind = "numeric"
	text         kind = "text"
	varchar      kind = "varchar"
	date         kind = "date"
	timestamp    kind = "timestamp"
	timestamptz  kind = "timestamptz"
	interval     kind = "interval"
	jsonb        kind = "jsonb"
	timeOfDay    kind = "time"
	bytea        kind = "bytea"
	uuid         kind = "uuid"
	bpchar       kind = "bpchar"
	integerArray kind = "_int4"
	textArray    kind = "_text"
)

var (
	integers = []kind{int2, int4, int8}
	floats   = []kind{float4, float8}
	numbers  = slices.Concat(integers, floats, []kind{numeric})
	texts    = []kind{text, varchar}
	times    = []kind{date, timestamp, timestamptz}
	arrays   = []kind{integerArray, textArray}
	allKinds = slices.Concat(numbers, texts, times, arrays,
		[]kind{boolean, interval, jsonb, timeOfDay, bytea, uuid, bpchar})
)

var elements = map[kind]kind{integerArray: int4, textArray: text}

// domains are small, so that joins and groups collide, and hold the values that are equal but print differently.
var domains = map[kind][]string{
	boolean:      {"true", "false"},
	int2:         {"-1", "0", "1", "2", "3"},
	int4:         {"-2", "0", "1", "2", "3"},
	int8:         {"-1", "0", "1", "2", "5000000000"},
	float4:       {"-1.5", "-0", "0", "1", "2.5", "NaN"},
	float8:       {"-0", "0", "0.25", "1", "2.5", "NaN", "Infinity"},
	numeric:      {"-1.25", "0", "1", "1.0", "2.5", "2.50", "NaN", "12345678901234567890.5"},
	text:         {"", "a", "A", "ab", "b_", "é", "1", "a rather longer string"},
	varchar:      {"", "a", "ab", "B", "2"},
	date:         {"1969-12-31", "2024-01-31", "2024-02-29", "2024-03-01"},
	timestamp:    {"1969-12-31 23:59:59.5", "2024-01-31 12:30:00", "2024-02-29 00:00:00", "2024-03-01 00:00:00"},
	timestamptz:  {"1969-12-31 00:00:00+00", "2024-01-31 14:30:00+02", "2024-02-29 00:00:00+00"},
	interval:     {"0", "-90 minutes", "1 day", "24 hours", "1 month", "30 days"},
	jsonb:        {"null", "1", "1.0", `"a"`, "true", `[1, "a"]`, `{"a": 1}`, `{"a": {"b": null}, "b": "ab"}`},
	timeOfDay:    {"00:00:00", "12:30:00", "23:59:59.5", "24:00:00"},
	bytea:        {`\x`, `\x00`, `\x0001`, `\x61`, `\xff`},
	uuid:         {"00000000-0000-0000-0000-000000000000", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
	bpchar:       {"", "a", "a ", "ab", "B"},
	integerArray: {"{}", "{1}", "{1,2}", "{2,null,1}", "{0,0,3}"},
	textArray:    {"{}", "{a}", `{a,""}`, "{null}", "{ab,é,a}"},
}

func (k kind) hasSynonyms() bool {
	return slices.Contains([]kind{float4, float8, numeric, interval, jsonb, bpchar}, k)
}

// kindLike returns a kind that can be compared with k, most often k itself. Floats keep to themselves
// because they make equality intransitive: two integers can both equal one float.
func (g *generator) kindLike(k kind) kind {
	for _, family := range [][]kind{{int2, int4, int8, numeric}, floats, texts, times} {
		if slices.Contains(family, k) && g.percent(30) {
			return pick(g, family...)
		}
	}
	return k
}

// wider returns the kind to which two that are alike are both converted.
func wider(a, b kind) kind {
	if slices.Contains(texts, a) || slices.Index(allKinds, a) > slices.Index(allKinds, b) {
		return a
	}
	return b
}

// kindIn returns a kind, most often one that the scope has.
func (g *generator) kindIn(s scope) kind {
	if len(s) > 0 && g.percent(85) {
		return pick(g, s...).kind
	}
	return pick(g, allKinds...)
}

// quoted returns a literal that takes its type from where it stands.
func (g *generator) quoted(k kind) string {
	return "'" + pick(g, domains[k]...) + "'"
}

// nullable is like quoted, but sometimes NULL.
func (g *generator) nullable(k kind) string {
	if g.percent(15) {
		return "NULL"
	}
	return g.quoted(k)
}

func (g *generator) literal(k kind) string { return g.nullable(k) + "::" + string(k) }
