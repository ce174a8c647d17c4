package operator

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// A sink's change log is a relation whose keys all start with an epoch. It is appended if the sink's
// query is append-only, and otherwise counted, with signed counts.

func newLog(ctx *Context, n *physical.Node, op *physical.Log) Operator {
	rows := ctx.collection(catalog.RowsSlot)
	if op.AppendOnly {
		return &appendedLog{appendedStore{ctx: ctx, draft: storage.NewDraft(rows)}, op}
	}
	log := &countedLog{countedStore{ctx: ctx, layout: catalog.Layout{Key: op.Key}, rows: state.NewTally(rows)}, op}
	if op.SkipRetractions {
		return &laterLog{log, state.NewTally(ctx.collection(n.Slot))}
	}
	return log
}

type appendedLog struct {
	appendedStore
	spec *physical.Log
}

func (l *appendedLog) Push(_ int, b *batch.Batch) error {
	if !l.ctx.Hidden || !l.spec.SkipSnapshot {
		l.add(b)
	}
	return nil
}

type countedLog struct {
	countedStore
	spec *physical.Log
}

func (l *countedLog) Push(_ int, b *batch.Batch) error {
	switch {
	case !l.ctx.Hidden:
		l.add(relation.EpochKey(l.ctx.Epoch), b)
	case !l.spec.SkipSnapshot:
		// A back-fill passes through results that were never true. Filed under one epoch, they cancel.
		l.add(relation.EpochKey(0), b)
	}
	return nil
}

// laterLog logs the changes to the rows that came after its sink was created. When an older row goes it logs nothing,
// so an update of one is an insertion:
//
//	Δout(r) = Δin(r) + min(L(r), max(−Δin(r), 0))    where L counts the older rows that remain
//
// State: L, which only shrinks, whereas the rows that were logged would grow to be the whole result.
// Cost: one lookup for each row that an epoch retracts.
type laterLog struct {
	*countedLog
	older *state.Tally
}

func (l *laterLog) Push(input int, b *batch.Batch) error {
	if !l.ctx.Hidden {
		return l.countedLog.Push(input, b)
	}
	l.encoder.Rows.EncodeRows(b.Columns, b.Len())
	for row, weight := range b.Weights {
		l.older.Add(l.encoder.Rows.At(row), weight, 0)
	}
	return nil
}

func (l *laterLog) Seal() ([]*storage.Piece, error) {
	if err := l.cancelOlder(); err != nil {
		return nil, err
	}
	pieces, err := l.countedLog.Seal()
	return append(pieces, l.older.Seal()), err
}

// cancelOlder waits for the end of the epoch, because a row that goes and comes back within it has not changed.
func (l *laterLog) cancelOlder() error {
	if err := l.older.Settle(l.ctx.Base, nil); err != nil {
		return err
	}
	older := l.older.Read(l.ctx.Base)
	for change := range l.rows.All {
		if change.Weight > 0 {
			continue
		}
		_, row := state.SplitRow(change.Key)
		count, _, err := older.Get(row, len(row))
		if err != nil {
			return err
		}
		if gone := min(state.Count(count), -change.Weight); gone > 0 {
			l.rows.Add(change.Key, gone, 0)
			l.older.Add(row, -gone, 0)
		}
	}
	return l.older.Settle(l.ctx.Base, nil)
}

func (l *laterLog) Bytes() int { return l.countedLog.Bytes() + l.older.Bytes() }
