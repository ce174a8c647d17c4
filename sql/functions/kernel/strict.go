package kernel

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// ErrNull is what a body returns to make its result NULL.
var ErrNull = errors.New("the result is NULL")

// Strict1 vectorizes a function of one argument that gives NULL for NULL.
func Strict1[A, R types.Value](body func(A) (R, error)) Overload {
	return overload[R](func(Call) Kernel {
		var a Operand[A]
		var out output[R]
		return func(args []*batch.Vector, rows int, failures *Failures) *batch.Vector {
			as, results := a.Load(args[0], rows), out.start(args, rows)
			for i := range results {
				if out.wanted(i) {
					var err error
					if results[i], err = body(as[i]); err != nil {
						out.fail(i, err, failures)
					}
				}
			}
			return out.finish()
		}
	}, types.KindFor[A]())
}

// Strict2 is Strict1 for two arguments.
func Strict2[A, B, R types.Value](body func(A, B) (R, error)) Overload {
	return overload[R](func(Call) Kernel {
		var a Operand[A]
		var b Operand[B]
		var out output[R]
		return func(args []*batch.Vector, rows int, failures *Failures) *batch.Vector {
			as, bs, results := a.Load(args[0], rows), b.Load(args[1], rows), out.start(args, rows)
			for i := range results {
				if out.wanted(i) {
					var err error
					if results[i], err = body(as[i], bs[i]); err != nil {
						out.fail(i, err, failures)
					}
				}
			}
			return out.finish()
		}
	}, types.KindFor[A](), types.KindFor[B]())
}

// Strict3 is Strict1 for three arguments.
func Strict3[A, B, C, R types.Value](body func(A, B, C) (R, error)) Overload {
	return overload[R](func(Call) Kernel {
		var a Operand[A]
		var b Operand[B]
		var c Operand[C]
		var out output[R]
		return func(args []*batch.Vector, rows int, failures *Failures) *batch.Vector {
			as, bs, cs := a.Load(args[0], rows), b.Load(args[1], rows), c.Load(args[2], rows)
			results := out.start(args, rows)
			for i := range results {
				if out.wanted(i) {
					var err error
					if results[i], err = body(as[i], bs[i], cs[i]); err != nil {
						out.fail(i, err, failures)
					}
				}
			}
			return out.finish()
		}
	}, types.KindFor[A](), types.KindFor[B](), types.KindFor[C]())
}

// Total1 is Strict1 for a body that cannot fail.
func Total1[A, R types.Value](body func(A) R) Overload {
	return Strict1(func(a A) (R, error) { return body(a), nil }).AsTotal()
}

// Total2 is Strict2 for a body that cannot fail.
func Total2[A, B, R types.Value](body func(A, B) R) Overload {
	return overload[R](func(Call) Kernel {
		var a Operand[A]
		var b Operand[B]
		var out output[R]
		return func(args []*batch.Vector, rows int, _ *Failures) *batch.Vector {
			as, bs, results := a.Load(args[0], rows), b.Load(args[1], rows), out.start(args, rows)
			for i := range results {
				if out.wanted(i) {
					results[i] = body(as[i], bs[i])
				}
			}
			return out.finish()
		}
	}, types.KindFor[A](), types.KindFor[B]()).AsTotal()
}

// Nullary vectorizes a function of no arguments. The body runs once for each row.
func Nullary[R types.Value](body func() (R, error)) Overload {
	return overload[R](func(Call) Kernel {
		var out output[R]
		return func(_ []*batch.Vector, rows int, failures *Failures) *batch.Vector {
			results := out.start(nil, rows)
			for i := range results {
				var err error
				if results[i], err = body(); err != nil {
					out.fail(i, err, failures)
				}
			}
			return out.finish()
		}
	})
}

// AsTotal marks an overload whose body returns no error but ErrNull.
func (o Overload) AsTotal() Overload {
	o.Total = true
	return o
}

func overload[R types.Value](bind func(Call) Kernel, args ...types.Kind) Overload {
	return Overload{Args: args, Result: types.KindFor[R](), Bind: bind}
}

// Operand presents one argument of a kernel as a slice with a value for each row.
type Operand[T types.Value] struct {
	scratch []T
	// repeated holds copies of constant, the argument last seen with a length of 1.
	repeated []T
	constant *batch.Vector
	// values are those of source, the argument last given to At.
	values []T
	source *batch.Vector
}

// At returns the argument's value in one row. An Operand serves either At or Load.
func (o *Operand[T]) At(arg *batch.Vector, row int) T {
	if o.source != arg {
		o.source, o.values = arg, batch.Values(arg, &o.scratch)
	}
	return o.values[RowOf(arg, row)]
}

// RowOf returns where an argument, which may be a constant, keeps its value for a row.
func RowOf(arg *batch.Vector, row int) int { return min(row, arg.Len-1) }

// Load returns the values of the argument, good until the next call.
func (o *Operand[T]) Load(arg *batch.Vector, rows int) []T {
	if arg.Len == rows {
		return batch.Values(arg, &o.scratch)[:rows]
	}
	if o.constant != arg || len(o.repeated) < rows {
		o.constant, o.repeated = arg, slices.Repeat(batch.Values(arg, &o.scratch), rows)
	}
	return o.repeated[:rows]
}

// Validity has a bit set for each row whose result is not NULL. It is nil if all are.
type Validity []byte

// Present returns the rows in which no argument is NULL.
func Present(args []*batch.Vector, rows int) Validity {
	var valid Validity
	for _, arg := range args {
		switch {
		case arg.Valid == nil:
		case arg.Len != rows:
			if arg.IsNull(0) {
				return make(Validity, bitutil.BytesForBits(int64(rows)))
			}
		case valid == nil:
			valid = slices.Clone(arg.Valid)
		default:
			for i := range valid {
				valid[i] &= arg.Valid[i]
			}
		}
	}
	return valid
}

// Has reports whether a row is not NULL.
func (v Validity) Has(row int) bool { return v == nil || bitutil.BitIsSet(v, row) }

// output collects the results of one call of a kernel.
type output[R types.Value] struct {
	results []R
	valid   Validity
}

func (o *output[R]) start(args []*batch.Vector, rows int) []R {
	// A vector takes over a slice of fixed-width values but copies the others, whose slice can serve again.
	if types.KindFor[R]().Width() > 0 || cap(o.results) < rows {
		o.results = make([]R, rows)
	} else {
		o.results = o.results[:rows]
		clear(o.results)
	}
	o.valid = Present(args, rows)
	return o.results
}

func (o *output[R]) wanted(row int) bool { return o.valid.Has(row) }

func (o *output[R]) fail(row int, err error, failures *Failures) {
	if o.valid == nil {
		o.valid = batch.AllValid(len(o.results))
	}
	bitutil.ClearBit(o.valid, row)
	clear(o.results[row : row+1])
	if !errors.Is(err, ErrNull) {
		failures.Add(row, err)
	}
}

func (o *output[R]) finish() *batch.Vector { return batch.FromValues(o.results, o.valid) }
