package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
)

// Posted binds a table to rows that each leave out columns of their own choosing. They have the Columns, and then for
// each a boolean that asks for its default. What INSERT could not give a value is not among them.
func (b *Binder) Posted(name *pg.RangeVar) (*CopyIn, error) {
	table, _, err := b.writable(name, catalog.Insert)
	if err != nil {
		return nil, err
	}
	in := &CopyIn{Table: table}
	var given []int
	for position, column := range table.Columns[:len(table.Visible())] {
		in.Row = append(in.Row, defaultOf(column))
		if column.Generated == nil && column.Identity != catalog.Always {
			in.Columns, given = append(in.Columns, column.Column), append(given, position)
		}
	}
	for i, position := range given {
		column := table.Columns[position]
		if in.Row[position] = Relabelled(expr.Ref(i, column.Type)); column.Default != nil {
			omitted := expr.Ref(len(given)+i, types.Bool.Type())
			in.Row[position] = expr.Choose(column.Type, omitted, column.Default, in.Row[position])
		}
	}
	return in, nil
}
