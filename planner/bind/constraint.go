package bind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// constraint is a constraint of CREATE TABLE with the columns that it is on, wherever it was written.
type constraint struct {
	*pg.Constraint
	columns []string
}

// constraintsOf returns the constraints of a table and of its columns, in the order written.
func constraintsOf(stmt *pg.CreateStmt) (found []constraint) {
	for _, element := range stmt.TableElts {
		if c := element.GetConstraint(); c != nil {
			found = append(found, constraint{c, words(slices.Concat(c.Keys, c.FkAttrs))})
		}
		for rest := element.GetColumnDef().GetConstraints(); len(rest) > 0; {
			c := rest[0].GetConstraint()
			if rest = rest[1:]; c.Contype == pg.ConstrType_CONSTR_FOREIGN {
				c, rest = withTiming(c, rest)
			}
			found = append(found, constraint{c, []string{element.GetColumnDef().Colname}})
		}
	}
	return found
}

// constrain applies a constraint to a table that has all its columns.
func (b *Binder) constrain(table *catalog.Object, c constraint) error {
	switch c.Contype {
	case pg.ConstrType_CONSTR_PRIMARY:
		return addPrimaryKey(table, c)
	case pg.ConstrType_CONSTR_CHECK:
		return b.addCheck(table, c)
	case pg.ConstrType_CONSTR_NULL, pg.ConstrType_CONSTR_NOTNULL, pg.ConstrType_CONSTR_DEFAULT,
		pg.ConstrType_CONSTR_GENERATED, pg.ConstrType_CONSTR_IDENTITY, pg.ConstrType_CONSTR_UNIQUE,
		pg.ConstrType_CONSTR_ATTR_NOT_DEFERRABLE, pg.ConstrType_CONSTR_ATTR_IMMEDIATE, pg.ConstrType_CONSTR_FOREIGN:
		// These belong to a column or to an index, are bound later, or say what always holds.
		return nil
	}
	kind := strings.NewReplacer("CONSTR_", "", "ATTR_", "", "_", " ").Replace(c.Contype.String())
	return pgerr.Unsupported("the constraint %s", kind).
		Hintf("A table takes PRIMARY KEY, UNIQUE, FOREIGN KEY, CHECK, NOT NULL and DEFAULT. " +
			"Only a foreign key can be deferred.")
}

func addPrimaryKey(table *catalog.Object, c constraint) error {
	if table.Keys != nil {
		return pgerr.New(pgerr.InvalidTableDefinition, "multiple primary keys for table %q are not allowed", table.Name)
	}
	key, err := keyColumns(table, c, "primary key")
	for _, position := range key {
		table.Columns[position].NotNull = true
	}
	table.Keys, table.KeyName = [][]int{key}, c.Conname
	if c.Conname == "" {
		table.KeyName = catalog.ChooseName(table.Name, nil, "pkey", func(string) bool { return false })
	}
	return err
}

// ErrDeferredKey refuses DEFERRABLE on a primary key or unique constraint.
var ErrDeferredKey = pgerr.Unsupported("deferring a primary key or unique constraint").
	Hintf("Only foreign keys can be deferred. Uniqueness is checked when each statement ends.")

func keyColumns(table *catalog.Object, c constraint, kind string) (key []int, _ error) {
	if c.Deferrable {
		return nil, ErrDeferredKey.At(c.Location)
	}
	if len(c.Including) > 0 || len(c.Options) > 0 || c.Indexname+c.Indexspace != "" {
		return nil, pgerr.Unsupported("an option on a %s constraint", kind)
	}
	for _, name := range c.columns {
		position, ok := table.ColumnNamed(name)
		if !ok {
			return nil, pgerr.New(pgerr.UndefinedColumn, "column %q named in key does not exist", name).
				Suggest(name, table.ColumnNames())
		}
		if slices.Contains(key, position) {
			return nil, pgerr.New(pgerr.DuplicateColumn, "column %q appears twice in %s constraint", name, kind)
		}
		if err := checkIndexable(table.Columns[position]); err != nil {
			return nil, err
		}
		key = append(key, position)
	}
	return key, checkKey(table, key)
}

// addCheck keeps the table's checks in order of name, which is how PostgreSQL tries them.
func (b *Binder) addCheck(table *catalog.Object, c constraint) error {
	in, err := b.scan(table, "", nil)
	if err != nil {
		return err
	}
	defer b.keepRegs()()
	condition, err := b.standalone(in.scope, "check constraints").condition(c.RawExpr, "CHECK")
	if err != nil {
		return err
	}
	if condition.Contains(usesSequence) {
		return pgerr.Unsupported("a sequence in a check constraint").Hintf("A check should depend on the row alone.")
	}
	check := catalog.Check{Name: c.Conname, Condition: logical.Positional(condition, in.node.Columns())}
	check.NotValid = c.SkipValidation
	taken := func(name string) bool {
		return table.ForeignKeyNamed(name) >= 0 ||
			slices.ContainsFunc(table.Checks, func(other catalog.Check) bool { return other.Name == name })
	}
	if taken(check.Name) {
		return pgerr.New(pgerr.DuplicateObject, "check constraint %q already exists", check.Name)
	}
	if check.Name == "" {
		var read []int
		check.Condition.EachColumn(func(position int) { read = append(read, position) })
		if read = slices.Compact(read); len(read) > 1 {
			read = nil
		}
		check.Name = catalog.ChooseName(table.Name, table.NamesOf(read), "check", taken)
	}
	table.Checks = append(table.Checks, check)
	slices.SortFunc(table.Checks, func(a, b catalog.Check) int { return cmp.Compare(a.Name, b.Name) })
	return nil
}

// UniqueConstraints returns the indexes that the UNIQUE constraints of a bound table need. As in PostgreSQL,
// those that say the same share one.
func UniqueConstraints(stmt *pg.CreateStmt, table *catalog.Object) (indexes []Index, _ error) {
	for _, c := range constraintsOf(stmt) {
		if c.Contype != pg.ConstrType_CONSTR_UNIQUE {
			continue
		}
		key, err := keyColumns(table, c, "unique")
		if err != nil {
			return nil, at(err, c.Location)
		}
		repeats := func(o Index) bool { return slices.Equal(o.Columns, key) && o.NullsEqual == c.NullsNotDistinct }
		if i := slices.IndexFunc(indexes, repeats); i >= 0 {
			indexes[i].Name = cmp.Or(indexes[i].Name, c.Conname)
		} else if c.Conname != "" || !slices.Equal(key, table.Layout.Key) {
			indexing := catalog.Indexing{Columns: key, Unique: true, NullsEqual: c.NullsNotDistinct, Constraint: true}
			indexes = append(indexes, Index{c.Conname, indexing, make([]batch.Order, len(key))})
		}
	}
	return indexes, nil
}
