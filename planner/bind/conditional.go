package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
)

func (s *site) caseExpr(n *pg.CaseExpr) (*expr.Expr, error) {
	if n.Arg == nil {
		return s.arms(n, func(when *pg.Node) (*expr.Expr, error) { return s.condition(when, "CASE/WHEN") })
	}
	subject, err := s.expr(n.Arg)
	if err == nil {
		subject, err = s.settle(subject)
	}
	if err != nil {
		return nil, err
	}
	return once(subject, func(subject *expr.Expr) (*expr.Expr, error) {
		return s.arms(n, func(when *pg.Node) (*expr.Expr, error) {
			value, err := s.expr(when)
			if err == nil {
				value, err = s.operator("=", subject, value)
			}
			return value, at(err, locationOf(when))
		})
	})
}

func (s *site) arms(n *pg.CaseExpr, bindCondition func(*pg.Node) (*expr.Expr, error)) (_ *expr.Expr, err error) {
	// ELSE comes first, as it weighs most in the choice of the result's type.
	conditions, results := []*expr.Expr{}, []*expr.Expr{expr.Null(types.Unknown.Type())}
	for _, arm := range n.Args {
		condition, err := bindCondition(arm.GetCaseWhen().Expr)
		if err != nil {
			return nil, err
		}
		result, err := s.expr(arm.GetCaseWhen().Result)
		if err != nil {
			return nil, err
		}
		conditions, results = append(conditions, condition), append(results, result)
	}
	if n.Defresult != nil {
		if results[0], err = s.expr(n.Defresult); err != nil {
			return nil, err
		}
	}
	e := &expr.Expr{Op: expr.Case}
	if results, e.Type, err = s.unify("CASE", results); err != nil {
		return nil, err
	}
	for i, condition := range conditions {
		e.Args = append(e.Args, condition, results[i+1])
	}
	e.Args = append(e.Args, results[0])
	return e, nil
}

// pickOne binds COALESCE, LEAST or GREATEST.
func (s *site) pickOne(op expr.Op, nodes []*pg.Node) (*expr.Expr, error) {
	args, err := s.exprs(nodes)
	if err != nil {
		return nil, err
	}
	e := &expr.Expr{Op: op}
	e.Args, e.Type, err = s.unify(strings.ToUpper(string(op)), args)
	return e, err
}

func extremeOf(n *pg.MinMaxExpr) expr.Op {
	if n.Op == pg.MinMaxOp_IS_GREATEST {
		return expr.Greatest
	}
	return expr.Least
}
