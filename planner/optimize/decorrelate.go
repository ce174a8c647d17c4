package optimize

import (
	"slices"
	"time"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
)

// decorrelate removes every subquery and lateral reference by one method (Neumann and Kemper, "Unnesting
// Arbitrary Queries"). The distinct values of the outer columns that a subquery reads are its domain. The
// subquery is rewritten to compute its rows for the whole domain at once, each tagged with its values, and
// is joined back to the outer rows on those.
//
// Pushing the domain down from the top means that whatever encloses a subquery has been rewritten first.
func decorrelate(q logical.Query, _ *time.Location) logical.Node {
	d := &decorrelator{
		Query: q, uses: countUses(q), evaluated: map[evaluation]applied{}, carried: map[int]*domain{},
	}
	return d.apply(q.Root, nil).node
}

type decorrelator struct {
	logical.Query
	uses map[*logical.Definition]int
	// evaluated holds a Ref to each definition as it has been rewritten for each domain.
	evaluated map[evaluation]applied
	// carried gives the domain of each recursion that has one, whose working table then holds its columns.
	carried map[int]*domain
}

type evaluation struct {
	*logical.Definition
	*domain
}

// domain is the values for which a subquery is wanted. A nil domain stands for a query with no outer one.
type domain struct {
	// values has a column for each parameter, and may have more.
	values     *logical.Ref
	parameters []logical.Column
	// guarded says that a conditional keeps some outer rows from the subquery, which must not fail for them.
	guarded bool
}

// applied is a plan evaluated for a domain: node has the plan's columns, and the domain's as tags.
type applied struct {
	node logical.Node
	tags []logical.Column
}

// bind makes an expression read its parameters from the tags.
func (dom *domain) bind(e *expr.Expr, in applied) *expr.Expr {
	if dom == nil {
		return e
	}
	return logical.Substitute(e, dom.parameters, logical.Refs(in.tags))
}

// dependsOn reports whether a plan has to be evaluated for each value of the domain.
func (d *decorrelator) dependsOn(n logical.Node, dom *domain) bool {
	if dom == nil {
		return false
	}
	isCarried := func(n logical.Node) bool {
		working, ok := n.(*logical.Working)
		return ok && d.carried[working.Table] == dom
	}
	return len(logical.Free(n)) > 0 || dom.guarded && d.canFail(n) || logical.Contains(n, isCarried)
}

// canFail leaves out definitions with several readers, which are computed whether or not a row reaches them.
func (d *decorrelator) canFail(n logical.Node) bool {
	if ref, ok := n.(*logical.Ref); ok {
		return d.uses[ref.Definition] == 1 && d.canFail(ref.Definition.Root)
	}
	_, expands := n.(*logical.Expand)
	fallible := func(e *expr.Expr) bool { return e.Op == expr.Subquery || e.Op == expr.Call && !e.Function().Total }
	return expands || logical.HasExpr(n, func(e *expr.Expr) bool { return e.Contains(fallible) }) ||
		slices.ContainsFunc(n.Inputs(), d.canFail)
}

