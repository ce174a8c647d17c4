package logical

import (
	"slices"

	"github.com/millrace-db/millrace/sql/expr"
)

// maxKeys bounds the keys that a node remembers, which joins would otherwise multiply.
const maxKeys = 8

// AppendOnly reports whether n, kept as a view, never retracts a row.
func AppendOnly(n Node) bool {
	switch n := n.(type) {
	case *Scan:
		return n.Relation.AppendOnly
	case *Aggregate:
		// Without calls there is nothing to update, as in SELECT DISTINCT.
		if len(n.Calls) > 0 {
			return false
		}
	case *Sort:
		if n.Cuts() {
			return false
		}
	}
	return !slices.ContainsFunc(n.Inputs(), func(input Node) bool { return !AppendOnly(input) })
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
	case *Filter, *Sort:
		return Keys(n.Inputs()[0])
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
	left, right := Keys(n.Left), Keys(n.Right)
	var keys [][]int
	// A side keeps its keys if each of its rows can match only once.
	if len(Translate(right, PlainColumns(n.RightKeys), PlainColumns(n.RightKeys))) > 0 {
		keys = append(keys, left...)
	}
	if len(Translate(left, PlainColumns(n.LeftKeys), PlainColumns(n.LeftKeys))) > 0 {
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
