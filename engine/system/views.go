package system

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/sql/types"
)

// views also lists a view that is in no catalog yet, since it is still being built, as backfills does.
var views = definition{
	name: "views", kinds: []catalog.Kind{catalog.View, catalog.Schema}, rows: viewRows,
	columns: withPlacement(statusColumns(
		column("rows", types.Int8), column("state_bytes", types.Int8), column("backfill_rows", types.Int8),
	)),
}

func viewRows(s Subject, o *catalog.Object) (rows [][]any, _ error) {
	builds := s.builds()
	if o.Kind == catalog.View {
		var progress any
		if i := slices.IndexFunc(builds, func(b exec.Build) bool { return b.Of() == o.ID }); i >= 0 {
			progress = builds[i].Rows
		}
		state, awaited := "running", rejects.FirstStopped(s.Snapshot, s.Catalog.Upstream(o))
		if awaited != nil {
			state = "waiting"
		}
		return s.placedRow(o, state, awaited, s.rowsIn(o), s.Bytes(o.ID), progress), nil
	}
	if o.Name != Schema {
		return nil, nil
	}
	for _, b := range builds {
		if b.Object.Kind == catalog.View && s.Catalog.Object(b.Of()) == nil {
			rows = append(rows, []any{b.Schema.Name, b.Object.Name, "building", nil, nil, b.Rows, nil, nil, nil})
		}
	}
	return rows, nil
}
