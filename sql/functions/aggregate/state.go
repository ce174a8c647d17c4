package aggregate

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// column holds an S for each group. The zero S is an empty group.
type column[S any] struct{ states []S }

func (c *column[S]) Resize(groups int) {
	kept := min(groups, len(c.states))
	clear(c.states[kept:])
	c.states = append(c.states[:kept], make([]S, groups-kept)...)
}

func (c *column[S]) Bytes() int { return sliceBytes(c.states) }

func sliceBytes[S any](s []S) int {
	var zero S
	return cap(s) * int(unsafe.Sizeof(zero))
}

// buffers holds bytes for each group.
type buffers struct {
	column[[]byte]
	// held is the capacity of all the buffers.
	held int
}

func (b *buffers) set(group int32, buffer []byte) {
	b.held += cap(buffer) - cap(b.states[group])
	b.states[group] = buffer
}

func (b *buffers) Resize(groups int) {
	for _, dropped := range b.states[min(groups, len(b.states)):] {
		b.held -= cap(dropped)
	}
	b.column.Resize(groups)
}

func (b *buffers) Bytes() int { return b.column.Bytes() + b.held }

// collect builds a vector of each group's result, which is NULL if it is kernel.ErrNull.
func collect[R types.Value](groups []int32, failures *kernel.Failures, result func(int32) (R, error)) *batch.Vector {
	values := make([]R, len(groups))
	var valid []byte
	for i, group := range groups {
		value, err := result(group)
		if err == nil {
			values[i] = value
			continue
		}
		if valid == nil {
			valid = batch.AllValid(len(groups))
		}
		valid[i/8] &^= 1 << (i % 8)
		report(failures, i, err)
	}
	return batch.FromValues(values, valid)
}

func report(failures *kernel.Failures, row int, err error) {
	if !errors.Is(err, kernel.ErrNull) {
		failures.Add(row, err)
	}
}

func readVarint(src []byte) (int64, []byte) {
	value, size := binary.Varint(src)
	return value, src[size:]
}

// appendInt128 writes the low word as a signed number, so that a small value's high word is zero
// whatever its sign.
func appendInt128(dst []byte, x types.Int128) []byte {
	low := int64(x.Lo)
	return binary.AppendVarint(binary.AppendVarint(dst, low), x.Hi-low>>63)
}

func readInt128(src []byte) (types.Int128, []byte) {
	low, src := readVarint(src)
	high, src := readVarint(src)
	return types.Int128{Lo: uint64(low), Hi: high + low>>63}, src
}

// appendOptional writes a byte string that may be absent.
func appendOptional(dst, value []byte, present bool) []byte {
	if !present {
		return append(dst, 0)
	}
	return append(binary.AppendUvarint(dst, uint64(len(value)+1)), value...)
}

func readOptional(src []byte) (value []byte, present bool, rest []byte) {
	length, size := binary.Uvarint(src)
	if src = src[size:]; length == 0 {
		return nil, false, src
	}
	return src[:length-1], true, src[length-1:]
}
