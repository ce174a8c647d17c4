package physical

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
)

// Table returns the plan that stores what is written to a table. If that has a retention, it puts the time first in
// its layout.
func Table(table *catalog.Object) *Node {
	columns := make([]types.Column, len(table.Columns))
	for i, c := range table.Columns {
		columns[i] = c.Column
	}
	root := &Node{Columns: columns, Inputs: []*Node{{Op: &Writes{}, Columns: columns}}}
	if table.Forgets() {
		time := table.Watermark.Column
		watermark := expr.Ref(int(catalog.InputOf(table.ID, time)), columns[time].Type.Kind.Type())
		table.Layout = ledBy(time, table.Layout)
		root.Frontier = logical.Horizon(watermark, table.Retention, &catalog.Catalog{})
	}
	root.Op = &Store{Layout: table.Layout, Marked: table.Marked()}
	return root
}

// View returns the plan that keeps the result of an optimized query, and gives the view what follows from it. It
// returns nil if the view has a retention and no time to count it by.
func View(q logical.Query, view *catalog.Object, c *catalog.Catalog) *Node {
	view.Keys, view.AppendOnly, view.Timings = UniqueKeys(q), logical.AppendOnly(q.Root), Timings(q)
	view.Layout = layoutOf(q)
	var horizon *expr.Expr
	if view.Forgets() {
		if t, timed := logical.ClosingAmong(q.Root, q.Columns); timed {
			view.Layout = ledBy(logical.IndexOf(q.Columns, t.Column), view.Layout)
			horizon = logical.Horizon(t.Frontier, view.Retention, c)
		}
		if horizon == nil {
			return nil
		}
	}
	l := &lowering{streaming: true}
	return l.store(l.arrange(l.lower(q.Root), q.Columns), q, view).expiring(horizon).Node
}

// ledBy returns a layout that is sorted first by a time, ascending, and then as another is.
func ledBy(time int, old catalog.Layout) catalog.Layout {
	layout := catalog.Layout{Form: old.Form, Key: []int{time}, Orders: []batch.Order{{}}}
	if old.Form == catalog.Appended {
		layout.Form = catalog.Counted
	}
	for place, position := range old.Key {
		if position != time {
			layout.Key, layout.Orders = append(layout.Key, position), append(layout.Orders, old.Order(place))
		}
	}
	return layout
}

// store ends the plan of a view or index whose columns are those of q.
func (l *lowering) store(in lowered, q logical.Query, o *catalog.Object) lowered {
	switch o.Layout.Form {
	case catalog.Keyed:
		in = l.gather(in, o.Layout.Key)
	case catalog.Counted:
		in = l.gather(in, allPositions(q))
	}
	return newLowered(&Store{Layout: o.Layout, Marked: o.Marked()}, in.columns, in)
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
	out := newLowered(log, in.columns, in)
	if log.SkipSnapshot && !log.AppendOnly {
		out = l.withState(out, 1)
	}
	return out.Node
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
		extendKey(&layout, replayOrder(q, keys[0]))
	case len(layout.Key) == 0 && logical.AppendOnly(q.Root):
		layout.Form = catalog.Appended
	default:
		layout.Form = catalog.Counted
	}
	return layout
}

// replayOrder puts the time first in the key of an append-only result, if it is there, so that a later view is given
// the rows in about the order in which they came.
func replayOrder(q logical.Query, key []int) []int {
	columns := make([]logical.Column, len(key))
	for i, position := range key {
		columns[i] = q.Columns[position]
	}
	if t, timed := logical.ClosingAmong(q.Root, columns); timed && logical.AppendOnly(q.Root) {
		return toFront(key, logical.IndexOf(columns, t.Column))
	}
	return key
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
	case *logical.Remote:
		return visibleOrder(n.Query)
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

func allPositions(q logical.Query) []int { return upTo(len(q.Columns)) }
