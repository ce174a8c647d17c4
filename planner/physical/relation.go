package physical

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// Table returns the plan that stores what is written to a table.
func Table(table *catalog.Object) *Node {
	columns := make([]types.Column, len(table.Columns))
	for i, c := range table.Columns {
		columns[i] = c.Column
	}
	return &Node{Op: &Store{table.Layout}, Columns: columns, Inputs: []*Node{{Op: &Writes{}, Columns: columns}}}
}

// View returns the plan that keeps the result of an optimized query, and how it lays the rows out.
func View(q logical.Query) (*Node, catalog.Layout) {
	l := &lowering{streaming: true}
	layout := layoutOf(q)
	return l.store(l.arrange(l.lower(q.Root), q.Columns), q, layout), layout
}

// store ends a plan whose columns are those of q.
func (l *lowering) store(in lowered, q logical.Query, layout catalog.Layout) *Node {
	switch layout.Form {
	case catalog.Keyed:
		in = l.gather(in, layout.Key)
	case catalog.Counted:
		in = l.gather(in, allPositions(q))
	}
	return newLowered(&Store{layout}, in.columns, in).Node
}

// Sink returns the plan that logs the changes to an optimized query or, if log is nil, discards them.
func Sink(q logical.Query, log *Log) *Node {
	l := &lowering{streaming: true}
	in := l.arrange(l.lower(q.Root), q.Columns)
	if log == nil {
		return newLowered(&Discard{}, nil, in).Node
	}
	if !log.AppendOnly {
		in = l.gather(in, allPositions(q))
	}
	return newLowered(log, in.columns, in).Node
}

// gather brings rows that agree in the given columns to one worker, where they can cancel.
func (l *lowering) gather(in lowered, positions []int) lowered {
	key, set := make([]int, len(positions)), logical.ColumnSet{}
	for i, position := range positions {
		key[i] = in.columns[position].ID
		set[key[i]] = true
	}
	if slices.ContainsFunc(in.hashed, set.HasAll) {
		return in
	}
	return l.exchange(in, key)
}

// UniqueKeys returns the unique keys of a query's result as positions, shortest first.
func UniqueKeys(q logical.Query) [][]int {
	keys := logical.Translate(logical.Keys(q.Root), logical.IDsOf(q.Columns), allPositions(q))
	slices.SortStableFunc(keys, func(a, b []int) int { return len(a) - len(b) })
	return keys
}

// layoutOf sorts a view by its ORDER BY, so that a bare SELECT shows it in that order as PostgreSQL
// would, and then by a unique key if it has one.
func layoutOf(q logical.Query) catalog.Layout {
	var layout catalog.Layout
	for _, key := range visibleOrder(q.Root) {
		position := logical.IndexOf(q.Columns, key.Column.ID)
		if position < 0 {
			break
		}
		layout.Key, layout.Orders = append(layout.Key, position), append(layout.Orders, key.Order)
	}
	switch keys := UniqueKeys(q); {
	case len(keys) > 0:
		layout.Form = catalog.Keyed
		extendKey(&layout, keys[0])
	case len(layout.Key) == 0 && logical.AppendOnly(q.Root):
		layout.Form = catalog.Appended
	default:
		layout.Form = catalog.Counted
	}
	return layout
}

// extendKey sorts a layout further, by those of the columns that it lacks.
func extendKey(layout *catalog.Layout, columns []int) {
	for _, position := range columns {
		if !slices.Contains(layout.Key, position) {
			layout.Key, layout.Orders = append(layout.Key, position), append(layout.Orders, batch.Order{})
		}
	}
}

// visibleOrder returns the leading sort keys of n that are among its columns.
func visibleOrder(n logical.Node) (keys []logical.SortKey) {
	switch n := n.(type) {
	case *logical.Sort:
		return n.Keys
	case *logical.Project:
		for _, key := range visibleOrder(n.Input) {
			i := slices.Index(logical.PlainColumns(n.Exprs), key.Column.ID)
			if i < 0 {
				break
			}
			keys = append(keys, logical.SortKey{Column: n.Output[i], Order: key.Order})
		}
	}
	return keys
}

func allPositions(q logical.Query) []int {
	positions := make([]int, len(q.Columns))
	for i := range positions {
		positions[i] = i
	}
	return positions
}
