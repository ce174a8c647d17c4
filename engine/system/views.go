package system

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/sql/types"
)

// views also lists a view that is in no catalog yet, since it is still being built, as backfills does.
var views = definition{
	name: "views", kinds: []catalog.Kind{catalog.View, catalog.Schema}, rows: viewRows,
	columns: statusColumns(
		column("rows", types.Int8), column("state_bytes", types.Int8), column("backfill_rows", types.Int8),
	),
}

func viewRows(s Subject, o *catalog.Object) (rows [][]any, _ error) {
	builds := s.builds()
	if o.Kind == catalog.View {
		var progress any
		if i := slices.IndexFunc(builds, func(b exec.Build) bool { return b.Of() == o.ID }); i >= 0 {
			progress = builds[i].Rows
		}
		count, err := s.rowsIn(o)
		return s.statusRow(o, "running", nil, count, s.Bytes(o.ID), progress), err
	}
	if o.Name != Schema {
		return nil, nil
	}
	for _, b := range builds {
		if b.Object.Kind == catalog.View && s.Catalog.Object(b.Of()) == nil {
			rows = append(rows, []any{b.Schema.Name, b.Object.Name, "building", nil, nil, b.Rows, nil})
		}
	}
	return rows, nil
}

// rowsIn counts what a view has stored. That reads it all, so it is done only for a query that asks.
func (s Subject) rowsIn(view *catalog.Object) (any, error) {
	if !slices.Contains(s.wanted, "rows") {
		return nil, nil
	}
	committed := s.Clock.Now()
	defer committed.Release()
	if !committed.Catalog.Has(view) {
		return nil, nil
	}
	return relation.Count(s.ctx, committed.Read(relation.Collection(view.ID, catalog.RowsSlot)), view)
}
