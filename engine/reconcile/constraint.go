package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/parser"
)

// constraint is one that a table has. Those of a kind that have the same meaning differ only in name.
type constraint struct {
	kind          pg.ConstrType
	name, meaning string
}

func (v version) constraints() (all []constraint) {
	for _, key := range v.in.UniqueKeys(v.Object) {
		kind := pg.ConstrType_CONSTR_UNIQUE
		if key.Store.ID == v.ID {
			kind = pg.ConstrType_CONSTR_PRIMARY
		}
		if key.Constraint {
			all = append(all, constraint{kind, key.Name, fmt.Sprintf("%q %t", v.NamesOf(key.Columns), key.NullsEqual)})
		}
	}
	for _, check := range v.Checks {
		meaning := fmt.Sprint(v.formula(check.Condition), check.NotValid)
		all = append(all, constraint{pg.ConstrType_CONSTR_CHECK, check.Name, meaning})
	}
	for _, reference := range v.in.ReferencesFrom(v.Object) {
		all = append(all, constraint{pg.ConstrType_CONSTR_FOREIGN, reference.Name, v.foreignKey(reference)})
	}
	return all
}

// foreignKey spells out what a table's foreign key means.
func (v version) foreignKey(r catalog.Reference) string {
	parent := r.To
	if parent == v.ID {
		parent = catalog.Root // A declaration that is only being tried refers to another identifier.
	}
	return fmt.Sprintf("%q %d %q %q %v", v.NamesOf(r.Columns), parent, r.Parent.NamesOf(r.ParentColumns()),
		v.NamesOf(r.Cleared), []any{r.MatchFull, r.OnDelete, r.OnUpdate, r.Deferrable, r.InitiallyDeferred, r.NotValid})
}

// clause is a constraint as it is written, or some other part of a column's definition.
type clause struct {
	*pg.Constraint
	text string
	// column is the one in whose definition it stands, if any.
	column string
}

func (c clause) isConstraint() bool {
	return slices.Contains([]pg.ConstrType{
		pg.ConstrType_CONSTR_PRIMARY, pg.ConstrType_CONSTR_UNIQUE, pg.ConstrType_CONSTR_CHECK, pg.ConstrType_CONSTR_FOREIGN,
	}, c.Contype)
}

func (c clause) isShortGenerated() bool {
	return c.Contype == pg.ConstrType_CONSTR_GENERATED && strings.EqualFold(c.text[:len("AS")], "AS")
}

// body returns the text after any CONSTRAINT name.
func (c clause) body() string {
	if c.Conname == "" {
		return c.text
	}
	return parser.Skip(c.text, 2)
}

// ofTable returns the constraint as it is written apart from any column.
func (c clause) ofTable() string {
	name, column := "", " ("+parser.QuoteIdentifier(c.column)+")"
	if c.Conname != "" {
		name = "CONSTRAINT " + parser.QuoteIdentifier(c.Conname) + " "
	}
	switch {
	case c.column == "" || c.Contype == pg.ConstrType_CONSTR_CHECK:
		return c.text
	case c.Contype == pg.ConstrType_CONSTR_FOREIGN:
		return name + "FOREIGN KEY" + column + " " + c.body()
	case c.Contype == pg.ConstrType_CONSTR_PRIMARY:
		return name + "PRIMARY KEY" + column
	case c.NullsNotDistinct:
		return name + "UNIQUE NULLS NOT DISTINCT" + column
	}
	return name + "UNIQUE" + column
}

// clausesOf divides up what follows a column's type. DEFERRABLE and its kin stay with the constraint before them.
func (c change) clausesOf(definition *pg.ColumnDef) (clauses []clause) {
	for _, node := range definition.Constraints {
		if written := node.GetConstraint(); !strings.Contains(written.Contype.String(), "_ATTR_") {
			clauses = append(clauses, clause{Constraint: written, column: definition.Colname})
		}
	}
	for i := range clauses {
		clauses[i].text = parser.Excerpt(c.Text, clauses[i].Location, startsOf(clauses)...)
	}
	return clauses
}

func startsOf(clauses []clause) (locations []int32) {
	for _, c := range clauses {
		locations = append(locations, c.Location)
	}
	return locations
}

func (c change) declaredConstraints() (clauses []clause) {
	for _, element := range c.elements() {
		if written := element.GetConstraint(); written != nil {
			clauses = append(clauses, clause{Constraint: written, text: parser.Excerpt(c.Text, written.Location)})
		} else {
			clauses = append(clauses, c.clausesOf(element.GetColumnDef())...)
		}
	}
	return slices.DeleteFunc(clauses, func(c clause) bool { return !c.isConstraint() })
}

