package operator

import (
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/timegrid"
)

// hop pairs each row with the windows that hold its time. It is linear:
//
//	Δout = Δin ⋈ windows
type hop struct {
	ctx    *Context
	node   *physical.Node
	spec   *physical.Hop
	finder *timegrid.Finder
	emit   Emit
	// waiting holds a step's rows, if they are to be consolidated.
	waiting state.Deltas
	packed  batch.Packed

	// origins holds the input row of each output row that is being gathered.
	origins      []int32
	starts, ends *batch.Builder
}

func newHop(ctx *Context, n *physical.Node, op *physical.Hop, emit Emit) Operator {
	finder := timegrid.NewFinder(op.Grid, n.Columns[0].Type.Kind, ctx.Env.Zone)
	return &hop{ctx: ctx, node: n, spec: op, finder: finder, emit: emit}
}

func (h *hop) Push(_ int, b *batch.Batch) error {
	if !h.spec.Consolidates {
		return h.spread(b)
	}
	h.packed.EncodeRows(b.Columns, b.Len())
	for row, weight := range b.Weights {
		h.waiting.Add(h.packed.At(row), weight, 0)
	}
	if h.waiting.Bytes() < maxWaitingBytes {
		return nil
	}
	return h.Flush()
}

func (h *hop) Flush() error { return drain(&h.waiting, h.node.Inputs[0].Kinds(), h.spread) }

func (h *hop) spread(b *batch.Batch) error {
	var failures kernel.Failures
	times := b.Columns[h.spec.Time]
	size := max(batch.Size, b.Len())
	if h.spec.Grid.Overlap() > 1 {
		size = b.Pick(h.spec.Carry).MaxCopies(size)
	}
	h.start(b.Len())
	for row, time := range batch.Fixed[int64](times) {
		if times.IsNull(row) {
			h.origins = append(h.origins, int32(row))
			h.starts.AppendNull()
			h.ends.AppendNull()
			continue
		}
		windows, err := h.finder.Holding(time)
		if err != nil {
			failures.Add(row, err)
			continue
		}
		for _, w := range windows {
			if len(h.origins) >= size {
				if err := h.emitGathered(b); err != nil {
					return err
				}
				h.start(min(size, batch.Size))
			}
			h.origins = append(h.origins, int32(row))
			batch.Append(h.starts, w.Start)
			batch.Append(h.ends, w.End)
		}
	}
	if err := h.ctx.rejectRows(h.node.Inputs[0].Columns, b, failures); err != nil || len(h.origins) == 0 {
		return err
	}
	return h.emitGathered(b)
}

func (h *hop) start(rows int) {
	kind := h.node.Columns[0].Type.Kind
	h.origins, h.starts, h.ends = h.origins[:0], batch.NewBuilder(kind, rows), batch.NewBuilder(kind, rows)
}

func (h *hop) emitGathered(b *batch.Batch) error {
	out := b.Pick(h.spec.Carry)
	if h.spec.Grid.Overlap() == 1 {
		out = out.Keep(h.origins)
	} else {
		out = out.Take(h.origins)
	}
	out.Columns = append([]*batch.Vector{h.starts.Finish(), h.ends.Finish()}, out.Columns...)
	return h.emit(out)
}
