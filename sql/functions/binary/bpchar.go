package binary

import (
	"slices"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/functions/text"
	"github.com/millrace-db/millrace/sql/types"
)

// CharFuncs lists what is particular to char(n). Every other function of strings reaches it through the cast to
// text, which drops its padding.
var CharFuncs = slices.Concat(
	comparisons(types.Bpchar.Compare, "Trailing blanks do not count.", "'a'::char(3)", "'b'::char(1)"),
	[]kernel.Func{
		padded("octet_length", "octet_length('a'::char(3))", "3"),
		padded("~~", "'a'::char(3) LIKE 'a'", "f"),
		padded("!~~", "'a'::char(3) NOT LIKE 'a'", "t"),
		padded("~~*", "'a'::char(3) ILIKE 'A__'", "t"),
		padded("!~~*", "'a'::char(3) NOT ILIKE 'A__'", "f"),
		padded("~", "'a'::char(3) ~ 'a$'", "f"),
		padded("!~", "'a'::char(3) !~ 'a$'", "t"),
		padded("~*", "'a'::char(3) ~* 'A +'", "t"),
		padded("!~*", "'a'::char(3) !~* 'A +'", "f"),
	},
)

// padded declares a function of text again, so that its first argument arrives with its blanks.
func padded(name, example, result string) kernel.Func {
	original := text.Funcs[slices.IndexFunc(text.Funcs, func(f kernel.Func) bool { return f.Name == name })]
	overload := original.Overloads[0]
	return declare(name, "As for text, but the padding counts.", example, result,
		overload.Taking(append([]types.Kind{types.Char}, overload.Args[1:]...)...))
}

// CharCasts lists the conversions to and from the other strings, and to char(n) itself, which applies the length.
var CharCasts = []kernel.Cast{
	{Context: kernel.Implicit, Overload: kernel.Append1(appendTrimmed).AsTotal()},
	{Context: kernel.Implicit, Overload: kernel.Append1(appendTrimmed).Returning(types.Varchar).AsTotal()},
	{Context: kernel.Implicit, Overload: kernel.Total1(unpadded)},
	{Context: kernel.Implicit, Overload: kernel.Total1(unpadded).Taking(types.Varchar)},
	{Context: kernel.Implicit, Overload: fitChar(false)},
	{Context: kernel.Explicit, Overload: fitChar(true).AsTotal()},
}

func appendTrimmed(dst []byte, c types.Bpchar) ([]byte, error) {
	return append(dst, c.Trimmed()...), nil
}

func unpadded(s string) types.Bpchar { return types.Bpchar(s) }

func fitChar(explicit bool) kernel.Overload {
	return kernel.PerCall(func(call kernel.Call) kernel.Overload {
		return kernel.Append1(func(dst []byte, c types.Bpchar) ([]byte, error) {
			return types.AppendBpchar(dst, string(c), call.Result, explicit)
		}).Returning(types.Char)
	})
}
