package system

import (
	"fmt"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/pipeline"
	"github.com/millrace-db/millrace/sql/types"
)

// Exporter is a kernel.Session that can describe a schema as a pipeline spec.
type Exporter interface {
	ExportPipeline(schema string) (types.JSON, error)
}

var pipelineSQL = kernel.Func{
	Name: "pipeline_sql", Volatility: kernel.Stable,
	Doc:       "The script that a pipeline spec stands for.",
	Examples:  []kernel.Example{{SQL: `length(mr_catalog.pipeline_sql('{"version": 1}'))`, Result: "0"}},
	Overloads: []kernel.Overload{kernel.Strict1(translatePipeline)},
}

func translatePipeline(text string) (string, error) {
	spec, err := pipeline.Parse(text)
	if err == nil {
		statements, problems := spec.Translate()
		if len(problems) == 0 {
			return pipeline.Script(statements), nil
		}
		err = pipeline.Summary(problems)
	}
	// A position in the argument would be taken for one in the calling statement.
	unplaced := *pgerr.From(err)
	if line, column := parser.Locate(text, unplaced.Position); line > 0 {
		unplaced.Position, unplaced.Where = 0, fmt.Sprintf("line %d, column %d of the spec", line, column)
	}
	return "", &unplaced
}

var exportPipeline = kernel.Func{
	Name: "export_pipeline", Volatility: kernel.Volatile,
	Doc:      "The sources, tables, views and sinks of a schema, as a pipeline spec.",
	Examples: []kernel.Example{{SQL: "mr_catalog.export_pipeline(NULL)", Result: "NULL"}},
	Overloads: []kernel.Overload{kernel.PerCall(func(call kernel.Call) kernel.Overload {
		return kernel.Strict1(func(schema string) (types.JSON, error) {
			if e, ok := call.Session.(Exporter); ok {
				return e.ExportPipeline(schema)
			}
			return "", pgerr.Unsupported("exporting a pipeline outside a session")
		})
	})},
}
