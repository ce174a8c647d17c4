package txn

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// link is a foreign key at work in a transaction. It compares values as entries of the parent's key.
type link struct {
	txn *Txn
	catalog.Reference
	env *expr.Env
}

// parentKeys encodes values that have the parent's types. Those with a NULL are exempt.
func (l *link) parentKeys(values *batch.Batch) *keyed {
	key := catalog.UniqueKey{Store: l.Key.Store, Indexing: catalog.Indexing{Columns: make([]int, len(l.Places))}}
	for i, place := range l.Places {
		key.Columns[place] = i
	}
	return keyRows(key, values)
}

// childKeys is parentKeys for values that have the child's types. Those that no parent could have are exempt too.
func (l *link) childKeys(values *batch.Batch) (_ *keyed, err error) {
	converted := batch.New(values.Len(), slices.Clone(values.Columns)...)
	for i, position := range l.ParentColumns() {
		from, to := l.Child.Columns[l.Columns[i]].Type.Kind, l.Parent.Columns[position].Type.Kind
		if converted.Columns[i], err = l.convert(values.Columns[i], from, to); err != nil {
			return nil, err
		}
	}
	return l.parentKeys(converted), nil
}

// convert returns the equal of each value in another kind, or NULL if there is none.
func (l *link) convert(v *batch.Vector, from, to types.Kind) (*batch.Vector, error) {
	if from == to || from.IsString() && to.IsString() {
		return v, nil
	}
	cast := func(e *expr.Expr, to types.Kind) *expr.Expr {
		f, _ := functions.ResolveCast(e.Type.Kind, to, kernel.Explicit) // the kinds were found comparable
		return expr.Apply(f, e).As(to.Type())
	}
	value := expr.Ref(0, from.Type())
	equal := cast(value, to)
	if _, widens := functions.ResolveCast(from, to, kernel.Implicit); !widens {
		equal = expr.Choose(to.Type(), expr.Test(expr.IsDistinct, cast(equal, from), value), expr.Null(to.Type()), equal)
	}
	program, err := expr.Compile(l.env, equal)
	if err != nil {
		return nil, err
	}
	results, failures := program.Eval(batch.New(v.Len, v))
	if len(failures) == 0 {
		return results[0], nil
	}
	kept := batch.NewBuilder(to, v.Len)
	for _, row := range expr.Surviving(batch.AllRows(v.Len), failures) {
		for kept.Len() < int(row) {
			kept.AppendNull()
		}
		kept.AppendFrom(results[0], int(row))
	}
	for kept.Len() < v.Len {
		kept.AppendNull()
	}
	return kept.Finish(), nil
}

func countNulls(values *batch.Batch, row int) (count int) {
	for _, v := range values.Columns {
		if v.IsNull(row) {
			count++
		}
	}
	return count
}

// needsParent reports whether a value of the child has to refer to a row.
func (l *link) needsParent(values *batch.Batch, row int) bool {
	nulls := countNulls(values, row)
	return nulls == 0 || l.MatchFull && nulls < len(values.Columns)
}

func (l *link) show(table *catalog.Object, columns []int, values *batch.Batch, row int) string {
	return "(" + strings.Join(table.NamesOf(columns), ", ") + ")=(" + show(values.Columns, row, l.env.Zone) + ")"
}

func (l *link) errOrphan(values *batch.Batch, row int) error {
	err := pgerr.New(pgerr.ForeignKeyViolation,
		"insert or update on table %q violates foreign key constraint %q", l.Child.Name, l.Name).
		Violating(ruleOf(l.Child, l.Name, ""))
	if countNulls(values, row) > 0 {
		return err.Detailf("MATCH FULL does not allow mixing of null and nonnull key values.")
	}
	return err.Detailf("Key %s is not present in table %q.", l.show(l.Child, l.Columns, values, row), l.Parent.Name)
}

func (l *link) errReferenced(values *batch.Batch, row int) error {
	return pgerr.New(pgerr.ForeignKeyViolation,
		"update or delete on table %q violates foreign key constraint %q on table %q", l.Parent.Name, l.Name, l.Child.Name).
		Violating(ruleOf(l.Child, l.Name, "")).
		Detailf("Key %s is still referenced from table %q.", l.show(l.Parent, l.ParentColumns(), values, row), l.Child.Name)
}
