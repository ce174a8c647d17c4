package system

import (
	"fmt"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
)

// constraint is one of a table's. It has a key, a check or a reference.
type constraint struct {
	oid     OID
	name    string
	table   *catalog.Object
	columns []int

	key       *index
	check     *catalog.Check
	place     int
	reference *catalog.Reference
}

// letter returns the constraint's contype.
func (c constraint) letter() string {
	switch {
	case c.check != nil:
		return "c"
	case c.reference != nil:
		return "f"
	}
	return choose(c.key.PrimaryKey, "p", "u")
}

func (c constraint) comment() string {
	switch {
	case c.check != nil:
		return c.check.Comment
	case c.reference != nil:
		return c.reference.Comment
	}
	return choose(c.key.PrimaryKey, c.table.KeyComment, c.key.Comment)
}

func (s Subject) constraintsOf(o *catalog.Object) (all []constraint) {
	for _, x := range s.indexesOf(o) {
		if x.Constraint {
			all = append(all, constraint{
				oid: KeyConstraintOID(x.Object), name: x.Name(), table: o, columns: x.Columns, key: &x,
			})
		}
	}
	for place, check := range o.Checks {
		all = append(all, constraint{
			oid: CheckOID(o, place), name: check.Name, table: o, columns: columnsIn(check.Condition),
			check: &check, place: place,
		})
	}
	for _, r := range s.Catalog.ReferencesFrom(o) {
		all = append(all, constraint{oid: OID(r.ID), name: r.Name, table: o, columns: r.Columns, reference: &r})
	}
	return all
}

func columnsIn(e *expr.Expr) (positions []int) {
	e.EachColumn(func(position int) {
		if !slices.Contains(positions, position) {
			positions = append(positions, position)
		}
	})
	return positions
}

// constraintWith finds a constraint by its OID.
func (s Subject) constraintWith(oid OID) (constraint, bool) {
	table := s.directory().Object(oid - keyConstraints)
	if table != nil {
		table = s.Catalog.Whole(table)
	} else {
		table = s.Catalog.Any(func(o *catalog.Object) bool {
			return len(o.Checks) > 0 && CheckOID(o, 0)-oid < OID(len(o.Checks)) ||
				slices.ContainsFunc(o.ForeignKeys, func(key catalog.ForeignKey) bool { return OID(key.ID) == oid })
		})
	}
	if table != nil && s.directory().Object(OIDOf(table)) != nil {
		for _, c := range s.constraintsOf(table) {
			if c.oid == oid {
				return c, true
			}
		}
	}
	return constraint{}, false
}

// referencedIndex returns the index that a foreign key refers to.
func referencedIndex(r *catalog.Reference) Class {
	return Class{r.Key.Store, r.Key.Store.Kind == catalog.Table}
}

func constraintRows(s Subject, o *catalog.Object) (rows []row) {
	for _, c := range s.constraintsOf(o) {
		r := row{
			"oid": c.oid, "conname": c.name, "connamespace": o.Parent, "contype": c.letter(), "convalidated": true,
			"conrelid": o.ID, "confupdtype": " ", "confdeltype": " ", "confmatchtype": " ", "conislocal": true,
			"connoinherit": c.check == nil, "conkey": listOrNull(attributeNumbers(c.columns)),
		}
		switch key := c.reference; {
		case c.key != nil:
			r["conindid"] = c.key.OID()
		case c.check != nil:
			r["convalidated"], r["conbin"] = !c.check.NotValid, fmt.Sprintf(checkNode, o.ID, c.place)
		default:
			r.with(row{
				"condeferrable": key.Deferrable, "condeferred": key.InitiallyDeferred, "convalidated": !key.NotValid,
				"conindid": referencedIndex(key).OID(), "confrelid": key.To, "confupdtype": string(key.OnUpdate),
				"confdeltype": string(key.OnDelete), "confmatchtype": choose(key.MatchFull, "f", "s"),
				"confkey": attributeNumbers(key.ParentColumns()), "confdelsetcols": listOrNull(attributeNumbers(key.Cleared)),
			})
		}
		rows = append(rows, r)
	}
	return rows
}
