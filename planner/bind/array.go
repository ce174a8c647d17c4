package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (s *site) array(*pg.A_ArrayExpr) (*expr.Expr, error) { return nil, pgerr.Unsupported("an array") }

func (s *site) indirection(n *pg.A_Indirection) (*expr.Expr, error) {
	return nil, pgerr.Unsupported("a subscript or field selection").At(locationOf(n.Arg))
}
