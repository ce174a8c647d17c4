package operator

import (
	"cmp"
	"math"

	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// Gate shows each row according to whether the frontier has passed its time. With P the rows that it has passed and A
// those that are still ahead of it:
//
//	release: Δout = ΔP    expire: Δout = ΔA    flag: Δout = ΔP × {true} + ΔA × {false}
//
// State: time, partition, row → count, for the rows of A. Cost: a row is written once, and read once when it is passed.
// One that comes and is passed in the same step is neither.
type Gate struct {
	uncached
	*expiry
	ctx  *Context
	node *physical.Node
	spec *physical.Gate
	rows *state.Tally
	// earliest is the least time in A, if it is known.
	earliest int64

	out        assembler
	placements batch.Packed
	encoder    relation.Encoder
}

func newGate(ctx *Context, n *physical.Node, op *physical.Gate, emit Emit) *Gate {
	rows := state.NewTally(ctx.collection(n.Slot))
	return &Gate{
		expiry: newExpiry(ctx, n), ctx: ctx, node: n, spec: op, rows: rows, earliest: Beginning, out: newAssembler(n, emit),
	}
}

// Push implements Operator.
func (g *Gate) Push(_ int, b *batch.Batch) error {
	g.placements.EncodeKeys(b.Pick(g.spec.Key).Columns, nil, b.Len())
	g.encoder.Encode(b, []int{g.spec.Time}, nil)
	var entry []byte
	for row, weight := range b.Weights {
		if !b.Columns[g.spec.Time].IsNull(row) {
			entry = append(append(entry[:0], g.encoder.Keys.At(row)...), state.Partition(state.Hash(g.placements.At(row))))
			entry = append(entry, g.encoder.Rows.At(row)...)
			g.rows.Add(entry, weight, 0)
		} else if g.spec.Mode == logical.Flag {
			if err := g.out.join(g.encoder.Rows.At(row), encodedNull, weight); err != nil {
				return err
			}
		}
	}
	return nil
}

var encodedNull, encodedFalse, encodedTrue = []byte{0}, []byte{1, 0}, []byte{1, 1}

// Flush implements Operator.
func (g *Gate) Flush() error {
	if from, to, moved := g.advance(); moved {
		if err := g.pass(g.rows.Read(g.ctx.Base).Scan(from, to)); err != nil {
			return err
		}
	}
	for change := range g.rows.TakeBelow(g.floor) {
		if err := g.show(change.Key, change.Weight, 0); err != nil {
			return err
		}
	}
	for change := range g.rows.All {
		if err := g.show(change.Key, 0, change.Weight); err != nil {
			return err
		}
	}
	if err := g.rows.Settle(g.ctx.Base, nil); err != nil {
		return err
	}
	if g.node.FollowsClock() {
		return cmp.Or(g.findEarliest(), g.out.flush())
	}
	return g.out.flush()
}

// pass moves stored rows from A to P, together with what the step has done to them.
func (g *Gate) pass(due *storage.Iterator) error {
	for due.Next() {
		if _, rest := batch.TimeFromKey(due.Key(), g.kind); g.ctx.owns(rest[0]) {
			count := state.Count(due.Value())
			if err := g.show(due.Key(), count+g.rows.Take(due.Key()), -count); err != nil {
				return err
			}
		}
	}
	return due.Err()
}

// show emits what follows from changes to a row's weights in P and in A.
func (g *Gate) show(entry []byte, passed, ahead int64) error {
	_, rest := batch.TimeFromKey(entry, g.kind)
	switch row := rest[1:]; g.spec.Mode {
	case logical.Release:
		return g.out.add(row, passed)
	case logical.Expire:
		return g.out.add(row, ahead)
	default:
		return cmp.Or(g.out.join(row, encodedFalse, ahead), g.out.join(row, encodedTrue, passed))
	}
}

// findEarliest stops at any worker's row. Waking a worker in vain costs less than a search for its own.
func (g *Gate) findEarliest() error {
	ahead := g.rows.Read(g.ctx.Base).Scan(g.floor, nil)
	if g.earliest = math.MaxInt64; ahead.Next() {
		g.earliest = g.timeOf(ahead.Key())
	}
	return ahead.Err()
}

// Earliest returns a time that a frontier which follows the clock must pass for anything to change.
func (g *Gate) Earliest() int64 { return g.earliest }

// Latest implements Holder.
func (g *Gate) Latest() int64 { return g.latestIn(g.rows.Read(g.ctx.Base)) }

// Seal implements Stateful.
func (g *Gate) Seal() ([]*storage.Piece, error) {
	return append(g.trim(g.ctx, g.node.Slot), g.rows.Seal()), nil
}

// Bytes implements Stateful.
func (g *Gate) Bytes() int { return g.rows.Bytes() }