func (d *decorrelator) apply(n logical.Node, dom *domain) applied {
	if dom != nil && !d.dependsOn(n, dom) {
		values := dom.values.Again(d.IDs)
		if logical.IsUnit(n) {
			return applied{values, values.Output}
		}
		return applied{&logical.Join{Left: d.apply(n, nil).node, Right: values}, values.Output}
	}
	switch n := n.(type) {
	case *logical.Scan:
		return applied{node: n}
	case *logical.Values:
		return d.values(n, dom)
	case *logical.Ref:
		return d.ref(n, dom)
	case *logical.Filter:
		in := d.apply(n.Input, dom)
		in.node = d.filter(in.node, logical.MapExprs(n.Conditions, func(c *expr.Expr) *expr.Expr { return dom.bind(c, in) }))
		return in
	case *logical.Join:
		return d.join(n, dom)
	case *logical.TimeJoin:
		left, right := d.apply(n.Left, dom), d.apply(n.Right, dom)
		own := n.Rebuild(n.Inputs(), func(e *expr.Expr) *expr.Expr { return dom.bind(e, left) }).(*logical.TimeJoin)
		join := joinOnTags(n.Kind, left, right)
		for i := range n.LeftKeys {
			join.AddKey(own.LeftKeys[i], own.RightKeys[i], n.NullSafe[i])
		}
		join.Conditions = own.Conditions
		return applied{&logical.TimeJoin{Join: *join, Nearest: n.Nearest}, left.tags}
	case *logical.Union:
		union := &logical.Union{}
		var tags []logical.Column
		union.Branches, union.Sources, tags = d.branches(n.Branches, n.Sources, dom)
		union.Output = slices.Concat(n.Output, tags)
		return applied{union, tags}
	case *logical.Recursive:
		d.carried[n.Table] = dom
		inputs, sources, tags := d.branches(n.Inputs(), n.Sources[:], dom)
		recursive := n.Rebuild(inputs, nil).(*logical.Recursive)
		recursive.Sources, recursive.Output = [2][]logical.Column(sources), slices.Concat(n.Output, tags)
		return applied{recursive, tags}
	case *logical.Working:
		tags := d.freshTags(dom)
		return applied{&logical.Working{Table: n.Table, Output: slices.Concat(n.Output, tags)}, tags}
	}
	return d.unary(n, dom)
}

func (d *decorrelator) freshTags(dom *domain) []logical.Column {
	if dom == nil {
		return nil
	}
	return d.IDs.Copy(dom.values.Output)
}

func (d *decorrelator) branches(
	inputs []logical.Node,
	sources [][]logical.Column,
	dom *domain,
) (nodes []logical.Node, tagged [][]logical.Column, tags []logical.Column) {
	for i, input := range inputs {
		in := d.apply(input, dom)
		nodes, tagged = append(nodes, in.node), append(tagged, slices.Concat(sources[i], in.tags))
	}
	return nodes, tagged, d.freshTags(dom)
}

// values turns rows that read anything into a union of projections.
func (d *decorrelator) values(n *logical.Values, dom *domain) applied {
	if dom == nil && !logical.HasExpr(n, (*expr.Expr).HasSubquery) {
		return applied{node: n}
	}
	union := &logical.Union{Output: n.Output}
	for _, row := range n.Rows {
		project := &logical.Project{Input: logical.Unit(), Output: d.IDs.Copy(n.Output), Exprs: row}
		union.Branches, union.Sources = append(union.Branches, project), append(union.Sources, project.Output)
	}
	return d.apply(union, dom)
}

// ref rewrites a definition once for a domain, so that it stays shared.
func (d *decorrelator) ref(n *logical.Ref, dom *domain) applied {
	shared, ok := d.evaluated[evaluation{n.Definition, dom}]
	if !ok {
		shared = d.apply(n.Definition.Root, dom)
		shared.node = logical.Share(shared.node)
		d.evaluated[evaluation{n.Definition, dom}] = shared
	}
	ref, tags := *shared.node.(*logical.Ref), d.freshTags(dom)
	ref.Sources, ref.Output = slices.Concat(n.Sources, shared.tags), slices.Concat(n.Output, tags)
	return applied{&ref, tags}
}

// unary applies a node with one input. Whatever it does to all its rows, it now does to those of each tag.
func (d *decorrelator) unary(n logical.Node, dom *domain) applied {
	in := d.apply(n.Inputs()[0], dom)
	outer := &outerRows{d, in.node}
	n = n.Rebuild(n.Inputs(), func(e *expr.Expr) *expr.Expr { return dom.bind(e, in) })
	if aggregate, ok := n.(*logical.Aggregate); ok {
		for i, call := range aggregate.Calls {
			aggregate.Calls[i] = outer.hoistFiltered(call)
		}
	}
	n = n.Rebuild(n.Inputs(), func(e *expr.Expr) *expr.Expr { return outer.hoist(e, nil) })
	n = logical.MapInputs(n, func(logical.Node) logical.Node { return outer.node })
	switch n := n.(type) {
	case *logical.Project:
		n.Output, n.Exprs = slices.Concat(n.Output, in.tags), slices.Concat(n.Exprs, logical.Refs(in.tags))
	case *logical.Sort:
		if n.Cuts() {
			n.Partition = slices.Concat(in.tags, n.Partition)
		}
	case *logical.Window:
		n.Partition = slices.Concat(in.tags, n.Partition)
	case *logical.Session:
		n.Keys = slices.Concat(in.tags, n.Keys)
	case *logical.CountWindow:
		n.Keys = slices.Concat(in.tags, n.Keys)
	case *logical.Aggregate:
		if n.Keys = slices.Concat(in.tags, n.Keys); dom != nil && len(n.Keys) == len(in.tags) {
			return d.forEveryValue(n, dom)
		}
	}
	return applied{n, in.tags}
}

