package text

import (
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var concatFuncs = []kernel.Func{
	{
		Name: "||", Doc: "Joins two strings, or a string and any value cast to text.",
		Examples: []kernel.Example{
			{SQL: "'mill' || 'race'", Result: "millrace"},
			{SQL: "'lane ' || 4", Result: "lane 4"},
			{SQL: "true || '!'", Result: "true!"},
			{SQL: "'a' || NULL", Result: "NULL"},
		},
		Overloads: []kernel.Overload{
			{Args: []types.Kind{types.Text, types.Text}, Result: types.Text, Bind: bindJoin},
			{Args: []types.Kind{types.Text, kernel.Any}, Result: types.Text, Bind: bindJoin},
			{Args: []types.Kind{kernel.Any, types.Text}, Result: types.Text, Bind: bindJoin},
		},
	},
	{
		Name: "concat", Doc: "Joins the text forms of the arguments, leaving out NULLs.",
		Examples: []kernel.Example{{SQL: "concat('a', NULL, 2, true)", Result: "a2t"}},
		Overloads: []kernel.Overload{
			{Args: []types.Kind{kernel.Any}, Variadic: true, Result: types.Text, Bind: bindConcat},
		},
	},
	{
		Name: "concat_ws", Doc: "Joins the other arguments with the first between them, leaving out NULLs.",
		Examples: []kernel.Example{
			{SQL: "concat_ws('-', NULL, 'a', '', NULL, 2)", Result: "a--2"},
			{SQL: "concat_ws(NULL, 'a')", Result: "NULL"},
		},
		Overloads: []kernel.Overload{
			{Args: []types.Kind{types.Text, kernel.Any}, Variadic: true, Result: types.Text, Bind: bindConcatWS},
		},
	},
}

func bindJoin(call kernel.Call) kernel.Kernel {
	parts := newJoiner(call.Args, call.Zone, codec.CastPrinter)
	return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
		return kernel.AppendRows(types.Text, kernel.Present(args, rows), rows, failures,
			func(dst []byte, row int) ([]byte, error) { return parts.join(dst, args, row, "") })
	}
}

func bindConcat(call kernel.Call) kernel.Kernel {
	parts := newJoiner(call.Args, call.Zone, codec.TextPrinter)
	return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
		return kernel.AppendRows(types.Text, nil, rows, failures,
			func(dst []byte, row int) ([]byte, error) { return parts.join(dst, args, row, "") })
	}
}

func bindConcatWS(call kernel.Call) kernel.Kernel {
	parts := newJoiner(call.Args[1:], call.Zone, codec.TextPrinter)
	var separator kernel.Operand[string]
	return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
		separators := separator.Load(args[0], rows)
		return kernel.AppendRows(types.Text, kernel.Present(args[:1], rows), rows, failures,
			func(dst []byte, row int) ([]byte, error) { return parts.join(dst, args[1:], row, separators[row]) })
	}
}

// joiner has a printer for each argument.
type joiner []codec.Printer

func newJoiner(args []types.Type, zone *time.Location, printer func(types.Kind, *time.Location) codec.Printer) joiner {
	printers := make(joiner, len(args))
	for i, t := range args {
		printers[i] = printer(t.Kind, zone)
	}
	return printers
}

// join appends a row's values that are not NULL, with the separator between them.
func (j joiner) join(dst []byte, args []*batch.Vector, row int, separator string) ([]byte, error) {
	limit, before := len(dst)+maxLength, ""
	for i, arg := range args {
		at := min(row, arg.Len-1) // a constant has only one row
		if arg.IsNull(at) {
			continue
		}
		if dst = j[i](append(dst, before...), arg, at); len(dst) > limit {
			return nil, errTooLong
		}
		before = separator
	}
	return dst, nil
}
