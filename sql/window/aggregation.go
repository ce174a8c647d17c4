package window

import (
	"fmt"
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/aggregate"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// aggregation is an aggregate over frames. Each distinct frame is a group of an accumulator, and unless the aggregate
// gathers its rows, all of them together take time in proportion to the stretch, however long each is.
type aggregation struct {
	framer
	*functions.ResolvedAggregate
	args   []int
	filter *int
	result types.Kind
	// fromStart is set where no row ever leaves the frame.
	fromStart bool
	// totals has a group for each frame, and parts is for working them out.
	totals, parts aggregate.Accumulator
	// earlier is the state of the rows before the stretch that are in every frame, or nil.
	earlier []byte

	// evaluating is the stretch while evaluate runs, and overflowed says that its totals have grown too large.
	evaluating *stretch
	overflowed bool

	state          []byte
	chosen, moving []int32
}

func newAggregation(at site) (function, error) {
	f, ok := functions.LookupAggregate(at.Func)
	if !ok {
		return nil, fmt.Errorf("the plan calls the unknown window function %s", at.Func)
	}
	frames, err := newFramer(at)
	call := kernel.Call{Env: &at.env.Env, Result: at.result}
	for _, column := range at.Args {
		call.Args = append(call.Args, at.spec.Input[column])
	}
	a := &aggregation{
		framer: frames, ResolvedAggregate: f, args: at.Args, filter: at.Filter, result: at.result.Kind,
		fromStart: at.Frame.Start.IsUnbounded() && frames.exclude == "", totals: f.New(call), parts: f.New(call),
	}
	if at.Frame.Start.IsUnbounded() && !at.Frame.End.IsUnbounded() && !f.Gathers {
		return &runningAggregation{aggregation: a, prefixes: f.New(call)}, err
	}
	return a, err
}

// input returns the arguments, and the rows that pass the filter.
func (a *aggregation) input(s *stretch) (args []*batch.Vector, chosen []int32) {
	for _, column := range a.args {
		args = append(args, s.columns[column])
	}
	if chosen = batch.AllRows(s.len()); a.filter != nil {
		a.chosen = batch.AppendTrue(a.chosen[:0], chosen, s.columns[*a.filter])
		chosen = a.chosen
	}
	return args, chosen
}

func (a *aggregation) evaluate(s *stretch, from, to int, failures *kernel.Failures) *batch.Vector {
	frames, frameOf := distinct(a.framesOf(s, from, to))
	args, chosen := a.input(s)
	var failed kernel.Failures
	var results *batch.Vector
	if a.Gathers {
		results = a.gather(s, frames, args, chosen, &failed)
		if results == nil {
			return nil
		}
	} else {
		if a.evaluating, a.overflowed = s, false; a.Retracts() || a.fromStart {
			a.slide(frames, args, chosen, s.len())
		} else {
			a.pivot(frames, args, chosen, s.len())
		}
		if a.evaluating = nil; a.overflowed {
			return nil
		}
		results = a.totals.Results(batch.AllRows(len(frames)), &failed)
	}
	for _, failure := range failed {
		row, _ := slices.BinarySearch(frameOf, failure.Row)
		for ; row < len(frameOf) && frameOf[row] == failure.Row; row++ {
			failures.Add(row, failure.Err)
		}
	}
	if len(frames) == len(frameOf) {
		return results
	}
	if s.overflows(results.BytesOf(frameOf)) {
		return nil
	}
	return results.Take(frameOf)
}

// distinct drops, in place, each frame that repeats the one before, and says which of those left each one was.
func distinct(frames []frame) (kept []frame, frameOf []int32) {
	kept, frameOf = frames[:0], make([]int32, len(frames))
	for i, f := range frames {
		if i == 0 || f != kept[len(kept)-1] {
			kept = append(kept, f)
		}
		frameOf[i] = int32(len(kept) - 1)
	}
	return kept, frameOf
}

func restart(acc aggregate.Accumulator, groups int) {
	acc.Resize(0)
	acc.Resize(groups)
}

// longState is longer than any state of a fixed size. That of min or max is a value, and is copied to each frame.
const longState = 1 << 10

// merge adds one group's state to another's.
func (a *aggregation) merge(into aggregate.Accumulator, group int32, from aggregate.Accumulator, source int32) {
	if a.overflowed {
		return
	}
	a.state = from.AppendState(a.state[:0], source)
	if into.Merge(group, a.state); len(a.state) > longState && a.evaluating != nil {
		a.overflowed = a.evaluating.overflows(into.Bytes())
	}
}

// runningTotal turns each of some groups into the sum of the earlier rows and the groups up to it.
func (a *aggregation) runningTotal(acc aggregate.Accumulator, groups int) {
	if a.earlier != nil {
		acc.Merge(0, a.earlier)
	}
	for group := range int32(groups - 1) {
		a.merge(acc, group+1, acc, group)
	}
}

// slide adds each row to the frame in which it enters and retracts it from the one by which it has left. A frame's
// total is then the running total of those differences.
func (a *aggregation) slide(frames []frame, args []*batch.Vector, chosen []int32, rows int) {
	restart(a.totals, len(frames))
	enters, leaves := make([]int32, rows), make([]int32, rows)
	for part, last := range frames[len(frames)-1] {
		var enter, leave int32
		a.moving = a.moving[:0]
		for _, row := range within(chosen, span{frames[0][part].start, last.end}) {
			for frames[enter][part].end <= row {
				enter++
			}
			for int(leave) < len(frames) && frames[leave][part].start <= row {
				leave++
			}
			if enter < leave {
				a.moving, enters[row], leaves[row] = append(a.moving, row), enter, leave
			}
		}
		if len(a.moving) > 0 {
			a.totals.Add(a.moving, enters, batch.Ones(rows), args)
		}
		if gone := within(a.moving, span{0, last.start}); len(gone) > 0 {
			a.totals.Add(gone, leaves, slices.Repeat([]int64{-1}, rows), args)
		}
	}
	a.runningTotal(a.totals, len(frames))
}

// within returns those of some ascending rows that are in a span.
func within(rows []int32, s span) []int32 {
	start, _ := slices.BinarySearch(rows, s.start)
	end, _ := slices.BinarySearch(rows, s.end)
	return rows[start:max(start, end)]
}

// pivot serves an aggregate that cannot retract, such as min. It splits a frame at a pivot, which stays until the
// frame's start has passed it. Each row before the pivot holds the total from there to the pivot, and one more group
// the total from the pivot to the frame's end, so that a frame is the sum of two groups and a row is added twice.
func (a *aggregation) pivot(frames []frame, args []*batch.Vector, chosen []int32, rows int) {
	restart(a.totals, len(frames))
	for part, last := range frames[len(frames)-1] {
		if last.end == 0 {
			continue
		}
		restart(a.parts, rows+len(frames))
		a.parts.Add(chosen, batch.AllRows(rows), batch.Ones(rows), args)
		var pivot, added, tail int32
		for i, f := range frames {
			start, end := f[part].start, f[part].end
			if start >= end {
				continue
			}
			if start >= pivot {
				pivot, added, tail = end, end, int32(rows+i)
				for row := end - 1; row > start; row-- {
					a.merge(a.parts, row-1, a.parts, row)
				}
			}
			for ; added < end; added++ {
				a.merge(a.parts, tail, a.parts, added)
			}
			a.merge(a.totals, int32(i), a.parts, start)
			a.merge(a.totals, int32(i), a.parts, tail)
		}
	}
	for i := 0; a.earlier != nil && i < len(frames); i++ {
		a.totals.Merge(int32(i), a.earlier)
	}
}

// gather serves an aggregate that holds all its rows, a frame at a time. Its result is as long as the frame anyway.
func (a *aggregation) gather(
	s *stretch, frames []frame, args []*batch.Vector, chosen []int32, failed *kernel.Failures,
) *batch.Vector {
	results := batch.NewBuilder(a.result, len(frames))
	for i, f := range frames {
		if s.overflows(len(results.Buffer())) {
			return nil
		}
		a.moving = a.moving[:0]
		for _, part := range f {
			a.moving = append(a.moving, within(chosen, part)...)
		}
		rows := len(a.moving)
		taken := make([]*batch.Vector, len(args))
		for j, arg := range args {
			taken[j] = arg.Take(a.moving)
		}
		restart(a.totals, 1)
		a.totals.Add(batch.AllRows(rows), make([]int32, rows), batch.Ones(rows), taken)
		var failures kernel.Failures
		if results.AppendFrom(a.totals.Results(batch.AllRows(1), &failures), 0); len(failures) > 0 {
			failed.Add(i, failures[0].Err)
		}
	}
	return results.Finish()
}

// runningAggregation is an aggregation whose frames start with the partition. It carries the state of all the rows
// before each row.
type runningAggregation struct {
	*aggregation
	// prefixes has a group for each row once it is filled, which a one-shot query never needs.
	prefixes aggregate.Accumulator
	filled   bool
}

func (a *runningAggregation) reach() []bound { return a.reachOfEnd() }

func (a *runningAggregation) resume(_ *stretch, src []byte) []byte {
	if a.earlier, a.filled = src, false; src == nil {
		return nil
	}
	restart(a.prefixes, 1)
	return a.prefixes.Merge(0, src)
}

func (a *runningAggregation) appendCarry(dst []byte, s *stretch, row int) []byte {
	if !a.filled {
		args, chosen := a.input(s)
		restart(a.prefixes, s.len()+1)
		a.prefixes.Add(chosen, batch.AllRows(s.len() + 1)[1:], batch.Ones(s.len()), args)
		a.runningTotal(a.prefixes, s.len())
		a.filled = true
	}
	return a.prefixes.AppendState(dst, int32(row))
}
