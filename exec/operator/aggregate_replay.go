package operator

import (
	"bytes"

	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// Replay implements Replayer.
func (a *aggregation) Replay() error {
	var keys, values [][]byte
	flush := func() error {
		err := a.replayGroups(keys, values)
		keys, values = keys[:0], values[:0]
		return err
	}
	if err := a.ctx.ownEntries(a.node.Slot, func(entry *storage.Iterator) error {
		if keys, values = append(keys, bytes.Clone(entry.Key()[1:])), append(values, entry.Value()); len(keys) < batch.Size {
			return nil
		}
		return flush()
	}); err != nil {
		return err
	}
	return flush()
}

// replayGroups uses a table of its own, so that the operator's does not come to hold every group.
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
