package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// maxTargets is PostgreSQL's limit, which clients rely on.
const maxTargets = 1664

// simpleSelect binds the clauses in the order in which they apply.
func (b *Binder) simpleSelect(stmt *pg.SelectStmt) (draft, error) {
	from, err := b.from(stmt.FromClause)
	if err != nil {
		return draft{}, err
	}
	if from.node, err = b.where(from, stmt.WhereClause, "WHERE"); err != nil {
		return draft{}, err
	}
	s := b.in(from.scope, "SELECT")
	s.grouping = &grouping{}
	d := draft{node: from.node}
	if d.targets, err = s.targets(stmt.TargetList); err != nil {
		return d, err
	}
	order, err := s.orderBy(stmt.SortClause, d.targets)
	if err != nil {
		return d, err
	}
	if d.node, err = s.group(stmt, from.node, d.targets, order); err != nil {
		return d, err
	}
	if len(stmt.DistinctClause) > 0 {
		if first := stmt.DistinctClause[0]; first.GetNode() != nil {
			return d, pgerr.Unsupported("DISTINCT ON").At(locationOf(first))
		}
		if d, err = b.distinct(d, order); err != nil {
			return d, err
		}
	}
	return b.sorted(d, order, stmt)
}

func (s *site) targets(list []*pg.Node) ([]target, error) {
	var targets []target
	for _, n := range list {
		item := n.GetResTarget()
		if ref := item.Val.GetColumnRef(); isStar(ref) {
			columns, err := s.star(ref)
			if err != nil {
				return nil, at(err, item.Location)
			}
			for _, c := range columns {
				targets = append(targets, target{c.Name, s.reference(c, item.Location), item.Location})
			}
			continue
		}
		value, err := s.expr(item.Val)
		if err != nil {
			return nil, err
		}
		name := item.Name
		if name == "" {
			name, _ = defaultName(item.Val)
		}
		targets = append(targets, target{name, value, item.Location})
	}
	if len(targets) > maxTargets {
		return nil, pgerr.New(pgerr.TooManyColumns, "target lists can have at most %d entries", maxTargets)
	}
	return targets, nil
}

func (s *site) star(ref *pg.ColumnRef) ([]logical.Column, error) {
	if len(s.scope.tables) == 0 && len(ref.Fields) == 1 {
		return nil, pgerr.New(pgerr.SyntaxError, "SELECT * with no tables specified is not valid")
	}
	return s.scope.under(words(ref.Fields[:len(ref.Fields)-1]))
}

// defaultName returns the name that PostgreSQL gives an expression with no alias, and whether the name
// comes from a column or function, which a cast or CASE around it then keeps.
func defaultName(n *pg.Node) (name string, strong bool) {
	last := func(nodes []*pg.Node) string { return words(nodes)[len(nodes)-1] }
	switch n := n.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return last(n.ColumnRef.Fields), true
	case *pg.Node_FuncCall:
		return last(n.FuncCall.Funcname), true
	case *pg.Node_CoalesceExpr:
		return string(expr.Coalesce), true
	case *pg.Node_MinMaxExpr:
		return string(extremeOf(n.MinMaxExpr)), true
	case *pg.Node_SqlvalueFunction:
		return valueFunctions[n.SqlvalueFunction.Op].name, true
	case *pg.Node_CollateClause:
		return defaultName(n.CollateClause.Arg)
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif", true
		}
	case *pg.Node_TypeCast:
		if name, strong := defaultName(n.TypeCast.Arg); strong {
			return name, true
		}
		return last(n.TypeCast.TypeName.Names), false
	case *pg.Node_CaseExpr:
		if name, strong := defaultName(n.CaseExpr.Defresult); strong {
			return name, true
		}
		return "case", false
	}
	return "?column?", false
}

// distinct groups by the whole select list, which must hold every sort key.
func (b *Binder) distinct(d draft, order []orderItem) (draft, error) {
	keys := logical.Extend(d.node, b.ids)
	var columns []logical.Column
	for i, t := range d.targets {
		value, err := b.settle(t.value)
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
