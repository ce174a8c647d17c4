package functions

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/functions/array"
	"github.com/millrace-db/millrace/sql/functions/catalogtype"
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
	table.addVectorCasts(types.Int2Vector)
	table.addVectorCasts(types.OIDVector)
	return table
})

// addVectorCasts lets a vector become whatever array its own array can.
func (t castTable) addVectorCasts(vector types.Kind) {
	from := vector.Unvectored()
	t.add(relabelling(vector, from))
	for to := types.RecordKind + 1; to < types.Opaque; to++ {
		for context := kernel.Implicit; context <= kernel.Explicit && to != from; context++ {
			if cast, ok := t.byConversion[conversion{from, to, context}]; ok {
				t.add(kernel.Cast{Context: context, Overload: cast.Taking(vector)})
				break
			}
		}
	}
}

// add makes a cast serve its context and the wider ones. If another already serves them, the new one is a
// special case for explicit casts, and its signature says so.
func (t castTable) add(cast kernel.Cast) {
	from, to := cast.Args[0], cast.Result
	r := &Resolved{Overload: cast.Overload, Name: castName}
	r.Signature = fmt.Sprintf("%s(%s as %s)", castName, from.Name(), to.Name())
	if element, _ := to.Element(); element.IsEnum() {
		r.Volatility = enum.InputVolatility
	} else if element.IsReg() {
		r.Volatility = catalogtype.InputVolatility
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
		for _, str := range []types.Kind{types.Text, types.Varchar, types.Char, types.NameKind} {
			add(kind, str, printContext(kind, str), true, bindPrint)
			add(str, kind, parseContext(str, kind), false, bindParse)
		}
	}
	return all
}

func printContext(from, to types.Kind) kernel.Context {
	if to == types.Text && (from == types.ByteChar || from == types.NodeTree) {
		return kernel.Implicit
	}
	return kernel.Assignment
}

func parseContext(from, to types.Kind) kernel.Context {
	switch {
	case to == types.Regclass && from.IsString():
		return kernel.Implicit
	case to == types.ByteChar && from != types.NameKind:
		return kernel.Assignment
	}
	return kernel.Explicit
}

// isText reports whether a kind is text, varchar, char or name.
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
				start := len(dst)
				if dst = printer(dst, args[0], kernel.RowOf(args[0], row)); call.Result.Kind == types.NameKind {
					dst = dst[:start+len(types.FitName(string(dst[start:])))]
				}
				return dst, nil
			})
	}
}

// TextParser is codec.TextParser for a session, which may be nil, and which knows labels and the names of objects.
func TextParser(t types.Type, zone *time.Location, session any) codec.Parser {
	switch element, _ := t.Kind.Element(); {
	case element.IsDefined():
		return enum.Parser(t.Kind, session)
	case element.IsReg():
		return catalogtype.Parser(t.Kind, session)
	}
	return codec.TextParser(t, zone)
}

func bindParse(call kernel.Call) kernel.Kernel {
	parse := TextParser(call.Result.Kind.Type(), call.Zone, call.Session)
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
