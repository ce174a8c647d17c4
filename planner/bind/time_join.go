package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// timeJoin returns an ASOF or lookup join. Its keys are settled here, since its meaning depends on them.
func timeJoin(j *pg.JoinExpr, left, right logical.Node, conditions []*expr.Expr) (logical.Node, error) {
	join := &logical.TimeJoin{Join: logical.Join{Left: left, Right: right}}
	if j.Jointype == pg.JoinType_JOIN_LEFT {
		join.Kind = logical.Left
	}
	sides := [2]logical.ColumnSet{logical.SetOf(left.Columns()), logical.SetOf(right.Columns())}
	if slices.ContainsFunc(logical.Free(right), sides[0].Has) {
		return nil, pgerr.Unsupported("a LATERAL reference in an ASOF or lookup join").At(locationOf(j.Quals))
	}
	conditions = expr.Test(expr.And, conditions...).Conjuncts()
	if slices.ContainsFunc(conditions, (*expr.Expr).HasSubquery) {
		return nil, pgerr.Unsupported("a subquery in the condition of an ASOF or lookup join").At(locationOf(j.Quals))
	}
	if parser.JoinStyleOf(j) != parser.AsofJoin {
		join.Conditions = takeKeys(join, conditions, sides)
		return join, nil
	}
	if j.Quals == nil {
		return join, nearestByLast(join, conditions, sides)
	}
	conditions = takeFilters(join, conditions, sides)
	// The columns of an enclosing query count as the left side's, which is where decorrelation puts them.
	for _, c := range conditions {
		c.EachColumn(func(id int) { sides[0][id] = !sides[1][id] })
	}
	return join, at(nearestBy(join, takeKeys(join, conditions, sides), sides), locationOf(j.Quals))
}

// takeKeys turns equalities between the sides into keys, and returns the other conditions.
func takeKeys(join *logical.TimeJoin, conditions []*expr.Expr, sides [2]logical.ColumnSet) (others []*expr.Expr) {
	for _, c := range conditions {
		if l, r := logical.Equated(c, sides[0], sides[1]); l != nil {
			join.AddKey(l, r, c.Op == expr.Not)
		} else {
			others = append(others, c)
		}
	}
	return others
}

// takeFilters applies the conditions on one side of an ASOF join before it picks a row, and returns the others.
func takeFilters(join *logical.TimeJoin, conditions []*expr.Expr, sides [2]logical.ColumnSet) (others []*expr.Expr) {
	for _, c := range conditions {
		var reads [2]bool
		c.EachColumn(func(id int) { reads = [2]bool{reads[0] || sides[0][id], reads[1] || sides[1][id]} })
		switch {
		case !reads[0]:
			join.Right = logical.Where(join.Right, c)
		case reads[1]:
			others = append(others, c)
		case join.Kind == logical.Inner:
			join.Left = logical.Where(join.Left, c)
		default:
			// A row that fails must still be shown, so it gets a key that no right row has.
			join.AddKey(c, expr.Literal(true), false)
		}
	}
	return others
}

// nearestBy makes the one condition that an ASOF join has left its last pair of keys.
func nearestBy(join *logical.TimeJoin, conditions []*expr.Expr, sides [2]logical.ColumnSet) error {
	if len(conditions) == 1 {
		if l, operator, r := logical.Across(conditions[0], sides[0], sides[1]); operator != "" {
			join.Nearest = operator
			join.AddKey(l, r, false)
			return nil
		}
	}
	return pgerr.New(pgerr.InvalidObjectDefinition, "an ASOF join needs exactly one inequality between its sides").
		Hintf("Write, for example, ON a.key = b.key AND a.time >= b.time. Other conditions can go in WHERE.")
}

// nearestByLast implements USING, whose last column is compared with >=.
func nearestByLast(join *logical.TimeJoin, equalities []*expr.Expr, sides [2]logical.ColumnSet) error {
	if len(takeKeys(join, equalities, sides)) > 0 {
		return pgerr.Unsupported("USING on columns of these types in an ASOF join")
	}
	join.Nearest = ">="
	return nil
}

// isTimeJoin reports whether a join differs from a plain one. To a query that runs once, a lookup does not.
func (b *Binder) isTimeJoin(j *pg.JoinExpr) bool {
	style := parser.JoinStyleOf(j)
	return style == parser.AsofJoin || style == parser.LookupJoin && b.standing != ""
}

// checkLookup refuses to look rows up in what stores none.
func checkLookup(j *pg.JoinExpr, right logical.Node) error {
	if scan, ok := right.(*logical.Scan); parser.JoinStyleOf(j) == parser.LookupJoin &&
		(!ok || scan.Relation.Plan == nil) {
		return pgerr.New(pgerr.WrongObjectType, "FOR SYSTEM_TIME AS OF needs a table or a materialized view").
			At(locationOf(j.Rarg)).Hintf("Only those store rows that can be looked up. Create a materialized view of this.")
	}
	return nil
}
