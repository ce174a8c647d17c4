package operator

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/aggregate"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// groups is the hash table of an aggregation, in either phase: a number for each key, and under that
// number the key's values, its count of rows and an accumulator for each call.
type groups struct {
	ctx  *Context
	node *physical.Node
	spec *physical.Aggregate

	expiry *expiry
	allowance
	keys state.Keys
	// spellings holds each key as an encoded row, since a sortable key cannot be read back.
	spellings []state.Ref
	arena     state.Arena
	counts    []int64
	calls     []aggregate.Accumulator
	// valueSets lists the calls that remember every value.
	valueSets []valueSet
	// distinct is nil unless there is a call that it serves.
	distinct *distinctTable
	// readFailure is set by a call that could not read its values from the store.
	readFailure error

	numbering     state.Numbering
	packed        batch.Packed
	added, chosen []int32
}

func newGroups(ctx *Context, n *physical.Node, op *physical.Aggregate) (*groups, error) {
	g := &groups{ctx: ctx, node: n, spec: op, expiry: newExpiry(ctx, n)}
	for i, call := range op.Calls {
		f, ok := functions.LookupAggregate(call.Func)
		if !ok {
			return nil, fmt.Errorf("the plan calls the unknown aggregate %s", call.Func)
		}
		switch site := g.site(i); {
		case !op.KeepsValues(call):
			g.calls = append(g.calls, f.New(site))
		case call.Tallied:
			if g.calls = append(g.calls, f.New(site)); g.distinct == nil {
				g.distinct = &distinctTable{groups: g, coverage: newCoverage(ctx, n.Slot+1)}
			}
			g.distinct.serve(i)
		default:
			values := newValueSet(g, i, f)
			g.calls, g.valueSets = append(g.calls, values), append(g.valueSets, values)
		}
	}
	return g, nil
}

// site describes a call to its function. The partial phase has no results, and the final no arguments.
func (g *groups) site(call int) kernel.Call {
	site := kernel.Call{Env: &g.ctx.Env.Env}
	for _, arg := range g.spec.Calls[call].Args {
		site.Args = append(site.Args, g.node.Inputs[0].Columns[arg].Type)
	}
	if g.spec.GivesResults() {
		site.Result = g.node.Columns[len(g.node.Columns)-len(g.spec.Calls)+call].Type
	}
	return site
}

// assign returns each row's group, good until the next call, adding empty groups for new keys.
func (g *groups) assign(b *batch.Batch) []int32 {
	key := b.Pick(g.spec.Key)
	next := int32(g.keys.Len())
	numbers := g.numbering.Number(&g.keys, key)
	g.added = g.added[:0]
	for row := 0; int(next) < g.keys.Len(); row++ {
		if numbers[row] == next {
			g.added, next = append(g.added, int32(row)), next+1
		}
	}
	if len(g.added) > 0 {
		g.packed.EncodeChosen(key.Columns, g.added)
		for i := range g.added {
			g.spellings = append(g.spellings, g.arena.Add(g.packed.At(i)))
		}
		g.resize(g.keys.Len())
	}
	return numbers
}

// resize adds empty accumulators, to make that many.
func (g *groups) resize(count int) {
	g.counts = grown(g.counts, count)
	for _, call := range g.calls {
		call.Resize(count)
	}
}

// results returns a column for each call, or in a phase that gives no results, one of states.
func (g *groups) results(numbers []int32, failures *kernel.Failures) (columns []*batch.Vector) {
	if g.spec.GivesResults() {
		for _, call := range g.calls {
			columns = append(columns, call.Results(numbers, failures))
		}
		return columns
	}
	states := batch.NewBuilder(types.Opaque, len(numbers))
	for _, group := range numbers {
		states.Commit(g.appendState(states.Buffer(), group))
	}
	return append(columns, states.Finish())
}

// rows returns the key and the results of each of some groups, and the failures by their place among those.
func (g *groups) rows(numbers []int32) (*batch.Batch, kernel.Failures) {
	var failures kernel.Failures
	spellings := make([][]byte, len(numbers))
	for i, group := range numbers {
		spellings[i] = g.spelling(group)
	}
	keys := batch.DecodeRows(spellings, g.node.Kinds()[:len(g.spec.Key)], nil)
	return batch.New(len(numbers), append(keys, g.results(numbers, &failures)...)...), failures
}

func (g *groups) spelling(group int32) []byte { return g.arena.At(g.spellings[group]) }

// add adds rows, or in the final phase partial states, to their groups.
func (g *groups) add(b *batch.Batch, numbers []int32) {
	if !g.spec.TakesRows() {
		for i, group := range numbers {
			g.merge(group, b.Columns[len(g.spec.Key)].At(i))
		}
		return
	}
	for i, group := range numbers {
		g.counts[group] += b.Weights[i]
	}
	if g.distinct != nil {
		g.distinct.add(b, numbers)
	}
	for i, call := range g.spec.Calls {
		if g.distinct != nil && g.distinct.serves(i) {
			continue
		}
		rows := batch.AllRows(b.Len())
		if call.Filter != nil {
			g.chosen = batch.AppendTrue(g.chosen[:0], rows, b.Columns[*call.Filter])
			rows = g.chosen
		}
		g.calls[i].Add(rows, numbers, b.Weights, b.Pick(slices.Concat(call.Args, call.Order.Key)).Columns)
	}
}

// settle brings the calls that remember their values up to date.
func (g *groups) settle() error {
	for _, values := range g.valueSets {
		if err := values.settle(); err != nil {
			return err
		}
	}
	return g.readFailure
}

func (g *groups) appendState(dst []byte, group int32) []byte {
	dst = binary.AppendVarint(dst, g.counts[group])
	for _, call := range g.calls {
		dst = call.AppendState(dst, group)
	}
	return dst
}

func (g *groups) merge(group int32, src []byte) {
	count, n := binary.Varint(src)
	g.counts[group], src = g.counts[group]+count, src[n:]
	for _, call := range g.calls {
		src = call.Merge(group, src)
	}
}

func (g *groups) reset() {
	g.keys, g.arena, g.spellings, g.counts = state.Keys{}, state.Arena{}, nil, nil
	for _, call := range g.calls {
		call.Resize(0)
	}
}

func (g *groups) bytes() int {
	total := g.keys.Bytes() + g.arena.Bytes() + sizeOf(g.spellings) + sizeOf(g.counts)
	for _, call := range g.calls {
		total += call.Bytes()
	}
	return total
}
