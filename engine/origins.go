package engine

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/system"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
)

// Origin is the column of a relation that a column of a result simply repeats. It is zero if there is none.
type Origin struct {
	Relation system.OID
	Column   int16
}

// originsOf takes a query as it was bound. JDBC and ODBC look its origins up, for keys and for which may be NULL.
func originsOf(q logical.Query) []Origin {
	origins := make([]Origin, len(q.Columns))
	for i, c := range q.Columns {
		origins[i], _ = originOf(q.Root, c.ID, c.Type)
	}
	return origins
}

// originOf follows a column down to the node that makes it.
func originOf(n logical.Node, id int, t types.Type) (_ Origin, found bool) {
	switch n := n.(type) {
	case *logical.Scan:
		i := logical.IndexOf(n.Output, id)
		if i < 0 || n.Locking != nil || n.Relation.ID == 0 || n.Relation == catalog.Rejections || n.Output[i].Type != t {
			return Origin{}, i >= 0
		}
		return Origin{system.OIDOf(n.Relation), system.AttributeNumber(n.Ordinals[i])}, true
	case *logical.Project:
		i := logical.IndexOf(n.Output, id)
		if i < 0 || n.Exprs[i].Op != expr.Column {
			return Origin{}, i >= 0
		}
		return originOf(n.Input, n.Exprs[i].Index, t)
	case *logical.Union, *logical.Ref:
		// The second may be a plain view, whose columns are its own and not those of its tables.
		return Origin{}, logical.IndexOf(n.Columns(), id) >= 0
	}
	for _, input := range n.Inputs() {
		if origin, found := originOf(input, id, t); found {
			return origin, true
		}
	}
	return Origin{}, false
}
