package logical

import (
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/functions/system"
)

// Locks reports whether an expression takes or releases an advisory lock, and so matters even if its value does not.
func Locks(e *expr.Expr) bool {
	return e.Contains(func(node *expr.Expr) bool {
		f := node.Function()
		return f != nil && f.Volatility == kernel.Volatile && system.IsAdvisory(f.Name)
	})
}

// HasEffects reports whether an expression locks or moves a sequence, and so must run even if nothing reads its value.
func HasEffects(e *expr.Expr) bool {
	return Locks(e) || e.Contains(func(node *expr.Expr) bool { return node.Calls("nextval") || node.Calls("setval") })
}
