package system

import (
	"slices"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Planner is a kernel.Session that can compare declarations with its database.
type Planner interface {
	PlanChanges(declarations string, partial bool) (types.JSON, error)
}

// IsInSchema reports whether a function is one of those in Schema, which only a session's own statement can call.
func IsInSchema(name string) bool {
	return movesTime(name) || slices.ContainsFunc(schemaFuncs, func(f kernel.Func) bool { return f.Name == name })
}

var planChanges = kernel.Func{
	Name: "plan_changes", Volatility: kernel.Volatile,
	Doc: "Says what would turn the database into what a script declares, as `millrace plan` does. " +
		"If the second argument is true, nothing is dropped for not being declared.",
	Examples: []kernel.Example{{SQL: "mr_catalog.plan_changes(NULL)", Result: "NULL"}},
	Overloads: []kernel.Overload{
		kernel.PerCall(func(call kernel.Call) kernel.Overload {
			return kernel.Strict1(func(declarations string) (types.JSON, error) { return plan(call, declarations, false) })
		}),
		kernel.PerCall(func(call kernel.Call) kernel.Overload {
			return kernel.Strict2(func(declarations string, partial bool) (types.JSON, error) {
				return plan(call, declarations, partial)
			})
		}),
	},
}

func plan(call kernel.Call, declarations string, partial bool) (types.JSON, error) {
	if p, ok := call.Session.(Planner); ok {
		return p.PlanChanges(declarations, partial)
	}
	return "", pgerr.Unsupported("planning changes outside a session")
}
