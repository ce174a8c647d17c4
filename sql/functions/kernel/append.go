package kernel

import (
	"errors"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// Append1 is Strict1 for a body that makes new text. The body appends it to the column's own buffer,
// so that no row allocates.
func Append1[A types.Value](body func(dst []byte, a A) ([]byte, error)) Overload {
	return overload[string](func(call Call) Kernel {
		var a Operand[A]
		return func(args []*batch.Vector, rows int, failures *Failures) *batch.Vector {
			as := a.Load(args[0], rows)
			return AppendRows(call.Result.Kind, Present(args, rows), rows, failures,
				func(dst []byte, i int) ([]byte, error) { return body(dst, as[i]) })
		}
	}, types.KindFor[A]())
}

// Append2 is Append1 for two arguments.
func Append2[A, B types.Value](body func(dst []byte, a A, b B) ([]byte, error)) Overload {
	return overload[string](func(call Call) Kernel {
		var a Operand[A]
		var b Operand[B]
		return func(args []*batch.Vector, rows int, failures *Failures) *batch.Vector {
			as, bs := a.Load(args[0], rows), b.Load(args[1], rows)
			return AppendRows(call.Result.Kind, Present(args, rows), rows, failures,
				func(dst []byte, i int) ([]byte, error) { return body(dst, as[i], bs[i]) })
		}
	}, types.KindFor[A](), types.KindFor[B]())
}

// Append3 is Append1 for three arguments.
func Append3[A, B, C types.Value](body func(dst []byte, a A, b B, c C) ([]byte, error)) Overload {
	return overload[string](func(call Call) Kernel {
		var a Operand[A]
		var b Operand[B]
		var c Operand[C]
		return func(args []*batch.Vector, rows int, failures *Failures) *batch.Vector {
			as, bs, cs := a.Load(args[0], rows), b.Load(args[1], rows), c.Load(args[2], rows)
			return AppendRows(call.Result.Kind, Present(args, rows), rows, failures,
				func(dst []byte, i int) ([]byte, error) { return body(dst, as[i], bs[i], cs[i]) })
		}
	}, types.KindFor[A](), types.KindFor[B](), types.KindFor[C]())
}

// Returning changes the result of an appending overload from text to another kind of varying width.
func (o Overload) Returning(kind types.Kind) Overload {
	o.Result = kind
	return o
}

// AppendRows builds a column of varying width by calling body for each valid row.
func AppendRows(
	kind types.Kind, valid Validity, rows int, failures *Failures, body func(dst []byte, row int) ([]byte, error),
) *batch.Vector {
	column := batch.NewBuilder(kind, rows)
	for i := range rows {
		if !MakeRoom(column, i, rows, failures) || !valid.Has(i) {
			column.AppendNull()
			continue
		}
		buffer, err := body(column.Buffer(), i)
		if err == nil && len(buffer)-len(column.Buffer()) > types.MaxValueBytes {
			err = ErrTooLong
		}
		if err == nil {
			column.Commit(buffer)
			continue
		}
		column.AppendNull()
		if !errors.Is(err, ErrNull) {
			failures.Add(i, err)
		}
	}
	return column.Finish()
}
