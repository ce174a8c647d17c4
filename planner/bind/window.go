package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/sql/window"
)

// windows collects the window function calls of one SELECT. Each stands as its output column.
type windows struct {
	// definitions is the WINDOW clause.
	definitions []*pg.Node
	calls       []*windowed
}

// windowed is a call with its window.
type windowed struct {
	logical.WindowCall
	over
}

// windowFunction is the signature of a function that only a window can call.
type windowFunction struct {
	// params has kernel.Any for the arguments whose type is the result's. The first required of them must be given.
	params   []types.Kind
	required int
	result   types.Kind
	framed   bool
}

var windowFunctions = map[string]windowFunction{
	window.RowNumber:   {result: types.Int8},
	window.Rank:        {result: types.Int8},
	window.DenseRank:   {result: types.Int8},
	window.PercentRank: {result: types.Float8},
	window.CumeDist:    {result: types.Float8},
	window.Ntile:       {params: []types.Kind{types.Int4}, required: 1, result: types.Int4},
	window.Lag:         {params: []types.Kind{kernel.Any, types.Int4, kernel.Any}, required: 1, result: kernel.Any},
	window.Lead:        {params: []types.Kind{kernel.Any, types.Int4, kernel.Any}, required: 1, result: kernel.Any},
	window.FirstValue:  {params: []types.Kind{kernel.Any}, required: 1, result: kernel.Any, framed: true},
	window.LastValue:   {params: []types.Kind{kernel.Any}, required: 1, result: kernel.Any, framed: true},
	window.NthValue:    {params: []types.Kind{kernel.Any, types.Int4}, required: 2, result: kernel.Any, framed: true},
}

func isWindowFunction(name string) bool { return windowFunctions[name].result != types.Unknown }

const windowArgument = "a window function's argument"

// windowCall binds a call of f or, if that is nil, of a built-in.
func (s *site) windowCall(name string, call *pg.FuncCall, f *functions.ResolvedAggregate) (*expr.Expr, error) {
	if err := s.checkWindowCall(name, call); err != nil {
		return nil, err
	}
	args, err := s.withinWindow(windowArgument).exprs(call.Args)
	if err != nil {
		return nil, err
	}
	bound := &windowed{}
	if isWindowFunction(name) {
		bound.WindowCall, err = s.windowFunctionCall(name, args)
	} else {
		bound.WindowCall, err = s.windowAggregateCall(name, f, args, call)
	}
	if err != nil {
		return nil, err
	}
	var frame *window.Frame
	if bound.over, frame, err = s.over(call.Over); err != nil {
		return nil, err
	}
	if bound.Aggregate != nil || windowFunctions[name].framed {
		bound.Frame = frame
	}
	if i := slices.IndexFunc(s.windows.calls, bound.equal); i >= 0 {
		return s.windows.calls[i].Output.Ref(), nil
	}
	if len(s.windows.calls) == maxTargets {
		return nil, errTooManyWindows
	}
	s.windows.calls = append(s.windows.calls, bound)
	return bound.Output.Ref(), nil
}

// withinWindow returns the site of a part of a window call, which may hold aggregates if the call's own clause may.
func (s *site) withinWindow(clause string) *site {
	inner := s.in(s.scope, clause)
	inner.grouping = s.grouping
	return inner
}

