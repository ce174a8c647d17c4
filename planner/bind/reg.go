package bind

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/catalogtype"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// holdsRegs reports whether a kind is regclass or one of its kin, or an array of one.
func holdsRegs(k types.Kind) bool {
	element, _ := k.Element()
	return element.IsReg()
}

// checkLasting refuses to store values that carry names.
func checkLasting(t types.Type) error {
	if !holdsRegs(t.Kind) {
		return nil
	}
	return pgerr.Unsupported("a stored column of type %s", t).Hintf("Cast it to oid, which outlasts a rename, or to text.")
}

// checkRegInput refuses to look a name or an OID up where the result would be kept, since a rename would change it.
func (b *Binder) checkRegInput(to types.Kind) error {
	switch {
	case !holdsRegs(to):
		return nil
	case b.standing != "":
		return pgerr.Unsupported("a cast to %s in a %s", to, b.standing).
			Hintf("Names can change while the rows do not. Keep the oid, and cast it in the query that reads the result.")
	case b.generating:
		return pgerr.New(pgerr.InvalidObjectDefinition, "generation expression is not immutable")
	}
	return nil
}

// regLiteral binds a literal of a reg kind. It finds the OID now, and leaves the name for each run to find.
func (b *Binder) regLiteral(text string, to types.Kind) (*expr.Expr, error) {
	if err := b.checkRegInput(to); err != nil {
		return nil, err
	}
	if open := b.inlining.open; len(open) > 0 {
		if o := b.relationInView(text, to, open[len(open)-1]); o != nil {
			return castTo(expr.Literal(types.OID(o.ID)), to), nil
		}
		return castTo(expr.Literal(text), to), nil
	}
	if _, hasSession := b.names.(catalogtype.Session); !hasSession || to.IsArray() {
		return castTo(expr.Literal(text), to), nil
	}
	r, err := types.ParseReg(text)
	if err == nil {
		r, err = catalogtype.Complete(b.names, to, r)
	}
	if err != nil {
		return nil, err
	}
	return castTo(expr.Literal(r.OID()), to), nil
}

// relationInView makes a plain view depend on the relation that a literal names, and so follow it through a rename.
func (b *Binder) relationInView(text string, to types.Kind, definition *catalog.Object) *catalog.Object {
	name, err := parser.ParseRelation(text)
	if err != nil || to != types.Regclass || definition.Kind != catalog.PlainView {
		return nil
	}
	o, _, err := b.names.Relation(name)
	if err != nil || o.Sequencing != nil {
		return nil
	}
	b.use(o)
	return o
}

// castTo applies a cast that is known to exist.
func castTo(e *expr.Expr, to types.Kind) *expr.Expr {
	cast, _ := functions.ResolveCast(e.Type.Kind, to, kernel.Explicit)
	return expr.Apply(cast, e)
}

// oidUnder returns the oid that a value of a reg kind was cast from, or nil. Comparing those needs no names.
func oidUnder(e *expr.Expr) *expr.Expr {
	if e.Type.Kind.IsReg() && e.Calls("cast") && e.Args[0].Type.Kind == types.OIDKind {
		return e.Args[0]
	}
	return nil
}

// keepRegs leaves casts to reg kinds in place until the result is called. An expression that is printed from its tree
// needs them to tell an object's OID from a number.
func (b *Binder) keepRegs() (restore func()) {
	was := b.keepingRegs
	b.keepingRegs = true
	return func() { b.keepingRegs = was }
}

// typeOf binds pg_typeof.
func (b *Binder) typeOf(e *expr.Expr) *expr.Expr {
	kind := e.Type.Kind
	name := expr.Literal(types.NewReg(types.OID(kind.OID()), b.names.TypeName(kind)))
	return expr.ConstantOf(name.Vector().As(types.Regtype), types.Regtype.Type())
}

// tableOID binds the hidden column tableoid, or returns nil if the qualifier does not lead to one relation.
func (s *site) tableOID(qualifier []string) *expr.Expr {
	var t table
	switch {
	case len(qualifier) > 0:
		t, _ = s.scope.table(qualifier) // the caller reports a missing table
	case len(s.scope.tables) == 1:
		t = s.scope.tables[0]
	}
	if t.id == 0 || named(t.columns, tableOIDName) != nil {
		return nil
	}
	oid := expr.Literal(types.OID(t.id))
	if t.present == nil {
		return oid
	}
	return expr.Choose(oid.Type, expr.Test(expr.IsNull, s.reference(*t.present, -1)), expr.Null(oid.Type), oid)
}

const tableOIDName = "tableoid"
