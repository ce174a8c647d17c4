package system

import (
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Inferrer is a kernel.Session that can look at what a source would read.
type Inferrer interface {
	InferColumns(definition string) (types.JSON, error)
}

var inferColumns = kernel.Func{
	Name: "infer_columns", Volatility: kernel.Volatile,
	Doc:      "Proposes columns, with a sample of rows, for a `CREATE SOURCE` or `CREATE TABLE` that declares none.",
	Examples: []kernel.Example{{SQL: "mr_catalog.infer_columns(NULL)", Result: "NULL"}},
	Overloads: []kernel.Overload{kernel.PerCall(func(call kernel.Call) kernel.Overload {
		return kernel.Strict1(func(definition string) (types.JSON, error) {
			if i, ok := call.Session.(Inferrer); ok {
				return i.InferColumns(definition)
			}
			return "", pgerr.Unsupported("inferring columns outside a session")
		})
	})},
}
