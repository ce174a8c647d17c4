package exec

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/millrace-db/millrace/exec/budget"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
)

// A large scan is cut into parts, ranges of keys, and each is run with the filters, projections and partial
// aggregation above it as a query of its own. The caller takes their rows in the order of the parts, so neither the
// order of the result nor which error is raised depends on the number of workers.

// PartBytes is about how many bytes of stored entries make a part. It is a variable so that a test can show, while no
// database is open, that answers do not depend on it.
var PartBytes = 2 << 20

const (
	// A part may run ahead of the caller by partBatches, and by PartBytes of them.
	partBatches = 64
	// leastReduction is how many rows a part must have for each group, for aggregating it by itself to pay.
	leastReduction = 4
)

// division is a scan that has more than one part.
type division struct {
	first, rest relation.Extent
	env         *expr.Env
	memory      *budget.Account
}

// divide returns the division of the scan under n, or nil if n is to run whole.
func (r *queryRun) divide(n *physical.Node) (*division, error) {
	scan := n.DivisibleScan()
	if r.Workers < 2 || scan == nil || scan == r.undivided {
		return nil, nil
	}
	all, err := r.Stored(scan)
	if err != nil {
		return nil, err
	}
	first, rest, err := all.Cut(PartBytes)
	if rest.Empty() {
		r.undivided = scan
		return nil, err
	}
	return &division{first, rest, r.Detach(), r.Memory}, nil
}

// runPart runs a plan on one part of its scan, and returns how many rows that has.
func (d *division) runPart(
	ctx context.Context, n *physical.Node, part relation.Extent, emit operator.Emit,
) (rows int, _ error) {
	memory := d.memory.Sibling()
	defer memory.Close()
	q := Query{Env: d.env, Memory: memory, Scan: func(_ *physical.Scan, emit operator.Emit) error {
		return part.Read(func(b *batch.Batch) error {
			rows += b.Len()
			return emit(b)
		})
	}}
	err := q.Run(ctx, n, emit)
	return rows, err
}

// runDivided reads the first part itself, so that a LIMIT which is soon met starts no goroutine.
func (r *queryRun) runDivided(n *physical.Node, d *division, emit operator.Emit) error {
	if _, err := d.runPart(r.ctx, n, d.first, emit); err != nil {
		return err
	}
	return r.runRest(n, d, emit)
}

// aggregateDivided aggregates each part by itself, unless the first shows that this leaves too many groups to merge.
func (r *queryRun) aggregateDivided(n *physical.Node, d *division, emit operator.Emit) error {
	partial, final := n.Phases()
	if partial != nil {
		states := keptRows{memory: r.Memory.Hold()}
		defer states.release()
		var groups int
		rows, err := d.runPart(r.ctx, partial, d.first, func(b *batch.Batch) error {
			groups += b.Len()
			return states.add(b)
		})
		if err != nil {
			return err
		}
		if groups*leastReduction <= rows {
			return r.operate(final, emit, func(_ *physical.Node, push operator.Emit) error {
				if err := states.replay(push); err != nil {
					return err
				}
				return r.runRest(partial, d, push)
			})
		}
		states.batches = nil
		states.release()
	}
	return r.operate(n, emit, func(input *physical.Node, push operator.Emit) error {
		return r.runDivided(input, d, push)
	})
}

// runningPart is the output of a part's goroutine. Its err is set before rows is closed.
type runningPart struct {
	rows chan *batch.Batch
	// room counts the bytes in rows.
	room *semaphore.Weighted
	err  error
}

// runRest runs a plan on the parts after the first, as many at once as there are workers and memory to spare.
func (r *queryRun) runRest(n *physical.Node, d *division, emit operator.Emit) (err error) {
	buffers, width := r.Memory.Hold(), 1
	defer buffers.Release()
	// One more than the workers keeps them all busy while the caller waits for the oldest.
	for width <= r.Workers && buffers.AddIfPlenty(2*PartBytes) {
		width++
	}
	var goroutines sync.WaitGroup
	defer goroutines.Wait()
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	var running []*runningPart
	for rest := d.rest; !rest.Empty() || len(running) > 0; running = running[1:] {
		for !rest.Empty() && len(running) < width {
			var part relation.Extent
			if part, rest, err = rest.Cut(PartBytes); err != nil {
				return err
			}
			p := &runningPart{rows: make(chan *batch.Batch, partBatches), room: semaphore.NewWeighted(int64(PartBytes))}
			running = append(running, p)
			goroutines.Go(func() { p.run(ctx, d, n, part) })
		}
		if err := running[0].drain(emit); err != nil {
			return err
		}
	}
	return nil
}

func (p *runningPart) run(ctx context.Context, d *division, n *physical.Node, part relation.Extent) {
	defer close(p.rows)
	defer fault.Contain("a query", &p.err)
	if p.err = part.Preload(); p.err != nil {
		return
	}
	_, p.err = d.runPart(ctx, n, part, func(b *batch.Batch) error {
		if p.room.Acquire(ctx, roomFor(b)) != nil {
			return context.Cause(ctx)
		}
		select {
		case p.rows <- b:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
}

func (p *runningPart) drain(emit operator.Emit) error {
	for b := range p.rows {
		p.room.Release(roomFor(b))
		if err := emit(b); err != nil {
			return err
		}
	}
	return p.err
}

func roomFor(b *batch.Batch) int64 { return int64(min(b.Bytes(), PartBytes)) }
