package bind

import (
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// maxParameters is what the protocol can carry.
const maxParameters = 65535

// site binds the expressions of one clause.
type site struct {
	*Binder
	scope     scope
	clause    string
	enclosing *site
	// These are nil where aggregates, window functions or set-returning functions are not allowed.
	grouping *grouping
	windows  *windows
	sets     *sets
	// conditional names the CASE or COALESCE that is being bound, if any.
	conditional string
	// alone is set for expressions that are evaluated outside any plan.
	alone bool
}

func (b *Binder) in(names scope, clause string) *site {
	return &site{Binder: b, scope: names, clause: clause, enclosing: b.outer}
}

// standalone is in for an expression that no plan holds, and that so cannot have a subquery.
func (b *Binder) standalone(names scope, clause string) *site {
	return &site{Binder: b, scope: names, clause: clause, alone: true}
}

func (s *site) exprs(nodes []*pg.Node) ([]*expr.Expr, error) {
	bound := make([]*expr.Expr, len(nodes))
	for i, n := range nodes {
		var err error
		if bound[i], err = s.expr(n); err != nil {
			return nil, err
		}
	}
	return bound, nil
}

func (s *site) expr(node *pg.Node) (*expr.Expr, error) {
	s.used.open++
	e, err := s.dispatch(node)
	if s.used.open--; err == nil {
		err = s.used.admit(e, len(s.inlining.open) > 0)
	}
	if err != nil {
		if operation := node.GetAExpr(); operation != nil {
			return nil, at(err, operation.Location)
		}
		return nil, at(err, locationOf(node))
	}
	return e, nil
}

func (s *site) dispatch(node *pg.Node) (*expr.Expr, error) {
	switch n := node.Node.(type) {
	case *pg.Node_AConst:
		return s.constant(n.AConst)
	case *pg.Node_ColumnRef:
		return s.columnRef(n.ColumnRef)
	case *pg.Node_ParamRef:
		return s.parameter(int(n.ParamRef.Number))
	case *pg.Node_TypeCast:
		return s.cast(n.TypeCast)
	case *pg.Node_AExpr:
		return s.operation(n.AExpr)
	case *pg.Node_FuncCall:
		return s.functionCall(n.FuncCall)
	case *pg.Node_SqlvalueFunction:
		return s.valueFunction(n.SqlvalueFunction)
	case *pg.Node_BoolExpr:
		return s.logic(n.BoolExpr)
	case *pg.Node_NullTest:
		return s.nullTest(n.NullTest)
	case *pg.Node_BooleanTest:
		return s.booleanTest(n.BooleanTest)
	case *pg.Node_CaseExpr:
		return s.withoutSets("CASE").caseExpr(n.CaseExpr)
	case *pg.Node_CoalesceExpr:
		return s.withoutSets("COALESCE").pickOne(expr.Coalesce, n.CoalesceExpr.Args)
	case *pg.Node_MinMaxExpr:
		return s.pickOne(extremeOf(n.MinMaxExpr), n.MinMaxExpr.Args)
	case *pg.Node_CollateClause:
		return s.collate(n.CollateClause)
	case *pg.Node_SetToDefault:
		return nil, pgerr.New(pgerr.SyntaxError, "DEFAULT is not allowed in this context")
	case *pg.Node_SubLink:
		return s.subquery(n.SubLink)
	case *pg.Node_GroupingFunc:
		return s.groupingCall(n.GroupingFunc)
	case *pg.Node_AArrayExpr:
		return s.array(n.AArrayExpr)
	case *pg.Node_RowExpr:
		return s.row(n.RowExpr)
	case *pg.Node_AIndirection:
		return s.indirection(n.AIndirection)
	}
	return nil, pgerr.Unsupported("this kind of expression")
}

// columnRef looks a name up in this query and then in those around it, then as an argument or a whole row.
func (s *site) columnRef(ref *pg.ColumnRef) (*expr.Expr, error) {
	parts := words(ref.Fields)
	qualifier, name := parts[:len(parts)-1], parts[len(parts)-1]
	for level := s; level != nil && !isStar(ref); level = level.enclosing {
		if name == tableOIDName {
			if oid := level.tableOID(qualifier); oid != nil {
				return oid, nil
			}
		}
		if columns, err := level.scope.under(qualifier); err == nil && (len(qualifier) > 0 || named(columns, name) != nil) {
			column, err := level.scope.resolve(ref)
			return level.reference(column, ref.Location), err
		}
	}
	if argument := s.inlining.call.argument(qualifier, name); argument != nil {
		return argument, nil
	}
	if !isStar(ref) {
		qualifier = parts
	}
	for level := s; level != nil && len(qualifier) > 0; level = level.enclosing {
		if t, err := level.scope.table(qualifier); err == nil {
			return level.wholeRow(t)
		}
	}
	_, err := s.scope.resolve(ref)
	return nil, err
}

func (s *site) reference(column logical.Column, location int32) *expr.Expr {
	ref := column.Ref()
	if g := s.grouping; g != nil {
		if g.locations == nil {
			g.locations = map[*expr.Expr]int32{}
		}
		g.locations[ref] = location
	}
	return ref
}

func (s *site) constant(c *pg.A_Const) (*expr.Expr, error) {
	switch value := c.Val.(type) {
	case *pg.A_Const_Ival:
		return expr.Literal(value.Ival.Ival), nil
	case *pg.A_Const_Boolval:
		return expr.Literal(value.Boolval.Boolval), nil
	case *pg.A_Const_Sval:
		return s.untypedLiteral(value.Sval.Sval, c.Location), nil
	case *pg.A_Const_Fval:
		return number(value.Fval.Fval)
	case *pg.A_Const_Bsval:
		return nil, pgerr.Unsupported("a bit string")
	}
	return expr.Null(types.Unknown.Type()), nil
}

// number types a literal that the grammar could not hold in an int4.
func number(text string) (*expr.Expr, error) {
	if n, err := strconv.ParseInt(text, 10, 32); err == nil {
		return expr.Literal(int32(n)), nil
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return expr.Literal(n), nil
	}
	n, err := types.ParseNumeric(text)
	return expr.Literal(n), err
}

func (s *site) parameter(number int) (*expr.Expr, error) {
	if argument := s.inlining.call.numbered(number); argument != nil {
		return argument, nil
	}
	if !s.AcceptParameters || number < 1 || number > maxParameters {
		return nil, pgerr.New(pgerr.UndefinedParameter, "there is no parameter $%d", number)
	}
	for len(s.Parameters) < number {
		s.Parameters = append(s.Parameters, types.Unknown)
	}
	return s.typedParameter(&expr.Expr{Op: expr.Parameter, Index: number - 1}), nil
}

// typedParameter gives a parameter the type that it has so far. One of a reg kind arrives as a name or a number.
func (b *Binder) typedParameter(e *expr.Expr) *expr.Expr {
	kind := b.Parameters[e.Index]
	if e = e.As(kind.Type()); holdsRegs(kind) {
		return castTo(e, kind)
	}
	return e
}

// condition binds an expression that a construct needs to be boolean.
func (s *site) condition(n *pg.Node, construct string) (*expr.Expr, error) {
	e, err := s.expr(n)
	if err != nil {
		return nil, err
	}
	if kind := e.Type.Kind; kind != types.Bool && kind != types.Unknown {
		return nil, pgerr.New(pgerr.DatatypeMismatch, "argument of %s must be type boolean, not type %s", construct, kind).
			At(locationOf(n))
	}
	return s.coerce(e, types.Bool.Type(), kernel.Implicit)
}
