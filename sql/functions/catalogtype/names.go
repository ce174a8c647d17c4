package catalogtype

import (
	"fmt"
	"strings"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var nameFuncs = []kernel.Func{
	finder(types.Regclass, "relation or index", "pg_catalog.pg_tables", "pg_tables"),
	finder(types.Regtype, "type", "int8", "bigint"),
	finder(types.Regnamespace, "schema", "PUBLIC", "public"),
	finder(types.Regrole, "role", "nobody", "NULL"),
	finder(types.Regproc, "sole function", "pg_catalog.pi", "pi"),
	finder(types.Regprocedure, "function, with its arguments,", "abs(int4)", "abs(integer)"),
	finder(types.Regcollation, "collation", `"C"`, `"C"`),
	{
		Name: "format_type", Volatility: kernel.Stable, Doc: "How SQL writes the type with an OID and a modifier.",
		Examples: []kernel.Example{{SQL: "format_type(1043, 24)", Result: "character varying(20)"}},
		Overloads: []kernel.Overload{kernel.PerCall(func(call kernel.Call) kernel.Overload {
			return kernel.Rowwise(func(out *batch.Builder, args []types.Datum) error {
				return formatType(call.Session, out, args[0], args[1])
			}, types.Text, types.OIDKind, types.Int4)
		})},
	},
}

// finder declares the function that is like a cast to a reg kind, but gives NULL for what does not exist.
func finder(kind types.Kind, what, example, result string) kernel.Func {
	overload := kernel.PerCall(func(call kernel.Call) kernel.Overload {
		return kernel.Append1(func(dst []byte, text string) ([]byte, error) {
			if text == "" {
				return nil, pgerr.New(pgerr.InvalidName, "invalid name syntax")
			}
			r, err := Complete(call.Session, kind, types.NewReg(0, text))
			if isAbsence(err) {
				err = kernel.ErrNull
			}
			return append(dst, r...), err
		})
	})
	name := "to_" + kind.Name()
	f := declare(name, fmt.Sprintf("The %s that some text names, or NULL.", what),
		fmt.Sprintf("%s('%s')", name, example), result, overload.Returning(kind))
	f.Volatility = kernel.Stable
	return f
}

func isAbsence(err error) bool {
	return pgerr.Is(err, pgerr.UndefinedTable) || pgerr.Is(err, pgerr.UndefinedObject) ||
		pgerr.Is(err, pgerr.InvalidSchemaName) || pgerr.Is(err, pgerr.UndefinedFunction) ||
		pgerr.Is(err, pgerr.AmbiguousFunction)
}

func formatType(session any, out *batch.Builder, typeOID, typmod types.Datum) error {
	if typeOID.Null {
		return kernel.ErrNull
	}
	oid := types.ValueOf[types.OID](typeOID)
	if kind, ok := types.KindWithOID(uint32(oid)); ok && oid != 0 && !typmod.Null {
		out.AppendString(kind.Format(types.ValueOf[int32](typmod)))
		return nil
	}
	r, err := Complete(session, types.Regtype, types.NewReg(oid, ""))
	switch {
	case err != nil:
		return err
	case r.Name() == "" && oid != 0:
		out.AppendString("???")
	default:
		out.Commit(r.AppendText(out.Buffer()))
	}
	return nil
}

// NameByte names the function that subscripts a name.
const NameByte = "NAME_BYTE"

func appendNameByte(dst []byte, name string, position int32) ([]byte, error) {
	switch {
	case position < 0 || position > types.MaxNameLength:
		return nil, kernel.ErrNull
	case int(position) >= len(name):
		return dst, nil
	}
	return append(dst, types.ByteCharOf(name[position])...), nil
}

var identifierFuncs = []kernel.Func{
	declare(NameByte, "A byte of a name, counted from 0.", "('abc'::name)[1]", "b",
		kernel.Append2(appendNameByte).Taking(types.NameKind, types.Int4).Returning(types.ByteChar).AsTotal()),
	declare("parse_ident",
		"The parts of a dotted name. If a second argument is false, what follows the name is ignored.",
		`parse_ident('"My".Table')`, "{My,table}",
		kernel.Strict1(func(text string) (types.Array, error) { return parseIdent(text, true) }),
		kernel.Strict2(parseIdent)),
}

func parseIdent(text string, strict bool) (types.Array, error) {
	parts, rest, ok := types.CutDottedName(text)
	if !ok || strict && rest != "" {
		return "", pgerr.New(pgerr.InvalidParameterValue, `string is not a valid identifier: "%s"`, text)
	}
	array := types.BeginArray(nil, types.Text)
	for _, part := range parts {
		array.AppendString(part)
	}
	return types.Array(array.End()), nil
}

var sizeFuncs = []kernel.Func{
	declare("pg_size_pretty", "A number of bytes in the unit that suits it.", "pg_size_pretty(123456::bigint)", "121 kB",
		kernel.Total1(prettySize), kernel.Strict1(prettyNumericSize)),
}

var sizeUnits = strings.Fields("bytes kB MB GB TB PB")

// prettySize keeps the number under 10,240. It counts in half units, to round only once.
func prettySize(bytes int64) string {
	const limit = 10 << 10
	if -limit < bytes && bytes < limit {
		return fmt.Sprintf("%d %s", bytes, sizeUnits[0])
	}
	halves, unit := bytes/(1<<9), 1
	for ; max(halves, -halves) >= 2*limit-1 && unit < len(sizeUnits)-1; unit++ {
		halves /= 1 << 10
	}
	return fmt.Sprintf("%d %s", halves/2+halves%2, sizeUnits[unit])
}

func prettyNumericSize(bytes types.Numeric) (string, error) {
	whole, err := types.NumericToInt[int64](bytes)
	if text := prettySize(whole); err != nil || !strings.HasSuffix(text, sizeUnits[0]) {
		return text, err
	}
	return string(bytes.AppendText(nil)) + " " + sizeUnits[0], nil
}