func (s *site) checkWindowCall(name string, call *pg.FuncCall) error {
	missing := func(format string, args ...any) error { return pgerr.New(pgerr.FeatureNotSupported, format, args...) }
	switch {
	case call.AggWithinGroup && call.Over == nil:
		return pgerr.Unsupported("%s() WITHIN GROUP", name)
	case call.AggWithinGroup:
		return missing("OVER is not supported for ordered-set aggregate %s", name)
	case call.Over == nil:
		return pgerr.New(pgerr.WrongObjectType, "window function %s requires an OVER clause", name)
	case len(call.Args) == 0 && !call.AggStar && functions.IsAggregate(name):
		return pgerr.New(pgerr.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function", name)
	case call.AggDistinct:
		return missing("DISTINCT is not implemented for window functions")
	case len(call.AggOrder) > 0:
		return missing("aggregate ORDER BY is not implemented for window functions")
	case call.AggFilter != nil && isWindowFunction(name):
		return missing("FILTER is not implemented for non-aggregate window functions")
	case s.clause == windowArgument:
		return pgerr.New(pgerr.WindowingError, "window function calls cannot be nested")
	case s.clause == aggregateArgument:
		return pgerr.New(pgerr.GroupingError, "aggregate function calls cannot contain window function calls")
	case s.windows == nil:
		return pgerr.New(pgerr.WindowingError, "window functions are not allowed in %s", s.clause)
	}
	return nil
}

func (s *site) windowFunctionCall(name string, args []*expr.Expr) (call logical.WindowCall, err error) {
	f := windowFunctions[name]
	result, ok := f.resolve(args)
	if !ok {
		names := make([]string, len(args))
		for i, arg := range args {
			names[i] = arg.Type.Kind.String()
		}
		written := strings.Join(names, ", ")
		return call, pgerr.New(pgerr.UndefinedFunction, "function %s(%s) does not exist", name, written).
			Hintf("No function matches the given name and argument types. You might need to add explicit type casts.")
	}
	output := result.Type()
	if f.result == kernel.Any {
		output.Fields = args[0].Type.Fields
	}
	call = logical.WindowCall{Output: s.ids.New(name, output), Name: name}
	call.Args, err = s.arguments(args, func(i int) types.Kind {
		if f.params[i] == kernel.Any {
			return result
		}
		return f.params[i]
	})
	if len(call.Args) > 1 && isFixed(call.Args[1]) {
		call.Offset, call.Args = call.Args[1], slices.Concat(call.Args[:1], call.Args[2:])
	}
	return call, err
}

// resolve returns the kind of the result, and whether the function takes such arguments.
func (f windowFunction) resolve(args []*expr.Expr) (result types.Kind, ok bool) {
	if len(args) < f.required || len(args) > len(f.params) {
		return result, false
	}
	var values []types.Kind
	for i, kind := range kindsOf(args) {
		if f.params[i] == kernel.Any {
			values = append(values, kind)
		} else if !convertsImplicitly(kind, f.params[i]) {
			return result, false
		}
	}
	if f.result != kernel.Any {
		return f.result, true
	}
	result, err := functions.CommonKind("", values)
	return result, err == nil
}

func convertsImplicitly(from, to types.Kind) bool {
	return from == to || from == types.Unknown || canCast(from, to, kernel.Implicit)
}

// isFixed reports whether an expression can be evaluated once, before there are any rows.
func isFixed(e *expr.Expr) bool {
	return !e.ReadsRow() && !e.HasSubquery() && e.Volatility() != kernel.Volatile
}

func (s *site) windowAggregateCall(
	name string, f *functions.ResolvedAggregate, args []*expr.Expr, call *pg.FuncCall,
) (logical.WindowCall, error) {
	if f == nil && !functions.IsAggregate(name) {
		_, err := functions.ResolveFunc(name, kindsOf(args))
		if err == nil || functions.IsSet(name) {
			err = pgerr.New(pgerr.WrongObjectType,
				"OVER specified, but %s is not a window function nor an aggregate function", name)
		}
		return logical.WindowCall{}, err
	}
	a, err := s.resolveAggregate(name, f, args, nil, false)
	if err != nil {
		return logical.WindowCall{}, err
	}
	bound := logical.WindowCall{
		Output:    s.ids.New(name, resultType(a.Func.Result, a.Args)),
		Name:      name,
		Aggregate: a.Func,
		Args:      a.Args,
	}
	if call.AggFilter != nil {
		bound.Filter, err = s.in(s.scope, "FILTER").condition(call.AggFilter, "FILTER")
	}
	return bound, err
}

func (w *windowed) equal(other *windowed) bool {
	return w.Name == other.Name && w.Aggregate == other.Aggregate && w.over.equal(other.over) &&
		w.Frame.Equal(other.Frame) && slices.EqualFunc(w.Args, other.Args, (*expr.Expr).Equal) &&
		w.Offset.Equal(other.Offset) && w.Filter.Equal(other.Filter)
}

// exprs returns the expressions that the calls and their windows read, for grouping to rewrite.
func (w *windows) exprs() (all []**expr.Expr) {
	for _, call := range w.calls {
		all = slices.Concat(all, pointersTo(call.Args), valuesOf(call.partition, [][]orderItem{call.order}))
		if call.Filter != nil {
			all = append(all, &call.Filter)
		}
	}
	return all
}

// isCall reports whether e is the result of a call.
func (w *windows) isCall(e *expr.Expr) bool {
	return e.Op == expr.Column && slices.ContainsFunc(w.calls, func(c *windowed) bool { return c.Output.ID == e.Index })
}

// applyWindows adds the results of the calls to the rows, which have been grouped if they are to be. Calls with the
// same partition and order share a node.
func (s *site) applyWindows(input logical.Node) (logical.Node, error) {
	if err := s.checkWindowClause(); err != nil {
		return nil, err
	}
	for rest := slices.Clone(s.windows.calls); len(rest) > 0; {
		first, keys, node := rest[0].over, logical.Extend(input, s.ids), &logical.Window{}
		for _, t := range first.partition {
			node.Partition = append(node.Partition, keys.Column(t.name, t.value))
		}
		for _, item := range first.order {
			column := keys.Column(item.name, item.value)
			node.Order = append(node.Order, logical.SortKey{Column: column, Order: item.Order})
		}
		for _, call := range rest {
			if first.equal(call.over) {
				node.Calls = append(node.Calls, call.WindowCall)
			}
		}
		rest = slices.DeleteFunc(rest, func(call *windowed) bool { return first.equal(call.over) })
		node.Input, input = keys.Node(), node
		if err := s.used.carry(len(node.Columns())); err != nil {
			return nil, err
		}
	}
	return input, nil
}
