package optimize

import (
	"maps"
	"slices"
	"time"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
)

// pruneColumns removes the columns that nothing reads, so that they are not decoded, copied or stored.
func pruneColumns(q logical.Query, _ *time.Location) logical.Node {
	needed := map[*logical.Definition]logical.ColumnSet{}
	noteRefs := func(root logical.Node) logical.Node {
		logical.Walk(root, func(n logical.Node) {
			if ref, ok := n.(*logical.Ref); ok {
				if needed[ref.Definition] == nil {
					needed[ref.Definition] = logical.ColumnSet{}
				}
				maps.Copy(needed[ref.Definition], logical.SetOf(ref.Sources))
			}
		})
		return root
	}
	root := noteRefs(prune(q.Root, logical.SetOf(q.Columns)))
	for _, d := range slices.Backward(logical.Definitions(root)) {
		d.SetRoot(noteRefs(prune(d.Root, needed[d])))
	}
	return root
}

// prune returns a node with just those columns of n that are needed.
func prune(n logical.Node, needed logical.ColumnSet) logical.Node {
	n = trimOutput(n, needed)
	read := columnsRead(n, needed)
	n = logical.MapInputs(n, func(input logical.Node) logical.Node { return prune(input, read) })
	kept := keep(n.Columns(), n.Columns(), needed)
	if len(kept) == len(n.Columns()) {
		return n
	}
	return logical.Rename(n, kept, kept)
}

// trimOutput stops n from producing the columns of its own that are not needed.
func trimOutput(n logical.Node, needed logical.ColumnSet) logical.Node {
	switch n := n.(type) {
	case *logical.Scan:
		return &logical.Scan{
			Relation: n.Relation,
			Output:   keep(n.Output, n.Output, needed),
			Ordinals: keep(n.Ordinals, n.Output, needed),
		}
	case *logical.Project:
		for i, e := range n.Exprs {
			if !needed.Has(n.Output[i]) && logical.HasEffects(e) {
				needed = orderColumns(needed, n.Output[i:i+1], nil)
			}
		}
		return &logical.Project{
			Input:  n.Input,
			Output: keep(n.Output, n.Output, needed),
			Exprs:  keep(n.Exprs, n.Output, needed),
		}
	case *logical.Aggregate:
		trimmed := *n
		trimmed.Calls = neededCalls(n.Calls, needed)
		return &trimmed
	case *logical.SessionAggregate:
		return &logical.SessionAggregate{Session: n.Session, Calls: neededCalls(n.Calls, needed)}
	case *logical.Ref:
		return &logical.Ref{
			Definition: n.Definition,
			Sources:    keep(n.Sources, n.Output, needed),
			Output:     keep(n.Output, n.Output, needed),
		}
	case *logical.Window:
		trimmed := *n
		if trimmed.Calls = keep(n.Calls, n.Columns()[len(n.Input.Columns()):], needed); trimmed.Calls == nil {
			return trimOutput(n.Input, needed)
		}
		return &trimmed
	case *logical.Union:
		trimmed := &logical.Union{Branches: n.Branches, Output: keep(n.Output, n.Output, needed)}
		for _, sources := range n.Sources {
			trimmed.Sources = append(trimmed.Sources, keep(sources, n.Output, needed))
		}
		return trimmed
	}
	return n
}

func neededCalls(calls []logical.Call, needed logical.ColumnSet) []logical.Call {
	return slices.DeleteFunc(slices.Clone(calls), func(c logical.Call) bool { return !needed.Has(c.Output) })
}

// columnsRead returns what n needs of its inputs.
func columnsRead(n logical.Node, needed logical.ColumnSet) logical.ColumnSet {
	read := logical.ColumnSet{}
	switch n := n.(type) {
	case *logical.Scan, *logical.Values:
		return nil
	case *logical.Filter, *logical.Join, *logical.TimeJoin, *logical.Expand:
		maps.Copy(read, needed)
	case *logical.SessionAggregate:
		read = logical.SetOf(n.Reads())
	case logical.Labeller:
		read = orderColumns(needed, n.Reads(), nil)
	case *logical.Gate:
		read = orderColumns(needed, []logical.Column{n.Time}, nil)
	case *logical.Sort:
		read = orderColumns(needed, n.Partition, n.Keys)
	case *logical.Window:
		read = orderColumns(needed, n.Partition, n.Order)
	case *logical.Recursive:
		read = logical.SetOf(slices.Concat(n.Sources[0], n.Sources[1]))
	case *logical.Aggregate:
		read = logical.SetOf(n.Keys)
	case *logical.Union:
		for _, sources := range n.Sources {
			maps.Copy(read, logical.SetOf(sources))
		}
	}
	logical.EachExpr(n, func(e *expr.Expr) { read.AddRead(e) })
	return read
}

func orderColumns(needed logical.ColumnSet, partition []logical.Column, keys []logical.SortKey) logical.ColumnSet {
	read := logical.SetOf(partition)
	maps.Copy(read, needed)
	for _, key := range keys {
		read[key.Column.ID] = true
	}
	return read
}

// keep returns the items whose columns are needed.
func keep[T any](items []T, columns []logical.Column, needed logical.ColumnSet) []T {
	var kept []T
	for i, c := range columns {
		if needed[c.ID] {
			kept = append(kept, items[i])
		}
	}
	return kept
}
