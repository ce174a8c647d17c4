package maths

import (
	"math/rand/v2"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Sample names the function that says whether TABLESAMPLE keeps a row.
const Sample = "TABLESAMPLE"

// SampleFuncs lists it.
var SampleFuncs = []kernel.Func{{
	Name: Sample, Volatility: kernel.Volatile, Doc: "Whether a row is in a sample of some percentage.",
	Examples:  []kernel.Example{{SQL: `"TABLESAMPLE"(100)`, Result: "t"}},
	Overloads: []kernel.Overload{kernel.Rowwise(sample, types.Bool, types.Float4)},
}}

func sample(out *batch.Builder, args []types.Datum) error {
	if args[0].Null {
		return pgerr.New(pgerr.InvalidTablesampleArgument, "TABLESAMPLE parameter cannot be null")
	}
	percentage := float64(types.ValueOf[float32](args[0]))
	if inRange := 0 <= percentage && percentage <= 100; !inRange {
		return pgerr.New(pgerr.InvalidTablesampleArgument, "sample percentage must be between 0 and 100")
	}
	batch.Append(out, rand.Float64()*100 < percentage)
	return nil
}
