package exec

import (
	"encoding/binary"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// LastRowNumber returns the greatest number that a row of a table with no primary key has had. That is its last key,
// unless it has a retention and so must store the number by itself.
func LastRowNumber(from *storage.Snapshot, table *catalog.Object) (int64, error) {
	if table.Forgets() {
		stored, _, err := from.Read(relation.Collection(table.ID, catalog.RowNumberSlot)).Get(nil, 0)
		last, _ := binary.Varint(stored)
		return last, err
	}
	if key := from.Read(relation.Collection(table.ID, catalog.RowsSlot)).LastKey(); key != nil {
		return batch.Int8FromKey(key), nil
	}
	return 0, nil
}

// noteRowNumbers is told of the rows that are written to a table.
func (in *intake) noteRowNumbers(rows *batch.Batch) {
	table := in.job.object
	if last := len(table.Columns) - 1; table.Forgets() && table.Columns[last].Hidden {
		in.numbered = max(in.numbered, slices.Max(batch.Fixed[int64](rows.Columns[last])[:rows.Len()]))
	}
}

func (in *intake) sealRowNumber(base *storage.Snapshot, changes *storage.Changes) error {
	if in.numbered == 0 {
		return nil
	}
	last, err := LastRowNumber(base, in.job.object)
	stored := storage.NewWriter(relation.Collection(in.job.object.ID, catalog.RowNumberSlot))
	stored.Put(nil, 0, binary.AppendVarint(nil, max(last, in.numbered)))
	changes.Pieces, in.numbered = append(changes.Pieces, stored.Finish()), 0
	return err
}
