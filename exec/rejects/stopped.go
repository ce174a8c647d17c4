package rejects

import (
	"encoding/binary"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage"
)

// MarkStopped returns the change that records why a view, index or sink is no longer kept fresh, in words that
// follow "was stopped", and the watermarks that its columns then had.
func MarkStopped(owner catalog.ID, reason string, watermarks map[int]int64) *storage.Piece {
	mark := storage.NewDraft(relation.Collection(owner, catalog.StoppedSlot))
	mark.Put(nil, 0, []byte(reason))
	for column, watermark := range watermarks {
		mark.Put(numberKey(int64(column)), 0, binary.AppendVarint(nil, watermark))
	}
	return mark.Seal()
}

// Stopped returns the error of a view, index or sink that is no longer kept fresh, or nil.
func Stopped(from *storage.Snapshot, o *catalog.Object) error {
	reason, stopped, err := from.Read(relation.Collection(o.ID, catalog.StoppedSlot)).Get(nil, 0)
	if !stopped {
		return err
	}
	failure := pgerr.New(pgerr.ObjectNotInPrerequisiteState, "%s was stopped %s", o, reason)
	if o.Kind == catalog.View {
		return failure.Hintf("Use ALTER MATERIALIZED VIEW ... RESUME to build it again, or replace or drop it.")
	}
	return failure.Hintf("Drop it and create it again.")
}

// FirstStopped is Stopped for the first of some relations that is.
func FirstStopped(from *storage.Snapshot, relations []*catalog.Object) error {
	for _, o := range relations {
		if err := Stopped(from, o); err != nil {
			return err
		}
	}
	return nil
}

// StoppedAt returns the watermark that a column of a view had when that was stopped, if it was.
func StoppedAt(from *storage.Snapshot, owner catalog.ID, column int) (watermark int64, stopped bool, _ error) {
	stored, stopped, err := from.Read(relation.Collection(owner, catalog.StoppedSlot)).Get(numberKey(int64(column)), 0)
	watermark, _ = binary.Varint(stored)
	return watermark, stopped, err
}
