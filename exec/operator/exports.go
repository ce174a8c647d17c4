package operator

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// exports sets the rows of a new version of an export aside until it is complete, and then swaps it in:
//
//	Δout = new version − shown version
//
// State: partition, name, version, row → count; and partition, name → the version that is shown.
// Cost: a pass over both versions, which are stored in the same order, so only rows that differ are emitted.
type exports struct {
	uncached
	ctx  *Context
	rows *state.Tally
	out  output
	// completed has the greatest version that the step has completed, for the stored name of each export.
	completed map[string]int64

	encoder relation.Encoder
	entry   []byte
}

func newExports(ctx *Context, n *physical.Node, emit Emit) Operator {
	x := &exports{ctx: ctx, out: output{kinds: n.Kinds(), emit: emit}, completed: map[string]int64{}}
	x.rows = state.NewTally(ctx.collection(n.Slot))
	x.rows.Group = func(change state.Delta) int { return int(change.Tag) }
	return x
}

func (x *exports) Push(_ int, b *batch.Batch) error {
	width := len(x.out.kinds)
	versions, complete := batch.Fixed[int64](b.Columns[width]), b.Columns[width+1].Data
	x.encoder.Encode(&batch.Batch{Columns: b.Columns[:width], Weights: b.Weights}, []int{width - 1}, nil)
	for row, weight := range b.Weights {
		name := state.ByPartition.Append(x.entry[:0], x.encoder.Keys.At(row))
		if complete[row] != 0 {
			x.completed[string(name)] = max(x.completed[string(name)], versions[row])
			continue
		}
		x.entry = append(versionKey(name, versions[row]), x.encoder.Rows.At(row)...)
		x.rows.Add(x.entry, weight, int32(len(name)))
	}
	return nil
}

func versionKey(name []byte, version int64) []byte {
	return binary.BigEndian.AppendUint64(name, uint64(version))
}

func (x *exports) Flush() error {
	if err := x.rows.Settle(x.ctx.Base, nil); err != nil {
		return err
	}
	stored := x.rows.Read(x.ctx.Base)
	for name, version := range x.completed {
		if err := x.swap(stored, slices.Clip([]byte(name)), version); err != nil {
			return err
		}
	}
	clear(x.completed)
	return cmp.Or(x.rows.Settle(x.ctx.Base, nil), x.out.flush())
}

func (x *exports) swap(stored storage.Reader, name []byte, version int64) error {
	value, _, err := stored.Get(name, len(name))
	if err != nil {
		return err
	}
	// The count of the bare name is one more than the version, which so may be zero.
	shown := state.Count(value) - 1
	old, current := rowsOfVersion(stored, name, shown), rowsOfVersion(stored, name, version)
	if current.row != nil {
		x.rows.Add(name, version-shown, int32(len(name)))
	} else {
		x.rows.Add(name, -1-shown, int32(len(name)))
	}
	if err := x.emitDifference(old, current); err != nil {
		return err
	}
	// Readings that were given up go too.
	earlier := stored.Scan(state.After(name), versionKey(name, version))
	for earlier.Next() {
		x.rows.Forget(earlier.Key(), len(name))
	}
	return cmp.Or(old.Err(), current.Err(), earlier.Err())
}

func (x *exports) emitDifference(old, current *versionRows) error {
	for old.row != nil || current.row != nil {
		row := old.row
		if row == nil || current.row != nil && bytes.Compare(current.row, row) < 0 {
			row = current.row
		}
		if err := x.out.add(row, current.take(row)-old.take(row)); err != nil {
			return err
		}
	}
	return nil
}

// versionRows is a pass over one version. At its end, row is nil.
type versionRows struct {
	*storage.Iterator
	prefix, row []byte
}

func rowsOfVersion(stored storage.Reader, name []byte, version int64) *versionRows {
	prefix := versionKey(name, version)
	v := &versionRows{Iterator: stored.Scan(prefix, state.PrefixEnd(prefix)), prefix: prefix}
	v.advance()
	return v
}

func (v *versionRows) advance() {
	if v.row = nil; v.Next() {
		v.row = v.Key()[len(v.prefix):]
	}
}

// take returns the copies of a row, and moves past it, if it is next.
func (v *versionRows) take(row []byte) int64 {
	if !bytes.Equal(row, v.row) {
		return 0
	}
	defer v.advance()
	return state.Count(v.Value())
}

func (x *exports) Seal() ([]*storage.Piece, error) { return []*storage.Piece{x.rows.Seal()}, nil }

func (x *exports) Bytes() int { return x.rows.Bytes() }
