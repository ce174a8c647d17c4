package optimize

import (
	"slices"
	"time"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// shareParsing computes once what a filter and the projection above it both get out of text, a document or an array.
// The value becomes a column just below the condition that first needs it, and only if that condition starts by
// computing it for every row, so it meets the same rows and fails as before. Arithmetic is left alone, being cheaper to
// do again than to carry through the filter. Repeats within one operator are the evaluator's business.
func shareParsing(q logical.Query, _ *time.Location) logical.Node {
	return logical.Transform(q.Root, func(n logical.Node) logical.Node {
		project, ok := n.(*logical.Project)
		if !ok {
			return n
		}
		filter, ok := project.Input.(*logical.Filter)
		if !ok {
			return n
		}
		input, conditions, exprs := filter.Input, filter.Conditions, project.Exprs
		for i := 0; i < len(conditions); i++ {
			// A one-shot scan takes its key range from the conditions next to it, so none may be parted from it.
			shared := sharedParsing(conditions[i], exprs)
			if shared == nil || !q.Standing && i < len(conditions)-1 {
				continue
			}
			extended := logical.Extend(logical.Where(input, conditions[:i]...), q.IDs)
			column := extended.Add("shared", shared).Ref()
			conditions, exprs = replaceAll(conditions[i:], shared, column), replaceAll(exprs, shared, column)
			input, i = extended.Node(), 0
		}
		return &logical.Project{Input: logical.Where(input, conditions...), Output: project.Output, Exprs: exprs}
	})
}

// sharedParsing returns the largest part of a condition that is worth sharing with exprs and may be, or nil.
func sharedParsing(condition *expr.Expr, exprs []*expr.Expr) *expr.Expr {
	if !isSmall(condition) {
		return nil
	}
	for _, arg := range leadingArgs(condition) {
		occurs := func(e *expr.Expr) bool { return e.Contains(arg.Equal) }
		if arg.Contains(parses) && arg.Volatility() != kernel.Volatile && slices.ContainsFunc(exprs, occurs) {
			return arg
		}
		if part := sharedParsing(arg, exprs); part != nil || arg.CanFail() {
			return part
		}
	}
	return nil
}

// leadingArgs returns the arguments that e evaluates for all of its rows, in order, outside any Let.
func leadingArgs(e *expr.Expr) []*expr.Expr {
	switch {
	case e.Op == expr.Lenient || len(e.Args) == 0:
		return nil
	case e.Op == expr.Call || e.Op == expr.IsDistinct:
		return e.Args
	}
	return e.Args[:1]
}

// parses reports whether e is a call that makes a value out of a row's text, document or array.
func parses(e *expr.Expr) bool {
	return e.Op == expr.Call && e.Type.Kind != types.Bool && slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool {
		return arg.Type.Kind.Width() == 0 && arg.Type.Kind != types.NumericKind && arg.ReadsRow()
	})
}

func replaceAll(exprs []*expr.Expr, old, replacement *expr.Expr) []*expr.Expr {
	return logical.MapExprs(exprs, func(e *expr.Expr) *expr.Expr {
		return e.Replace(func(node *expr.Expr) *expr.Expr {
			if node.Equal(old) {
				return replacement
			}
			return nil
		})
	})
}
