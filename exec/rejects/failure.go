package rejects

import (
	"bytes"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage"
)

// FailureStarting returns the message of an error with a code and a beginning on which a row of a view fails now, or
// nothing if there is none.
func FailureStarting(from *storage.Snapshot, owner catalog.ID, code pgerr.Code, start string) (string, error) {
	prefix := []byte(string(code) + "\x00" + start)
	entries := from.Read(relation.Collection(owner, catalog.ErrorsSlot)).Scan(prefix, nil)
	if entries.Next() && bytes.HasPrefix(entries.Key(), prefix) {
		return strings.Split(string(entries.Key()), "\x00")[1], nil
	}
	return "", entries.Err()
}
