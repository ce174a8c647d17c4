package bind

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
)

func (b *Binder) allow(o *catalog.Object, wanted catalog.Privileges) error {
	if b.Unchecked {
		return nil
	}
	return b.names.Allow(o, wanted)
}

// allowReading asks for SELECT if a write looks at its table's rows, in the plan that chooses them or in some values.
func (b *Binder) allowReading(w writing, chosen logical.Node, values ...*expr.Expr) error {
	denial := b.allow(w.Table, catalog.Select)
	if denial == nil {
		return nil
	}
	looks := func(e *expr.Expr) (found bool) {
		e.EachColumn(func(id int) { found = found || logical.IndexOf(w.old, id) >= 0 })
		return found
	}
	if slices.ContainsFunc(values, looks) ||
		logical.Contains(chosen, func(n logical.Node) bool { return logical.HasExpr(n, looks) }) {
		return denial
	}
	return nil
}
