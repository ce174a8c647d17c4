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

func newLog(ctx *Context, op *physical.Log) Operator {
	rows := ctx.collection(catalog.RowsSlot)
	if op.AppendOnly {
		return &appendedLog{appendedStore{ctx: ctx, draft: storage.NewDraft(rows)}, op}
	}
	return &countedLog{countedStore{ctx: ctx, layout: catalog.Layout{Key: op.Key}, rows: state.NewTally(rows)}, op}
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
