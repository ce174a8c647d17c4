package operator

import (
	"bytes"
	"slices"

	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/storage"
)

// Replay implements Replayer.
func (t *topN) Replay() error {
	var group []byte
	if err := t.ctx.ownEntries(t.slot, func(entry *storage.Iterator) error {
		if bytes.Equal(entry.Group(), group) {
			return nil
		}
		group = bytes.Clone(entry.Group())
		pass := &quotaPass{entries: t.ctx.sealed(t.slot).ScanGroup(group, nil), quota: t.quota, spec: t.spec}
		for pass.next(); pass.copies > 0; pass.next() {
			_, row := state.SplitRow(pass.entry)
			if err := t.out.add(row, pass.copies); err != nil {
				return err
			}
		}
		return pass.entries.Err()
	}); err != nil {
		return err
	}
	return t.out.flush()
}

// Replay implements Replayer.
func (t *leaders) Replay() error {
	var list [][]byte
	if err := t.ctx.ownEntries(t.node.Slot, func(group *storage.Iterator) error {
		list = list[:0]
		for entry := range state.Bundle(group.Value()).All {
			list = append(list, entry)
		}
		slices.Reverse(list)
		for i, entry := range list {
			_, row := state.SplitRow(entry)
			if err := t.emit(row, max(int32(i+1)-t.skip, 0), 1); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return err
	}
	return t.out.flush()
}
