package optimize

import (
	"slices"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// outerRows is the input of expressions that hold subqueries. Each subquery is joined to it in turn.
type outerRows struct {
	*decorrelator
	node logical.Node
}

// filter applies the plain conditions first, so that the subqueries have fewer values to work for. A
// condition that is just EXISTS, NOT EXISTS or IN needs no result column, and becomes a semi or anti join.
func (d *decorrelator) filter(input logical.Node, conditions []*expr.Expr) logical.Node {
	nested, plain := split(conjuncts(conditions), (*expr.Expr).HasSubquery)
	outer := &outerRows{d, logical.Where(input, plain...)}
	for _, c := range nested {
		switch {
		case c.Op == expr.Subquery && d.Subqueries[c.Index].Kind != logical.Scalar:
			outer.node = outer.correlate(c, nil).join(logical.Semi)
		case c.Op == expr.Not && c.Args[0].Op == expr.Subquery && d.Subqueries[c.Args[0].Index].Kind == logical.Exists:
			outer.node = outer.correlate(c.Args[0], nil).join(logical.Anti)
		default:
			c = outer.hoist(c, nil)
			outer.node = logical.Where(outer.node, c)
		}
	}
	return outer.node
}

// hoist replaces the subqueries in e by columns that it joins on. The guard, unless it is nil, is true of
// the rows that reach e.
func (o *outerRows) hoist(e, guard *expr.Expr) *expr.Expr {
	switch {
	case !e.HasSubquery():
		return e
	case e.Op == expr.Subquery:
		return o.correlate(e, guard).result()
	case e.Op == expr.Let:
		// A guard or argument will be computed apart from the body, where it could not see the bound value.
		return o.hoist(inlineBound(e.Args[1], o.column(o.hoist(e.Args[0], guard), guard)), guard)
	}
	hoisted := e.As(e.Type)
	hoisted.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		if !slices.ContainsFunc(e.Args[i:], (*expr.Expr).HasSubquery) {
			break
		}
		if volatile := arg.Volatility() == kernel.Volatile; volatile || arg.HasSubquery() {
			reached := both(guard, reaches(hoisted, i))
			if hoisted.Args[i] = o.hoist(arg, reached); volatile {
				// A later guard may read it too, and must see the same value.
				hoisted.Args[i] = o.column(hoisted.Args[i], reached)
			}
		}
	}
	return hoisted
}

// hoistFiltered hoists the subqueries of an aggregate call, which only the rows that pass its FILTER reach.
func (o *outerRows) hoistFiltered(call logical.Call) logical.Call {
	if call.Filter == nil || !slices.ContainsFunc(call.Args, (*expr.Expr).HasSubquery) {
		return call
	}
	call.Filter = o.column(o.hoist(call.Filter, nil), nil)
	return call.Rewrite(func(e *expr.Expr) *expr.Expr { return o.hoist(e, call.Filter) })
}

func inlineBound(body, value *expr.Expr) *expr.Expr {
	return body.Replace(func(e *expr.Expr) *expr.Expr {
		switch e.Op {
		case expr.Bound:
			return value
		case expr.Let:
			return &expr.Expr{Op: expr.Let, Type: e.Type, Args: []*expr.Expr{inlineBound(e.Args[0], value), e.Args[1]}}
		}
		return nil
	})
}

// reaches returns when an argument of a conditional is evaluated, given those before it, or nil for always.
func reaches(e *expr.Expr, arg int) *expr.Expr {
	if arg == 0 {
		return nil
	}
	earlier, yes, no := slices.Clone(e.Args[:arg]), expr.Literal(true), expr.Literal(false)
	switch e.Op {
	case expr.Case:
		for i := 1; i < arg; i += 2 {
			earlier[i] = no
		}
		if arg%2 == 1 {
			return expr.Choose(yes.Type, append(earlier, yes, no)...)
		}
		return expr.Choose(yes.Type, append(earlier, yes)...)
	case expr.Coalesce:
		return expr.Test(expr.IsNull, &expr.Expr{Op: expr.Coalesce, Type: e.Type, Args: earlier})
	case expr.And, expr.Or:
		return expr.Test(expr.IsDistinct, expr.Test(e.Op, earlier...), expr.Literal(e.Op == expr.Or))
	}
	return nil
}

