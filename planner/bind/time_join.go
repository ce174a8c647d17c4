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
		return nil, pgerr.Unsupported("a LATERAL reference in an ASOF or lookup join")
	}
	for _, c := range expr.Test(expr.And, conditions...).Conjuncts() {
		if c.HasSubquery() {
			return nil, pgerr.Unsupported("a subquery in the condition of an ASOF or lookup join").At(locationOf(j.Quals))
		}
		if l, r := logical.Equated(c, sides[0], sides[1]); l != nil {
			join.AddKey(l, r, c.Op == expr.Not)
		} else {
			join.Conditions = append(join.Conditions, c)
		}
	}
	if parser.JoinStyleOf(j) == parser.AsofJoin {
		return join, at(findNearest(join, sides), locationOf(j.Quals))
	}
	return join, nil
}

// findNearest turns the conditions of an ASOF join into its last pair of keys, and filters on its sides.
func findNearest(join *logical.TimeJoin, sides [2]logical.ColumnSet) error {
	misfit := pgerr.New(pgerr.InvalidObjectDefinition, "an ASOF join needs exactly one inequality between its sides").
		Hintf("Write, for example, ON a.key = b.key AND a.time >= b.time. Other conditions can go in WHERE.")
	for _, c := range join.Conditions {
		switch l, operator, r := logical.Across(c, sides[0], sides[1]); {
		case operator != "" && join.Nearest == "":
			join.Nearest = operator
			join.AddKey(l, r, false)
		case sides[1].Covers(c):
			join.Right = logical.Where(join.Right, c)
		case sides[0].Covers(c) && join.Kind == logical.Inner:
			join.Left = logical.Where(join.Left, c)
		default:
			return misfit
		}
	}
	if join.Conditions = nil; join.Nearest == "" {
		return misfit
	}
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
