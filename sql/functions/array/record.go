package array

import (
	"strconv"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var recordFuncs = []kernel.Func{
	{
		Name: "ROW", Doc: "A row value, whose fields may be NULL. They are named f1, f2 and so on.",
		Examples: []kernel.Example{{SQL: "ROW(1, NULL, 'a b')", Result: `(1,,"a b")`}},
		Overloads: []kernel.Overload{
			{Args: []types.Kind{kernel.Any}, Variadic: true, Result: types.RecordKind, Total: true, Bind: bindRow},
		},
	},
	{
		Name: "FIELD", Doc: "`(r).name`: a field of a row value.",
		Examples: []kernel.Example{{SQL: "(ROW(1, 'a')).f2", Result: "a"}},
		Overloads: []kernel.Overload{
			kernel.Rowwise(field, kernel.AnyElement, types.RecordKind, types.Int4, kernel.AnyElement),
		},
	},
	{
		Name: "EVERY_FIELD", Doc: "`r IS NULL` and `r IS NOT NULL`: whether every field of a row value is so.",
		Examples:  []kernel.Example{{SQL: "ROW(1, NULL) IS NOT NULL", Result: "f"}},
		Overloads: []kernel.Overload{kernel.Rowwise(everyField, types.Bool, types.RecordKind, types.Bool).AsTotal()},
	},
	{
		Name: "num_nulls", Doc: "The number of arguments that are NULL.",
		Examples:  []kernel.Example{{SQL: "num_nulls(1, NULL, 'a')", Result: "1"}},
		Overloads: counting(true),
	},
	{
		Name: "num_nonnulls", Doc: "The number of arguments that are not NULL.",
		Examples:  []kernel.Example{{SQL: "num_nonnulls(1, NULL, 'a')", Result: "2"}},
		Overloads: counting(false),
	},
}

// FieldName returns the name of a field that was given none, counting from 0.
func FieldName(position int) string { return "f" + strconv.Itoa(position+1) }

// bindRow takes the fields' names from the type of the result, if that has them.
func bindRow(call kernel.Call) kernel.Kernel {
	names, described := make([]string, len(call.Args)), call.Result.Fields.Columns()
	for i := range names {
		if names[i] = FieldName(i); i < len(described) {
			names[i] = described[i].Name
		}
	}
	return kernel.Rowwise(func(out *batch.Builder, fields []types.Datum) error {
		if err := kernel.CheckTotal(fields); err != nil {
			return err
		}
		dst := out.Buffer()
		for i, value := range fields {
			dst = types.AppendField(dst, names[i], value)
		}
		out.Commit(dst)
		return nil
	}, types.RecordKind).Bind(call)
}

// field takes a record, a position from 0, and a NULL of the kind that the field must have.
func field(out *batch.Builder, args []types.Datum) error {
	if args[0].Null || args[1].Null {
		return kernel.ErrNull
	}
	position := int(intIn(args[1]))
	value, ok := types.Record(args[0].Stored).At(position)
	if !ok || value.Kind != args[2].Kind.Generic() {
		return pgerr.New(pgerr.DatatypeMismatch, "record has no column %d of type %s", position+1, args[2].Kind)
	}
	out.AppendDatum(value)
	return nil
}

// everyField takes a record and whether its fields should be NULL. Those of a NULL record all are.
func everyField(out *batch.Builder, args []types.Datum) error {
	if args[1].Null {
		return kernel.ErrNull
	}
	null := types.ValueOf[bool](args[1])
	every := null || !args[0].Null
	for _, value := range types.Record(args[0].Stored).Fields() {
		every = every && value.Null == null
	}
	batch.Append(out, every)
	return nil
}

func counting(nulls bool) []kernel.Overload {
	return []kernel.Overload{variadic(kernel.Rowwise(func(out *batch.Builder, args []types.Datum) error {
		n := int32(0)
		for _, arg := range args {
			if arg.Null == nulls {
				n++
			}
		}
		batch.Append(out, n)
		return nil
	}, types.Int4, kernel.Any)).AsTotal()}
}
