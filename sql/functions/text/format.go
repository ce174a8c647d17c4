package text

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var formatFuncs = []kernel.Func{
	{
		Name: "format",
		Doc: "Fills each `%[position$][-][width]type` with an argument: `s` as text, with NULL empty, `I` as by " +
			"`quote_ident`, and `L` as by `quote_nullable`.",
		Examples: []kernel.Example{{SQL: "format('%I = %L, %1$-5s.', 'Lane', 4)", Result: `"Lane" = '4', Lane .`}},
		Overloads: []kernel.Overload{
			{Args: []types.Kind{types.Text}, Result: types.Text, Bind: bindFormat},
			{Args: []types.Kind{types.Text, kernel.Any}, Variadic: true, Result: types.Text, Bind: bindFormat},
		},
	},
	{
		Name: "quote_ident", Doc: "A name as SQL must spell it, in double quotes only if it needs them.",
		Examples:  []kernel.Example{{SQL: "quote_ident('order')", Result: `"order"`}},
		Overloads: []kernel.Overload{kernel.Total1(parser.QuoteIdentifier)},
	},
	{
		Name: "quote_literal", Doc: "A value as an SQL string.",
		Examples:  []kernel.Example{{SQL: "quote_literal('o''clock')", Result: "'o''clock'"}},
		Overloads: quoting(false),
	},
	{
		Name: "quote_nullable", Doc: "`quote_literal`, except that NULL gives the word `NULL`.",
		Examples:  []kernel.Example{{SQL: "quote_nullable(NULL) || quote_nullable(4)", Result: "NULL'4'"}},
		Overloads: quoting(true),
	},
	{
		Name: "to_hex", Doc: "An integer in hexadecimal, a negative one as its two's complement.",
		Examples: []kernel.Example{{SQL: "to_hex(255)", Result: "ff"}, {SQL: "to_hex(-1)", Result: "ffffffff"}},
		Overloads: []kernel.Overload{
			kernel.Append1(toHex[int32, uint32]).AsTotal(), kernel.Append1(toHex[int64, uint64]).AsTotal(),
		},
	},
}

func toHex[T int32 | int64, Unsigned uint32 | uint64](dst []byte, n T) ([]byte, error) {
	return strconv.AppendUint(dst, uint64(Unsigned(n)), 16), nil
}

func quoting(spellNull bool) []kernel.Overload {
	bind := func(call kernel.Call) kernel.Kernel {
		printer := codec.CastPrinter(call.Args[0].Kind, call.Zone)
		var printed []byte
		return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
			return kernel.AppendRows(types.Text, nil, rows, failures, func(dst []byte, row int) ([]byte, error) {
				if row = kernel.RowOf(args[0], row); !args[0].IsNull(row) {
					printed = printer(printed[:0], args[0], row)
					return appendLiteral(dst, view(printed)), nil
				} else if spellNull {
					return append(dst, "NULL"...), nil
				}
				return nil, kernel.ErrNull
			})
		}
	}
	return []kernel.Overload{
		{Args: []types.Kind{types.Text}, Result: types.Text, Total: true, Bind: bind},
		{Args: []types.Kind{kernel.Any}, Result: types.Text, Total: true, Bind: bind},
	}
}

