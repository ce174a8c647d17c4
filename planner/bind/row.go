package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (s *site) row(*pg.RowExpr) (*expr.Expr, error) { return nil, pgerr.Unsupported("a row value") }

func (s *site) wholeRow(table) (*expr.Expr, error) {
	return nil, pgerr.Unsupported("a whole row as a value")
}

// compareRows compares two lists of fields of the same length, as a comparison of row constructors does.
func (b *Binder) compareRows(symbol string, left, right []*expr.Expr) (*expr.Expr, error) {
	first, err := b.operator(symbol, left[0], right[0])
	if err != nil || len(left) == 1 {
		return first, err
	}
	rest, err := b.compareRows(symbol, left[1:], right[1:])
	if err != nil {
		return nil, err
	}
	switch symbol {
	case "=":
		return expr.Test(expr.And, first, rest), nil
	case "<>":
		return expr.Test(expr.Or, first, rest), nil
	case "<", "<=", ">", ">=":
		equal, err := b.operator("=", left[0], right[0])
		return expr.Choose(first.Type, equal, rest, first), err
	}
	return nil, pgerr.Unsupported("the row comparison %s", symbol)
}
