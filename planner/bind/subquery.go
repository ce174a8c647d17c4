package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// enclose lets the queries that are bound until the returned function is called see this clause's names.
func (s *site) enclose() (leave func()) {
	outer := s.outer
	s.outer = s
	return func() { s.outer = outer }
}

// writtenSubquery identifies a subquery by its syntax and by the first FROM item of the query that it is in.
type writtenSubquery struct {
	shape string
	from  *table
}

// subquery gives equal expressions for a subquery that one query has twice, so that GROUP BY, DISTINCT and
// ORDER BY recognize it. A volatile one must be computed each time.
func (s *site) subquery(link *pg.SubLink) (*expr.Expr, error) {
	before := len(s.subqueries)
	e, err := s.newSubquery(link)
	if err != nil || len(s.scope.tables) == 0 || slices.ContainsFunc(s.subqueries[before:], drawsVolatile) {
		return e, err
	}
	shape, err := parser.Shape(link)
	key := writtenSubquery{shape, &s.scope.tables[0]}
	if first := s.written[key]; first != nil && slices.EqualFunc(arguments(first), arguments(e), (*expr.Expr).Equal) {
		return first, err
	}
	s.written[key] = e
	return e, err
}

// arguments returns those of a subquery, which for ALL is under a NOT.
func arguments(e *expr.Expr) []*expr.Expr {
	if e.Op == expr.Not {
		e = e.Args[0]
	}
	return e.Args
}

func drawsVolatile(q *logical.Subquery) bool {
	return logical.Contains(q.Root, func(n logical.Node) bool { return logical.HasExpr(n, isVolatile) })
}

func (s *site) newSubquery(link *pg.SubLink) (*expr.Expr, error) {
	if len(s.subqueries) >= maxSubqueries {
		return nil, errTooManySubqueries
	}
	if s.alone {
		return nil, pgerr.Unsupported("a subquery in %s", s.clause)
	}
	operands, err := s.operands(link.Testexpr)
	if err != nil {
		return nil, err
	}
	r, err := s.innerQuery(link)
	switch {
	case err != nil:
		return nil, err
	case link.SubLinkType == pg.SubLinkType_EXISTS_SUBLINK:
		return s.nest(&logical.Subquery{Kind: logical.Exists, Root: r.node}, types.Bool.Type()), nil
	case link.Testexpr != nil:
		return s.quantified(link, operands, r)
	case len(r.columns) != 1:
		return nil, pgerr.New(pgerr.SyntaxError, "subquery must return only one column")
	}
	return s.scalar(r), nil
}

// operands binds what is left of IN, ANY or ALL: a value, or the fields of a row constructor.
func (s *site) operands(left *pg.Node) ([]*expr.Expr, error) {
	if left == nil {
		return nil, nil
	}
	if row := left.GetRowExpr(); row != nil {
		return s.exprs(row.Args)
	}
	return s.exprs([]*pg.Node{left})
}

func (s *site) innerQuery(link *pg.SubLink) (relation, error) {
	defer s.enclose()()
	d, err := s.query(link.Subselect.GetSelectStmt())
	if err == nil && link.SubLinkType == pg.SubLinkType_ARRAY_SUBLINK && len(d.targets) == 1 {
		d, err = s.collected(d)
	}
	if err != nil {
		return relation{}, err
	}
	return s.project(d)
}

// scalar returns the value of a query of one column.
func (b *Binder) scalar(r relation) *expr.Expr {
	return b.nest(&logical.Subquery{Kind: logical.Scalar, Root: r.node, Output: r.columns}, r.columns[0].Type)
}

// nest returns the expression for a subquery.
func (b *Binder) nest(subquery *logical.Subquery, t types.Type, operands ...*expr.Expr) *expr.Expr {
	subquery.Parameters, b.subqueries = logical.Free(subquery.Root), append(b.subqueries, subquery)
	args := slices.Concat(logical.Refs(subquery.Parameters), operands)
	return &expr.Expr{Op: expr.Subquery, Type: t, Index: len(b.subqueries) - 1, Args: args}
}

