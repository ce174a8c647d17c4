package logical

import (
	"slices"

	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
)

// maxKeys bounds the keys that a node remembers, which joins would otherwise multiply.
const maxKeys = 8

// AppendOnly reports whether n, kept as a view, never retracts a row.
func AppendOnly(n Node) bool {
	if Closes(n) {
		return true
	}
	switch n := n.(type) {
	case *Scan:
		return n.Relation.AppendOnly
	case *Ref:
		return n.Definition.properties().appendOnly
	case *Remote:
		return AppendOnly(n.Query)
	case *Aggregate:
		// Without calls there is nothing to update, as in SELECT DISTINCT.
		if len(n.Calls) > 0 || slices.ContainsFunc(n.Keys, Column.NeedsElection) {
			return false
		}
	case *Session, *SessionAggregate:
		return false
	case *CountWindow:
		return n.Last != nil
	case *Gate:
		return n.Mode == Release && AppendOnly(n.Input)
	case *TimeJoin:
		return n.Nearest == "" && AppendOnly(n.Left)
	case *Join:
		if n.Kind != Inner && n.Kind != Semi {
			return false
		}
	case *Sort:
		if n.Cuts() {
			return false
		}
	case *Window:
		return n.Settles
	}
	return !HasExpr(n, func(e *expr.Expr) bool { return e.HasSubquery() || e.Contains(IsClock) }) &&
		!slices.ContainsFunc(n.Inputs(), func(input Node) bool { return !AppendOnly(input) })
}

// HasExpr reports whether any expression of n itself matches.
func HasExpr(n Node, match func(*expr.Expr) bool) (found bool) {
	EachExpr(n, func(e *expr.Expr) { found = found || match(e) })
	return found
}

// Free returns the columns that a plan reads but does not produce: those of an enclosing query.
func Free(root Node) []Column {
	var read []Column
	produced := ColumnSet{}
	Walk(root, func(n Node) {
		if ref, ok := n.(*Ref); ok {
			read = append(read, ref.Definition.properties().free...)
		}
		for _, c := range n.Columns() {
			produced[c.ID] = true
		}
		EachExpr(n, func(e *expr.Expr) {
			e.Contains(func(node *expr.Expr) bool {
				if node.Op == expr.Column {
					read = append(read, Column{ID: node.Index, Column: types.Column{Name: "outer", Type: node.Type}})
				}
				return false
			})
		})
	})
	return slices.DeleteFunc(read, func(c Column) bool {
		known := produced[c.ID]
		produced[c.ID] = true
		return known
	})
}

// Keys returns sets of columns in which no two rows of n agree, counting NULLs as equal. An empty set
// means that n has one row at most.
func Keys(n Node) [][]int {
	switch n := n.(type) {
	case *Scan:
		return Translate(n.Relation.Keys, n.Ordinals, IDsOf(n.Output))
	case *Values:
		if len(n.Rows) <= 1 {
			return [][]int{{}}
		}
	case *Ref:
		return Translate(n.Definition.properties().keys, IDsOf(n.Sources), IDsOf(n.Output))
	case *Remote:
		return Keys(n.Query)
	case *Sort:
		if n.Limit.Equal(expr.Literal(int64(1))) && !n.WithTies {
			return append([][]int{IDsOf(n.Partition)}, Keys(n.Input)...)
		}
		return Keys(n.Input)
	case *Filter, *Window, *Gate, *Session, *CountWindow:
		return Keys(n.Inputs()[0])
	case *Hop:
		keys := slices.Clone(Keys(n.Input))
		for i := 0; i < len(keys) && n.Grid.Overlap() > 1; i++ {
			keys[i] = append(slices.Clip(keys[i]), n.Start.ID)
		}
		return keys
	case *SessionAggregate:
		return [][]int{append(IDsOf(n.Keys), n.Start.ID), append(IDsOf(n.Keys), n.End.ID)}
	case *TimeJoin:
		if n.Nearest != "" {
			return Keys(n.Left)
		}
	case *Project:
		return Translate(Keys(n.Input), PlainColumns(n.Exprs), IDsOf(n.Output))
	case *Aggregate:
		key := IDsOf(n.Keys)
		for _, call := range n.Calls {
			if i := slices.Index(key, call.Elects); i >= 0 {
				key[i] = call.Output.ID
			}
		}
		return [][]int{key}
	case *Join:
		return joinKeys(n)
	}
	return nil
}

func joinKeys(n *Join) [][]int {
	if n.Kind == Full {
		return nil
	}
	if !n.Kind.Pairs() {
		return Keys(n.Left)
	}
	left, right := Keys(n.Left), Keys(n.Right)
	var keys [][]int
	// A side keeps its keys if each of its rows can match only once.
	if len(Translate(right, PlainColumns(n.RightKeys), PlainColumns(n.RightKeys))) > 0 {
		keys = append(keys, left...)
	}
	if n.Kind == Inner && len(Translate(left, PlainColumns(n.LeftKeys), PlainColumns(n.LeftKeys))) > 0 {
		keys = append(keys, right...)
	}
	for _, l := range left {
		for _, r := range right {
			keys = append(keys, slices.Concat(l, r))
		}
	}
	return keys[:min(len(keys), maxKeys)]
}

// PlainColumns returns the column that each expression is, or −1.
func PlainColumns(exprs []*expr.Expr) []int {
	ids := make([]int, len(exprs))
	for i, e := range exprs {
		if ids[i] = -1; e.Op == expr.Column {
			ids[i] = e.Index
		}
	}
	return ids
}

// Translate renames each from[i] in the keys to to[i], and drops the keys that have other columns.
func Translate(keys [][]int, from, to []int) [][]int {
	var translated [][]int
	for _, key := range keys {
		renamed := make([]int, 0, len(key))
		for _, column := range key {
			if i := slices.Index(from, column); i >= 0 {
				renamed = append(renamed, to[i])
			}
		}
		if len(renamed) == len(key) {
			translated = append(translated, renamed)
		}
	}
	return translated
}

// Reads reports whether any expression of n itself reads one of the columns.
func Reads(n Node, columns ColumnSet) bool {
	return HasExpr(n, func(e *expr.Expr) bool {
		return e.Contains(func(node *expr.Expr) bool { return node.Op == expr.Column && columns[node.Index] })
	})
}

// Closes reports whether n itself holds rows back until a watermark has passed them.
func Closes(n Node) bool {
	switch n := n.(type) {
	case *Aggregate:
		return n.Closes
	case *Session:
		return n.Closes
	case *SessionAggregate:
		return n.Closes
	case *Gate:
		return n.Bound == nil
	}
	return false
}
