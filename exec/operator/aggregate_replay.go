package operator

import (
	"bytes"

	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
)

// replay emits the row of each of this worker's groups as it was sealed. With the step's changes, which are relative to
// those rows, that makes the whole result.
func (a *aggregation) replay() error {
	var keys, values [][]byte
	for partition := range state.Partitions {
		if !a.ctx.owns(byte(partition)) {
			continue
		}
		prefix := []byte{byte(partition)}
		entries := a.ctx.sealed(a.node.Slot).Scan(prefix, state.PrefixEnd(prefix))
		for entries.Next() {
			keys, values = append(keys, bytes.Clone(entries.Key()[len(prefix):])), append(values, entries.Value())
			if len(keys) < batch.Size {
				continue
			}
			if err := a.replayGroups(keys, values); err != nil {
				return err
			}
			keys, values = keys[:0], values[:0]
		}
		if err := entries.Err(); err != nil {
			return err
		}
	}
	return a.replayGroups(keys, values)
}

// replayGroups uses a table of its own, since the operator's has the step's changes.
func (a *aggregation) replayGroups(keys, values [][]byte) error {
	g, err := newGroups(a.ctx, a.node, a.spec)
	if err != nil {
		return err
	}
	sealed := &aggregation{storedGroups: newStoredGroups(g), emit: a.emit}
	sealed.resize(len(keys))
	for i, key := range keys {
		sealed.keys.Number(key, state.Hash(key))
		sealed.restore(values[i], groupMarks{shown: true})
	}
	rows := sealed.outcomes(batch.AllRows(len(keys)))
	if sealed.readFailure != nil {
		return sealed.readFailure
	}
	return sealed.emitChanges(make([]outcome, len(rows)), rows)
}
