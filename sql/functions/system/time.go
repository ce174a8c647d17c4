package system

import (
	"slices"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// Schema holds Millrace's own functions. Like those of pg_catalog, they are found without its name too.
const Schema = "mr_catalog"

// movesTime reports whether a function moves the clock or a watermark. Each waits for the dataflow.
func movesTime(name string) bool {
	return slices.ContainsFunc(timeFuncs, func(f kernel.Func) bool { return f.Name == name })
}

var timeFuncs = []kernel.Func{
	{
		Name: "advance_clock", Volatility: kernel.Volatile,
		Doc:      "Moves the clock of `--manual-clock` on, waits until the views show the effects, and returns the time.",
		Examples: []kernel.Example{{SQL: "mr_catalog.advance_clock(NULL)", Result: "NULL"}},
		Overloads: []kernel.Overload{kernel.PerCall(func(call kernel.Call) kernel.Overload {
			return kernel.Strict1(func(by types.Interval) (types.Timestamptz, error) { return call.Session.AdvanceClock(by) })
		})},
	},
	{
		Name: "advance_watermark", Volatility: kernel.Volatile,
		Doc: "Raises the watermark of a source or table to a time, waits until the views show the effects, " +
			"and returns empty text.",
		Examples: []kernel.Example{{SQL: "mr_catalog.advance_watermark(NULL, '2030-01-01')", Result: "NULL"}},
		Overloads: []kernel.Overload{
			advanceWatermark(func(_ kernel.Call, t string) string { return t }),
			advanceWatermark(func(_ kernel.Call, t types.Timestamp) string { return string(t.AppendText(nil)) }),
			advanceWatermark(func(c kernel.Call, t types.Timestamptz) string { return string(t.AppendText(nil, c.Zone)) }),
		},
	},
}

// advanceWatermark passes the time on as text, which converts to the column's type as a cast would.
func advanceWatermark[T types.Value](text func(kernel.Call, T) string) kernel.Overload {
	return kernel.PerCall(func(call kernel.Call) kernel.Overload {
		return kernel.Strict2(func(relation string, to T) (string, error) {
			return "", call.Session.AdvanceWatermark(relation, text(call, to))
		})
	})
}
