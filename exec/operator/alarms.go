package operator

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// alarms reminds an operator whose state is stored by key to look at a key again, once the frontier has passed a time.
// An alarm is never cancelled: one that is no longer wanted finds nothing to do.
//
// State: time, partition, key → nothing.
type alarms struct {
	*expiry
	ctx   *Context
	slot  catalog.Slot
	draft *storage.Draft
	entry []byte
}

// newAlarms returns alarms that follow a node's frontier. If it has none, they are not kept.
func newAlarms(ctx *Context, n *physical.Node, slot catalog.Slot) *alarms {
	return &alarms{expiry: newExpiry(ctx, n), ctx: ctx, slot: slot, draft: storage.NewDraft(ctx.collection(slot))}
}

// set sets an alarm for a stored key, which starts with its partition.
func (a *alarms) set(time int64, key []byte) {
	if a.frontier != nil {
		a.entry = append(batch.AppendTimeKey(a.entry[:0], a.kind, max(time, a.passed)), key...)
		a.draft.Put(a.entry, 0, nil)
	}
}

// ring visits this worker's alarms that the frontier has passed since the last call, the earliest first.
func (a *alarms) ring(visit func(time int64, key []byte) error) error {
	from, to, moved := a.advance()
	if !moved {
		return nil
	}
	due := a.draft.Read(a.ctx.Base).Scan(from, to)
	for due.Next() {
		if time, key := batch.TimeFromKey(due.Key(), a.kind); a.ctx.owns(key[0]) {
			if err := visit(time, key); err != nil {
				return err
			}
		}
	}
	return due.Err()
}

// Latest implements Holder.
func (a *alarms) Latest() int64 { return a.latestIn(a.draft.Read(a.ctx.Base)) }

func (a *alarms) seal() []*storage.Piece { return append(a.trim(a.ctx, a.slot), a.draft.Seal()) }

func (a *alarms) bytes() int { return a.draft.Bytes() }
