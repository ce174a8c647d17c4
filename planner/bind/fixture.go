package bind

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/parser"
)

// Fixture gives a table the columns, key and watermark of a bound source, so that statements can write what the
// connector would have read. It is append-only unless the connector could replace or remove rows.
func Fixture(source, table *catalog.Object) {
	mirrors := func(c catalog.Column) bool { return c.Include == connectors.IncludeComplete }
	for _, c := range source.Columns {
		if c.Include = ""; !c.Hidden {
			table.Columns = append(table.Columns, c)
		}
	}
	table.Keys, table.KeyName = source.Keys, source.KeyName
	table.AppendOnly = source.Keys == nil && !slices.ContainsFunc(source.Columns, mirrors)
	if source.Watermark != nil {
		table.Watermark = new(*source.Watermark)
	}
	layOut(table)
}

// ExtendFixture is ExtendSource for a copy of such a table.
func (b *Binder) ExtendFixture(table *catalog.Object, definition parser.SourceColumn) error {
	unlay(table)
	err := b.ExtendSource(table, definition)
	relay(table)
	return err
}
