package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// Epoch binds the number of an epoch, which reads no table. It may be absent, and then is nil.
func (b *Binder) Epoch(n *pg.Node) (*expr.Expr, error) {
	if n == nil {
		return nil, nil
	}
	e, err := b.standalone(scope{}, "SINCE").expr(n)
	if err == nil {
		e, err = b.coerce(e, types.Int8.Type(), kernel.Implicit)
	}
	return e, at(err, locationOf(n))
}
