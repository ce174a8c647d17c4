package bind

import (
	"cmp"
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// sets collects the set-returning calls of one select list. Each stands as its output column.
type sets struct {
	// pending lists the calls that have not been applied, each after those in its arguments.
	pending []logical.SetCall
}

func (b *Binder) resolveSet(name string, args []*expr.Expr) (logical.SetCall, error) {
	f, err := functions.ResolveSet(name, kindsOf(args))
	if err != nil {
		return logical.SetCall{}, err
	}
	call := logical.SetCall{Func: f}
	for _, c := range f.Columns {
		call.Output = append(call.Output, b.ids.New(cmp.Or(c.Name, name), resultType(c.Type.Kind, args)))
	}
	call.Args, err = b.arguments(args, func(i int) types.Kind { return f.Args[i] })
	return call, err
}

// withoutSets returns the site inside a conditional, which could not keep a set from expanding its row.
func (s site) withoutSets(conditional string) *site {
	s.conditional = conditional
	return &s
}

func (s *site) setCall(name string, written *pg.FuncCall) (*expr.Expr, error) {
	if s.sets == nil || s.conditional != "" {
		return nil, pgerr.New(pgerr.FeatureNotSupported,
			"set-returning functions are not allowed in %s", cmp.Or(s.conditional, s.clause))
	}
	args, err := s.exprs(written.Args)
	if err != nil {
		return nil, err
	}
	call, err := s.resolveSet(name, args)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(s.sets.pending, func(earlier logical.SetCall) bool {
		return earlier.Func.Signature == call.Func.Signature && slices.EqualFunc(earlier.Args, call.Args, (*expr.Expr).Equal)
	}); i >= 0 {
		call = s.sets.pending[i]
	} else {
		s.sets.pending = append(s.sets.pending, call)
	}
	if len(call.Output) > 1 {
		return s.wholeRow(table{name: name, columns: call.Output})
	}
	return call.Output[0].Ref(), nil
}

func (ss *sets) exprs() (args []**expr.Expr) {
	for _, call := range ss.pending {
		args = append(args, pointersTo(call.Args)...)
	}
	return args
}

// readBy returns a test for the calls whose results the targets read.
func readBy(targets []target) func(logical.SetCall) bool {
	read := logical.ColumnSet{}
	for _, t := range targets {
		read.AddRead(t.value)
	}
	return func(call logical.SetCall) bool { return slices.ContainsFunc(call.Output, read.Has) }
}

// apply expands the input by the chosen calls and those in their arguments. Calls that are nested equally
// deep run in step.
func (ss *sets) apply(input logical.Node, chosen func(logical.SetCall) bool) logical.Node {
	var due []logical.SetCall
	read := logical.ColumnSet{}
	for i, call := range slices.Backward(ss.pending) {
		if chosen(call) || slices.ContainsFunc(call.Output, read.Has) {
			for _, arg := range call.Args {
				read.AddRead(arg)
			}
			due, ss.pending = slices.Insert(due, 0, call), slices.Delete(ss.pending, i, i+1)
		}
	}
	for len(due) > 0 {
		level, later, unready := &logical.Expand{Input: input}, []logical.SetCall{}, logical.ColumnSet{}
		for _, call := range due {
			waits := slices.ContainsFunc(call.Args, func(arg *expr.Expr) bool {
				return arg.Contains(func(e *expr.Expr) bool { return e.Op == expr.Column && unready[e.Index] })
			})
			if maps.Copy(unready, logical.SetOf(call.Output)); waits {
				later = append(later, call)
			} else {
				level.Calls = append(level.Calls, call)
			}
		}
		input, due = level, later
	}
	return input
}
