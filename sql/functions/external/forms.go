package external

import (
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/aggregate"
	"github.com/millrace-db/millrace/sql/functions/kernel"
)

func (g *guest) kernel(site kernel.Call) kernel.Kernel {
	c := g.calls(site)
	return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
		c.begin(args, rows)
		return c.column(true, failures)
	}
}

func (g *guest) folds(site kernel.Call) aggregate.Folds {
	c := g.calls(site)
	return func(rows *batch.Batch, ends []int, failures *kernel.Failures) *batch.Vector {
		c.begin(rows.Columns, len(ends))
		c.ends, c.weights = ends, rows.Weights
		return c.column(false, failures)
	}
}

// column makes every call, and returns the value of each. Only an expression can try again what was crowded out.
func (c *calls) column(mayCrowd bool, failures *kernel.Failures) *batch.Vector {
	defer c.begin(nil, 0)
	values := batch.NewBuilder(c.Columns[0].Type.Kind, c.count)
	for call := range c.count {
		var a answer
		if !mayCrowd || kernel.MakeRoom(values, call, c.count, failures) {
			a = c.answer(call)
		}
		if a.err != nil {
			failures.Add(call, a.err)
		}
		if a.err != nil || !a.asked {
			values.AppendNull()
		} else {
			values.AppendFrom(c.results[0], a.from)
		}
	}
	return values.Finish()
}

func (g *guest) generator(site kernel.Call) kernel.Generator { return &generator{calls: g.calls(site)} }

// generator is asked for one row's set at a time, and works ahead in the batch that the row is in.
type generator struct {
	*calls
	current answer
}

func (g *generator) Start(args []*batch.Vector, row int) error {
	if len(args) == 0 {
		row = 0
		g.begin(nil, 1)
	} else if !slices.Equal(args, g.args) {
		g.begin(slices.Clone(args), args[0].Len)
	}
	g.current = g.answer(row)
	return g.current.err
}

func (g *generator) Next(columns []*batch.Builder) (bool, error) {
	if g.current.from == g.current.to {
		return false, nil
	}
	for i, column := range columns {
		column.AppendFrom(g.results[i], g.current.from)
	}
	g.current.from++
	return true, nil
}
