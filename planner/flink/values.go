package flink

import (
	"fmt"
	"strings"
	"time"

	"github.com/millrace-db/millrace/connectors/flink/script"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
)

// family groups the kinds that the runner does not tell apart.
func family(kind types.Kind) string {
	switch {
	case kind.IsInteger():
		return "int"
	case kind.IsString():
		return "text"
	case kind == types.TimestamptzKind:
		return "timestamp"
	}
	return kind.Name()
}

// constant spells a literal with its type. Left to itself Flink would pad strings, and add integers in 32 bits.
func (t *translator) constant(e *expr.Expr) string {
	t.checkCarried(e.Type)
	kind := e.Type.Kind
	switch {
	case e.IsNullConstant():
		return null(kind)
	case kind == types.Bool:
		return strings.ToUpper(fmt.Sprint(e.IsConstant(true)))
	case kind.IsInteger():
		return "CAST(" + printed(e) + " AS BIGINT)"
	case script.FormOf(kind) == script.Bigint:
		return bigint(batch.Times(e.Vector())[0])
	case kind == types.Float8:
		return total("mr_parse_float", quote(printed(e))).value
	}
	return text(printed(e))
}

func printed(constant *expr.Expr) string {
	return string(codec.TextPrinter(constant.Type.Kind, time.UTC)(nil, constant.Vector(), 0))
}

func null(kind types.Kind) string { return fmt.Sprintf("CAST(NULL AS %s)", script.FormOf(kind)) }
func bigint(n int64) string       { return fmt.Sprintf("CAST(%d AS BIGINT)", n) }
func text(s string) string        { return "CAST(" + quote(s) + " AS STRING)" }

func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

// veiled returns a value, which is not a float, in a way that tells Flink's planner nothing about it.
func veiled(value string, kind types.Kind) string {
	return total("mr_veil_"+strings.ToLower(string(script.FormOf(kind))), value).value
}

// equatable returns what is equal, byte for byte, where two values of a type's family are.
func (t *translator) equatable(value string, of types.Type) string {
	switch of.Kind {
	case types.NumericKind:
		return total("mr_same_numeric", value).value
	case types.Text, types.Varchar:
		return value
	}
	return t.orderable(value, of)
}

// orderable returns what Flink sorts as PostgreSQL does the value.
func (t *translator) orderable(value string, of types.Type) string {
	switch kind := of.Kind; {
	case kind == types.Float8:
		return total("mr_order_float", value).value
	case kind == types.NumericKind:
		return total("mr_order_numeric", value).value
	case kind.IsString():
		return total("mr_order_text", value).value
	case script.FormOf(kind) == script.String && kind != types.UUIDKind && kind != types.ByteaKind:
		t.refuse("comparing values of type %s", of)
	}
	return value
}

// ranked is orderable, except that unranked can undo it.
func (t *translator) ranked(value string, of types.Type) string {
	switch of.Kind {
	case types.Float8:
		return total("mr_rank_float", value).value
	case types.NumericKind:
		return total("mr_rank_numeric", value).value
	}
	return t.orderable(value, of)
}

var unrankers = map[string]string{"float8": "mr_unrank_float", "numeric": "mr_unrank_numeric", "text": "mr_unrank_text"}

func unranked(rank string, kind types.Kind) string {
	if function, isCoded := unrankers[family(kind)]; isCoded {
		return total(function, rank).value
	}
	return rank
}

// display returns a value's text, which is PostgreSQL's but for floats and the zone of a timestamptz.
func display(value string, kind types.Kind) string {
	switch family(kind) {
	case "date":
		return total("mr_date_text", value).value
	case "timestamp":
		return total("mr_timestamp_text", value).value
	case "bool":
		return fmt.Sprintf("CASE WHEN %[1]s THEN 't' WHEN NOT %[1]s THEN 'f' END", value)
	case "int", "float8":
		return "CAST(" + value + " AS STRING)"
	}
	return value
}
