// Package operator holds the relational operators, a file each. Every one turns changes to its inputs
// into changes to its output, and so serves both views and one-shot queries, whose input is one change.
//
// Within a step, an operator is pushed batches in any order. Their weights may be negative before the
// rows they retract have arrived, so what is not linear waits for Flush, which ends the step. Between
// steps, a Stateful operator may be sealed, and once sealed it may be evicted.
package operator

import (
	"fmt"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/storage"
)

// Operator is one worker's instance of a plan's node.
type Operator interface {
	// Push takes at least one row of an input.
	Push(input int, b *batch.Batch) error
	// Flush emits what the step has left pending. The inputs have been flushed already.
	Flush() error
}

// Stateful is an operator that remembers rows from step to step.
type Stateful interface {
	// Seal hands over the state that changed since the last call. It is in Step.Base from the next step on.
	Seal() ([]*storage.Piece, error)
	// Evict forgets what can be read back from the store.
	Evict()
	// Bytes returns the memory held.
	Bytes() int
}

// Replayer is an operator whose state can give again all that it has emitted and not retracted.
type Replayer interface {
	// Replay emits this worker's share of that, as it was sealed. It comes before any Push.
	Replay() error
}

// Holder is an operator that keeps rows back until its node's frontier passes them.
type Holder interface {
	// Latest returns a time that the frontier must pass for all of them to be let go, or Beginning if there are none.
	Latest() int64
}

// Emit takes an operator's output, at least one row at a time.
type Emit func(*batch.Batch) error

// Step is what all tasks share during a step.
type Step struct {
	// Epoch is the number of the epoch that the step belongs to.
	Epoch uint64
	// Base holds all the state that has been sealed. It is nil in a one-shot query.
	Base *storage.Snapshot
}

// Context is what the operators of one task share.
type Context struct {
	*Step
	// Owner is the table, view or sink whose collections hold the state.
	Owner           catalog.ID
	Worker, Workers int
	Env             *expr.Env
	// Arrival places the batch being processed among all that have entered the dataflow.
	Arrival uint64
	// Hidden is set until the owner's CREATE commits.
	Hidden bool
	// Pressed is set while the operators are evicted because all of them hold too much.
	Pressed bool
	// Frontiers has that of each node with one. They move only just before Flush.
	Frontiers map[*physical.Node]*int64
	// Interrupted returns an error once the work is no longer wanted.
	Interrupted func() error
	// Reject takes a row on which an expression failed, or with a negative weight takes it back.
	Reject func(cause error, row string, weight int64) error
}

func (c *Context) collection(slot catalog.Slot) storage.ID { return relation.Collection(c.Owner, slot) }

// sealed reads the sealed state in a slot.
func (c *Context) sealed(slot catalog.Slot) storage.Reader {
	if c.Base == nil {
		return storage.Reader{}
	}
	return c.Base.Read(c.collection(slot))
}

// ownEntries visits the sealed entries of a slot that are in this worker's partitions.
func (c *Context) ownEntries(slot catalog.Slot, visit func(*storage.Iterator) error) error {
	for partition := range state.Partitions {
		if !c.owns(byte(partition)) {
			continue
		}
		prefix := []byte{byte(partition)}
		entries := c.sealed(slot).Scan(prefix, state.PrefixEnd(prefix))
		for entries.Next() {
			if err := visit(entries); err != nil {
				return err
			}
		}
		if err := entries.Err(); err != nil {
			return err
		}
	}
	return nil
}

// ownsEmptyKey reports whether this is the one worker to which an exchange with no key sends every row.
func (c *Context) ownsEmptyKey() bool { return c.owns(state.Partition(state.Hash(nil))) }

func (c *Context) owns(partition byte) bool { return state.Owner(partition, c.Workers) == c.Worker }

// New returns the operator for a node. Scans and exchanges, which only carry rows, are the caller's.
func New(ctx *Context, n *physical.Node, emit Emit) (Operator, error) {
	switch op := n.Op.(type) {
	case *physical.Values:
		return newValues(ctx, n, op, emit), nil
	case *physical.Filter:
		return newFilter(ctx, n, op, emit)
	case *physical.Project:
		return newProject(ctx, n, op, emit)
	case *physical.Union:
		return union{emit: emit}, nil
	case *physical.Negate:
		return negate{emit: emit}, nil
	case *physical.Join:
		return newJoin(ctx, n, op, emit)
	case *physical.Asof:
		return newAsofJoin(ctx, n, op, emit), nil
	case *physical.Expand:
		return newExpand(ctx, n, op, emit)
	case *physical.Aggregate:
		return newAggregate(ctx, n, op, emit)
	case *physical.Sort:
		return newSort(ctx, n, op, emit)
	case *physical.TopN:
		if op.Bundled {
			return newLeaders(ctx, n, op, emit)
		}
		return newTopN(ctx, n, op, emit)
	case *physical.Window:
		return newWindow(ctx, n, op, emit)
	case *physical.Hop:
		return newHop(ctx, n, op, emit), nil
	case *physical.Session:
		return newSessionLabels(ctx, n, op, emit), nil
	case *physical.SessionAggregate:
		return newSessionAggregate(ctx, n, op, emit)
	case *physical.CountWindow:
		return newCountWindow(ctx, n, op, emit), nil
	case *physical.Gate:
		return newGate(ctx, n, op, emit), nil
	case *physical.Exports:
		return newExports(ctx, n, emit), nil
	case *physical.Remote:
		return newRemote(ctx, n, emit), nil
	case *physical.Store:
		if op.Upserts {
			return newUpsertStore(ctx, n, op, emit), nil
		}
		return newStore(ctx, op, emit), nil
	case *physical.Log:
		return newLog(ctx, n, op), nil
	case *physical.Discard:
		return discard{}, nil
	}
	return nil, fmt.Errorf("no operator runs a %T", n.Op)
}

// linear is embedded by operators that emit as they are pushed.
type linear struct{}

func (linear) Flush() error { return nil }

// uncached is embedded by stateful operators that keep nothing in memory once sealed.
type uncached struct{}

func (uncached) Evict() {}

type union struct {
	linear
	emit Emit
}

func (u union) Push(_ int, b *batch.Batch) error { return u.emit(b) }

type negate struct {
	linear
	emit Emit
}

func (n negate) Push(_ int, b *batch.Batch) error { return n.emit(b.Negate()) }

type discard struct{ linear }

func (discard) Push(int, *batch.Batch) error { return nil }
