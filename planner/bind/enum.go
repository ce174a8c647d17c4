package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/enum"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// IsBuiltinType reports whether a name means a type of pg_catalog, which comes before the search path.
func IsBuiltinType(name *pg.RangeVar) bool {
	_, builtin := types.KindNamed(name.Relname)
	return name.Schemaname == "pg_catalog" ||
		name.Schemaname == "" && (builtin || slices.Contains(absentTypes, name.Relname))
}

// declaredType returns a built-in type or one that a user has defined.
func (b *Binder) declaredType(n *pg.TypeName) (types.Type, error) {
	name := DottedName(n.Names, n.Location)
	if IsBuiltinType(name) || n.Setof || n.PctType {
		return typeNamed(n)
	}
	o, err := b.names.Type(name)
	if err == nil {
		err = b.allow(o, catalog.Usage)
	}
	if err != nil {
		return types.Type{}, at(err, n.Location)
	}
	b.use(o)
	switch {
	case n.Typmods != nil:
		return types.Type{}, pgerr.New(pgerr.SyntaxError, "type modifier is not allowed for type %q", o.Name).At(n.Location)
	case n.ArrayBounds != nil:
		return o.Enum.Kind.Type().Array(), nil
	}
	return o.Enum.Kind.Type(), nil
}

// Relabelled gives a value that was read or stored earlier the labels that the transaction knows, if it has any.
func Relabelled(e *expr.Expr) *expr.Expr {
	if !e.Type.Kind.IsDefined() {
		return e
	}
	f, _ := functions.ResolveFunc(enum.Relabel, []types.Kind{e.Type.Kind}) // it takes any defined kind
	return expr.Apply(f, e)
}
