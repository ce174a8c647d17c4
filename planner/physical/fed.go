package physical

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
)

// Exports takes rows that end with the name of an export, its version and whether that is complete, and gives the
// rows of each export's last complete version, with its name.
type Exports struct{}

func (*Exports) describe(*Node, *catalog.Catalog) (settings, state string) {
	return "", "the rows of each export, and of any new version that is being read"
}

// Fed returns the plan of a table that holds what a source brings, and gives the table its columns and layout. It
// returns nil if the table has a retention and no time to count it by.
func Fed(table, source *catalog.Object, c *catalog.Catalog) *Node {
	q := logical.Query{IDs: &logical.IDs{}}
	scan := &logical.Scan{Relation: source}
	for i, column := range source.Columns {
		scan.Output, scan.Ordinals = append(scan.Output, q.IDs.New(column.Name, column.Type)), append(scan.Ordinals, i)
		if !column.Hidden {
			table.Columns = append(table.Columns, catalog.Column{Column: column.Column, NotNull: column.NotNull})
		}
	}
	q.Root, q.Columns = scan, scan.Output[:len(table.Columns)]
	table.Inputs, table.Keys, table.KeyName = []catalog.ID{source.ID}, source.Keys, source.KeyName
	mirrors := source.Columns[len(source.Columns)-1].Include == connectors.IncludeComplete
	switch {
	case !mirrors && table.Keys == nil:
		return View(q, table, c)
	case table.Forgets():
		return nil
	}
	l := &lowering{streaming: true}
	if table.Layout.Form = catalog.Counted; table.Keys != nil {
		table.Layout = catalog.Layout{Form: catalog.Keyed, Key: table.Keys[0]}
	}
	in := l.lower(scan)
	if mirrors {
		return l.store(l.arrange(l.exports(in, table.Layout.Key), q.Columns), q, table).Node
	}
	return newLowered(&Store{Layout: table.Layout, Upserts: true}, q.Columns, l.gather(in, table.Layout.Key)).Node
}

// exports gives the current rows of a folder of exports. Of those with one key, the export whose name is last wins.
func (l *lowering) exports(in lowered, key []int) lowered {
	columns := in.columns[:len(in.columns)-2]
	name := len(columns) - 1
	in = l.withState(newLowered(&Exports{}, columns, l.exchange(in, []int{columns[name].ID})), 1)
	if key == nil {
		return in
	}
	in = l.gather(in, key)
	latest := Ordering{Key: []int{name}, Orders: []batch.Order{{Descending: true}}}
	op := &TopN{Partition: key, Ordering: latest, Limit: expr.Literal(int64(1))}
	return l.withState(newLowered(op, columns, in), 1).placedAs(in.hashed)
}