// quantified binds IN, ANY and ALL. A row meets ALL when there is none that fails it.
func (s *site) quantified(link *pg.SubLink, operands []*expr.Expr, r relation) (_ *expr.Expr, err error) {
	if len(operands) < len(r.columns) {
		return nil, pgerr.New(pgerr.SyntaxError, "subquery has too many columns")
	} else if len(operands) > len(r.columns) {
		return nil, pgerr.New(pgerr.SyntaxError, "subquery has too few columns")
	}
	symbol, all := "=", link.SubLinkType == pg.SubLinkType_ALL_SUBLINK
	if link.OperName != nil {
		if symbol, err = builtinName(link.OperName, link.Location); err != nil {
			return nil, err
		}
	}
	subquery, left := &logical.Subquery{Kind: logical.Any, Root: r.node, Output: r.columns}, slices.Clone(operands)
	var args []*expr.Expr
	for i, operand := range operands {
		// A literal or parameter stays in the test, which may have to give it a type.
		if operand.Op != expr.Constant && operand.Op != expr.Parameter {
			column := s.ids.New("operand", operand.Type)
			subquery.Operands, args, left[i] = append(subquery.Operands, column), append(args, operand), column.Ref()
		}
	}
	negated := all && symbol != "<>"
	if all && !negated {
		symbol = "="
	}
	if subquery.Test, err = s.compareRows(symbol, left, logical.Refs(r.columns)); err != nil {
		return nil, err
	}
	if subquery.Test.Type.Kind != types.Bool {
		return nil, pgerr.New(
			pgerr.DatatypeMismatch,
			"row comparison operator must yield type boolean, not type %s",
			subquery.Test.Type,
		)
	}
	if negated {
		subquery.Test = expr.Test(expr.Not, subquery.Test)
	}
	if all {
		return not(s.nest(subquery, types.Bool.Type(), args...), nil)
	}
	return s.nest(subquery, types.Bool.Type(), args...), nil
}

// collected turns a query of one column into that of ARRAY(...). Its sort keys order the elements.
func (b *Binder) collected(d draft) (draft, error) {
	value, err := b.settle(d.targets[0].value)
	if err != nil {
		return d, err
	}
	args := []*expr.Expr{value}
	f, err := functions.ResolveAggregate("array_agg", kindsOf(args))
	if err != nil {
		return d, err
	}
	call := logical.Call{Output: b.ids.New("array", resultType(f.Result, args)), Func: f, Args: args}
	if sort, ok := d.node.(*logical.Sort); ok {
		for _, key := range sort.Keys {
			call.Order = append(call.Order, logical.CallKey{Expr: key.Column.Ref(), Order: key.Order})
		}
	}
	empty, err := b.coerce(b.untypedLiteral("{}", -1), call.Output.Type, kernel.Implicit)
	array := &expr.Expr{Op: expr.Coalesce, Type: call.Output.Type, Args: []*expr.Expr{call.Output.Ref(), empty}}
	return draft{&logical.Aggregate{Input: d.node, Calls: []logical.Call{call}}, []target{{"array", array, -1}}}, err
}

func subqueryName(link *pg.SubLink) (name string, strong bool) {
	query := firstSelect(link.Subselect.GetSelectStmt())
	switch {
	case link.SubLinkType == pg.SubLinkType_EXISTS_SUBLINK:
		return "exists", true
	case link.SubLinkType == pg.SubLinkType_ARRAY_SUBLINK:
		return "array", true
	case link.SubLinkType != pg.SubLinkType_EXPR_SUBLINK:
		return "?column?", false
	case len(query.TargetList) == 0:
		return "column1", true
	}
	first := query.TargetList[0].GetResTarget()
	name, _ = defaultName(first.Val)
	return cmp.Or(first.Name, name, "?column?"), true
}
