package kernel

import (
	"errors"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// A Shortcut is a quicker way to what a kernel gives, for batches of ordinary values. It is called once for each call
// site. What it returns gives nil for a batch that it cannot do, as when a row fails, and the kernel then does it all.
type Shortcut func() func(args []*batch.Vector, rows int) *batch.Vector

// With gives an overload a shortcut, which may leave the kind of its result unset. A lone row does not take it.
func (o Overload) With(shortcut Shortcut) Overload {
	bind, kind := o.Bind, o.Result
	o.Bind = func(call Call) Kernel {
		thorough := bind(call)
		var quick func([]*batch.Vector, int) *batch.Vector
		return func(args []*batch.Vector, rows int, failures *Failures) *batch.Vector {
			if rows > 1 {
				if quick == nil {
					quick = shortcut()
				}
				if result := quick(args, rows); result != nil {
					result.Kind = kind
					return result
				}
			}
			return thorough(args, rows, failures)
		}
	}
	return o
}

// Stateless returns a shortcut that keeps nothing between batches.
func Stateless(quick func(args []*batch.Vector, rows int) *batch.Vector) Shortcut {
	return func() func([]*batch.Vector, int) *batch.Vector { return quick }
}

// ErrUnusual is what a sweep returns to leave a batch to the kernel. Any other error does the same.
var ErrUnusual = errors.New("the value is too unusual for a shortcut")

// Plain is a value that holds no pointer.
type Plain interface{ types.Fixed | types.Decimal }

// Sweep1 is the shortcut of a strict function that runs one loop over whole columns, in place of a call through a
// pointer for each row. The loop sees zero for NULL, and what it makes of that is thrown away.
func Sweep1[A, R Plain](loop func(results []R, as []A) error) Shortcut {
	return func() func([]*batch.Vector, int) *batch.Vector {
		var a lane[A]
		var out lane[R]
		return func(args []*batch.Vector, rows int) *batch.Vector {
			if !a.load(args[0], rows) || loop(out.start(rows), a.values[:rows]) != nil {
				return nil
			}
			return out.finish(Present(args, rows))
		}
	}
}

// Sweep2 is Sweep1 for two arguments.
func Sweep2[A, B, R Plain](loop func(results []R, as []A, bs []B) error) Shortcut {
	return func() func([]*batch.Vector, int) *batch.Vector {
		var a lane[A]
		var b lane[B]
		var out lane[R]
		return func(args []*batch.Vector, rows int) *batch.Vector {
			if !a.load(args[0], rows) || !b.load(args[1], rows) ||
				loop(out.start(rows), a.values[:rows], b.values[:rows]) != nil {
				return nil
			}
			return out.finish(Present(args, rows))
		}
	}
}

// Each2 is the loop of a Sweep2. It is small enough to be inlined, and then so is a body that is written in the call
// as a function literal. An instance of a generic function, passed by its name, is not, and neither is anything
// within a literal that initializes a variable of a package.
func Each2[A, B, R any](results []R, as []A, bs []B, body func(A, B) (R, error)) (err error) {
	for i := range results {
		if results[i], err = body(as[i], bs[i]); err != nil {
			break
		}
	}
	return err
}

// lane holds an argument or the result of a sweep. Fixed-width values are the vector's own memory, whereas decimals
// are converted in a buffer that serves every batch.
type lane[T Plain] struct {
	values []T
	// constant is the argument of length 1 that values repeats, if it does.
	constant *batch.Vector
}

// load reports whether every value of the argument is a T.
func (l *lane[T]) load(arg *batch.Vector, rows int) bool {
	if arg == l.constant && rows <= len(l.values) {
		return true
	}
	l.constant = nil
	if decimals, ok := any(&l.values).(*[]types.Decimal); !ok {
		l.values = unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(arg.Data))), arg.Len)
	} else if *decimals = resized(*decimals, arg.Len); !unpackDecimals(*decimals, arg) {
		return false
	}
	if arg.Len != rows {
		l.values, l.constant = slices.Repeat(l.values, rows), arg
	}
	return true
}

func (l *lane[T]) start(rows int) []T {
	l.values = resized(l.values, rows)
	return l.values
}

func (l *lane[T]) finish(valid Validity) *batch.Vector {
	if decimals, ok := any(&l.values).(*[]types.Decimal); ok {
		return packDecimals(*decimals, valid)
	}
	values := l.values
	l.values = nil
	clearNulls(values, valid)
	data := unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0])))
	return &batch.Vector{Len: len(values), Valid: valid, Data: data}
}

func resized[T any](buffer []T, n int) []T {
	if cap(buffer) < n {
		return make([]T, n)
	}
	return buffer[:n]
}

func clearNulls[T any](values []T, valid Validity) {
	var zero T
	for i, present := range valid {
		for absent := ^present; absent != 0; absent &= absent - 1 {
			if row := 8*i + bits.TrailingZeros8(absent); row < len(values) {
				values[row] = zero
			}
		}
	}
}

func unpackDecimals(dst []types.Decimal, v *batch.Vector) (ok bool) {
	data, start := v.Data, int64(0)
	for i, end := range v.Offsets[1:][:len(dst)] {
		if dst[i], ok = types.StoredDecimal(data[start:end]); !ok {
			return false
		}
		start = end
	}
	return true
}

// evenOffsets serve every column of decimals that has no NULL.
var evenOffsets = func() []int64 {
	offsets := make([]int64, 4*batch.Size+1)
	for i := range offsets {
		offsets[i] = int64(i) * types.DecimalWidth
	}
	return offsets
}()

func packDecimals(values []types.Decimal, valid Validity) *batch.Vector {
	data := make([]byte, len(values)*types.DecimalWidth)
	if n := len(values) + 1; valid == nil && n <= len(evenOffsets) {
		for i, value := range values {
			value.Store((*[types.DecimalWidth]byte)(data[i*types.DecimalWidth:]))
		}
		return &batch.Vector{Len: len(values), Offsets: evenOffsets[:n:n], Data: data}
	}
	offsets, end := make([]int64, len(values)+1), 0
	for i, value := range values {
		if valid.Has(i) {
			value.Store((*[types.DecimalWidth]byte)(data[end:]))
			end += types.DecimalWidth
		}
		offsets[i+1] = int64(end)
	}
	return &batch.Vector{Len: len(values), Valid: valid, Offsets: offsets, Data: data[:end]}
}
