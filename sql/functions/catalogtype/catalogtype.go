// Package catalogtype declares the operators and casts of the types that the system catalogs brought: oid, regclass and
// its kin, name, "char", the vectors, aclitem, xid and inet.
package catalogtype

import (
	"cmp"
	"math"
	"slices"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Funcs lists the family.
var Funcs = slices.Concat([]kernel.Func{
	comparison("=", "Equal.", "f"),
	comparison("<>", "Not equal.", "t"),
	comparison("<", "Less than. An `oid` has no sign, and `regclass` and its kin compare as one.", "t"),
	comparison("<=", "Less than or equal.", "t"),
	comparison(">", "Greater than.", "f"),
	comparison(">=", "Greater than or equal.", "f"),
}, nameFuncs, identifierFuncs, sizeFuncs, inetFuncs)

// comparison declares an operator that gives ascending when its left operand is the lesser.
func comparison(symbol, doc, ascending string) kernel.Func {
	holds := kernel.Relations[symbol]
	byBytes := func(k types.Kind) kernel.Overload { return kernel.TextComparison(holds).Taking(k, k) }
	overloads := []kernel.Overload{
		kernel.Ordered(holds, cmp.Compare[types.OID]),
		byBytes(types.NameKind), byBytes(types.ByteChar), byBytes(types.InetKind),
		kernel.Comparison(holds, types.Array.Compare).Taking(types.OIDVector, types.OIDVector),
		kernel.Comparison(holds, types.Array.Compare).Taking(types.Int2Vector, types.Int2Vector),
	}
	if symbol == "=" || symbol == "<>" {
		overloads = append(overloads, byBytes(types.ACLItem), overloads[0].Taking(types.XID, types.XID))
	}
	return declare(symbol, doc, "1::oid "+symbol+" 4294967295", ascending, overloads...)
}

// declare describes a function that has one example.
func declare(name, doc, example, result string, overloads ...kernel.Overload) kernel.Func {
	examples := []kernel.Example{{SQL: example, Result: result}}
	return kernel.Func{Name: name, Doc: doc, Examples: examples, Overloads: overloads}
}

// Casts lists the conversions other than those by way of text.
var Casts = slices.Concat(oidCasts, nameCasts(), regCasts())

var oidCasts = []kernel.Cast{
	{Context: kernel.Implicit, Overload: kernel.Total1(func(n int16) types.OID { return types.OID(n) })},
	{Context: kernel.Implicit, Overload: kernel.Total1(func(n int32) types.OID { return types.OID(n) })},
	{Context: kernel.Implicit, Overload: kernel.Strict1(narrowToOID)},
	{Context: kernel.Assignment, Overload: kernel.Total1(func(o types.OID) int32 { return int32(o) })},
	{Context: kernel.Assignment, Overload: kernel.Total1(func(o types.OID) int64 { return int64(o) })},
}

func narrowToOID(n int64) (types.OID, error) {
	if n < 0 || n > math.MaxUint32 {
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, "OID out of range")
	}
	return types.OID(n), nil
}

func nameCasts() []kernel.Cast {
	edit := func(context kernel.Context, from, to types.Kind, change func(string) string) kernel.Cast {
		overload := kernel.Append1(func(dst []byte, s string) ([]byte, error) { return append(dst, change(s)...), nil })
		return kernel.Cast{Context: context, Overload: overload.Taking(from).Returning(to).AsTotal()}
	}
	keep := func(s string) string { return s }
	return []kernel.Cast{
		edit(kernel.Implicit, types.NameKind, types.Text, keep),
		edit(kernel.Assignment, types.NameKind, types.Varchar, keep),
		edit(kernel.Assignment, types.NameKind, types.Char, keep),
		edit(kernel.Implicit, types.Text, types.NameKind, types.FitName),
		edit(kernel.Implicit, types.Varchar, types.NameKind, types.FitName),
		edit(kernel.Implicit, types.Char, types.NameKind,
			func(s string) string { return types.FitName(types.Bpchar(s).Trimmed()) }),
		{Context: kernel.Explicit, Overload: kernel.Total1(charToInt).Taking(types.ByteChar)},
		{Context: kernel.Explicit, Overload: kernel.Append1(appendIntAsChar).Returning(types.ByteChar)},
	}
}

func charToInt(c string) int32 { return int32(int8(types.ByteOfChar(c))) }

func appendIntAsChar(dst []byte, n int32) ([]byte, error) {
	if n != int32(int8(n)) {
		return nil, pgerr.New(pgerr.NumericValueOutOfRange, `"char" out of range`)
	}
	return append(dst, types.ByteCharOf(byte(n))...), nil
}

var inetFuncs = []kernel.Func{
	declare("host", "An address without the length of its prefix.", "host('10.1.2.3/8')", "10.1.2.3",
		kernel.Total1(func(n types.Inet) string { return n.Prefix().Addr().String() })),
	declare("masklen", "The length of an address's prefix.", "masklen('10.1.2.3/8')", "8",
		kernel.Total1(func(n types.Inet) int32 { return int32(n.Prefix().Bits()) })),
	declare("<<=", "Whether an address or a network is within a network.", "'10.1.2.3'::inet <<= '10.0.0.0/8'", "t",
		kernel.Total2(isWithin)),
	declare(">>=", "Whether a network holds an address or a network.", "'10.0.0.0/8'::inet >>= '11.1.2.3'", "f",
		kernel.Total2(func(outer, inner types.Inet) bool { return isWithin(inner, outer) })),
}

func isWithin(inner, outer types.Inet) bool {
	return outer.Prefix().Bits() <= inner.Prefix().Bits() && outer.Prefix().Contains(inner.Prefix().Addr())
}