// forEveryValue restores what an aggregate with no keys gives for the values that have no rows.
func (d *decorrelator) forEveryValue(n *logical.Aggregate, dom *domain) applied {
	values := dom.values.Again(d.IDs)
	project := logical.Rename(
		joinOnTags(logical.Left, applied{values, values.Output}, applied{n, n.Keys}),
		values.Output,
		values.Output,
	)
	for i, call := range n.Calls {
		n.Calls[i].Output = d.IDs.New(call.Output.Name, call.Output.Type)
		result := n.Calls[i].Output.Ref()
		if nothing := call.OfNothing(); nothing != nil {
			result = &expr.Expr{Op: expr.Coalesce, Type: result.Type, Args: []*expr.Expr{result, nothing}}
		}
		project.Output, project.Exprs = append(slices.Clip(project.Output), call.Output), append(project.Exprs, result)
	}
	return applied{project, values.Output}
}

func joinOnTags(kind logical.JoinKind, left, right applied) *logical.Join {
	join := &logical.Join{Kind: kind, Left: left.node, Right: right.node}
	for i := range min(len(left.tags), len(right.tags)) {
		join.AddKey(left.tags[i].Ref(), right.tags[i].Ref(), true)
	}
	return join
}

func (d *decorrelator) join(n *logical.Join, dom *domain) applied {
	right, conditions := n.Right, n.Conditions
	if slices.ContainsFunc(conditions, (*expr.Expr).HasSubquery) {
		if n.Kind == logical.Full {
			return d.apply(splitFullJoin(n, d.IDs), dom)
		}
		// To a left or anti join, a condition in ON is the same as a filter on a lateral right side.
		right, conditions = logical.Where(right, conditions...), nil
	}
	var join *logical.Join
	var tagged applied
	if parameters := logical.Free(right); slices.ContainsFunc(parameters, logical.SetOf(n.Left.Columns()).Has) {
		tagged = d.apply(n.Left, dom)
		outer := &outerRows{d, tagged.node}
		values := logical.MapExprs(logical.Refs(parameters), func(e *expr.Expr) *expr.Expr { return dom.bind(e, tagged) })
		tags, inner := outer.domain(parameters, values, nil)
		join = joinOnTags(n.Kind, applied{outer.node, tags}, d.apply(right, inner))
	} else {
		var sides [2]*domain
		if n.Kind == logical.Full || d.dependsOn(right, dom) {
			sides[1] = dom
		}
		if n.Kind != logical.Inner || sides[1] == nil || d.dependsOn(n.Left, dom) {
			sides[0] = dom
		}
		l, r := d.apply(n.Left, sides[0]), d.apply(right, sides[1])
		if join, tagged = joinOnTags(n.Kind, l, r), l; sides[0] == nil {
			tagged = r
		}
	}
	join.Conditions = logical.MapExprs(conditions, func(c *expr.Expr) *expr.Expr { return dom.bind(c, tagged) })
	if n.Kind == logical.Full && dom != nil {
		return d.mergeTags(join, dom)
	}
	return applied{join, tagged.tags}
}

// mergeTags takes a full join's tags from whichever side a row has.
func (d *decorrelator) mergeTags(join *logical.Join, dom *domain) applied {
	project, tags := logical.Rename(join, join.Columns(), join.Columns()), d.freshTags(dom)
	for i, tag := range tags {
		either := &expr.Expr{Op: expr.Coalesce, Type: tag.Type, Args: []*expr.Expr{join.LeftKeys[i], join.RightKeys[i]}}
		project.Output, project.Exprs = append(project.Output, tag), append(project.Exprs, either)
	}
	return applied{project, tags}
}
