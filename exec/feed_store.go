package exec

import (
	"cmp"
	"encoding/binary"
	"maps"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/storage"
)

// A source's positions are stored under the ids of their splits, its frontier under the empty key, and its
// counts of rows under countsKey.
var countsKey = []byte{0}

// StoredPositions returns how far a source has been read.
func StoredPositions(from *storage.Snapshot, id catalog.ID) (source.Positions, error) {
	positions := source.Positions{}
	entries := from.Read(relation.Collection(id, catalog.PositionsSlot)).Scan(state.After(countsKey), nil)
	for entries.Next() {
		position, err := source.ParsePosition(entries.Value())
		if err != nil {
			return nil, err
		}
		positions[string(entries.Key())] = position
	}
	return positions, entries.Err()
}

// StoredFrontier returns how far time has come in a source.
func StoredFrontier(from *storage.Snapshot, id catalog.ID) (source.Frontier, error) {
	stored, found, err := from.Read(relation.Collection(id, catalog.PositionsSlot)).Get(nil, 0)
	if !found {
		return source.Frontier{Watermark: source.NoWatermark}, err
	}
	return source.ParseFrontier(stored)
}

// StoredWatermark returns a source's watermark, or source.NoWatermark.
func StoredWatermark(from *storage.Snapshot, id catalog.ID) (int64, error) {
	frontier, err := StoredFrontier(from, id)
	return frontier.Watermark, err
}

// appendCounts appends the feed's rows, and then each job that has missed any, with how many.
func (f *feed) appendCounts(dst []byte) []byte {
	maps.DeleteFunc(f.missed, func(job catalog.ID, rows int64) bool { return rows == 0 || !f.flow.Runs(job) })
	dst = binary.AppendVarint(dst, f.rows)
	for job, rows := range f.missed {
		dst = binary.AppendVarint(binary.AppendVarint(dst, int64(job)), rows)
	}
	return dst
}

func (f *feed) loadCounts() error {
	positions := f.flow.step.Base.Read(relation.Collection(f.object.ID, catalog.PositionsSlot))
	stored, _, err := positions.Get(countsKey, len(countsKey))
	next := func() int64 {
		n, size := binary.Varint(stored)
		stored = stored[size:]
		return n
	}
	f.rows, f.missed = next(), map[catalog.ID]int64{}
	for len(stored) > 0 {
		job := catalog.ID(next())
		f.missed[job] = next()
	}
	return err
}

func (f *feed) seal(base *storage.Snapshot, changes *storage.Changes) error {
	if !f.dirty {
		return nil
	}
	draft := storage.NewDraft(relation.Collection(f.object.ID, catalog.PositionsSlot))
	draft.Put(nil, 0, f.progress.Append(nil))
	draft.Put(countsKey, len(countsKey), f.appendCounts(nil))
	for split := range f.moved {
		if position, known := f.progress.Positions[split]; known {
			draft.Put([]byte(split), len(split), position.Append(nil))
		} else {
			draft.Delete([]byte(split), len(split))
		}
	}
	clear(f.moved)
	f.dirty, changes.Pieces = false, append(changes.Pieces, draft.Seal())
	return cmp.Or(f.rejected.Seal(base, changes), f.announced.Seal(changes))
}
