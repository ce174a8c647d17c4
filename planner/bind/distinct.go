package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// distinct groups by the whole select list, which must hold every sort key.
func (b *Binder) distinct(d draft, order []orderItem) (draft, error) {
	keys := logical.Extend(d.node, b.ids)
	var columns []logical.Column
	for i, t := range d.targets {
		value, err := b.settle(t.value)
		if err == nil {
			err = checkComparable("equality", value)
		}
		if err != nil {
			return d, at(err, t.location)
		}
		column := keys.Column(t.name, value)
		if !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
		for j := range order {
			if order[j].value.Equal(value) {
				order[j].value, order[j].selected = column.Ref(), true
			}
		}
		d.targets[i].value = column.Ref().As(value.Type)
	}
	for _, item := range order {
		if !item.selected {
			return d, pgerr.New(pgerr.InvalidColumnReference,
				"for SELECT DISTINCT, ORDER BY expressions must appear in select list").
				At(item.location)
		}
	}
	d.node = &logical.Aggregate{Input: keys.Node(), Keys: columns}
	return d, nil
}

// distinctOn binds the expressions of DISTINCT ON, with which ORDER BY must begin.
func (s *site) distinctOn(clause []*pg.Node, targets []target, order []orderItem) ([]orderItem, error) {
	if len(clause) > maxTargets {
		return nil, errTooManyTargets
	}
	items := make([]orderItem, len(clause))
	for i, n := range clause {
		var err error
		if items[i].target, err = s.targetOrExpr(n, targets, "DISTINCT ON"); err != nil {
			return nil, err
		}
	}
	isIn := func(list []orderItem, item orderItem) bool {
		return slices.ContainsFunc(list, func(other orderItem) bool { return other.value.Equal(item.value) })
	}
	if other := slices.IndexFunc(order, func(item orderItem) bool { return !isIn(items, item) }); other >= 0 {
		for _, item := range items {
			if !isIn(order[:other], item) {
				return nil, pgerr.New(pgerr.InvalidColumnReference,
					"SELECT DISTINCT ON expressions must match initial ORDER BY expressions").At(item.location)
			}
		}
	}
	return items, nil
}

// firstOfEach keeps the first row, in the query's order, for each value of DISTINCT ON.
func (b *Binder) firstOfEach(d draft, distinctOn, order []orderItem) draft {
	keys, first := logical.Extend(d.node, b.ids), &logical.Sort{Limit: expr.Literal(int64(1))}
	for _, item := range distinctOn {
		first.Partition = append(first.Partition, d.compute(keys, item.target))
	}
	for i, item := range order {
		column := d.compute(keys, item.target)
		if order[i].value = column.Ref(); logical.IndexOf(first.Partition, column.ID) < 0 {
			first.Keys = append(first.Keys, logical.SortKey{Column: column, Order: item.Order})
		}
	}
	first.Input, d.node = keys.Node(), first
	return d
}
