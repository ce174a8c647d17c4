package system

import (
	"fmt"
	"iter"
	"strings"

	"github.com/millrace-db/millrace/catalog"
)

func (s Subject) constraintNamed(prefix string, table *catalog.Object, name string) row {
	return s.named(prefix, table).with(row{prefix + "_name": name})
}

// seesConstraints reports whether the role owns a table, or may do more than read it.
func (s Subject) seesConstraints(table *catalog.Object) bool {
	return s.Actor.Owns(table) || s.Actor.Has(table, ^catalog.Select)
}

// notNullChecks yields the name of the check that the standard sees in each NOT NULL, and its column's.
func notNullChecks(table *catalog.Object) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for position, c := range table.Columns {
			name := fmt.Sprintf("%d_%d_%d_not_null", table.Parent, table.ID, AttributeNumber(position))
			if c.NotNull && !c.Hidden && !yield(name, c.Name) {
				return
			}
		}
	}
}

var constraintTypes = map[string]string{"c": "CHECK", "f": "FOREIGN KEY", "p": "PRIMARY KEY", "u": "UNIQUE"}

func tableConstraintRows(s Subject, o *catalog.Object) (rows []row) {
	if !s.seesConstraints(o) {
		return nil
	}
	add := func(name, letter string) row {
		r := s.constraintNamed("constraint", o, name).with(s.named("table", o)).with(row{
			"constraint_type": constraintTypes[letter], "is_deferrable": "NO", "initially_deferred": "NO", "enforced": "YES",
		})
		rows = append(rows, r)
		return r
	}
	for _, c := range s.constraintsOf(o) {
		switch r := add(c.name, c.letter()); c.letter() {
		case "u":
			r["nulls_distinct"] = yesOrNo(!c.key.NullsEqual)
		case "f":
			r["is_deferrable"] = yesOrNo(c.reference.Deferrable)
			r["initially_deferred"] = yesOrNo(c.reference.InitiallyDeferred)
		}
	}
	for name := range notNullChecks(o) {
		add(name, "c")
	}
	return rows
}

func checkConstraintRows(s Subject, o *catalog.Object) (rows []row) {
	if !s.Actor.Owns(o) {
		return nil
	}
	for place, check := range o.Checks {
		clause := lazy(func() (any, error) {
			definition, err := s.ConstraintDefinition(CheckOID(o, place), false)
			return strings.TrimPrefix(definition, "CHECK "), err
		})
		rows = append(rows, s.constraintNamed("constraint", o, check.Name).with(row{"check_clause": clause}))
	}
	for name, column := range notNullChecks(o) {
		rows = append(rows, s.constraintNamed("constraint", o, name).with(row{"check_clause": column + " IS NOT NULL"}))
	}
	return rows
}

func keyColumnRows(s Subject, o *catalog.Object) (rows []row) {
	for _, c := range s.constraintsOf(o) {
		if c.check != nil || !s.Actor.Knows(o) {
			continue
		}
		for i, name := range o.NamesOf(c.columns) {
			r := s.constraintNamed("constraint", o, c.name).with(s.named("table", o))
			if r["column_name"], r["ordinal_position"] = name, i+1; c.reference != nil {
				r["position_in_unique_constraint"] = c.reference.Places[i] + 1
			}
			rows = append(rows, r)
		}
	}
	return rows
}

var actionWords = map[catalog.Action]string{
	catalog.NoAction: "NO ACTION", catalog.Restrict: "RESTRICT", catalog.Cascade: "CASCADE", catalog.SetNull: "SET NULL",
	catalog.SetDefault: "SET DEFAULT",
}

func referentialRows(s Subject, o *catalog.Object) (rows []row) {
	if !s.seesConstraints(o) {
		return nil
	}
	for _, key := range s.Catalog.ReferencesFrom(o) {
		r := s.constraintNamed("constraint", o, key.Name).with(row{
			"match_option": choose(key.MatchFull, "FULL", "NONE"), "update_rule": actionWords[key.OnUpdate],
			"delete_rule": actionWords[key.OnDelete],
		})
		if key.Key.Constraint {
			r.with(s.constraintNamed("unique_constraint", key.Parent, key.Key.Name))
		}
		rows = append(rows, r)
	}
	return rows
}

// used returns the table and columns that a constraint uses, which for a foreign key are those it refers to.
func (c constraint) used() (*catalog.Object, []int) {
	if c.reference != nil {
		return c.reference.Parent, c.reference.ParentColumns()
	}
	return c.table, c.columns
}

func constraintColumnRows(s Subject, o *catalog.Object) (rows []row) {
	for _, c := range s.constraintsOf(o) {
		if table, positions := c.used(); s.Actor.Owns(table) {
			for _, name := range table.NamesOf(positions) {
				r := s.constraintNamed("constraint", o, c.name).with(s.named("table", table))
				rows = append(rows, r.with(row{"column_name": name}))
			}
		}
	}
	return rows
}

func constraintTableRows(s Subject, o *catalog.Object) (rows []row) {
	for _, c := range s.constraintsOf(o) {
		if table, _ := c.used(); c.check == nil && s.Actor.Owns(table) {
			rows = append(rows, s.constraintNamed("constraint", o, c.name).with(s.named("table", table)))
		}
	}
	return rows
}
