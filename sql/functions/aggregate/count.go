package aggregate

import (
	"encoding/binary"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
)

// counter is count and regr_count. State: the total weight.
type counter struct{ column[int64] }

func newCounter(kernel.Call) Accumulator { return &counter{} }

func (c *counter) Add(rows, groups []int32, weights []int64, args []*batch.Vector) {
	var first, last kernel.Validity
	if len(args) > 0 {
		first, last = args[0].Valid, args[len(args)-1].Valid
	}
	counts := c.states
	for _, row := range rows {
		if first.Has(int(row)) && last.Has(int(row)) {
			counts[groups[row]] += weights[row]
		}
	}
}

func (c *counter) AppendState(dst []byte, group int32) []byte {
	return binary.AppendVarint(dst, c.states[group])
}

func (c *counter) Merge(group int32, src []byte) []byte {
	count, src := readVarint(src)
	c.states[group] += count
	return src
}

func (c *counter) Results(groups []int32, failures *kernel.Failures) *batch.Vector {
	return collect(groups, failures, func(group int32) (int64, error) { return c.states[group], nil })
}

// votes is the weight of each truth value. Unlike a flag, it survives a retraction.
type votes struct{ falses, trues int64 }

func (v votes) all() bool  { return v.falses == 0 }
func (v votes) some() bool { return v.trues != 0 }

// ballot is bool_and and bool_or, which are also the min and max of booleans.
type ballot struct {
	column[votes]
	decide func(votes) bool
}

func overBools(decide func(votes) bool) Overload {
	return overload[bool, bool](func() Accumulator { return &ballot{decide: decide} })
}

func (b *ballot) Add(rows, groups []int32, weights []int64, args []*batch.Vector) {
	values, valid := batch.Fixed[bool](args[0]), kernel.Validity(args[0].Valid)
	for _, row := range rows {
		if v := &b.states[groups[row]]; values[row] {
			v.trues += weights[row]
		} else if valid.Has(int(row)) {
			v.falses += weights[row]
		}
	}
}

func (b *ballot) AppendState(dst []byte, group int32) []byte {
	return binary.AppendVarint(binary.AppendVarint(dst, b.states[group].falses), b.states[group].trues)
}

func (b *ballot) Merge(group int32, src []byte) []byte {
	falses, src := readVarint(src)
	trues, src := readVarint(src)
	b.states[group].falses += falses
	b.states[group].trues += trues
	return src
}

func (b *ballot) Results(groups []int32, failures *kernel.Failures) *batch.Vector {
	return collect(groups, failures, func(group int32) (bool, error) {
		if b.states[group] == (votes{}) {
			return false, kernel.ErrNull
		}
		return b.decide(b.states[group]), nil
	})
}
