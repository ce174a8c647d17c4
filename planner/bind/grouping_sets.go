package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// PostgreSQL's limits.
const (
	maxGroupingSets = 4096
	maxCubeElements = 12
	maxGroupingArgs = 31
)

// groupingSet lists the keys of one grouping.
type groupingSet []*expr.Expr

func (set groupingSet) has(value *expr.Expr) bool { return slices.ContainsFunc(set, value.Equal) }

// groupingCall is GROUPING(...), which stands as a column.
type groupingCall struct {
	output   logical.Column
	args     []*expr.Expr
	location int32
}

func (s *site) groupingCall(call *pg.GroupingFunc) (*expr.Expr, error) {
	if s.grouping == nil {
		return nil, pgerr.New(pgerr.GroupingError, "grouping operations are not allowed in %s", s.clause)
	}
	if len(call.Args) > maxGroupingArgs {
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "GROUPING must have fewer than %d arguments", maxGroupingArgs+1)
	}
	args, err := s.in(s.scope, aggregateArgument).exprs(call.Args)
	for _, earlier := range s.grouping.asked {
		if slices.EqualFunc(earlier.args, args, (*expr.Expr).Equal) {
			return earlier.output.Ref(), err
		}
	}
	output := s.ids.New("grouping", types.Int4.Type())
	s.grouping.asked = append(s.grouping.asked, groupingCall{output, args, call.Location})
	return output.Ref(), err
}

// valueFor returns the call's result for a set: a bit for each argument that the set lacks.
func (c groupingCall) valueFor(set groupingSet) *expr.Expr {
	var bits int32
	for _, arg := range c.args {
		if bits <<= 1; !set.has(arg) {
			bits |= 1
		}
	}
	return expr.Literal(bits)
}

var errTooManySets = pgerr.New(pgerr.StatementTooComplex,
	"too many grouping sets present (maximum %d)", maxGroupingSets)

// groupingSets returns every key of GROUP BY, and the sets of them to group by.
func (s *site) groupingSets(stmt *pg.SelectStmt, targets []target) ([]target, []groupingSet, error) {
	e := &setExpansion{site: s, targets: targets}
	sets := []groupingSet{{}}
	for _, item := range stmt.GroupClause {
		choices, err := e.sets(item)
		if err == nil && len(sets)*len(choices) > maxGroupingSets {
			err = errTooManySets
		}
		if err != nil {
			return nil, nil, at(err, locationOf(item))
		}
		sets = combine(sets, choices)
		if len(sets[0]) > maxTargets {
			return nil, nil, errTooManyTargets
		}
	}
	if stmt.GroupDistinct {
		var distinct []groupingSet
		for _, set := range sets {
			if !slices.ContainsFunc(distinct, set.equals) {
				distinct = append(distinct, set)
			}
		}
		sets = distinct
	}
	return e.keys, sets, nil
}

func (set groupingSet) equals(other groupingSet) bool {
	return !slices.ContainsFunc(
		slices.Concat(set, other),
		func(key *expr.Expr) bool { return set.has(key) != other.has(key) },
	)
}

func combine(sets, choices []groupingSet) (combined []groupingSet) {
	for _, set := range sets {
		for _, choice := range choices {
			combined = append(combined, slices.Concat(set, choice))
		}
	}
	return combined
}

type setExpansion struct {
	*site
	targets, keys []target
}

// sets returns the sets that an item of GROUP BY stands for.
func (e *setExpansion) sets(item *pg.Node) (sets []groupingSet, _ error) {
	written := item.GetGroupingSet()
	if written == nil {
		set, err := e.set(item)
		return []groupingSet{set}, err
	}
	if written.Kind == pg.GroupingSetKind_GROUPING_SET_CUBE && len(written.Content) > maxCubeElements {
		return nil, pgerr.New(pgerr.TooManyColumns, "CUBE is limited to %d elements", maxCubeElements)
	}
	if written.Kind != pg.GroupingSetKind_GROUPING_SET_SETS {
		sets = []groupingSet{{}}
	}
	for _, element := range written.Content {
		inner, err := e.sets(element)
		switch {
		case err != nil:
			return nil, err
		case written.Kind == pg.GroupingSetKind_GROUPING_SET_ROLLUP:
			sets = append(combine(sets[:1], inner), sets...)
		case written.Kind == pg.GroupingSetKind_GROUPING_SET_CUBE:
			sets = combine(sets, append(inner, groupingSet{}))
		default:
			sets = append(sets, inner...)
		}
		if len(sets) > maxGroupingSets {
			return nil, errTooManySets
		}
	}
	return sets, nil
}

// set binds a key, or a list of them in parentheses.
func (e *setExpansion) set(item *pg.Node) (set groupingSet, _ error) {
	if row := item.GetRowExpr(); row != nil && row.RowFormat == pg.CoercionForm_COERCE_IMPLICIT_CAST {
		for _, field := range row.Args {
			keys, err := e.set(field)
			if err != nil {
				return nil, err
			}
			set = append(set, keys...)
		}
		return set, nil
	}
	key, err := e.groupKey(item, e.targets)
	if err == nil && !slices.ContainsFunc(e.keys, func(known target) bool { return known.value.Equal(key.value) }) {
		e.keys = append(e.keys, key)
	}
	if len(e.keys) > maxTargets {
		return nil, errTooManyTargets
	}
	return groupingSet{key.value}, err
}

// aggregate groups the input by each set. Several sets share the input, and each shows NULL for the keys it lacks.
func (s *site) aggregate(input logical.Node, sets []groupingSet) (logical.Node, error) {
	g := s.grouping
	if err := s.used.carry(len(sets) * (len(g.keys) + len(g.calls))); err != nil {
		return nil, err
	}
	for _, call := range g.asked {
		if slices.ContainsFunc(call.args, func(arg *expr.Expr) bool { return !groupingSet(g.values).has(arg) }) {
			return nil, pgerr.New(pgerr.GroupingError,
				"arguments to GROUPING must be grouping expressions of the associated query level").At(call.location)
		}
	}
	for _, call := range g.calls {
		// The function reads such an argument from a row, where a key is never the NULL that a set makes it.
		if call.Func.OrderedSet && len(sets) > 1 && slices.ContainsFunc(call.Args[:len(call.Args)-1], (*expr.Expr).ReadsRow) {
			return nil, pgerr.Unsupported("a fraction that varies, in %s under several grouping sets,", call.Func.Name)
		}
	}
	whole := &logical.Aggregate{Input: input, Keys: g.keys, Calls: g.calls}
	if len(sets) == 1 && g.asked == nil {
		return whole, nil
	}
	union, shared := &logical.Union{Output: whole.Columns()}, logical.Share(input)
	for _, call := range g.asked {
		union.Output = append(union.Output, call.output)
	}
	for _, set := range sets {
		groups := &logical.Aggregate{Input: shared, Calls: g.calls}
		branch := &logical.Project{Input: groups, Output: s.ids.Copy(union.Output), Exprs: logical.Refs(whole.Columns())}
		for i, key := range g.keys {
			if len(sets) == 1 || set.has(g.values[i]) {
				groups.Keys = append(groups.Keys, key)
			} else {
				branch.Exprs[i] = expr.Null(key.Type)
			}
		}
		for _, call := range g.asked {
			branch.Exprs = append(branch.Exprs, call.valueFor(set))
		}
		union.Branches, union.Sources = append(union.Branches, branch), append(union.Sources, branch.Output)
	}
	return union, nil
}
