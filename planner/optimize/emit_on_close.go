package optimize

import (
	"slices"
	"time"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
)

// emitOnClose implements EMIT ON WINDOW CLOSE. Wherever a node could retract a row, it holds the row back until a
// watermark says that it is final. All that is above then sees append-only input, and takes its cheapest form.
func emitOnClose(q logical.Query, _ *time.Location) logical.Node {
	if !q.OnClose {
		return q.Root
	}
	c := closer{q.IDs}
	for _, d := range logical.Definitions(q.Root) {
		d.SetRoot(c.settle(d.Root))
	}
	return holdBack(c.settle(q.Root))
}

type closer struct{ ids *logical.IDs }

// settle returns n without retractions, as far as watermarks allow.
func (c closer) settle(n logical.Node) logical.Node {
	if join, ok := n.(*logical.TimeJoin); ok && join.Nearest == "" {
		// A lookup reads its table as it is.
		return logical.WithInputs(n, c.settle(join.Left), join.Right)
	}
	n = logical.MapInputs(n, c.settle)
	if !settledInputs(n) {
		return n
	}
	if closing := c.closing(n); closing != nil {
		return closing
	}
	if logical.AppendOnly(n) {
		return n
	}
	return gate(n)
}

func settledInputs(n logical.Node) bool {
	return !slices.ContainsFunc(n.Inputs(), func(in logical.Node) bool { return !logical.AppendOnly(in) })
}

// closing returns a form of n that holds its rows back by itself, or is better suited to a gate, or nil.
func (c closer) closing(n logical.Node) logical.Node {
	switch n := n.(type) {
	case *logical.Aggregate:
		closing := logical.Aggregate{Input: n.Input, Keys: n.Keys, Calls: n.Calls, Closes: true}
		if input, last := withLastTime(n.Input, logical.IDsOf(n.Keys)); last != nil {
			closing.Input, closing.Keys = input, append(slices.Clip(n.Keys), *last)
		}
		if _, ok := logical.ClosingAmong(closing.Input, closing.Keys); ok {
			return &closing
		}
	case *logical.Session:
		if closing := *n; isTimed(n.Input, n.Time) {
			closing.Closes = true
			return &closing
		}
	case *logical.SessionAggregate:
		closing := *n
		closing.Closes = true
		return &closing
	case *logical.CountWindow:
		if closing := *n; isTimed(n.Input, n.Time) {
			closing.Input, closing.Last = release(n.Input, n.Time), new(c.ids.New("last "+n.Time.Name, n.Time.Type))
			return &closing
		}
	case *logical.Window:
		ahead := n.Lookahead()
		if closing := *n; len(logical.Timings(n)) == 0 && ahead.Rows > 0 && ahead.Span == 0 && !ahead.Endless &&
			len(n.Order) > 0 && !n.Order[0].Descending && isTimed(n.Input, n.Order[0].Column) {
			closing.Input, closing.Settles = release(n.Input, n.Order[0].Column), true
			return &closing
		}
	case *logical.Join:
		if keys := n.TimedKeys(); n.Kind == logical.Full && len(keys) > 0 {
			pair := []*expr.Expr{n.LeftKeys[keys[0].Place], n.RightKeys[keys[0].Place]}
			extended := logical.Extend(n, c.ids)
			either := extended.Add("window", &expr.Expr{Op: expr.Coalesce, Type: pair[0].Type, Args: pair})
			return release(extended.Node(), either)
		}
	}
	return nil
}

func isTimed(n logical.Node, column logical.Column) bool {
	_, ok := logical.TimingOf(logical.Timings(n), column.ID)
	return ok
}

// withLastTime returns n with a column for when a count window became full, if the keys tell such windows apart.
func withLastTime(n logical.Node, keys []int) (logical.Node, *logical.Column) {
	switch n := n.(type) {
	case *logical.CountWindow:
		if identity := append(logical.IDsOf(n.Keys), n.Number.ID); len(logical.Translate([][]int{identity}, keys, keys)) > 0 {
			return n, n.Last
		}
	case *logical.Filter:
		input, last := withLastTime(n.Input, keys)
		return logical.Where(input, n.Conditions...), last
	case *logical.Project:
		below := slices.Clone(keys)
		for i, key := range keys {
			if place := logical.IndexOf(n.Output, key); place >= 0 {
				below[i] = logical.PlainColumns(n.Exprs)[place]
			}
		}
		input, last := withLastTime(n.Input, below)
		if last != nil && logical.IndexOf(n.Output, last.ID) < 0 {
			return &logical.Project{
				Input: input, Output: append(slices.Clip(n.Output), *last), Exprs: append(slices.Clip(n.Exprs), last.Ref()),
			}, last
		}
		return n, last
	}
	return n, nil
}

// gate holds the rows of n back until they are final, if it has a watermark.
func gate(n logical.Node) logical.Node {
	t, ok := logical.Closing(logical.Timings(n))
	if !ok {
		return n
	}
	return release(n, n.Columns()[logical.IndexOf(n.Columns(), t.Column)])
}

func release(n logical.Node, time logical.Column) logical.Node {
	return &logical.Gate{Input: n, Time: time, Mode: logical.Release}
}

// holdBack makes rows that could be shown at once wait for their window too.
func holdBack(n logical.Node) logical.Node {
	if waits(n) {
		return n
	}
	switch n.(type) {
	case *logical.Project, *logical.Sort, *logical.Union:
		// The query need not show the window that it closes by.
		t, _ := logical.Closing(logical.Timings(n))
		if lower := logical.MapInputs(n, holdBack); t.Grain == 0 && waits(lower) {
			return lower
		}
	}
	return gate(n)
}

// waits reports whether every row of n has waited for a watermark.
func waits(n logical.Node) bool {
	switch n := n.(type) {
	case *logical.Ref:
		return waits(n.Definition.Root)
	case *logical.Union:
		return !slices.ContainsFunc(n.Branches, func(branch logical.Node) bool { return !waits(branch) })
	}
	return logical.Closes(n) || slices.ContainsFunc(n.Inputs(), waits)
}
