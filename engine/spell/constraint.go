package spell

import (
	"github.com/millrace-db/millrace/catalog"
)

// Key returns a table's PRIMARY KEY or UNIQUE constraint.
func (p Printer) Key(table *catalog.Object, key catalog.UniqueKey) string {
	columns := " (" + quoteAll(table.NamesOf(key.Columns)) + ")"
	if key.Store.ID == table.ID {
		return "PRIMARY KEY" + columns
	}
	return "UNIQUE" + when(key.NullsEqual, " NULLS NOT DISTINCT") + columns
}

// Check returns a table's CHECK constraint.
func (p Printer) Check(table *catalog.Object, check catalog.Check) string {
	return speller{Printer: p, relation: table}.check(check)
}

func (s speller) check(check catalog.Check) string {
	return "CHECK (" + s.whole(check.Condition) + ")" + when(check.NotValid, " NOT VALID")
}

var actions = map[catalog.Action]string{
	catalog.Restrict: "RESTRICT", catalog.Cascade: "CASCADE",
	catalog.SetNull: "SET NULL", catalog.SetDefault: "SET DEFAULT",
}

// ForeignKey returns a FOREIGN KEY constraint.
func (p Printer) ForeignKey(r catalog.Reference) string {
	return "FOREIGN KEY (" + quoteAll(r.Child.NamesOf(r.Columns)) + ") REFERENCES " + p.Name(r.Parent) +
		"(" + quoteAll(r.Parent.NamesOf(r.ParentColumns())) + ")" +
		when(r.MatchFull, " MATCH FULL") +
		when(r.OnUpdate != catalog.NoAction, " ON UPDATE "+actions[r.OnUpdate]) +
		when(r.OnDelete != catalog.NoAction, " ON DELETE "+actions[r.OnDelete]) +
		when(len(r.Cleared) > 0, " ("+quoteAll(r.Child.NamesOf(r.Cleared))+")") +
		when(r.Deferrable, " DEFERRABLE") + when(r.InitiallyDeferred, " INITIALLY DEFERRED") + when(r.NotValid, " NOT VALID")
}

// Index returns the CREATE INDEX of an index or, given a table, of its primary key.
func (p Printer) Index(o *catalog.Object) string {
	relation, key := p.indexed(o)
	on := p.Qualified(relation)
	if p.Pretty {
		on = p.Name(relation)
	}
	columns := relation.NamesOf(key.Columns)
	for place, name := range columns {
		order := o.Layout.Order(place)
		columns[place] = quote(name) + when(order.Descending, " DESC") +
			when(order.Descending && !order.NullsFirst, " NULLS LAST") +
			when(!order.Descending && order.NullsFirst, " NULLS FIRST")
	}
	return "CREATE " + when(key.Unique, "UNIQUE ") + "INDEX " + quote(key.Name) + " ON " + on + " USING btree (" +
		joined(columns, func(c string) string { return c }) + ")" + when(key.NullsEqual, " NULLS NOT DISTINCT")
}

// IndexColumn returns the name of a column of what Index takes, counted from 1, or nothing if there is no such column.
func (p Printer) IndexColumn(o *catalog.Object, number int) string {
	relation, key := p.indexed(o)
	if number < 1 || number > len(key.Columns) {
		return ""
	}
	return quote(relation.Columns[key.Columns[number-1]].Name)
}

func (p Printer) indexed(o *catalog.Object) (*catalog.Object, catalog.UniqueKey) {
	if o.Kind == catalog.Index {
		return p.Catalog.Object(o.Inputs[0]), o.UniqueKey()
	}
	return o, p.Catalog.UniqueKeys(o)[0]
}
