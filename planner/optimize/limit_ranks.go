package optimize

import (
	"slices"
	"time"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
)

// limitRanks turns a bound on row_number() or rank() into a top-N for each partition, below the window. The
// window then sees only the rows that are kept, and goes altogether if nothing else reads the number.
func limitRanks(q logical.Query, _ *time.Location) logical.Node {
	return logical.Transform(q.Root, func(n logical.Node) logical.Node {
		filter, ok := n.(*logical.Filter)
		if !ok {
			return n
		}
		window, ok := filter.Input.(*logical.Window)
		if !ok || slices.ContainsFunc(window.Calls, needsLaterRows) {
			return n
		}
		for _, call := range window.Calls {
			for i, c := range filter.Conditions {
				if limit, exact := upperBound(c, call.Output.ID); limit > 0 && call.Name != "dense_rank" {
					limited := *window
					limited.Input = &logical.Sort{
						Input: window.Input, Partition: window.Partition, Keys: window.Order,
						Limit: expr.Literal(limit), WithTies: call.Name == "rank",
					}
					if !exact {
						return logical.Where(&limited, filter.Conditions...)
					}
					return logical.Where(&limited, slices.Delete(slices.Clone(filter.Conditions), i, i+1)...)
				}
			}
		}
		return n
	})
}

func needsLaterRows(call logical.WindowCall) bool {
	return call.Name != "row_number" && call.Name != "rank" && call.Name != "dense_rank"
}

// upperBound returns the greatest number that a condition allows a column, or 0, and whether it allows
// all from 1 to that.
func upperBound(c *expr.Expr, column int) (limit int64, exact bool) {
	if c.Op != expr.Call || len(c.Args) != 2 {
		return 0, false
	}
	number, bound, less, atMost := c.Args[0], c.Args[1], "<", "<="
	if number.Op == expr.Constant {
		number, bound, less, atMost = bound, number, ">", ">="
	}
	if number.Op != expr.Column || number.Index != column || bound.Op != expr.Constant || bound.Type.Kind != types.Int8 {
		return 0, false
	}
	switch limit = max(batch.Fixed[int64](bound.Vector())[0], 0); {
	case c.Calls(less):
		return limit - 1, true
	case c.Calls(atMost):
		return limit, true
	case c.Calls("="):
		return limit, limit == 1
	}
	return 0, false
}
