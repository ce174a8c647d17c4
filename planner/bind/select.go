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
	s.grouping, s.windows, s.sets = &grouping{}, &windows{definitions: stmt.WindowClause}, &sets{}
	d := draft{node: from.node}
	if d.targets, err = s.targets(stmt.TargetList); err != nil {
		return d, err
	}
	order, err := s.orderBy(stmt.SortClause, d.targets)
	if err != nil {
		return d, err
	}
	if len(stmt.LockingClause) > 0 {
		return s.locked(d, order, stmt)
	}
	var distinctOn []orderItem
	if len(stmt.DistinctClause) > 0 && stmt.DistinctClause[0].GetNode() != nil {
		if distinctOn, err = s.distinctOn(stmt.DistinctClause, d.targets, order); err != nil {
			return d, err
		}
	}
	if d.node, err = s.group(stmt, from.node, d.targets, order, distinctOn); err != nil {
		return d, err
	}
	if d.node, err = s.applyWindows(d.node); err != nil {
		return d, err
	}
	d.node = s.sets.apply(d.node, func(logical.SetCall) bool { return true })
	if distinctOn != nil {
		d = b.firstOfEach(d, distinctOn, order)
	} else if len(stmt.DistinctClause) > 0 {
		if d, err = b.distinct(d, order); err != nil {
			return d, err
		}
	}
	return b.sorted(d, order, stmt)
}

func (s *site) targets(list []*pg.Node) ([]target, error) {
	var targets []target
	for _, n := range list {
		if len(targets) > maxTargets {
			break
		}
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
		if whole, starred := withoutStar(item.Val); starred {
			fields, err := s.fieldTargets(whole, item.Location)
			if err != nil {
				return nil, at(err, item.Location)
			}
			targets = append(targets, fields...)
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
		return nil, errTooManyTargets
	}
	return targets, nil
}

// fieldTargets binds (row).* in a select list.
func (s *site) fieldTargets(row *pg.Node, location int32) (targets []target, _ error) {
	value, err := s.expr(row)
	if err != nil {
		return nil, err
	}
	fields, err := s.fieldsOf(value)
	for i, field := range fields {
		targets = append(targets, target{value.Type.Fields.Columns()[i].Name, field, location})
	}
	return targets, err
}

func (s *site) star(ref *pg.ColumnRef) ([]logical.Column, error) {
	if len(s.scope.tables) == 0 && len(ref.Fields) == 1 {
		return nil, pgerr.New(pgerr.SyntaxError, "SELECT * with no tables specified is not valid")
	}
	qualifier := words(ref.Fields[:len(ref.Fields)-1])
	for level := s; level != nil; level = level.enclosing {
		if columns, err := level.scope.under(qualifier); err == nil {
			return columns, nil
		}
	}
	return s.scope.under(qualifier)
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
	case *pg.Node_GroupingFunc:
		return "grouping", true
	case *pg.Node_AArrayExpr:
		return "array", true
	case *pg.Node_RowExpr:
		return "row", true
	case *pg.Node_SubLink:
		return subqueryName(n.SubLink)
	case *pg.Node_AIndirection:
		for _, step := range slices.Backward(n.AIndirection.Indirection) {
			if field := step.GetString_(); field != nil {
				return field.Sval, true
			}
		}
		return defaultName(n.AIndirection.Arg)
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
