package bind

import (
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// grouping collects the aggregate calls of one SELECT. Its clauses are first bound over the input, each
// call standing as its output column, and then lifted above the aggregate.
type grouping struct {
	calls []logical.Call
	// keys[i] holds the value of values[i].
	keys   []logical.Column
	values []*expr.Expr
	// dependents lets a table's columns be read if its primary key is among the keys.
	dependents bool
	// asked lists the calls of GROUPING.
	asked []groupingCall
	// locations says where each reference to a column was written.
	locations map[*expr.Expr]int32
}

// register adds an aggregate call to the innermost query whose columns it reads, and returns its result.
func (s *site) register(call logical.Call) (*expr.Expr, error) {
	owner, read := s, logical.ColumnSet{}
	call.Rewrite(func(e *expr.Expr) *expr.Expr {
		read.AddRead(e)
		return e
	})
	for level := s; level != nil; level = level.enclosing {
		if slices.ContainsFunc(slices.Collect(maps.Keys(read)), level.scope.has) {
			owner = level
			break
		}
	}
	switch {
	case owner.clause == aggregateArgument:
		return nil, pgerr.New(pgerr.GroupingError, "aggregate function calls cannot be nested")
	case owner.grouping == nil:
		return nil, pgerr.New(pgerr.GroupingError, "aggregate functions are not allowed in %s", owner.clause)
	}
	for _, earlier := range owner.grouping.calls {
		if sameCall(earlier, call) {
			return earlier.Output.Ref(), nil
		}
	}
	if len(owner.grouping.calls) == maxAggregates {
		return nil, errTooManyAggregates
	}
	owner.grouping.calls = append(owner.grouping.calls, call)
	return call.Output.Ref(), nil
}

const aggregateArgument = "an aggregate's argument"

// group applies GROUP BY and HAVING, if the query aggregates, and rewrites the targets and sort keys to
// read the groups.
func (s *site) group(
	stmt *pg.SelectStmt,
	input logical.Node,
	targets []target,
	keys ...[]orderItem,
) (logical.Node, error) {
	g := s.grouping
	var having []*expr.Expr
	if stmt.HavingClause != nil {
		clause := s.in(s.scope, "HAVING")
		clause.grouping = g
		condition, err := clause.condition(stmt.HavingClause, "HAVING")
		if err != nil {
			return nil, err
		}
		having = append(having, condition)
	}
	if len(stmt.GroupClause)+len(g.calls)+len(g.asked)+len(having) == 0 {
		return input, nil
	}
	written, sets, err := s.groupingSets(stmt, targets)
	if err != nil {
		return nil, err
	}
	computed := logical.Extend(s.sets.apply(input, readBy(written)), s.ids)
	for _, key := range written {
		g.addKey(computed.Column(key.name, key.value), key.value)
	}
	// With several sets, a primary key decides nothing in those that lack it.
	g.dependents = len(sets) == 1
	for _, e := range slices.Concat(s.windows.exprs(), s.sets.exprs(), valuesOf(targets, keys), pointersTo(having)) {
		if *e, err = s.lift(*e); err != nil {
			return nil, err
		}
	}
	groups, err := s.aggregate(computed.Node(), sets)
	return logical.Where(groups, having...), err
}

func valuesOf(targets []target, keys [][]orderItem) (values []**expr.Expr) {
	for i := range targets {
		values = append(values, &targets[i].value)
	}
	for _, items := range keys {
		for i := range items {
			values = append(values, &items[i].value)
		}
	}
	return values
}

func pointersTo(exprs []*expr.Expr) (pointers []**expr.Expr) {
	for i := range exprs {
		pointers = append(pointers, &exprs[i])
	}
	return pointers
}

func (s *site) groupKey(n *pg.Node, targets []target) (target, error) {
	// Unlike ORDER BY, GROUP BY prefers an input column to an output column of the same name.
	if name, ok := bareName(n); ok && named(s.scope.columns, name) != nil {
		targets = nil
	}
	clause := s.in(s.scope, "GROUP BY")
	clause.sets = s.sets
	key, err := clause.targetOrExpr(n, targets, "GROUP BY")
	switch {
	case err != nil:
	case key.value.Contains(s.grouping.isCall):
		err = pgerr.New(pgerr.GroupingError, "aggregate functions are not allowed in GROUP BY")
	case key.value.Contains(s.windows.isCall):
		err = pgerr.New(pgerr.WindowingError, "window functions are not allowed in GROUP BY")
	default:
		err = checkComparable("equality", key.value)
	}
	return key, at(err, locationOf(n))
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
		if i := slices.IndexFunc(g.values, node.Equal); i >= 0 && (node.Op != expr.Constant || !g.dependents) {
			return g.keys[i].Ref().As(node.Type)
		}
		if node.Op != expr.Column || !s.scope.has(node.Index) || g.dependents && s.groupByDependent(node.Index) ||
			err != nil {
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
