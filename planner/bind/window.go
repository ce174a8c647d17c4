package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// windows collects the window function calls of one SELECT. Each stands as its output column.
type windows struct {
	// definitions is the WINDOW clause.
	definitions []*pg.Node
}

func isWindowFunction(name string) bool { return name == "row_number" }

func (s *site) windowCall(string, *pg.FuncCall) (*expr.Expr, error) {
	return nil, pgerr.Unsupported("a window function")
}

// exprs returns the expressions that the calls and their windows read, for grouping to rewrite.
func (w *windows) exprs() []**expr.Expr { return nil }

// isCall reports whether e is the result of a call.
func (w *windows) isCall(*expr.Expr) bool { return false }

// applyWindows adds the results of the calls to the rows, which have been grouped if they are to be.
func (s *site) applyWindows(input logical.Node) (logical.Node, error) {
	if len(s.windows.definitions) > 0 {
		return nil, pgerr.Unsupported("WINDOW")
	}
	return input, nil
}
