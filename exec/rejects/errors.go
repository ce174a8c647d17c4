package rejects

import (
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage"
)

// ReasonError is the reason given for a row on which an expression fails.
const ReasonError = "error"

// ErrorRow is a row on which an expression of a view or sink fails, and how many copies of it there are.
type ErrorRow struct {
	Err   *pgerr.Error
	Row   string
	Count int64
}

// ErrorKey returns the key under which a tally in ErrorsSlot counts a failing row.
func ErrorKey(cause error, row string) []byte {
	err := pgerr.From(cause)
	return []byte(string(err.Code) + "\x00" + err.Message + "\x00" + row + "\x00")
}

// ErrorRows returns up to limit of the rows on which a view's expressions fail now.
func ErrorRows(from *storage.Snapshot, owner catalog.ID, limit int) ([]ErrorRow, error) {
	if from.Read(relation.Collection(owner, catalog.ErrorsSlot)).Empty() {
		return nil, nil // Every read of a view asks.
	}
	var rows []ErrorRow
	entries := errorEntries(from, owner)
	for len(rows) < min(limit, Kept) && entries.Next() {
		parts := strings.Split(string(entries.Key()), "\x00")
		rows = append(
			rows,
			ErrorRow{&pgerr.Error{Code: pgerr.Code(parts[0]), Message: parts[1]}, parts[2], state.Count(entries.Value())},
		)
	}
	return rows, entries.Err()
}

// ErrorCount returns on how many rows a view's expressions fail now.
func ErrorCount(from *storage.Snapshot, owner catalog.ID) (total int64, _ error) {
	entries := errorEntries(from, owner)
	for entries.Next() {
		total += state.Count(entries.Value())
	}
	return total, entries.Err()
}

func errorEntries(from *storage.Snapshot, owner catalog.ID) *storage.Iterator {
	return from.Read(relation.Collection(owner, catalog.ErrorsSlot)).Scan(nil, nil)
}
