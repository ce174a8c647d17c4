package physical

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/aggregate"
)

// Aggregate gives the key and the results of the calls for each group. Its first slot holds the groups,
// and its second the values that DISTINCT, ORDER BY, min and max must remember.
type Aggregate struct {
	Phase      Phase  `json:"phase"`
	Key        []int  `json:"key"`
	Calls      []Call `json:"calls"`
	AppendOnly bool   `json:"append_only,omitempty"`
	// Closes gives each group once, when the node's frontier has passed it.
	Closes bool `json:"closes,omitempty"`
}

// Phase says which part of an aggregation a node does.
type Phase string

const (
	// Whole goes from rows to results.
	Whole Phase = "whole"
	// Partial goes from rows to the key and one opaque state for each group of a step.
	Partial Phase = "partial"
	// Final goes from those to results.
	Final Phase = "final"
	// Combine goes from those to one state for each group.
	Combine Phase = "combine"
)

// Call is an aggregate function over columns of the input.
type Call struct {
	Func     string `json:"func"`
	Args     []int  `json:"args,omitempty"`
	Filter   *int   `json:"filter,omitempty"`
	Distinct bool   `json:"distinct,omitempty"`
	// Tallied says that a Distinct call only counts its values. It can if they have no order, and none two spellings.
	Tallied bool `json:"tallied,omitempty"`
	// Order, under Distinct, covers all the arguments. Without it rows are taken as they come.
	Order Ordering `json:"order,omitzero"`
}

func (op *Aggregate) describe(n *Node, _ *catalog.Catalog) (settings, state string) {
	var parts []string
	if op.Phase != Whole {
		parts = append(parts, string(op.Phase))
	}
	if len(op.Key) > 0 {
		parts = append(parts, "by "+n.Inputs[0].names(op.Key))
	}
	for _, call := range op.Calls {
		if op.TakesRows() {
			parts = append(parts, call.format(n.Inputs[0]))
		}
	}
	if op.Closes {
		parts = append(parts, "on close")
	}
	if state = "a row for each group"; op.Phase == Partial {
		state = ""
	} else if slices.ContainsFunc(op.Calls, op.KeepsValues) {
		state += "; each group's distinct values, in order"
	}
	return strings.Join(parts, " "), state
}

// TakesRows reports whether the input is rows, and not states.
func (op *Aggregate) TakesRows() bool { return op.Phase == Whole || op.Phase == Partial }

// GivesResults reports whether the output is results, and not states.
func (op *Aggregate) GivesResults() bool { return op.Phase == Whole || op.Phase == Final }

// KeepsValues reports whether a call must remember every value of its group.
func (op *Aggregate) KeepsValues(call Call) bool {
	f, known := functions.LookupAggregate(call.Func)
	return call.Distinct || len(call.Order.Key) > 0 || known && f.Extreme != aggregate.NotExtreme && !op.AppendOnly
}

func (call Call) format(input *Node) string {
	name, _, _ := strings.Cut(call.Func, "(")
	args := input.names(call.Args)
	if len(call.Args) == 0 {
		args = "(*)"
	} else if call.Distinct {
		args = "(DISTINCT " + args[1:]
	}
	if len(call.Order.Key) > 0 {
		args += " ORDER BY " + input.names(call.Order.Key)
	}
	if call.Filter != nil {
		args += " FILTER " + input.names([]int{*call.Filter})
	}
	return name + args
}
