package operator

import (
	"bytes"
	"encoding/binary"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// Replay implements Replayer. Each stored left row probes the right side, and the degrees say which rows stand alone.
func (j *Join) Replay() error {
	if j.spec.Kind.Pairs() {
		if err := j.replayPairs(); err != nil {
			return err
		}
	}
	for side := range j.sides {
		if err := j.replayAlone(side); err != nil {
			return err
		}
	}
	return nil
}

// storedRows visits this worker's sealed rows of a side.
func (j *Join) storedRows(side int, visit func(key, row []byte, count, degree int64) error) error {
	_, bundled := j.sides[side].(*bundledRows)
	return j.ctx.ownEntries(j.slot+catalog.Slot(side), func(entry *storage.Iterator) error {
		group := entry.Group()
		if !bundled {
			count, n := binary.Varint(entry.Value())
			return visit(group[1:], bytes.Clone(entry.Key()[len(group):]), count, state.Count(entry.Value()[n:]))
		}
		for row, weight := range state.Bundle(entry.Value()).All {
			if err := visit(group[1:], row, weight, 0); err != nil {
				return err
			}
		}
		return nil
	})
}

func (j *Join) replayPairs() error {
	var rows relation.Gatherer
	// The probing is done in a join that is thrown away as it fills, and whose degrees count for nothing.
	var scratch *Join
	flush := func() error {
		if rows.Len() == 0 {
			return nil
		}
		err := (&probe{Join: scratch, rows: rows.Batch(j.kinds[0], nil)}).run()
		if scratch.numbers = scratch.numbers[:0]; scratch.cached() > maxWaitingBytes {
			scratch = nil
		}
		return err
	}
	if err := j.storedRows(0, func(key, row []byte, count, degree int64) (err error) {
		if j.spec.Tracks(0) && degree == 0 {
			return nil
		}
		if scratch == nil {
			if scratch, err = newJoin(j.ctx, j.node, j.spec, j.emit); err != nil {
				return err
			}
			scratch.BuildThenProbe()
		}
		number, _ := scratch.keys.Number(key, state.Hash(key))
		scratch.numbers = append(scratch.numbers, number)
		if rows.Add(row, count); !rows.Full() {
			return nil
		}
		return flush()
	}); err != nil {
		return err
	}
	return flush()
}

func (j *Join) replayAlone(side int) error {
	if !j.spec.Tracks(side) {
		return nil
	}
	showing := func(matched bool) *output {
		return &output{kinds: j.kinds[side], emit: func(b *batch.Batch) error { return j.emitAlone(side, b, matched) }}
	}
	alone, matched := showing(false), showing(true)
	if err := j.storedRows(side, func(_, row []byte, count, degree int64) error {
		switch {
		case degree == 0:
			return alone.add(row, count)
		case j.spec.Kind.Pairs():
			return nil
		}
		return matched.add(row, count)
	}); err != nil {
		return err
	}
	if err := alone.flush(); err != nil {
		return err
	}
	return matched.flush()
}
