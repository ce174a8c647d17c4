package bind

import (
	"cmp"
	"slices"
	"unicode"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Retype gives another type to a column of a copy of a table. It returns its value, which reads the old row.
func (b *Binder) Retype(table *catalog.Object, position int, to *pg.ColumnDef, indexed bool) (_ *expr.Expr, err error) {
	b.AcceptParameters = false
	column := table.Columns[position]
	if column.Type, err = b.declaredType(to.TypeName); err != nil {
		return nil, err
	}
	if err := checkColumnCollation(to, column.Type.Kind); err != nil {
		return nil, err
	}
	if indexed {
		err = checkIndexable(column)
	}
	if err = cmp.Or(err, checkStorable(column), mayRetype(table, position, column, to)); err != nil {
		return nil, err
	}
	value, err := b.converted(table, position, column, to.RawDefault)
	if err != nil {
		return nil, err
	}
	if column.Default, err = b.reassign(column.Default, column, "default"); err != nil {
		return nil, err
	}
	if column.Generated, err = b.reassign(column.Generated, column, "generation expression"); err != nil {
		return nil, err
	}
	table.Columns, table.Checks = slices.Clone(table.Columns), slices.Clone(table.Checks)
	table.Columns[position] = column
	for i, check := range table.Checks {
		if table.Checks[i].Condition, err = b.rebind(check.Condition, position, column); err != nil {
			return nil, pgerr.From(err).Wheref("check constraint %q", check.Name)
		}
	}
	return value, nil
}

func mayRetype(table *catalog.Object, position int, column catalog.Column, to *pg.ColumnDef) error {
	switch reader := generatedFrom(table, position); {
	case reader >= 0:
		return pgerr.New(pgerr.FeatureNotSupported, "cannot alter type of a column used by a generated column").
			Detailf("Column %q is used by generated column %q.", column.Name, table.Columns[reader].Name)
	case column.Generated != nil && to.RawDefault != nil:
		return pgerr.New(pgerr.InvalidTableDefinition, "cannot specify USING when altering type of generated column")
	case column.Identity != "" && !column.Type.Kind.IsInteger():
		return invalidOption("identity column type must be smallint, integer, or bigint")
	}
	return nil
}

// converted binds USING, which may be nil.
func (b *Binder) converted(old *catalog.Object, position int, to catalog.Column, using *pg.Node) (*expr.Expr, error) {
	const cannot = "column %q cannot be cast automatically to type %s"
	value := expr.Ref(position, old.Columns[position].Type)
	refusal := pgerr.New(pgerr.DatatypeMismatch, cannot, to.Name, to.Type.Kind).
		Hintf(`You might need to specify "USING %s::%s".`, to.Name, to.Type)
	if using != nil {
		in, err := b.scan(old, "", nil)
		if err == nil {
			value, err = b.standalone(in.scope, "transform expressions").expr(using)
		}
		if err != nil {
			return nil, err
		}
		value = logical.Positional(value, in.node.Columns())
		refusal = pgerr.New(pgerr.DatatypeMismatch, "result of USING clause for "+cannot, to.Name, to.Type.Kind).
			Hintf("You might need to add an explicit cast.")
	}
	value, err := b.coerce(value, to.Type, kernel.Assignment)
	if pgerr.Is(err, pgerr.CannotCoerce) {
		return nil, refusal
	}
	return value, err
}

// reassign fits an expression, which may be nil, to a column's new type.
func (b *Binder) reassign(e *expr.Expr, column catalog.Column, what string) (*expr.Expr, error) {
	if e == nil {
		return nil, nil
	}
	// What narrowed it for the old type must go, or a serial that becomes a bigint would stop where it did.
	alike := func(a, b types.Kind) bool { return a == b || a.IsInteger() && b.IsInteger() }
	for e.Calls("cast") && alike(e.Args[0].Type.Kind, e.Type.Kind) {
		e = e.Args[0]
	}
	e, err := b.coerce(e, column.Type, kernel.Assignment)
	if pgerr.Is(err, pgerr.CannotCoerce) {
		return nil, pgerr.New(pgerr.DatatypeMismatch,
			"%s for column %q cannot be cast automatically to type %s", what, column.Name, column.Type.Kind)
	}
	return e, err
}

// rebind chooses again the operators and functions that are applied to a column, which has another type.
func (b *Binder) rebind(e *expr.Expr, position int, column catalog.Column) (_ *expr.Expr, err error) {
	from, to := e.Type.Kind, column.Type.Kind
	if e.Op == expr.Column && e.Index == position && from != to && (!from.IsString() || !to.IsString()) {
		return expr.Ref(position, column.Type), nil
	}
	next := e.WithArgs(func(arg *expr.Expr) *expr.Expr {
		rebound, failure := b.rebind(arg, position, column)
		err = cmp.Or(err, failure)
		return cmp.Or(rebound, arg)
	})
	switch args := next.Args; {
	case err != nil || e.Op == expr.IsNull || slices.Equal(kindsOf(args), kindsOf(e.Args)):
		return next, err
	case e.Calls("cast") || e.Op == expr.Relabel:
		if canCast(e.Args[0].Type.Kind, from, kernel.Implicit) && !canCast(args[0].Type.Kind, from, kernel.Implicit) {
			return args[0], nil // It only widened the old type, and would narrow the new.
		}
		return b.coerce(args[0], e.Type, kernel.Explicit)
	case e.Op == expr.Call && unicode.IsLetter(rune(e.Function().Name[0])):
		return b.function(e.Function().Name, args...)
	case e.Op == expr.Call:
		return b.operator(e.Function().Name, args...)
	case e.Op == expr.In:
		equalities := make([]*expr.Expr, len(args)-1)
		for i := 0; i < len(equalities) && err == nil; i++ {
			equalities[i], err = b.operator("=", args[0], args[i+1])
		}
		return expr.Test(expr.Or, equalities...), err
	}
	return nil, pgerr.Unsupported("changing the type of a column under this expression").
		Hintf("Drop the constraint, and add it again afterwards.")
}
