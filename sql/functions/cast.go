package functions

import (
	"fmt"
	"slices"
	"sync"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/functions/array"
	"github.com/millrace-db/millrace/sql/functions/enum"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

const castName = "cast"

// ResolveCast returns the cast between two kinds, if the context allows one. It ignores modifiers, which are
// the job of the cast from a kind to itself: that exists if the kind takes a modifier, and applies the one
// in Call.Result. That also says which enum type a cast gives.
func ResolveCast(from, to types.Kind, context kernel.Context) (*Resolved, bool) {
	r, ok := casts().byConversion[conversion{from.Generic(), to.Generic(), context}]
	return r, ok
}

type conversion struct {
	from, to types.Kind
	context  kernel.Context
}

type castTable struct {
	byConversion map[conversion]*Resolved
	bySignature  map[string]*Resolved
}

var casts = sync.OnceValue(func() castTable {
	table := castTable{map[conversion]*Resolved{}, map[string]*Resolved{}}
	all := slices.Concat(varcharCasts, textFormCasts())
	for _, family := range families {
		all = append(all, family.casts...)
	}
	for _, cast := range all {
		if table.add(cast); !cast.Args[0].IsArray() && !cast.Result.IsArray() {
			table.add(array.Elementwise(cast))
		}
	}
	return table
})

// add makes a cast serve its context and the wider ones. If another already serves them, the new one is a
// special case for explicit casts, and its signature says so.
func (t castTable) add(cast kernel.Cast) {
	from, to := cast.Args[0], cast.Result
	r := &Resolved{Overload: cast.Overload, Name: castName}
	r.Signature = fmt.Sprintf("%s(%s as %s)", castName, from.Name(), to.Name())
	if element, _ := to.Element(); element.IsEnum() {
		r.Volatility = enum.InputVolatility
	}
	if t.bySignature[r.Signature] != nil {
		r.Signature += " explicit"
	}
	t.bySignature[r.Signature] = r
	for context := cast.Context; context <= kernel.Explicit; context++ {
		t.byConversion[conversion{from, to, context}] = r
	}
}

var varcharCasts = []kernel.Cast{
	relabelling(types.Text, types.Varchar), relabelling(types.Varchar, types.Text),
	{Context: kernel.Implicit, Overload: fitVarchar(false)},
	{Context: kernel.Explicit, Overload: fitVarchar(true).AsTotal()},
}

func relabelling(from, to types.Kind) kernel.Cast {
	overload := kernel.Overload{Args: []types.Kind{from}, Result: to, Total: true, Bind: bindRelabel}
	return kernel.Cast{Context: kernel.Implicit, Overload: overload}
}

func fitVarchar(explicit bool) kernel.Overload {
	return kernel.PerCall(func(call kernel.Call) kernel.Overload {
		return kernel.Append1(func(dst []byte, s string) ([]byte, error) {
			s, err := types.FitVarchar(s, call.Result, explicit)
			return append(dst, s...), err
		})
	}).Taking(types.Varchar).Returning(types.Varchar)
}

// textFormCasts convert every other kind to and from the strings, by way of its text form.
func textFormCasts() (all []kernel.Cast) {
	add := func(from, to types.Kind, context kernel.Context, total bool, bind func(kernel.Call) kernel.Kernel) {
		overload := kernel.Overload{Args: []types.Kind{from}, Result: to, Total: total, Bind: bind}
		all = append(all, kernel.Cast{Context: context, Overload: overload})
	}
	for kind := types.Unknown + 1; kind < types.Opaque; kind++ {
		if isText(kind) {
			continue
		}
		for _, str := range []types.Kind{types.Text, types.Varchar, types.Char} {
			add(kind, str, kernel.Assignment, true, bindPrint)
			add(str, kind, kernel.Explicit, false, bindParse)
		}
	}
	return all
}

// isText reports whether a kind is text, varchar or char.
func isText(kind types.Kind) bool { return kind.Category() == types.Text.Category() }

func bindRelabel(call kernel.Call) kernel.Kernel {
	return func(args []*batch.Vector, rows int, _ *kernel.Failures) *batch.Vector {
		if args[0].Len != rows {
			return args[0].Repeat(rows).As(call.Result.Kind)
		}
		return args[0].As(call.Result.Kind)
	}
}

func bindPrint(call kernel.Call) kernel.Kernel {
	printer := codec.CastPrinter(call.Args[0].Kind, call.Zone)
	return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
		return kernel.AppendRows(call.Result.Kind, kernel.Present(args, rows), rows, failures,
			func(dst []byte, row int) ([]byte, error) {
				return printer(dst, args[0], kernel.RowOf(args[0], row)), nil
			})
	}
}

func bindParse(call kernel.Call) kernel.Kernel {
	parse := codec.TextParser(call.Result.Kind.Type(), call.Zone)
	if call.Result.Kind.IsDefined() {
		parse = enum.Parser(call.Result.Kind, call.Session)
	}
	var input kernel.Operand[string]
	return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
		column, present := batch.NewBuilder(call.Result.Kind, rows), kernel.Present(args, rows)
		for row, s := range input.Load(args[0], rows) {
			if !present.Has(row) {
				column.AppendNull()
			} else if err := parse(column, s); err != nil {
				column.AppendNull()
				failures.Add(row, err)
			}
		}
		return column.Finish()
	}
}
