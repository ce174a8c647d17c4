package system

import (
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Examiner is a kernel.Session that can try things without changing any.
type Examiner interface {
	Analyse(text string) (types.JSON, error)
	Preview(spec, node string) (types.JSON, error)
	TestConnection(name string) error
}

var errNoExaminer = pgerr.Unsupported("this function outside a session")

var examiningFuncs = []kernel.Func{
	{
		Name: "analyse", Volatility: kernel.Volatile,
		Doc:       "Checks a script or a pipeline spec, and gives its graph, its columns and what it would change.",
		Examples:  []kernel.Example{{SQL: "mr_catalog.analyse(NULL)", Result: "NULL"}},
		Overloads: examining(Examiner.Analyse),
	},
	{
		Name: "preview", Volatility: kernel.Volatile,
		Doc:      "The columns and first rows of the node of a pipeline spec that has an id. It deploys and sends nothing.",
		Examples: []kernel.Example{{SQL: "mr_catalog.preview(NULL, NULL)", Result: "NULL"}},
		Overloads: []kernel.Overload{kernel.PerCall(func(call kernel.Call) kernel.Overload {
			return kernel.Strict2(func(spec, node string) (types.JSON, error) {
				if e, ok := call.Session.(Examiner); ok {
					return e.Preview(spec, node)
				}
				return "", errNoExaminer
			})
		})},
	},
	{
		Name: "test_connection", Volatility: kernel.Volatile,
		Doc:       "True if the other side of the connection answers. Otherwise it raises the error.",
		Examples:  []kernel.Example{{SQL: "mr_catalog.test_connection(NULL)", Result: "NULL"}},
		Overloads: examining(func(e Examiner, name string) (bool, error) { return true, e.TestConnection(name) }),
	},
}

func examining[T types.Value](body func(Examiner, string) (T, error)) []kernel.Overload {
	return []kernel.Overload{kernel.PerCall(func(call kernel.Call) kernel.Overload {
		return kernel.Strict1(func(text string) (none T, _ error) {
			if e, ok := call.Session.(Examiner); ok {
				return body(e, text)
			}
			return none, errNoExaminer
		})
	})}
}
