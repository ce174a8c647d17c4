package system

import "github.com/millrace-db/millrace/catalog"

// backfills lists what transactions are building as they commit. No catalog has that yet, so the rows are all given
// for one object that is always there.
var backfills = describe("backfills", "schema name kind rows_read:int8", backfillRows, catalog.Schema)

func backfillRows(s Subject, o *catalog.Object) (rows []row, _ error) {
	if o.Name != Schema {
		return nil, nil
	}
	for _, build := range s.Activity.Builds() {
		if built := build.Object; build.Schema.Parent == s.Database.ID && !catalog.IsTemporarySchema(build.Schema.Name) {
			rows = append(rows,
				row{"schema": build.Schema.Name, "name": built.Name, "kind": string(built.Kind), "rows_read": build.Rows})
		}
	}
	return rows, nil
}
