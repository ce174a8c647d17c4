// Package optimize rewrites a logical plan into a cheaper one with the same answer. Each rule is a file,
// and Rules is the order in which they run, once each.
//
// One law binds them all: an expression that can fail never moves below a filter or a join, where it
// would meet rows that the query as written keeps from it. The exception is a join's only key.
package optimize

import (
	"time"

	"github.com/millrace-db/millrace/planner/logical"
)

// Rule is one rewrite of a whole plan.
type Rule struct {
	Name  string
	Apply func(logical.Query, *time.Location) logical.Node
}

// Rules lists the rules in order.
var Rules = []Rule{
	{"decorrelate", decorrelate},
	{"inlineDefinitions", inlineDefinitions},
	{"foldConstants", everywhere(foldConstants)},
	{"followSorts", everywhere(followSorts)},
	{"dropSorts", everywhere(dropSorts)},
	{"pushFilters", everywhere(pushFilters)},
	{"gateClocks", everywhere(gateClocks)},
	{"limitRanks", everywhere(limitRanks)},
	{"dropDistinct", everywhere(dropDistinct)},
	{"electKeys", everywhere(electKeys)},
	{"computeInputs", everywhere(computeInputs)},
	{"dedupeMatches", everywhere(dedupeMatches)},
	{"lookUpConstants", everywhere(lookUpConstants)},
	{"bandJoins", everywhere(bandJoins)},
	{"raiseLabels", everywhere(raiseLabels)},
	{"emitOnClose", emitOnClose},
	{"shareParsing", everywhere(shareParsing)},
	{"pruneColumns", pruneColumns},
}

// everywhere applies a rewrite of one tree to the query's shared definitions too.
func everywhere(
	rewrite func(logical.Query, *time.Location) logical.Node,
) func(logical.Query, *time.Location) logical.Node {
	return func(q logical.Query, zone *time.Location) logical.Node {
		for _, d := range logical.Definitions(q.Root) {
			d.SetRoot(rewrite(logical.Query{Root: d.Root, IDs: q.IDs, Standing: q.Standing}, zone))
		}
		return rewrite(q, zone)
	}
}

// Query applies every rule, which uses up the definitions in q. Constants are folded in the given time zone.
func Query(q logical.Query, zone *time.Location) logical.Query { return apply(Rules, q, zone) }

func apply(rules []Rule, q logical.Query, zone *time.Location) logical.Query {
	for _, rule := range rules {
		q.Root = rule.Apply(q, zone)
	}
	return q
}
