package aggregate

import (
	"bytes"
	"cmp"
	"unsafe"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// prefers reports whether a challenger replaces the holder, given how it compares with it. Between equal
// values, such as 2.5 and 2.500, the lesser bytes win at both ends, so that order of arrival never shows.
func (e Extreme) prefers(order int, challenger, holder []byte) bool {
	if order == 0 {
		return bytes.Compare(challenger, holder) < 0
	}
	return (order > 0) == (e == Greatest)
}

// best is the value that a group holds, if it has seen one.
type best[T any] struct {
	value T
	seen  bool
}

// fixedExtremes is min and max of a fixed-width kind. State: the value's bytes, if there is one.
type fixedExtremes[T types.Fixed] struct {
	column[best[T]]
	end     Extreme
	compare func(a, b T) int
}

func comparedExtreme[T types.Fixed](end Extreme, compare func(a, b T) int) Overload {
	return overload[T, T](func() Accumulator { return &fixedExtremes[T]{end: end, compare: compare} })
}

func bytesOf[T types.Fixed](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

func (e *fixedExtremes[T]) offer(group int32, value T) {
	b := &e.states[group]
	if !b.seen || e.end.prefers(e.compare(value, b.value), bytesOf(&value), bytesOf(&b.value)) {
		*b = best[T]{value, true}
	}
}

func (e *fixedExtremes[T]) Add(rows, groups []int32, _ []int64, args []*batch.Vector) {
	values, valid := batch.Fixed[T](args[0]), kernel.Validity(args[0].Valid)
	for _, row := range rows {
		if valid.Has(int(row)) {
			e.offer(groups[row], values[row])
		}
	}
}

func (e *fixedExtremes[T]) AppendState(dst []byte, group int32) []byte {
	return appendOptional(dst, bytesOf(&e.states[group].value), e.states[group].seen)
}

func (e *fixedExtremes[T]) Merge(group int32, src []byte) []byte {
	stored, present, src := readOptional(src)
	if present {
		var value T
		copy(bytesOf(&value), stored)
		e.offer(group, value)
	}
	return src
}

func (e *fixedExtremes[T]) Results(groups []int32, failures *kernel.Failures) *batch.Vector {
	return collect(groups, failures, func(group int32) (T, error) {
		b := e.states[group]
		if !b.seen {
			return b.value, kernel.ErrNull
		}
		return b.value, nil
	})
}

// integral is a value that Go's own operators order as SQL does.
type integral interface {
	types.Integer | types.Date | types.Time | types.Timestamp | types.Timestamptz
}

// integralExtremes spares the commonest kinds a call for each row.
type integralExtremes[T integral] struct{ fixedExtremes[T] }

func integralExtreme[T integral](end Extreme) Overload {
	return overload[T, T](func() Accumulator {
		return &integralExtremes[T]{fixedExtremes[T]{end: end, compare: cmp.Compare[T]}}
	})
}

func (e *integralExtremes[T]) Add(rows, groups []int32, _ []int64, args []*batch.Vector) {
	states, values, valid := e.states, batch.Fixed[T](args[0]), kernel.Validity(args[0].Valid)
	// Inverting the bits reverses the order, so one comparison serves both ends.
	var invert T
	if e.end == Least {
		invert = -1
	}
	for _, row := range rows {
		b, value := &states[groups[row]], values[row]
		if (value^invert > b.value^invert || !b.seen) && valid.Has(int(row)) {
			*b = best[T]{value, true}
		}
	}
}

// varyingExtremes is min and max of a kind of varying width. Each group owns a copy of its value's bytes,
// which is nil until it has one.
type varyingExtremes struct {
	buffers
	kind    types.Kind
	end     Extreme
	compare func(a, b []byte) int
}

func varyingExtreme[T types.Value](end Extreme, compare func(a, b []byte) int) Overload {
	return overload[T, T](func() Accumulator {
		return &varyingExtremes{kind: types.KindFor[T](), end: end, compare: compare}
	})
}

func compareStoredNumerics(a, b []byte) int {
	return types.StoredNumeric(a).Compare(types.StoredNumeric(b))
}

func (e *varyingExtremes) offer(group int32, value []byte) {
	switch holder := e.states[group]; {
	case holder == nil:
		e.set(group, append([]byte{}, value...))
	case e.end.prefers(e.compare(value, holder), value, holder):
		e.set(group, append(holder[:0], value...))
	}
}

func (e *varyingExtremes) Add(rows, groups []int32, _ []int64, args []*batch.Vector) {
	values := args[0]
	for _, row := range rows {
		if !values.IsNull(int(row)) {
			e.offer(groups[row], values.At(int(row)))
		}
	}
}

func (e *varyingExtremes) AppendState(dst []byte, group int32) []byte {
	return appendOptional(dst, e.states[group], e.states[group] != nil)
}

func (e *varyingExtremes) Merge(group int32, src []byte) []byte {
	value, present, src := readOptional(src)
	if present {
		e.offer(group, value)
	}
	return src
}

func (e *varyingExtremes) Results(groups []int32, _ *kernel.Failures) *batch.Vector {
	results := batch.NewBuilder(e.kind, len(groups))
	for _, group := range groups {
		if value := e.states[group]; value != nil {
			results.AppendBytes(value)
		} else {
			results.AppendNull()
		}
	}
	return results.Finish()
}
