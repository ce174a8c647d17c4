// Package enum declares the functions, operators and casts of enum types.
package enum

import (
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Session is what the family needs of a kernel.Session.
type Session interface {
	// EnumValues returns the version of a type that the transaction sees.
	EnumValues(types.Kind) *types.EnumValues
	// CheckEnumValue fails for a value that the transaction has added.
	CheckEnumValue(types.Kind, types.Enum) error
}

// Relabel names the function that gives a value, or an array of them, the labels that the transaction knows.
const Relabel = "RELABEL"

// ExampleType creates the type that the examples use.
const ExampleType = "CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy')"

// Funcs lists the family.
var Funcs = []kernel.Func{
	comparison("=", "Equal.", "f"),
	comparison("<>", "Not equal.", "t"),
	comparison("<", "Less than, in the order of the [type's](sql.md#enum-types) labels.", "t"),
	comparison("<=", "Less than or equal.", "t"),
	comparison(">", "Greater than.", "f"),
	comparison(">=", "Greater than or equal.", "f"),
	{
		Name: "enum_first", Volatility: kernel.Stable, Doc: "The first value of the argument's type.",
		Examples:  []kernel.Example{{SQL: "enum_first(NULL::mood)", Result: "sad"}},
		Overloads: []kernel.Overload{end(func(all []types.Enum) types.Enum { return all[0] })},
	},
	{
		Name: "enum_last", Volatility: kernel.Stable, Doc: "The last value of the argument's type.",
		Examples:  []kernel.Example{{SQL: "enum_last(NULL::mood)", Result: "happy"}},
		Overloads: []kernel.Overload{end(func(all []types.Enum) types.Enum { return all[len(all)-1] })},
	},
	{
		Name: "enum_range", Volatility: kernel.Stable,
		Doc:      "All the values of the argument's type, or those from one to another, where NULL is no bound.",
		Examples: []kernel.Example{{SQL: "enum_range('ok'::mood, NULL)", Result: "{ok,happy}"}},
		Overloads: []kernel.Overload{
			ofType(valueRange, kernel.AnyArray, kernel.AnyEnum),
			ofType(valueRange, kernel.AnyArray, kernel.AnyEnum, kernel.AnyEnum),
		},
	},
	{
		Name: Relabel, Volatility: kernel.Stable, Doc: "What `RENAME VALUE` does to a value, or to an array of them.",
		Examples: []kernel.Example{{SQL: `"RELABEL"('ok'::mood)`, Result: "ok"}},
		Overloads: []kernel.Overload{
			ofType(relabel, kernel.AnyEnum, kernel.AnyEnum).AsTotal(),
			ofType(relabel, kernel.AnyArray, kernel.AnyArray).AsTotal(),
		},
	},
}

// comparison declares an operator that gives ascending when its left operand is the lesser.
func comparison(symbol, doc, ascending string) kernel.Func {
	overload := kernel.TextComparison(kernel.Relations[symbol]).Taking(kernel.AnyEnum, kernel.AnyEnum)
	example := kernel.Example{SQL: "'sad'::mood " + symbol + " 'ok'", Result: ascending}
	return kernel.Func{Name: symbol, Doc: doc, Examples: []kernel.Example{example}, Overloads: []kernel.Overload{overload}}
}

// version is a type as one call sees it.
type version struct {
	*types.EnumValues
	check func(types.Enum) error
}

// versionOf returns the transaction's version of a type or, in a view, the published one.
func versionOf(call kernel.Call, k types.Kind) version {
	if s, ok := call.Session.(Session); ok {
		return version{s.EnumValues(k), func(value types.Enum) error { return s.CheckEnumValue(k, value) }}
	}
	return version{k.Published(), func(types.Enum) error { return nil }}
}

var errNoEnum = pgerr.New(pgerr.FeatureNotSupported, "could not determine actual enum type")

type body func(v version, out *batch.Builder, args []types.Datum) error

// ofType vectorizes a body that needs the type of its first argument.
func ofType(run body, result types.Kind, args ...types.Kind) kernel.Overload {
	return kernel.Overload{Args: args, Result: result, Bind: func(call kernel.Call) kernel.Kernel {
		if !call.Args[0].Kind.IsDefined() {
			return kernel.Rowwise(func(*batch.Builder, []types.Datum) error { return errNoEnum }, result).Bind(call)
		}
		v := versionOf(call, call.Args[0].Kind)
		each := func(out *batch.Builder, args []types.Datum) error { return run(v, out, args) }
		return kernel.Rowwise(each, result).Bind(call)
	}}
}

func end(pick func([]types.Enum) types.Enum) kernel.Overload {
	return ofType(func(v version, out *batch.Builder, _ []types.Datum) error {
		if len(v.All) == 0 {
			return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "enum %s contains no values", v.Name)
		}
		return v.put(out, pick(v.All))
	}, kernel.AnyEnum, kernel.AnyEnum)
}

func (v version) put(out *batch.Builder, value types.Enum) error {
	err := v.check(value)
	if err == nil {
		out.AppendString(string(value))
	}
	return err
}

func valueRange(v version, out *batch.Builder, args []types.Datum) error {
	values := v.All
	if len(args) == 2 {
		values = slices.DeleteFunc(slices.Clone(values), func(value types.Enum) bool {
			return !args[0].Null && string(value) < args[0].Stored || !args[1].Null && string(value) > args[1].Stored
		})
	}
	array := types.BeginArray(out.Buffer(), types.EnumKind)
	for _, value := range values {
		if err := v.check(value); err != nil {
			return err
		}
		array.AppendString(string(value))
	}
	out.Commit(array.End())
	return nil
}

func relabel(v version, out *batch.Builder, args []types.Datum) error {
	if args[0].Null {
		return kernel.ErrNull
	}
	out.Commit(v.AppendRelabelled(out.Buffer(), args[0]))
	return nil
}
