package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/aggregate"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// grouping collects the aggregate calls of one SELECT. Its clauses are first bound over the input, each
// call standing as its output column, and then lifted above the aggregate.
type grouping struct {
	calls []logical.Call
	// keys[i] holds the value of values[i].
	keys   []logical.Column
	values []*expr.Expr
	// locations says where each reference to a column was written.
	locations map[*expr.Expr]int32
}

func (s *site) aggregateCall(name string, call *pg.FuncCall) (*expr.Expr, error) {
	if s.grouping == nil {
		if s.clause == aggregateArgument {
			return nil, pgerr.New(pgerr.GroupingError, "aggregate function calls cannot be nested")
		}
		return nil, pgerr.New(pgerr.GroupingError, "aggregate functions are not allowed in %s", s.clause)
	}
	if len(call.Args) == 0 && !call.AggStar {
		return nil, pgerr.New(pgerr.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function", name)
	}
	args, err := s.in(s.scope, aggregateArgument).exprs(call.Args)
	if err != nil {
		return nil, err
	}
	f, err := functions.ResolveAggregate(name, kindsOf(args))
	if err != nil {
		return nil, err
	}
	bound := logical.Call{Func: f, Distinct: call.AggDistinct && f.Extreme == aggregate.NotExtreme}
	if bound.Args, err = s.arguments(args, func(i int) types.Kind { return f.Args[i] }); err != nil {
		return nil, err
	}
	if call.AggFilter != nil {
		if bound.Filter, err = s.in(s.scope, "FILTER").condition(call.AggFilter, "FILTER"); err != nil {
			return nil, err
		}
	}
	for _, earlier := range s.grouping.calls {
		if earlier.Func.Signature == f.Signature && earlier.Distinct == bound.Distinct &&
			earlier.Filter.Equal(bound.Filter) && slices.EqualFunc(earlier.Args, bound.Args, (*expr.Expr).Equal) {
			return earlier.Output.Ref(), nil
		}
	}
	bound.Output = s.ids.New(name, f.Result.Type())
	s.grouping.calls = append(s.grouping.calls, bound)
	return bound.Output.Ref(), nil
}

const aggregateArgument = "an aggregate's argument"

// group applies GROUP BY and HAVING, if the query aggregates, and rewrites the targets and sort keys to
// read the groups.
func (s *site) group(
	stmt *pg.SelectStmt,
	input logical.Node,
	targets []target,
	order []orderItem,
) (logical.Node, error) {
	var having []*expr.Expr
	if stmt.HavingClause != nil {
		condition, err := s.condition(stmt.HavingClause, "HAVING")
		if err != nil {
			return nil, err
		}
		having = append(having, condition)
	}
	g := s.grouping
	if len(stmt.GroupClause) == 0 && len(g.calls) == 0 && having == nil {
		return input, nil
	}
	keys := logical.Extend(input, s.ids)
	for _, n := range stmt.GroupClause {
		key, err := s.groupKey(n, targets)
		if err != nil {
			return nil, err
		}
		g.addKey(keys.Column(key.name, key.value), key.value)
	}
	var toLift []**expr.Expr
	for i := range targets {
		toLift = append(toLift, &targets[i].value)
	}
	for i := range order {
		toLift = append(toLift, &order[i].value)
	}
	for i := range having {
		toLift = append(toLift, &having[i])
	}
	for _, e := range toLift {
		var err error
		if *e, err = s.lift(*e); err != nil {
			return nil, err
		}
	}
	return logical.Where(&logical.Aggregate{Input: keys.Node(), Keys: g.keys, Calls: g.calls}, having...), nil
}

func (s *site) groupKey(n *pg.Node, targets []target) (target, error) {
	if n.GetGroupingSet() != nil {
		return target{}, pgerr.Unsupported("GROUPING SETS, ROLLUP or CUBE").At(locationOf(n))
	}
	// Unlike ORDER BY, GROUP BY prefers an input column to an output column of the same name.
	if name, ok := bareName(n); ok && named(s.scope.columns, name) != nil {
		targets = nil
	}
	key, err := s.in(s.scope, "GROUP BY").targetOrExpr(n, targets, "GROUP BY")
	if err == nil && key.value.Contains(s.grouping.isCall) {
		err = pgerr.New(pgerr.GroupingError, "aggregate functions are not allowed in GROUP BY").At(key.location)
	}
	return key, err
}

func (g *grouping) addKey(key logical.Column, value *expr.Expr) {
	if logical.IndexOf(g.keys, key.ID) < 0 {
		g.keys, g.values = append(g.keys, key), append(g.values, value)
	}
}

func (g *grouping) isCall(e *expr.Expr) bool {
	return e.Op == expr.Column && slices.ContainsFunc(g.calls, func(c logical.Call) bool { return c.Output.ID == e.Index })
}

// lift rewrites an expression over the input as one over the groups.
func (s *site) lift(e *expr.Expr) (_ *expr.Expr, err error) {
	g := s.grouping
	lifted := e.Replace(func(node *expr.Expr) *expr.Expr {
		if i := slices.IndexFunc(g.values, node.Equal); i >= 0 && node.Op != expr.Constant {
			return g.keys[i].Ref().As(node.Type)
		}
		if node.Op != expr.Column || g.isCall(node) || s.groupByDependent(node.Index) || err != nil {
			return nil
		}
		location, known := g.locations[node]
		if !known {
			location = -1
		}
		err = pgerr.New(pgerr.GroupingError,
			"column %q must appear in the GROUP BY clause or be used in an aggregate function",
			s.scope.qualifiedName(node.Index)).
			At(location)
		return nil
	})
	return lifted, err
}

// groupByDependent adds a column to the keys if they hold its table's primary key, which decides it.
func (s *site) groupByDependent(id int) bool {
	for _, t := range s.scope.tables {
		if i := logical.IndexOf(
			t.columns,
			id,
		); i >= 0 && t.primaryKey != nil &&
			logical.SetOf(s.grouping.keys).HasAll(t.primaryKey) {
			s.grouping.addKey(t.columns[i], t.columns[i].Ref())
			return true
		}
	}
	return false
}
