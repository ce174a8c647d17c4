package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (b *Binder) join(j *pg.JoinExpr, before scope) (input, error) {
	left, err := b.fromItem(j.Larg, before)
	if err != nil {
		return left, err
	}
	visible := scope{slices.Concat(before.tables, left.tables), slices.Concat(before.columns, left.columns)}
	right, err := b.fromItem(j.Rarg, visible)
	if err = cmp.Or(err, checkLookup(j, right.node)); err != nil {
		return right, err
	}
	joined, err := b.joinOn(j, left, right)
	if err != nil {
		return joined, at(err, locationOf(j.Rarg))
	}
	if j.JoinUsingAlias != nil {
		merged := table{name: j.JoinUsingAlias.Aliasname, columns: joined.columns[:len(j.UsingClause)]}
		joined.tables = append(joined.tables, merged)
	}
	if j.Alias != nil {
		return aliased(joined.node, table{columns: joined.columns}, j.Alias)
	}
	return joined, nil
}

func (b *Binder) joinOn(j *pg.JoinExpr, left, right input) (input, error) {
	if j.Jointype == pg.JoinType_JOIN_RIGHT || j.Jointype == pg.JoinType_JOIN_FULL {
		left = b.paddable(left)
	}
	if j.Jointype == pg.JoinType_JOIN_LEFT || j.Jointype == pg.JoinType_JOIN_FULL {
		right = b.paddable(right)
	}
	joined, err := b.product(left, right)
	if err != nil {
		return joined, err
	}
	names := words(j.UsingClause)
	if j.IsNatural {
		names = slices.DeleteFunc(namesOf(left.columns), func(name string) bool { return named(right.columns, name) == nil })
	}
	conditions, values, err := b.using(j.Jointype, left.columns, right.columns, names)
	if j.Quals != nil {
		conditions = make([]*expr.Expr, 1)
		conditions[0], err = b.in(joined.scope, "JOIN conditions").condition(j.Quals, "JOIN/ON")
	}
	if err != nil {
		return joined, err
	}
	switch {
	case b.isTimeJoin(j):
		joined.node, err = timeJoin(j, left.node, right.node, conditions)
	case j.Jointype == pg.JoinType_JOIN_INNER:
		joined.node = logical.Where(joined.node, conditions...)
	default:
		joined.node, err = outerJoin(j.Jointype, left.node, right.node, conditions)
	}
	if err != nil {
		return joined, err
	}
	// The columns of USING are shown once, before all the others.
	merged, columns := logical.Extend(joined.node, b.ids), make([]logical.Column, len(names))
	for i, name := range names {
		columns[i] = merged.Column(name, values[i])
		columns[i].Name, columns[i].Type = name, values[i].Type
	}
	others := slices.DeleteFunc(joined.columns, func(c logical.Column) bool { return slices.Contains(names, c.Name) })
	joined.node, joined.columns = merged.Node(), append(columns, others...)
	return joined, nil
}

// paddable lets a whole-row reference to an outer join's side tell a missing row from a row of NULLs.
func (b *Binder) paddable(side input) input {
	extended := logical.Extend(side.node, b.ids)
	present := extended.Add("present", expr.Literal(true))
	side.node, side.tables = extended.Node(), slices.Clone(side.tables)
	for i, t := range side.tables {
		side.tables[i].present = cmp.Or(t.present, &present)
	}
	return side
}

func outerJoin(kind pg.JoinType, left, right logical.Node, conditions []*expr.Expr) (logical.Node, error) {
	if kind == pg.JoinType_JOIN_LEFT {
		return &logical.Join{Kind: logical.Left, Left: left, Right: right, Conditions: conditions}, nil
	}
	if slices.ContainsFunc(logical.Free(right), logical.SetOf(left.Columns()).Has) {
		return nil, pgerr.New(pgerr.InvalidColumnReference, "invalid reference to FROM-clause entry").
			Detailf("The combining JOIN type must be INNER or LEFT for a LATERAL reference.")
	}
	if kind == pg.JoinType_JOIN_RIGHT {
		return outerJoin(pg.JoinType_JOIN_LEFT, right, left, conditions)
	}
	return &logical.Join{Kind: logical.Full, Left: left, Right: right, Conditions: conditions}, nil
}

// using equates the named columns of both sides, and returns the value that the join shows for each.
func (b *Binder) using(
	kind pg.JoinType,
	left, right []logical.Column,
	names []string,
) (conditions, values []*expr.Expr, _ error) {
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return nil, nil, pgerr.New(pgerr.DuplicateColumn, "column name %q appears more than once in USING clause", name)
		}
		pair, err := usingPair(left, right, name)
		if err != nil {
			return nil, nil, err
		}
		unified, common, err := b.unify("JOIN/USING", pair)
		if err != nil {
			return nil, nil, err
		}
		equal, err := b.operator("=", unified...)
		if err != nil {
			return nil, nil, err
		}
		shown := unified[0]
		switch {
		case kind == pg.JoinType_JOIN_FULL:
			shown = &expr.Expr{Op: expr.Coalesce, Type: common, Args: unified}
		// The sides may print differently, as 2.5 and 2.50 do. An inner join shows the first that needs no cast.
		case kind == pg.JoinType_JOIN_RIGHT,
			kind == pg.JoinType_JOIN_INNER && pair[0].Type != common && pair[1].Type == common:
			shown = unified[1]
		}
		conditions, values = append(conditions, equal), append(values, relabel(shown, common))
	}
	return conditions, values, nil
}

func usingPair(left, right []logical.Column, name string) (pair []*expr.Expr, err error) {
	for i, columns := range [][]logical.Column{left, right} {
		switch found, side := named(columns, name), [...]string{"left", "right"}[i]; len(found) {
		case 0:
			return nil, pgerr.New(
				pgerr.UndefinedColumn,
				"column %q specified in USING clause does not exist in %s table",
				name,
				side,
			)
		case 1:
			pair = append(pair, found[0].Ref())
		default:
			return nil, pgerr.New(pgerr.AmbiguousColumn, "common column name %q appears more than once in %s table", name, side)
		}
	}
	return pair, nil
}
