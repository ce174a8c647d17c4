package spell

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/types"
)

// regLiteral prints by name a literal of regclass or its kin, which is bound as a cast of an OID that another server
// would not have. It returns nothing for any other cast, and for what is built in or gone.
func (s speller) regLiteral(cast *expr.Expr) string {
	arg := cast.Args[0]
	if !cast.Type.Kind.IsReg() || arg.Op != expr.Constant || arg.Type.Kind != types.OIDKind {
		return ""
	}
	oid, err := strconv.ParseUint(s.value(arg), 10, 32)
	o := s.Catalog.Object(oid)
	if err != nil || o == nil || o.ID < catalog.FirstID {
		return ""
	}
	name := s.regName(o, cast.Type.Kind)
	// By way of text, the name is looked up when the expression runs, so that a dump may create the object later.
	return when(name != "", parser.QuoteString(name)+when(s.exact, "::text")+"::"+s.Type(cast.Type))
}

var namedByReg = map[types.Kind][]catalog.Kind{
	types.Regclass: {catalog.Table, catalog.Source, catalog.View, catalog.PlainView, catalog.Index, catalog.Sequence},
	types.Regtype:  {catalog.Type}, types.Regnamespace: {catalog.Schema}, types.Regrole: {catalog.Role},
	types.Regproc: {catalog.Function}, types.Regprocedure: {catalog.Function},
}

// regName is empty for an object of the wrong kind or of another database.
func (s speller) regName(o *catalog.Object, kind types.Kind) string {
	switch {
	case !slices.Contains(namedByReg[kind], o.Kind), o.Kind != catalog.Role && s.databaseOf(o) != s.databaseOf(s.relation):
		return ""
	case kind == types.Regprocedure:
		return s.signature(o)
	}
	return s.Name(o)
}

func (p Printer) databaseOf(o *catalog.Object) catalog.ID {
	for o != nil && o.Kind != catalog.Database {
		o = p.Catalog.Object(o.Parent)
	}
	if o == nil {
		return catalog.Root
	}
	return o.ID
}

// regclassIn returns what a cast or a call reads as a regclass, or nil.
func (r *revision) regclassIn(node any) *pg.Node {
	switch n := node.(type) {
	case *pg.TypeCast:
		if lastWord(n.TypeName.Names) == types.Regclass.Name() && n.TypeName.ArrayBounds == nil {
			return n.Arg
		}
	case *pg.FuncCall:
		if len(n.Args) > 0 && r.callees(n) == nil && takesRegclass(lastWord(n.Funcname)) {
			return n.Args[0]
		}
	}
	return nil
}

func takesRegclass(name string) bool {
	takesOther := func(o kernel.Overload) bool { return len(o.Args) == 0 || o.Args[0] != types.Regclass }
	return slices.ContainsFunc(functions.All(), func(f kernel.Func) bool {
		return f.Name == name && len(f.Overloads) > 0 && !slices.ContainsFunc(f.Overloads, takesOther)
	})
}

// reviseRegclass makes a literal go on naming the relation that a view follows through a rename.
func (r *revision) reviseRegclass(literal *pg.A_Const) {
	name, err := parser.ParseRelation(literal.GetSval().GetSval())
	if err != nil {
		return
	}
	if uses := r.used(name, catalog.Table); len(uses) > 0 {
		if o := r.Catalog.Object(uses[0].ID); !r.stands(name, o) {
			r.Replace(r.Literal(literal.Location), parser.QuoteString(r.Printer.Name(o)))
		}
	}
}
