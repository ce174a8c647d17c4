package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

func (b *Binder) setOperation(stmt *pg.SelectStmt) (draft, error) {
	left, err := b.query(stmt.Larg)
	if err != nil {
		return left, err
	}
	right, err := b.query(stmt.Rarg)
	if err != nil {
		return right, err
	}
	union, err := b.unite(strings.TrimPrefix(stmt.Op.String(), "SETOP_"), left, right)
	if err == nil && (stmt.Op != pg.SetOperation_SETOP_UNION || !stmt.All) {
		err = checkComparable("equality", logical.Refs(union.Output)...)
	}
	switch {
	case err != nil:
		return left, err
	case stmt.Op != pg.SetOperation_SETOP_UNION:
		node, err := b.countCopies(union, stmt.Op == pg.SetOperation_SETOP_INTERSECT, stmt.All)
		return draftOf(node, union.Output), err
	case stmt.All:
		return draftOf(union, union.Output), nil
	}
	return draftOf(b.grouped(union, union.Output), union.Output), nil
}

// grouped returns an aggregate that gives no row for no input, even if it has no keys.
func (b *Binder) grouped(input logical.Node, keys []logical.Column, calls ...logical.Call) logical.Node {
	if len(keys) == 0 {
		extended := logical.Extend(input, b.ids)
		keys = append(keys, extended.Add("any", expr.Literal(true)))
		input = extended.Node()
	}
	return &logical.Aggregate{Input: input, Keys: keys, Calls: calls}
}

// unite returns the UNION ALL of two queries, in their common types.
func (b *Binder) unite(construct string, left, right draft) (*logical.Union, error) {
	if len(left.targets) != len(right.targets) {
		return nil, pgerr.New(pgerr.SyntaxError, "each %s query must have the same number of columns", construct).
			At(right.location())
	}
	union := &logical.Union{}
	for i := range left.targets {
		pair, t, err := b.unify(construct, []*expr.Expr{left.targets[i].value, right.targets[i].value})
		if err != nil {
			return nil, at(err, right.targets[i].location)
		}
		left.targets[i].value, right.targets[i].value = pair[0], pair[1]
		union.Output = append(union.Output, b.ids.New(left.targets[i].name, t))
	}
	for _, branch := range []draft{left, right} {
		r, err := b.project(branch)
		if err != nil {
			return nil, err
		}
		union.Branches, union.Sources = append(union.Branches, r.node), append(union.Sources, r.columns)
	}
	return union, nil
}

// countCopies makes INTERSECT or EXCEPT of a union, by counting each row's copies on either side.
func (b *Binder) countCopies(union *logical.Union, intersect, all bool) (logical.Node, error) {
	isLeft := b.ids.New("left", types.Bool.Type())
	tagged := &logical.Union{Output: append(slices.Clip(union.Output), isLeft)}
	for i, branch := range union.Branches {
		extended := logical.Extend(branch, b.ids)
		tagged.Sources = append(
			tagged.Sources,
			append(slices.Clip(union.Sources[i]), extended.Add("left", expr.Literal(i == 0))),
		)
		tagged.Branches = append(tagged.Branches, extended.Node())
	}
	count, err := functions.ResolveAggregate("count", nil)
	if err != nil {
		return nil, err
	}
	left := logical.Call{Output: b.ids.New("left", types.Int8.Type()), Func: count, Filter: isLeft.Ref()}
	right := logical.Call{
		Output: b.ids.New("right", types.Int8.Type()),
		Func:   count,
		Filter: expr.Test(expr.Not, isLeft.Ref()),
	}
	counted, counts := b.grouped(tagged, union.Output, left, right), []*expr.Expr{left.Output.Ref(), right.Output.Ref()}

	one := expr.Literal(int64(1))
	copies := &expr.Expr{Op: expr.Least, Type: one.Type, Args: counts}
	if !intersect {
		if !all {
			counts[0] = &expr.Expr{Op: expr.Least, Type: one.Type, Args: []*expr.Expr{counts[0], one}}
		}
		if copies, err = b.operator("-", counts...); err != nil {
			return nil, err
		}
	}
	if !all {
		present, err := b.operator(">=", copies, one)
		return logical.Where(counted, present), err
	}
	repeat, err := b.resolveSet("generate_series", []*expr.Expr{one, copies})
	return &logical.Expand{Input: counted, Calls: []logical.SetCall{repeat}}, err
}