func appendLiteral(dst []byte, s string) []byte {
	if strings.Contains(s, `\`) {
		dst = append(dst, 'E')
	}
	dst = append(dst, '\'')
	for i := range len(s) {
		if dst = append(dst, s[i]); s[i] == '\'' || s[i] == '\\' {
			dst = append(dst, s[i])
		}
	}
	return append(dst, '\'')
}

var (
	errUnterminated = pgerr.New(pgerr.InvalidParameterValue, "unterminated format() type specifier").
			Hintf(percentHint)
	errFewArguments = pgerr.New(pgerr.InvalidParameterValue, "too few arguments for format()")
	errArgumentZero = pgerr.New(pgerr.InvalidParameterValue,
		"format specifies argument 0, but arguments are numbered from 1")
	errWidthPosition  = pgerr.New(pgerr.InvalidParameterValue, `width argument position must be ended by "$"`)
	errFormatNumber   = pgerr.New(pgerr.NumericValueOutOfRange, "number is out of range")
	errNullIdentifier = pgerr.New(pgerr.NullValueNotAllowed, "null values cannot be formatted as an SQL identifier")
)

const percentHint = `For a single "%%" use "%%%%".`

func bindFormat(call kernel.Call) kernel.Kernel {
	f := formatter{printers: newJoiner(call.Args, call.Zone, codec.TextPrinter)}
	return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
		return kernel.AppendRows(types.Text, kernel.Present(args[:1], rows), rows, failures,
			func(dst []byte, row int) ([]byte, error) {
				f.args, f.row, f.used, f.rest, f.err = args, row, 0, args[0].StringAt(kernel.RowOf(args[0], row)), nil
				return f.format(dst)
			})
	}
}

// formatter fills in one row's format. It keeps the first error, and what it does after that is thrown away.
type formatter struct {
	printers joiner
	args     []*batch.Vector
	row      int
	// used is the position of the last argument taken.
	used    int
	rest    string
	printed []byte
	err     error
}

func (f *formatter) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (f *formatter) format(dst []byte) ([]byte, error) {
	for limit := len(dst) + maxLength; f.err == nil; {
		plain, rest, found := strings.Cut(f.rest, "%")
		switch dst, f.rest = append(dst, plain...), rest; {
		case len(dst) > limit:
			f.fail(errTooLong)
		case !found:
			return dst, nil
		case f.accept("%"):
			dst = append(dst, '%')
		default:
			dst = f.appendField(dst)
		}
	}
	return nil, f.err
}

func (f *formatter) accept(prefix string) (found bool) {
	f.rest, found = strings.CutPrefix(f.rest, prefix)
	return found
}

func (f *formatter) number() (n int, found bool) {
	for ; f.rest != "" && f.rest[0]-'0' <= 9; f.rest = f.rest[1:] {
		if n, found = n*10+int(f.rest[0]-'0'), true; n > math.MaxInt32 {
			f.fail(errFormatNumber)
		}
	}
	return n, found
}

// position reads "n$", or else reads nothing and returns 0.
func (f *formatter) position() int {
	before := f.rest
	n, found := f.number()
	if !found || !f.accept("$") {
		f.rest = before
		return 0
	}
	if n == 0 {
		f.fail(errArgumentZero)
	}
	return n
}

// argument prints the one at a position, or for 0 the next.
func (f *formatter) argument(position int) (text string, present bool) {
	if f.used++; position > 0 {
		f.used = position
	}
	if f.used >= len(f.args) {
		f.fail(errFewArguments)
		return "", false
	}
	arg := f.args[f.used]
	row := kernel.RowOf(arg, f.row)
	if arg.IsNull(row) {
		return "", false
	}
	f.printed = f.printers[f.used](f.printed[:0], arg, row)
	return view(f.printed), true
}

// specifier is what follows a percent sign.
type specifier struct {
	position, width, widthPosition int
	left, widthIsArgument          bool
	conversion                     rune
}

func (f *formatter) specifier() (s specifier) {
	for s.position = f.position(); f.accept("-"); {
		s.left = true
	}
	if s.widthIsArgument = f.accept("*"); !s.widthIsArgument {
		s.width, _ = f.number()
	} else if s.widthPosition = f.position(); s.widthPosition == 0 {
		if _, found := f.number(); found && f.rest != "" {
			f.fail(errWidthPosition)
		}
	}
	conversion, size := utf8.DecodeRuneInString(f.rest)
	if size == 0 {
		f.fail(errUnterminated)
	} else if !strings.ContainsRune("sIL", conversion) {
		f.fail(pgerr.New(pgerr.InvalidParameterValue, `unrecognized format() type specifier "%c"`, conversion).
			Hintf(percentHint))
	}
	s.conversion, f.rest = conversion, f.rest[size:]
	return s
}

func (f *formatter) appendField(dst []byte) []byte {
	s := f.specifier()
	if s.widthIsArgument {
		if text, present := f.argument(s.widthPosition); present {
			width, err := types.ParseInt[int32](text)
			f.fail(err)
			s.width, s.left = max(int(width), -int(width)), s.left || width < 0
		}
	}
	from := len(dst)
	dst = f.appendConverted(dst, s)
	missing := s.width - utf8.RuneCount(dst[from:])
	if missing > maxLength {
		f.fail(errTooLong)
	}
	if missing <= 0 || f.err != nil {
		return dst
	}
	if s.left {
		from = len(dst)
	}
	dst = slices.Grow(dst, missing)[:len(dst)+missing]
	copy(dst[from+missing:], dst[from:])
	for i := range missing {
		dst[from+i] = ' '
	}
	return dst
}

func (f *formatter) appendConverted(dst []byte, s specifier) []byte {
	switch text, present := f.argument(s.position); {
	case s.conversion == 'L' && present:
		return appendLiteral(dst, text)
	case s.conversion == 'L':
		return append(dst, "NULL"...)
	case s.conversion == 'I' && present:
		return append(dst, parser.QuoteIdentifier(text)...)
	case s.conversion == 'I':
		f.fail(errNullIdentifier)
		return dst
	default:
		return append(dst, text...)
	}
}