// writtenName returns the name of a declared constraint, or "" if the declaration leaves that to the server.
func (c change) writtenName(wanted constraint) string {
	for _, element := range c.elements() {
		for _, node := range append(slices.Clip(element.GetColumnDef().GetConstraints()), element) {
			if node.GetConstraint().GetConname() == wanted.name {
				return wanted.name
			}
		}
	}
	return ""
}

// compareConstraints pairs off the table's constraints with those declared, and returns what is left of each list.
// Renamed maps the names of those that are as declared in all else.
func (c change) compareConstraints() (surplus, missing []constraint, renamed [][2]string) {
	surplus = c.now().constraints()
	pairOff := func(wanted constraint, suits func(had constraint) bool) bool {
		i := slices.IndexFunc(surplus, suits)
		if i < 0 {
			return false
		}
		if name := c.writtenName(wanted); name != "" && name != surplus[i].name {
			renamed = append(renamed, [2]string{surplus[i].name, name})
		}
		surplus = slices.Delete(surplus, i, i+1)
		return true
	}
	missing = slices.DeleteFunc(c.want.constraints(), func(wanted constraint) bool {
		return pairOff(wanted, func(had constraint) bool { return had == wanted })
	})
	missing = slices.DeleteFunc(missing, func(wanted constraint) bool {
		return pairOff(wanted, func(had constraint) bool { return had.kind == wanted.kind && had.meaning == wanted.meaning })
	})
	return surplus, missing, renamed
}

func (c change) dropConstraints() error {
	surplus, _, renamed := c.compareConstraints()
	for _, had := range slices.Backward(surplus) {
		if err := c.releaseKey(had); err != nil {
			return err
		}
		if err := c.force(c.have.Object, func() error { return c.dropConstraint(had.name) }); err != nil {
			return err
		}
	}
	for _, names := range renamed {
		clause := "RENAME CONSTRAINT " + parser.QuoteIdentifier(names[0]) + " TO " + parser.QuoteIdentifier(names[1])
		if err := c.alter(clause, "rename constraint %s to %s", names[0], names[1]); err != nil {
			return err
		}
	}
	return nil
}

func (c change) dropConstraint(name string) error {
	return c.alter("DROP CONSTRAINT "+parser.QuoteIdentifier(name), "drop constraint %s", name)
}

// releaseKey drops the foreign keys of declared tables that rely on a constraint which is to go. Those that are still
// declared are added again in their tables' turn.
func (c change) releaseKey(had constraint) error {
	now := c.now()
	for _, reference := range now.in.ReferencesTo(now.Object) {
		d := c.declarationOf(reference.Child)
		if d == nil || reference.Key.Name != had.name {
			continue
		}
		child := change{reconciler: c.reconciler, declaration: d, have: c.current(reference.Child.ID)}
		if err := child.dropConstraint(reference.Name); err != nil {
			return err
		}
	}
	return nil
}

var errAnotherConstraint = errors.New("the clause declares another constraint")

// addConstraints finds the clause for each that is missing by trying those that it could be.
func (c change) addConstraints() error {
	_, missing, _ := c.compareConstraints()
	for done, wanted := range missing {
		err := errAnotherConstraint
		for _, written := range c.declaredConstraints() {
			if written.Contype != wanted.kind || written.Conname != c.writtenName(wanted) ||
				!errors.Is(err, errAnotherConstraint) {
				continue
			}
			err = c.attempt(func() error {
				failure := c.alter("ADD "+written.ofTable(), "add %s", describe(written))
				if _, left, _ := c.compareConstraints(); len(left) == len(missing)-done {
					return cmp.Or(failure, errAnotherConstraint)
				}
				return failure
			})
		}
		if errors.Is(err, errAnotherConstraint) {
			return c.cannot("constraint %s cannot be added", wanted.name)
		} else if err != nil {
			return err
		}
	}
	return nil
}

var constraintKinds = map[pg.ConstrType]string{
	pg.ConstrType_CONSTR_PRIMARY: "a primary key", pg.ConstrType_CONSTR_UNIQUE: "a unique constraint",
	pg.ConstrType_CONSTR_CHECK: "a check", pg.ConstrType_CONSTR_FOREIGN: "a foreign key",
}

func describe(written clause) string {
	switch {
	case written.Conname != "":
		return "constraint " + written.Conname
	case written.column != "":
		return constraintKinds[written.Contype] + " on " + written.column
	}
	return constraintKinds[written.Contype]
}
