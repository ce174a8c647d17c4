package datetime

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/timegrid"
	"github.com/millrace-db/millrace/sql/types"
)

var windowFuncs = []kernel.Func{
	windowEdge("window_start", "start", "2024-05-17 20:35:00", func(w timegrid.Window) int64 { return w.Start }),
	windowEdge("window_end", "end", "2024-05-17 20:45:00", func(w timegrid.Window) int64 { return w.End }),
}

func windowEdge(name, edge, example string, pick func(timegrid.Window) int64) kernel.Func {
	f := kernel.Func{
		Name: name,
		Doc:  "The " + edge + " of the first window that ends after a time, given the slide, size and offset of `HOP`.",
		Examples: []kernel.Example{{
			SQL: name + "(TIMESTAMP '2024-05-17 20:41', '5 minutes', '10 minutes', '0')", Result: example,
		}},
	}
	for _, kind := range []types.Kind{types.TimestampKind, types.TimestamptzKind} {
		f.Overloads = append(f.Overloads, kernel.Overload{
			Args: []types.Kind{kind, types.IntervalKind, types.IntervalKind, types.IntervalKind}, Result: kind,
			Bind: func(call kernel.Call) kernel.Kernel { return edgeKernel(call, kind, pick) },
		})
	}
	return f
}

func edgeKernel(call kernel.Call, kind types.Kind, pick func(timegrid.Window) int64) kernel.Kernel {
	edge := func(args []*batch.Vector, row int) (int64, error) {
		length := func(i int) types.Interval { return batch.Fixed[types.Interval](args[i])[kernel.RowOf(args[i], row)] }
		grid := timegrid.Grid{Slide: length(1), Size: length(2), Offset: length(3)}
		if err := grid.Check(); err != nil {
			return 0, err
		}
		w, err := timegrid.NewFinder(grid, kind, call.Zone).First(batch.Fixed[int64](args[0])[kernel.RowOf(args[0], row)])
		return pick(w), err
	}
	return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
		edges, present := batch.NewBuilder(kind, rows), kernel.Present(args, rows)
		for row := range rows {
			if !present.Has(row) {
				edges.AppendNull()
			} else if t, err := edge(args, row); err == nil {
				batch.Append(edges, t)
			} else {
				failures.Add(row, err)
				edges.AppendNull()
			}
		}
		return edges.Finish()
	}
}
