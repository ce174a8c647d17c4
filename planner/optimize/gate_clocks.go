package optimize

import (
	"slices"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// gateClocks takes now() out of a standing query. Each comparison of a row's time with a time that moves with the
// clock becomes a gate, which changes what it shows of a row at the very moment that the comparison flips.
func gateClocks(q logical.Query, _ *time.Location) logical.Node {
	return logical.Transform(q.Root, func(n logical.Node) logical.Node {
		if !q.Standing || !logical.HasExpr(n, readsClock) {
			return n
		}
		n = n.Rebuild(n.Inputs(), plainComparisons)
		if filter, ok := n.(*logical.Filter); ok {
			n = gateConditions(filter, q.IDs)
		}
		return flagComparisons(n, q.IDs)
	})
}

func readsClock(e *expr.Expr) bool { return e.Contains(logical.IsClock) }

// gateConditions turns whole conditions into gates that leave rows out, and so hold nothing that has expired.
func gateConditions(n *logical.Filter, ids *logical.IDs) logical.Node {
	timed, plain := split(conjuncts(n.Conditions), readsClock)
	gated, rest := logical.Where(n.Input, plain...), []*expr.Expr(nil)
	for _, c := range timed {
		crossings := crossingsOf(c)
		// A time that can fail must not overtake a condition that stays, which may be its guard.
		if c.Op != expr.Lenient && (crossings == nil || rest != nil && crossings[0].time.CanFail()) {
			rest = append(rest, c)
			continue
		}
		for _, x := range crossings {
			mode := logical.Expire
			if x.wantsPassed {
				mode = logical.Release
			}
			gated = x.gate(gated, mode, ids)
		}
	}
	return logical.Where(gated, rest...)
}

// flagComparisons has gates below a node answer the comparisons within its expressions.
func flagComparisons(n logical.Node, ids *logical.IDs) logical.Node {
	inputs := slices.Clone(n.Inputs())
	flag := func(c *expr.Expr) *expr.Expr {
		crossings := crossingsOf(c)
		side := slices.IndexFunc(inputs, func(in logical.Node) bool { return logical.SetOf(in.Columns()).Covers(c) })
		if crossings == nil || side < 0 {
			return nil
		}
		time, tests := crossings[0].time, make([]*expr.Expr, len(crossings))
		for i, x := range crossings {
			x.time = nullOnFailure(time)
			gate := x.gate(inputs[side], logical.Flag, ids)
			if inputs[side], tests[i] = gate, gate.Passed.Ref(); !x.wantsPassed {
				tests[i] = expr.Test(expr.Not, tests[i])
			}
		}
		test := simplifyConnective(expr.Test(expr.And, tests...))
		if !time.CanFail() {
			return test
		}
		// The gate sees every row. The failure is raised here, for those that reach the comparison.
		raise := expr.Choose(c.Type, expr.Test(expr.IsNull, time), expr.Null(c.Type), expr.Null(c.Type))
		return &expr.Expr{Op: expr.Coalesce, Type: c.Type, Args: []*expr.Expr{test, raise}}
	}
	n = n.Rebuild(n.Inputs(), func(e *expr.Expr) *expr.Expr { return e.Replace(flag) })
	return logical.WithInputs(n, inputs...)
}

func nullOnFailure(e *expr.Expr) *expr.Expr {
	if !e.CanFail() {
		return e
	}
	return expr.Choose(e.Type, expr.Test(expr.Lenient, expr.Test(expr.IsNull, e)), expr.Null(e.Type), e)
}

// crossing is a comparison that flips once, when the bound passes the time.
type crossing struct {
	time, bound            *expr.Expr
	inclusive, wantsPassed bool
}

// crossingsOf returns the crossings that all hold exactly when c does, or nil.
func crossingsOf(c *expr.Expr) []crossing {
	time, operator, moving := logical.Compared(c, func(e *expr.Expr) bool { return !readsClock(e) })
	if operator == "" || readsClock(time) || time.Volatility() == kernel.Volatile {
		return nil
	}
	bound := boundOf(moving)
	switch {
	case bound == nil:
		return nil
	case operator == "=":
		return []crossing{{time, bound, false, false}, {time, bound, true, true}}
	}
	return []crossing{{time, bound, operator == "<=" || operator == ">", operator[0] == '<'}}
}

// boundOf returns e over the wall clock, if it moves forward with now() and reads nothing else.
func boundOf(e *expr.Expr) *expr.Expr {
	if logical.IsClock(e) {
		return expr.Ref(int(catalog.WallClock), e.Type)
	}
	if m, ok := logical.MappingOf(e); ok {
		if inner := boundOf(m.Time()); inner != nil {
			return m.Apply(inner)
		}
	}
	return nil
}

func (x crossing) gate(input logical.Node, mode logical.GateMode, ids *logical.IDs) *logical.Gate {
	extended := logical.Extend(input, ids)
	gate := &logical.Gate{Time: extended.Column("time", x.time), Mode: mode, Bound: x.bound, Inclusive: x.inclusive}
	gate.Input, gate.Passed = extended.Node(), ids.New("passed", types.Bool.Type())
	return gate
}
