package aggregate

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// bitVotes is bit_and, bit_or and bit_xor. State: for each bit the weight of the values that have it set,
// and then the weight of all the values.
type bitVotes[T types.Integer] struct {
	counts column[int64]
	width  int
	decide func(ones, rows int64) bool
}

func overBits(decide func(ones, rows int64) bool) []Overload {
	return []Overload{bitwise[int16](decide), bitwise[int32](decide), bitwise[int64](decide)}
}

func bitwise[T types.Integer](decide func(ones, rows int64) bool) Overload {
	return overload[T, T](func() Accumulator { return &bitVotes[T]{width: 8 * int(unsafe.Sizeof(T(0))), decide: decide} })
}

func allSet(ones, rows int64) bool { return ones == rows }
func anySet(ones, _ int64) bool    { return ones != 0 }
func oddlySet(ones, _ int64) bool  { return ones&1 != 0 }

func (b *bitVotes[T]) of(group int32) []int64 {
	return b.counts.states[int(group)*(b.width+1):][:b.width+1]
}

func (b *bitVotes[T]) Resize(groups int) { b.counts.Resize(groups * (b.width + 1)) }

func (b *bitVotes[T]) Bytes() int { return b.counts.Bytes() }

func (b *bitVotes[T]) Add(rows, groups []int32, weights []int64, args []*batch.Vector) {
	values, valid := batch.Fixed[T](args[0]), kernel.Validity(args[0].Valid)
	mask := uint64(1)<<b.width - 1
	for _, row := range rows {
		if !valid.Has(int(row)) {
			continue
		}
		counts, weight := b.of(groups[row]), weights[row]
		counts[b.width] += weight
		for set := uint64(values[row]) & mask; set != 0; set &= set - 1 {
			counts[bits.TrailingZeros64(set)] += weight
		}
	}
}

func (b *bitVotes[T]) AppendState(dst []byte, group int32) []byte {
	for _, count := range b.of(group) {
		dst = binary.AppendVarint(dst, count)
	}
	return dst
}

func (b *bitVotes[T]) Merge(group int32, src []byte) []byte {
	counts := b.of(group)
	for i := range counts {
		count, rest := readVarint(src)
		counts[i], src = counts[i]+count, rest
	}
	return src
}

func (b *bitVotes[T]) Results(groups []int32, failures *kernel.Failures) *batch.Vector {
	return collect(groups, failures, func(group int32) (result T, _ error) {
		counts := b.of(group)
		if counts[b.width] == 0 {
			return 0, kernel.ErrNull
		}
		for bit, ones := range counts[:b.width] {
			if b.decide(ones, counts[b.width]) {
				result |= 1 << bit
			}
		}
		return result, nil
	})
}
