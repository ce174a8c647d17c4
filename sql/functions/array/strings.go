package array

import (
	"strings"
	"unicode/utf8"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var stringFuncs = []kernel.Func{
	{
		Name: "array_to_string", Doc: "Joins the elements with a delimiter. NULLs are left out, or become a third argument.",
		Examples: []kernel.Example{{SQL: "array_to_string(ARRAY[1, NULL, 3], ',', '*')", Result: "1,*,3"}},
		Overloads: []kernel.Overload{
			printing(kernel.AnyArray, types.Text), printing(kernel.AnyArray, types.Text, types.Text),
		},
	},
	{
		Name: "string_to_array",
		Doc:  "Splits text at a delimiter or, if that is NULL, into characters. Parts equal to a third argument are NULL.",
		Examples: []kernel.Example{
			{SQL: "string_to_array('a,,b', ',', '')", Result: "{a,NULL,b}"},
			{SQL: "string_to_array('né', NULL)", Result: "{n,é}"},
		},
		Overloads: []kernel.Overload{
			kernel.Rowwise(split, types.ArrayOf(types.Text), types.Text, types.Text).AsTotal(),
			kernel.Rowwise(split, types.ArrayOf(types.Text), types.Text, types.Text, types.Text).AsTotal(),
		},
	},
}

func printing(args ...types.Kind) kernel.Overload {
	return kernel.Overload{Args: args, Result: types.Text, Bind: func(call kernel.Call) kernel.Kernel {
		element, _ := call.Args[0].Kind.Element()
		p := printer{print: codec.TextPrinter(element, call.Zone)}
		return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
			elements, starts := flatten(args[0], element)
			return kernel.AppendRows(types.Text, kernel.Present(args[:2], rows), rows, failures,
				func(dst []byte, row int) ([]byte, error) {
					p.delimiter, p.null = args[1].StringAt(kernel.RowOf(args[1], row)), types.Datum{Null: true}
					if len(args) > 2 {
						p.null = args[2].Datum(kernel.RowOf(args[2], row))
					}
					row = kernel.RowOf(args[0], row)
					return p.join(dst, elements, starts[row], starts[row+1])
				})
		}
	}}
}

type printer struct {
	print     codec.Printer
	delimiter string
	null      types.Datum
}

func (p *printer) join(dst []byte, elements *batch.Vector, from, to int) ([]byte, error) {
	before, limit := "", len(dst)+maxBytes
	for i := from; i < to; i++ {
		switch {
		case !elements.IsNull(i):
			dst = p.print(append(dst, before...), elements, i)
		case !p.null.Null:
			dst = append(append(dst, before...), p.null.Stored...)
		default:
			continue
		}
		if before = p.delimiter; len(dst) > limit {
			return nil, errTooLarge
		}
	}
	return dst, nil
}

// splitter cuts text into the parts that string_to_array and string_to_table give.
type splitter struct {
	rest            string
	more            bool
	delimiter, null types.Datum
}

// newSplitter takes the text, the delimiter and perhaps the text that stands for NULL.
func newSplitter(args []types.Datum) splitter {
	s := splitter{rest: args[0].Stored, more: args[0].Stored != "", delimiter: args[1], null: types.Datum{Null: true}}
	if len(args) > 2 {
		s.null = args[2]
	}
	return s
}

func (s *splitter) next() types.Datum {
	part := s.rest
	switch {
	case s.delimiter.Null:
		_, size := utf8.DecodeRuneInString(s.rest)
		part, s.rest, s.more = s.rest[:size], s.rest[size:], size < len(s.rest)
	case s.delimiter.Stored == "":
		s.more = false
	default:
		part, s.rest, s.more = strings.Cut(s.rest, s.delimiter.Stored)
	}
	return types.Datum{Kind: types.Text, Stored: part, Null: !s.null.Null && part == s.null.Stored}
}

func split(out *batch.Builder, args []types.Datum) error {
	if args[0].Null {
		return kernel.ErrNull
	}
	parts := types.BeginArray(out.Buffer(), types.Text)
	for s := newSplitter(args); s.more; {
		parts.Append(s.next())
	}
	out.Commit(parts.End())
	return nil
}
