package system

import (
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// PathSession is what PathFuncs need of a kernel.Session.
type PathSession interface {
	// Schemas returns the schemas of the search path that exist, with those searched unasked if implicit is set.
	Schemas(implicit bool) []string
}

// PathFuncs lists the functions that describe the search path.
var PathFuncs = []kernel.Func{{
	Name: "current_schemas", Volatility: kernel.Stable,
	Doc:      "The schemas on the search path that exist. If the argument is true, `pg_catalog` is always among them.",
	Examples: []kernel.Example{{SQL: "current_schemas(true)", Result: "{pg_catalog,public}"}},
	Overloads: []kernel.Overload{kernel.PerCall(func(call kernel.Call) kernel.Overload {
		return giving(types.ArrayOf(types.NameKind), kernel.Strict1(func(implicit bool) (types.Array, error) {
			names := types.BeginArray(nil, types.NameKind)
			for _, name := range call.Session.(PathSession).Schemas(implicit) {
				names.AppendString(name)
			}
			return types.Array(names.End()), nil
		}))
	})},
}}
