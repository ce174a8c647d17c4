package system

import (
	"github.com/millrace-db/millrace/sql/functions/catalogtype"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// FunctionPart is a part of a function's definition.
type FunctionPart int

// The parts. Identity is the arguments without their defaults, and Body is only one that is not quoted.
const (
	WholeFunction FunctionPart = iota
	FunctionArguments
	FunctionIdentity
	FunctionResult
	FunctionBody
)

var definitionFuncs = []kernel.Func{
	describing("pg_get_expr", "The SQL of `pg_attrdef.adbin` or `pg_constraint.conbin`.", "pg_get_expr(NULL, 0)", "NULL",
		ask2(func(c Catalog, node string, _ types.OID) (string, error) { return c.Expression(node, false) }).
			Taking(types.NodeTree, types.OIDKind),
		ask3(func(c Catalog, node string, _ types.OID, pretty bool) (string, error) {
			return c.Expression(node, pretty)
		}).
			Taking(types.NodeTree, types.OIDKind, types.Bool)),
	printer("pg_get_constraintdef", "The SQL of a constraint. True asks for fewer parentheses.",
		Catalog.ConstraintDefinition),
	printer("pg_get_ruledef", "The rule that holds a view's query.", Catalog.RuleDefinition),
	printer("pg_get_viewdef", "The query of a view or materialized view.", Catalog.ViewDefinition,
		ask2(func(c Catalog, oid types.OID, _ int32) (string, error) { return c.ViewDefinition(uint32(oid), true) }),
		kernel.PerCall(func(call kernel.Call) kernel.Overload {
			return kernel.Strict1(func(name string) (string, error) { return viewNamed(call, name, false) })
		}),
		kernel.PerCall(func(call kernel.Call) kernel.Overload {
			return kernel.Strict2(func(name string, pretty bool) (string, error) { return viewNamed(call, name, pretty) })
		})),
	describing("pg_get_indexdef", "The `CREATE INDEX` of an index or a key, or the name of one of its columns.",
		"pg_get_indexdef(0)", "NULL",
		ask1(func(c Catalog, oid types.OID) (string, error) { return c.IndexDefinition(uint32(oid), 0, false) }),
		ask3(func(c Catalog, oid types.OID, column int32, pretty bool) (string, error) {
			return c.IndexDefinition(uint32(oid), column, pretty)
		})),
	functionPrinter("pg_get_functiondef", "The `CREATE FUNCTION` of a function.", WholeFunction),
	functionPrinter("pg_get_function_arguments", "A function's arguments, with their defaults.", FunctionArguments),
	functionPrinter("pg_get_function_identity_arguments", "A function's arguments.", FunctionIdentity),
	functionPrinter("pg_get_function_result", "What a function returns.", FunctionResult),
	functionPrinter("pg_get_function_sqlbody", "A function's body, unless it is quoted.", FunctionBody),
	printer("pg_get_triggerdef", "NULL, since there are no triggers.", nothing),
	lacking("pg_get_partkeydef", "NULL, since no table is partitioned."),
	lacking("pg_get_partition_constraintdef", "NULL, since no table is a partition."),
	lacking("pg_get_statisticsobjdef", "NULL, since there are no extended statistics."),
	lacking("pg_get_statisticsobjdef_columns", "NULL, since there are no extended statistics."),
}

func printer(name, doc string, spell func(Catalog, uint32, bool) (string, error), more ...kernel.Overload) kernel.Func {
	return describing(name, doc, name+"(0)", "NULL", append([]kernel.Overload{
		ask1(func(c Catalog, oid types.OID) (string, error) { return spell(c, uint32(oid), false) }),
		ask2(func(c Catalog, oid types.OID, pretty bool) (string, error) { return spell(c, uint32(oid), pretty) }),
	}, more...)...)
}

func viewNamed(call kernel.Call, name string, pretty bool) (string, error) {
	view, err := catalogtype.Complete(call.Session, types.Regclass, types.NewReg(0, name))
	if err != nil {
		return "", err
	}
	return asking(call, func(c Catalog) (string, error) { return c.ViewDefinition(uint32(view.OID()), pretty) })
}

func functionPrinter(name, doc string, part FunctionPart) kernel.Func {
	return describing(name, doc, name+"(0)", "NULL",
		ask1(func(c Catalog, oid types.OID) (string, error) { return c.FunctionText(uint32(oid), part) }))
}

func nothing(Catalog, uint32, bool) (string, error) { return "", kernel.ErrNull }

// lacking declares a function that describes a kind of object which no OID can be.
func lacking(name, doc string) kernel.Func {
	return describing(name, doc, name+"(0)", "NULL",
		kernel.Strict1(func(types.OID) (string, error) { return "", kernel.ErrNull }))
}
