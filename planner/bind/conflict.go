package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Conflict is a bound ON CONFLICT.
type Conflict struct {
	// Update is nil for DO NOTHING. It reads Pairs, whose rows the statement must supply: each is a row of the
	// table and then the proposed row that it is in the way of.
	Update *Write
	Pairs  *catalog.Object

	table *catalog.Object
	// The target is a set of columns, a constraint, or with neither any key.
	columns    []int
	constraint string
}

// Arbitrates reports whether the clause is about a key.
func (c *Conflict) Arbitrates(key catalog.UniqueKey) bool {
	if c.constraint != "" {
		return key.Constraint && key.Name == c.constraint
	}
	return c.columns == nil || slices.Equal(c.columns, asSet(key.Columns))
}

func asSet(positions []int) []int { return slices.Compact(slices.Sorted(slices.Values(positions))) }

// Check fails if the clause has a target that is none of the table's keys.
func (c *Conflict) Check(keys []catalog.UniqueKey) error {
	switch {
	case slices.ContainsFunc(keys, c.Arbitrates):
	case slices.ContainsFunc(c.table.Checks, func(check catalog.Check) bool { return check.Name == c.constraint }):
		return pgerr.New(pgerr.WrongObjectType, "constraint in ON CONFLICT clause has no associated index")
	case c.constraint != "":
		return pgerr.New(pgerr.UndefinedObject, "constraint %q for table %q does not exist", c.constraint, c.table.Name)
	case c.columns != nil:
		return errNoArbiter
	}
	return nil
}

var errNoArbiter = pgerr.New(pgerr.InvalidColumnReference,
	"there is no unique or exclusion constraint matching the ON CONFLICT specification")

func (b *Binder) onConflict(clause *pg.OnConflictClause, w writing) (*Conflict, error) {
	c := &Conflict{table: w.Table, constraint: clause.Infer.GetConname()}
	for _, n := range clause.Infer.GetIndexElems() {
		position, err := targetColumn(n.GetIndexElem(), w.Table)
		if err != nil {
			return nil, at(err, clause.Infer.Location)
		}
		c.columns = asSet(append(c.columns, position))
	}
	if clause.Infer != nil {
		// Whether a row is in the way says what the table has in those columns.
		if err := b.allow(w.Table, catalog.Select); err != nil {
			return nil, err
		}
	}
	// A condition in the target would pick among partial indexes. A whole one meets any.
	if _, err := b.where(w.input, clause.Infer.GetWhereClause(), "WHERE"); err != nil {
		return nil, err
	}
	switch {
	case clause.Action == pg.OnConflictAction_ONCONFLICT_NOTHING:
		return c, nil
	case clause.Infer == nil:
		return nil, pgerr.New(pgerr.SyntaxError, "ON CONFLICT DO UPDATE requires inference specification or constraint name").
			At(clause.Location).Hintf("For example, ON CONFLICT (column_name).")
	}
	return c, b.doUpdate(clause, c, w)
}

func targetColumn(element *pg.IndexElem, table *catalog.Object) (int, error) {
	switch {
	case element.Expr != nil:
		return 0, errNoArbiter
	case element.Ordering != pg.SortByDir_SORTBY_DEFAULT:
		return 0, pgerr.New(pgerr.InvalidColumnReference, "ASC/DESC is not allowed in ON CONFLICT clause")
	case element.NullsOrdering != pg.SortByNulls_SORTBY_NULLS_DEFAULT:
		return 0, pgerr.New(pgerr.InvalidColumnReference, "NULLS FIRST/LAST is not allowed in ON CONFLICT clause")
	}
	return indexColumn(element, table)
}

// doUpdate binds DO UPDATE as an UPDATE whose table and EXCLUDED come joined already.
func (b *Binder) doUpdate(clause *pg.OnConflictClause, c *Conflict, w writing) error {
	if err := cmp.Or(b.allow(w.Table, catalog.Update), MayRemove(w.Table, "ON CONFLICT DO UPDATE")); err != nil {
		return at(err, clause.Location)
	}
	excluded, err := b.scan(w.Table, "", &pg.Alias{Aliasname: "excluded"})
	if err != nil {
		return err
	}
	if w.scope, err = w.beside(excluded.scope); err != nil {
		return at(err, clause.Location)
	}
	c.Update = &Write{Table: w.Table}
	c.Pairs = &catalog.Object{Kind: catalog.System, Name: "conflicts", Columns: slices.Repeat(w.Table.Columns, 2)}
	pairs := &logical.Scan{Relation: c.Pairs, Output: slices.Concat(w.old, excluded.node.Columns())}
	for i := range pairs.Output {
		pairs.Ordinals = append(pairs.Ordinals, i)
	}
	w.Write, w.node = c.Update, pairs
	return b.update(w, clause.TargetList, clause.WhereClause)
}
