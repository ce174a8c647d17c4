package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// ParameterKinds returns the types that PREPARE declares.
func (b *Binder) ParameterKinds(declared []*pg.Node) ([]types.Kind, error) {
	kinds := make([]types.Kind, len(declared))
	for i, n := range declared {
		if name := words(n.GetTypeName().Names); name[len(name)-1] == "unknown" {
			kinds[i] = types.Unknown
			continue
		}
		t, err := b.declaredType(n.GetTypeName())
		if err != nil {
			return nil, err
		}
		kinds[i] = t.Kind
	}
	return kinds, nil
}

// ExecuteArguments binds the arguments of EXECUTE, for a statement that has some parameters.
func (b *Binder) ExecuteArguments(stmt *pg.ExecuteStmt, kinds []types.Kind) ([]*expr.Expr, error) {
	if len(kinds) > 0 && len(stmt.Params) != len(kinds) {
		return nil, pgerr.New(pgerr.SyntaxError, "wrong number of parameters for prepared statement %q", stmt.Name).
			Detailf("Expected %d parameters but got %d.", len(kinds), len(stmt.Params))
	}
	args := make([]*expr.Expr, len(kinds))
	for i, kind := range kinds {
		n := stmt.Params[i]
		given, err := b.standalone(scope{}, "EXECUTE parameter").expr(n)
		if err != nil {
			return nil, err
		}
		if args[i], err = b.coerce(given, kind.Type(), kernel.Assignment); pgerr.Is(err, pgerr.CannotCoerce) {
			err = pgerr.New(pgerr.DatatypeMismatch, "parameter $%d of type %s cannot be coerced to the expected type %s",
				i+1, given.Type.Kind, kind).Hintf("You will need to rewrite or cast the expression.")
		}
		if err != nil {
			return nil, at(err, locationOf(n))
		}
	}
	return args, nil
}
