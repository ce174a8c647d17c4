package bind

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// tableWatermark binds the WATERMARK, if any, of a table that has all its columns.
func (b *Binder) tableWatermark(table *catalog.Object, clause *parser.Watermark) error {
	if clause == nil {
		return nil
	}
	if !table.AppendOnly {
		return needsAppendOnly("WATERMARK").At(clause.Column.Location)
	}
	var all scope
	for i, c := range table.Columns {
		all.columns = append(all.columns, logical.Column{ID: i, Column: c.Column})
	}
	if err := b.watermark(table, clause, all); err != nil {
		return at(err, clause.Column.Location)
	}
	if table.Watermark.Expr.Volatility() != kernel.Immutable {
		return pgerr.New(pgerr.InvalidObjectDefinition, "watermark expression is not immutable").At(locationOf(clause.Expr))
	}
	return nil
}

func needsAppendOnly(feature string) *pgerr.Error {
	return pgerr.Unsupported("%s on a table that is not APPEND ONLY", feature).
		Hintf("Write APPEND ONLY after the list of columns. The table then takes no UPDATE or DELETE.")
}

// MayRemove refuses a command that takes rows out of a table, if the table is append-only.
func MayRemove(table *catalog.Object, command string) error {
	if !table.AppendOnly {
		return nil
	}
	return pgerr.Unsupported("%s on the append-only table %q", command, table.Name).
		Hintf("Its views rely on its rows staying as they are.")
}

// checkKey refuses a unique key over a column that can still change once the key has been checked.
func checkKey(table *catalog.Object, key []int) error {
	if !table.TimedOnArrival() || !slices.Contains(key, table.Watermark.Column) {
		return nil
	}
	return pgerr.Unsupported("a unique key on a proctime() column with a watermark").
		Detailf("A row that commits behind the watermark has its time moved up, which could make two rows clash.")
}
