package bind

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Text sorts by its bytes, so the collations and operator classes that say so change nothing. Others are refused.

func (s *site) collate(c *pg.CollateClause) (*expr.Expr, error) {
	e, err := s.expr(c.Arg)
	if err != nil {
		return nil, err
	}
	return e, checkCollation(c.Collname, c.Location, e.Type.Kind)
}

// checkCollation passes an empty name.
func checkCollation(parts []*pg.Node, location int32, k types.Kind) error {
	if len(parts) == 0 {
		return nil
	}
	name, err := builtinName(parts, location)
	switch element, _ := k.Element(); {
	case err != nil:
		return err
	case name != "C" && name != "POSIX" && name != "default":
		return pgerr.Unsupported("the collation %q", name).At(location).
			Hintf(`Text sorts by its bytes, as in the collation "C".`)
	case k != types.Unknown && k != types.NodeTree && element.Category() != types.Text.Category():
		return pgerr.New(pgerr.DatatypeMismatch, "collations are not supported by type %s", k).At(location)
	}
	return nil
}

func checkColumnCollation(definition *pg.ColumnDef, k types.Kind) error {
	return checkCollation(definition.CollClause.GetCollname(), definition.CollClause.GetLocation(), k)
}

// checkIndexOrdering passes the operator class that a column has anyway, and the one for patterns.
func checkIndexOrdering(element *pg.IndexElem, k types.Kind) error {
	if err := checkCollation(element.Collation, -1, k); err != nil || len(element.Opclass) == 0 {
		return err
	}
	class, err := builtinName(element.Opclass, -1)
	suits := class == k.Name()+"_ops"
	switch class {
	case "text_ops", "varchar_ops", "text_pattern_ops", "varchar_pattern_ops":
		suits = k.IsString()
	case "bpchar_pattern_ops":
		suits = k == types.Char
	}
	if !suits {
		return cmp.Or[error](err, pgerr.Unsupported("the operator class %q for the type %s", class, k))
	}
	return refuse(-1, refusal{element.Opclassopts != nil, "a parameter of an operator class"})
}