// both leaves the error of a guard that fails to the conditional that it came from.
func both(outer, inner *expr.Expr) *expr.Expr {
	switch {
	case inner == nil:
		return outer
	case outer == nil:
		return expr.Test(expr.Lenient, inner)
	}
	return expr.Test(expr.And, outer, expr.Test(expr.Lenient, inner))
}

// column computes a value for the rows that a guard lets through.
func (o *outerRows) column(value, guard *expr.Expr) *expr.Expr {
	extended := logical.Extend(o.node, o.IDs)
	column := extended.Column("outer", guarded(value, guard))
	o.node = extended.Node()
	return column.Ref().As(value.Type)
}

// domain returns the distinct values of parameters among the rows that pass a guard, and the columns of
// the outer rows that hold them.
func (o *outerRows) domain(
	parameters []logical.Column,
	values []*expr.Expr,
	guard *expr.Expr,
) ([]logical.Column, *domain) {
	extended := logical.Extend(o.node, o.IDs)
	var tags []logical.Column
	for _, value := range values {
		tags = append(tags, extended.Column("outer", guarded(value, guard)))
	}
	for _, tag := range tags {
		// A subquery can tell 2.5 from 2.50, so they are two values. A cast to text would trim a char(n).
		if tag.Type.HasSynonyms() {
			spell, _ := functions.ResolveFunc("concat", []types.Kind{tag.Type.Kind}) // it takes any kind
			value := values[logical.IndexOf(tags, tag.ID)]
			tags = append(tags, extended.Column("spelling", expr.Apply(spell, guarded(value, guard))))
		}
	}
	var reached []*expr.Expr
	if guard != nil {
		tags = append(tags, extended.Column("reached", guard))
		reached = append(reached, tags[len(tags)-1].Ref())
	}
	rows, keys := logical.Share(extended.Node()), o.IDs.Copy(tags)
	for i := range keys {
		keys[i].Exact = true
	}
	distinct := logical.Share(
		&logical.Aggregate{Input: logical.Rename(logical.Where(rows, reached...), tags, keys), Keys: keys},
	)
	o.node = rows
	return tags, &domain{distinct, parameters, guard != nil}
}

// correlation is a subquery that is ready to be joined to the outer rows.
type correlation struct {
	*outerRows
	*logical.Subquery
	tags  []logical.Column
	inner applied
	// test is the subquery's Test, over the outer and inner rows.
	test *expr.Expr
}

func (o *outerRows) correlate(e, guard *expr.Expr) *correlation {
	c := &correlation{outerRows: o, Subquery: o.Subqueries[e.Index]}
	args := logical.MapExprs(e.Args, func(arg *expr.Expr) *expr.Expr { return o.hoist(arg, guard) })
	values, operands := args[:len(c.Parameters)], args[len(c.Parameters):]
	if c.Test != nil {
		operands = logical.MapExprs(operands, func(operand *expr.Expr) *expr.Expr { return o.column(operand, guard) })
		c.test = logical.Substitute(c.Test, c.Operands, operands)
	}
	if !o.canFail(c.Root) {
		guard = nil
	}
	var dom *domain
	if len(values) > 0 || guard != nil {
		c.tags, dom = o.domain(c.Parameters, values, guard)
	}
	c.inner = o.apply(c.Root, dom)
	return c
}

func (c *correlation) join(kind logical.JoinKind) *logical.Join {
	join := joinOnTags(kind, applied{c.node, c.tags}, c.inner)
	if c.test != nil {
		join.Conditions = []*expr.Expr{c.test}
	}
	return join
}

// mark joins on whether some inner row matches.
func (c *correlation) mark(join *logical.Join) *expr.Expr {
	join.Matched, c.node = c.IDs.New("matched", types.Bool.Type()), join
	return join.Matched.Ref()
}

