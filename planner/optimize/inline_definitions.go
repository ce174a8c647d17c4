package optimize

import (
	"time"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
)

// inlineDefinitions puts a definition that is read once in the place of its reference, where the other
// rules can see into it. So it does with a bare scan, which costs less to repeat than to share.
func inlineDefinitions(q logical.Query, _ *time.Location) logical.Node {
	uses := countUses(q)
	inline := func(n logical.Node) logical.Node {
		ref, ok := n.(*logical.Ref)
		if !ok || uses[ref.Definition] > 1 && !isStoredScan(ref.Definition.Root) {
			return n
		}
		return logical.Rename(ref.Definition.Root, ref.Sources, ref.Output)
	}
	for _, d := range logical.Definitions(q.Root) {
		d.SetRoot(logical.Transform(d.Root, inline))
	}
	return logical.Transform(q.Root, inline)
}

// countUses returns how many references each definition has, in a query and its subqueries.
func countUses(q logical.Query) map[*logical.Definition]int {
	uses := map[*logical.Definition]int{}
	var count func(logical.Node)
	count = func(n logical.Node) {
		if ref, ok := n.(*logical.Ref); ok {
			if uses[ref.Definition]++; uses[ref.Definition] == 1 {
				logical.Walk(ref.Definition.Root, count)
			}
		}
		logical.EachExpr(n, func(e *expr.Expr) {
			e.Contains(func(node *expr.Expr) bool {
				if node.Op == expr.Subquery {
					logical.Walk(q.Subqueries[node.Index].Root, count)
				}
				return false
			})
		})
	}
	logical.Walk(q.Root, count)
	return uses
}

// isStoredScan leaves out sources, which could grow between two reads.
func isStoredScan(n logical.Node) bool {
	scan, ok := n.(*logical.Scan)
	return ok && scan.Relation.Layout.Form != ""
}
