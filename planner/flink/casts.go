package flink

import (
	"fmt"
	"strings"

	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
)

// conversions has the routine for each cast between two families.
var conversions = map[[2]string]routine{
	{"numeric", "int"}: unsure("numeric_to_integer", bits), {"numeric", "float8"}: unsure("parse_float"),
	{"float8", "int"}: unsure("float_to_integer", bits), {"float8", "numeric"}: sure("float_to_numeric"),
	{"text", "int"}: unsure("parse_integer", bits), {"text", "float8"}: unsure("parse_float"),
	{"text", "numeric"}: unsure("parse_numeric"), {"text", "bool"}: unsure("parse_boolean"),
	{"date", "timestamp"}: unsure("midnight"), {"timestamp", "date"}: sure("date_of"),
}

// cast converts a value to the type of a call, and fits it to any modifier.
func (s scope) cast(value string, from types.Kind, e *expr.Expr) (term, bool) {
	to := e.Type
	if from != to.Kind {
		s.checkZone(from, describe(e))
		s.checkZone(to.Kind, describe(e))
	}
	t, ok := convert(value, from, e)
	switch precision := fmt.Sprint(to.Precision); {
	case !to.Limited:
		return t, ok
	case to.Kind == types.NumericKind:
		return after([]term{t}, partial("mr_fit_numeric", t.value, precision, fmt.Sprint(to.Scale))), ok
	case to.Kind == types.Varchar && strings.HasSuffix(e.Func, " explicit"):
		return after([]term{t}, total("mr_left", t.value, precision)), ok
	}
	return t, false
}

func convert(value string, from types.Kind, e *expr.Expr) (term, bool) {
	to := e.Type.Kind
	pair := [2]string{family(from), family(to)}
	if r, ok := conversions[pair]; ok {
		return r.apply(e, []string{value}), true
	}
	switch {
	case pair == [2]string{"int", "int"} && to.Length() < from.Length():
		return partial("mr_narrow", value, widthOf(to)), true
	case pair[0] == pair[1]:
	case pair == [2]string{"int", "float8"}:
		value = "CAST(" + value + " AS DOUBLE)"
	case pair == [2]string{"int", "bool"}:
		value = "(" + value + " <> 0)"
	case pair == [2]string{"bool", "int"}:
		value = "CAST(" + value + " AS BIGINT)"
	case to.IsString() || pair == [2]string{"int", "numeric"}:
		value, ok := asText(value, from)
		return term{value: value}, ok
	default:
		return term{}, false
	}
	return term{value: value}, true
}

// asText returns a value cast to text, if the runner spells that as PostgreSQL does.
func asText(value string, kind types.Kind) (string, bool) {
	switch kind {
	case types.Bool:
		return "LOWER(CAST(" + value + " AS STRING))", true
	case types.Int2, types.Int4, types.Int8, types.NumericKind, types.Text, types.Varchar, types.DateKind,
		types.TimestampKind, types.TimeKind, types.IntervalKind, types.UUIDKind, types.JSONKind, types.JSONBKind:
		return display(value, kind), true
	}
	return "", false
}
