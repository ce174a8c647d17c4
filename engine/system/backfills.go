package system

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec"
)

// backfills lists what transactions are building as they commit, which no catalog has yet.
var backfills = describe("backfills", "schema name kind rows_read:int8", backfillRows)

func backfillRows(s Subject) (rows []row) {
	for _, b := range s.builds() {
		rows = append(rows,
			row{"schema": b.Schema.Name, "name": b.Object.Name, "kind": string(b.Object.Kind), "rows_read": b.Rows})
	}
	return rows
}

func (s Subject) builds() []exec.Build {
	return slices.DeleteFunc(s.Activity.Builds(), func(b exec.Build) bool {
		return b.Schema.Parent != s.Database.ID || catalog.IsTemporarySchema(b.Schema.Name)
	})
}
