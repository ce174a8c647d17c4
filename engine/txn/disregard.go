package txn

import "github.com/millrace-db/millrace/catalog"

// Disregard hides a table's committed rows from a transaction that will never commit, without reading them.
func (t *Txn) Disregard(table *catalog.Object) { t.writeTo(table).truncated = true }