// attach joins on columns of inner rows that are unique for their tags. The same subquery may be attached
// twice, so they get fresh identifiers.
func (c *correlation) attach(inner logical.Node, columns ...logical.Column) []*expr.Expr {
	tags, results := c.IDs.Copy(c.inner.tags), c.IDs.Copy(columns)
	renamed := logical.Rename(inner, slices.Concat(c.inner.tags, columns), slices.Concat(tags, results))
	c.node = joinOnTags(logical.Left, applied{c.node, c.tags}, applied{renamed, tags})
	return logical.Refs(results)
}

// summarize attaches aggregates of the inner rows.
func (c *correlation) summarize(calls ...logical.Call) []*expr.Expr {
	summary := &logical.Aggregate{Input: c.inner.node, Keys: c.inner.tags, Calls: calls}
	return c.attach(summary, summary.Columns()[len(summary.Keys):]...)
}

func (c *correlation) call(name string, args ...*expr.Expr) logical.Call {
	var kinds []types.Kind
	for _, arg := range args {
		kinds = append(kinds, arg.Type.Kind)
	}
	f, _ := functions.ResolveAggregate(name, kinds) // those used here take any argument that they are given
	return logical.Call{Output: c.IDs.New(name, f.Result.Type()), Func: f, Args: args}
}

func (c *correlation) result() *expr.Expr {
	switch c.Kind {
	case logical.Exists:
		return c.mark(c.join(logical.Mark))
	case logical.Any:
		return c.threeValued()
	}
	value := c.Output[0]
	if slices.ContainsFunc(logical.Keys(c.inner.node), logical.SetOf(c.inner.tags).HasAll) {
		return c.attach(c.inner.node, value)[0]
	}
	return &expr.Expr{
		Op:   expr.Single,
		Type: value.Type,
		Args: c.summarize(c.call("count"), c.call("any_value", value.Ref())),
	}
}

// threeValued is ANY where NULL and false must be told apart, as under NOT.
func (c *correlation) threeValued() *expr.Expr {
	c.inner.node = logical.Share(c.inner.node)
	matched := c.mark(c.join(logical.Mark))
	var unknown *expr.Expr
	if test := c.test; test.Calls("=") {
		// Only a NULL operand makes an equality unknown, so there is no need to try every pair.
		hasNull := c.summarize(c.call("bool_or", expr.Test(expr.IsNull, test.Args[1])))[0]
		hasRows := expr.Test(expr.Not, expr.Test(expr.IsNull, hasNull))
		unknown = expr.Test(expr.And, hasRows, expr.Test(expr.Or, hasNull, expr.Test(expr.IsNull, test.Args[0])))
	} else {
		unknown = c.unknownForSome()
	}
	return expr.Choose(matched.Type, matched, matched, unknown, expr.Null(matched.Type), expr.Literal(false))
}

// unknownForSome joins on whether the test is NULL for some inner row. Between rows of equalities, that
// takes a NULL field on one side or the other, so only such rows are tried against all.
func (c *correlation) unknownForSome() *expr.Expr {
	fields := c.test.Conjuncts()
	c.test = expr.Test(expr.IsNull, c.test)
	if slices.ContainsFunc(fields, func(field *expr.Expr) bool { return !field.Calls("=") }) {
		return c.mark(c.join(logical.Mark))
	}
	hasNull := func(side int) *expr.Expr {
		return expr.Test(expr.Or, logical.MapExprs(fields, func(field *expr.Expr) *expr.Expr {
			return expr.Test(expr.IsNull, field.Args[side])
		})...)
	}
	join := c.join(logical.Mark)
	join.Conditions = append(join.Conditions, hasNull(1))
	innerNull := c.mark(join)
	join = c.join(logical.Mark)
	join.AddKey(hasNull(0), expr.Literal(true), false)
	return expr.Test(expr.Or, innerNull, c.mark(join))
}
