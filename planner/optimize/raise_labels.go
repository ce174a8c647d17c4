package optimize

import (
	"slices"
	"time"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
)

// raiseLabels moves HOP or SESSION up to the aggregate that groups by its windows, past what does not look at them.
// The two can then run as one, which adds up the rows first, and finds windows only for their sums.
func raiseLabels(q logical.Query, _ *time.Location) logical.Node {
	return logical.Transform(q.Root, func(n logical.Node) logical.Node {
		a, ok := n.(*logical.Aggregate)
		if !ok {
			return n
		}
		switch raised := raise(a.Input).(type) {
		case *logical.Hop:
			if raised.Grid.Overlap() > 1 {
				return &logical.Aggregate{Input: raised, Keys: a.Keys, Calls: a.Calls}
			}
		case *logical.Session:
			if mergesSessions(a, raised) {
				return &logical.SessionAggregate{Session: *raised, Calls: a.Calls}
			}
		}
		return n
	})
}

// mergesSessions reports whether each group is one session, and can be added to another when a row bridges them.
func mergesSessions(a *logical.Aggregate, s *logical.Session) bool {
	labels, allowed := logical.SetOf(s.Labels()), logical.SetOf(slices.Concat(s.Keys, s.Labels()))
	isSession := slices.ContainsFunc(a.Keys, labels.Has) && allowed.HasAll(logical.IDsOf(a.Keys)) &&
		logical.SetOf(a.Keys).HasAll(logical.IDsOf(s.Keys)) && !slices.ContainsFunc(s.Keys, logical.Column.NeedsElection)
	needsRows := func(c logical.Call) bool { return c.Distinct || c.Func.Gathers || len(c.Order) > 0 }
	return isSession && !slices.ContainsFunc(a.Calls, needsRows) && !logical.Reads(a, labels) &&
		isTimed(s.Input, s.Time) && logical.AppendOnly(s.Input)
}

// raise returns a node with all the columns of n and a Hop or Session on top, or nil.
func raise(n logical.Node) logical.Labeller {
	switch n := n.(type) {
	case *logical.Hop:
		return n
	case *logical.Session:
		return n
	case *logical.Filter:
		hop, ok := raise(n.Input).(*logical.Hop)
		if ok && !logical.Reads(n, logical.SetOf(hop.Labels())) && !logical.HasExpr(n, isVolatile) {
			return logical.WithInputs(hop, logical.Where(hop.Input, n.Conditions...)).(logical.Labeller)
		}
	case *logical.Project:
		if below := raise(n.Input); below != nil && !logical.HasExpr(n, isVolatile) {
			return raiseOver(n, below)
		}
	}
	return nil
}

func isVolatile(e *expr.Expr) bool { return e.Volatility() == kernel.Volatile }

func raiseOver(n *logical.Project, below logical.Labeller) logical.Labeller {
	labels, plain := logical.SetOf(below.Labels()), logical.PlainColumns(n.Exprs)
	lowered := &logical.Project{Input: below.Inputs()[0]}
	for i, e := range n.Exprs {
		if !labels[plain[i]] || slices.Index(plain, plain[i]) != i {
			lowered.Output, lowered.Exprs = append(lowered.Output, n.Output[i]), append(lowered.Exprs, e)
		}
	}
	if logical.Reads(lowered, labels) {
		return nil
	}
	rename := func(c logical.Column) logical.Column {
		if i := slices.Index(plain, c.ID); i >= 0 {
			return n.Output[i]
		}
		if !labels.Has(c) && logical.IndexOf(lowered.Output, c.ID) < 0 {
			lowered.Output, lowered.Exprs = append(lowered.Output, c), append(lowered.Exprs, c.Ref())
		}
		return c
	}
	if hop, ok := below.(*logical.Hop); ok {
		return &logical.Hop{
			Input: lowered,
			Time:  rename(hop.Time),
			Grid:  hop.Grid,
			Start: rename(hop.Start),
			End:   rename(hop.End),
		}
	}
	s := below.(*logical.Session)
	raised := &logical.Session{
		Input: lowered,
		Time:  rename(s.Time),
		Gap:   s.Gap,
		Start: rename(s.Start),
		End:   rename(s.End),
	}
	for _, key := range s.Keys {
		raised.Keys = append(raised.Keys, rename(key))
	}
	return raised
}
