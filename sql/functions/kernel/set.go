package kernel

import (
	"time"
	"unsafe"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// SetFunc declares a set-returning function. Its results depend only on its arguments and the time zone.
type SetFunc struct {
	Name, Doc string
	// An example's result has the rows' values, separated by "; " between rows and "|" within them.
	Examples  []Example
	Overloads []SetOverload
}

// SetOverload is a set-returning function's code for one list of argument types.
type SetOverload struct {
	Args []types.Kind
	// Columns describes a row. A lone column with no name takes that of the function or its alias.
	Columns []types.Column
	// SeesNulls has the generator started even where an argument is NULL.
	SeesNulls bool
	// Bind returns the generator for one call site on one goroutine.
	Bind func(Call) Generator
}

// Generator gives the rows for one row of arguments at a time, so that a huge set needs no memory.
type Generator interface {
	// Start begins the set for a row of the arguments. Unless the overload SeesNulls, none of them is NULL there,
	// because a NULL gives no rows.
	Start(args []*batch.Vector, row int) error
	// Next appends a value to each column, or appends nothing and reports that the set has ended or failed.
	Next(columns []*batch.Builder) (more bool, err error)
}

// Set1 declares a set of one column that is no larger than its argument. The body appends all of it to dst.
func Set1[A, R types.Value](body func(dst []R, a A) ([]R, error)) SetOverload {
	return setOf(func() Lister[R] {
		var a Operand[A]
		return func(dst []R, args []*batch.Vector, row int) ([]R, error) { return body(dst, a.At(args[0], row)) }
	}, types.KindFor[A]())
}

// Set2 is Set1 for two arguments.
func Set2[A, B, R types.Value](body func(dst []R, a A, b B) ([]R, error)) SetOverload {
	return setOf(func() Lister[R] {
		var a Operand[A]
		var b Operand[B]
		return func(dst []R, args []*batch.Vector, row int) ([]R, error) {
			return body(dst, a.At(args[0], row), b.At(args[1], row))
		}
	}, types.KindFor[A](), types.KindFor[B]())
}

// Set3 is Set1 for three arguments.
func Set3[A, B, C, R types.Value](body func(dst []R, a A, b B, c C) ([]R, error)) SetOverload {
	return setOf(func() Lister[R] {
		var a Operand[A]
		var b Operand[B]
		var c Operand[C]
		return func(dst []R, args []*batch.Vector, row int) ([]R, error) {
			return body(dst, a.At(args[0], row), b.At(args[1], row), c.At(args[2], row))
		}
	}, types.KindFor[A](), types.KindFor[B](), types.KindFor[C]())
}

// SetPerCall is PerCall for a set.
func SetPerCall(build func(Call) SetOverload) SetOverload {
	overload := build(Call{Env: &Env{Zone: time.UTC}})
	overload.Bind = func(call Call) Generator { return build(call).Bind(call) }
	return overload
}

// Lone describes a row of one column that has no name of its own.
func Lone(kind types.Kind) []types.Column { return []types.Column{{Type: kind.Type()}} }

func setOf[R types.Value](lister func() Lister[R], args ...types.Kind) SetOverload {
	put := Appender[R]()
	emit := func(columns []*batch.Builder, value R) { put(columns[0], value) }
	bind := func(Call) Generator { return Listed(lister(), emit) }
	return SetOverload{Args: args, Columns: Lone(types.KindFor[R]()), Bind: bind}
}

// Lister appends to dst an item for each row of a set.
type Lister[T any] func(dst []T, args []*batch.Vector, row int) ([]T, error)

// Listed returns a generator that lists a whole set when it starts, and turns each item into a row with emit.
// It serves the sets that Set1 cannot: those with NULLs or with several columns.
func Listed[T any](list Lister[T], emit func(columns []*batch.Builder, item T)) Generator {
	return &listed[T]{list: list, emit: emit}
}

type listed[T any] struct {
	list  Lister[T]
	emit  func([]*batch.Builder, T)
	items []T
	next  int
}

func (l *listed[T]) Start(args []*batch.Vector, row int) (err error) {
	l.next = 0
	if l.items, err = l.list(l.items[:0], args, row); err != nil {
		l.items = nil
	}
	return err
}

func (l *listed[T]) Next(columns []*batch.Builder) (bool, error) {
	if l.next == len(l.items) {
		return false, nil
	}
	l.emit(columns, l.items[l.next])
	l.next++
	return true, nil
}

// Appender returns the function that appends a T to a column.
func Appender[T types.Value]() func(*batch.Builder, T) {
	if put, ok := any((*batch.Builder).AppendNumeric).(func(*batch.Builder, T)); ok {
		return put
	}
	switch types.KindFor[T]().Width() {
	case 0:
		return appendingAs[T]((*batch.Builder).AppendString)
	case 1:
		return appendingAs[T](batch.Append[bool])
	case 2:
		return appendingAs[T](batch.Append[int16])
	case 4:
		return appendingAs[T](batch.Append[int32])
	case 8:
		return appendingAs[T](batch.Append[int64])
	}
	return appendingAs[T](batch.Append[types.Interval])
}

// appendingAs appends a T as a Same, which has its layout in memory.
func appendingAs[T, Same any](put func(*batch.Builder, Same)) func(*batch.Builder, T) {
	return func(column *batch.Builder, value T) { put(column, *(*Same)(unsafe.Pointer(&value))) }
}
