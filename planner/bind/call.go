package bind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/functions/sequence"
	"github.com/millrace-db/millrace/sql/functions/system"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

func (s *site) functionCall(call *pg.FuncCall) (*expr.Expr, error) {
	if e, err := s.definedCall(call); e != nil || err != nil {
		return e, err
	}
	name, err := functionName(call)
	if err != nil {
		return nil, err
	}
	switch {
	case call.FuncVariadic:
		return nil, pgerr.Unsupported("VARIADIC")
	case call.AggWithinGroup && isWindowFunction(name):
		return nil, pgerr.Unsupported("%s WITHIN GROUP", name)
	case call.Over != nil || isWindowFunction(name):
		return s.windowCall(name, call, nil)
	case functions.IsAggregate(name):
		return s.aggregateCall(name, call, nil)
	case onlyForAggregates(call):
		return nil, notAggregate(name)
	case functions.IsSet(name):
		return s.setCall(name, call)
	}
	written, err := positional(name, call)
	if err != nil {
		return nil, err
	}
	args, err := s.exprs(withoutRegclass(name, written))
	if err != nil {
		return nil, err
	}
	e, err := s.function(name, args...)
	if len(args) != 1 || !pgerr.Is(err, pgerr.UndefinedFunction) {
		return e, err
	}
	if t, unknown := s.declaredType(&pg.TypeName{Names: call.Funcname}); unknown == nil {
		return s.coerce(args[0], t, kernel.Explicit)
	}
	return e, err
}

func functionName(call *pg.FuncCall) (string, error) {
	if isOwnFunction(call) {
		return words(call.Funcname)[1], nil
	}
	return builtinName(call.Funcname, call.Location)
}

// isOwnFunction reports whether a call names, with its schema, one of the built-in functions outside pg_catalog.
func isOwnFunction(call *pg.FuncCall) bool {
	parts := words(call.Funcname)
	return len(parts) == 2 && (parts[0] == system.Schema && system.IsInSchema(parts[1]) ||
		parts[0] == "information_schema" && strings.HasPrefix(parts[1], "_pg_"))
}

// positional puts the arguments that a call of a built-in function gives by name in their places.
func positional(name string, call *pg.FuncCall) ([]*pg.Node, error) {
	first := slices.IndexFunc(call.Args, func(arg *pg.Node) bool { return arg.GetNamedArgExpr() != nil })
	if first < 0 {
		return call.Args, nil
	}
	parameters := functions.NamedParameters(name)
	args := append(slices.Clone(call.Args[:first]), make([]*pg.Node, max(len(parameters)-first, 0))...)
	for _, arg := range call.Args[first:] {
		named := arg.GetNamedArgExpr()
		if named == nil {
			return nil, pgerr.New(pgerr.SyntaxError, "positional argument cannot follow named argument").At(locationOf(arg))
		}
		i := slices.IndexFunc(parameters, func(p kernel.Parameter) bool { return p.Name == named.Name })
		if i < 0 || args[i] != nil {
			return nil, pgerr.New(pgerr.UndefinedFunction, "function %s has no free parameter named %q", name, named.Name).
				At(named.Location)
		}
		args[i] = named.Arg
	}
	for i, parameter := range parameters {
		args[i] = cmp.Or(args[i], pg.MakeAConstStrNode(parameter.Default, call.Location))
	}
	return args, nil
}

func (b *Binder) function(name string, args ...*expr.Expr) (*expr.Expr, error) {
	if name == "pg_typeof" && len(args) == 1 {
		return b.typeOf(args[0]), nil
	}
	isView := func(o *catalog.Object) bool { return o.Kind == catalog.PlainView }
	if b.standing != "" || slices.ContainsFunc(b.inlining.open, isView) {
		if hint := whyNotInView(name); hint != "" {
			return nil, pgerr.Unsupported("%s() in a %s", name, cmp.Or(b.standing, catalog.PlainView)).Hintf("%s", hint)
		}
	}
	if sequence.TakesSequence(name) {
		var err error
		if args, err = b.identifySequence(args); err != nil {
			return nil, err
		}
	}
	f, err := functions.ResolveFunc(name, kindsOf(args))
	if err != nil {
		return nil, err
	}
	if f.Name == "proctime" {
		return b.proctime(f)
	}
	return b.apply(f, args)
}

// whyNotInView returns a hint if only a session's own statement can call a function.
func whyNotInView(name string) string {
	switch {
	case system.IsInSchema(name):
		return "Call it in a SELECT of its own."
	case sequence.UsesSequence(name):
		return "Store its value with the row, as a table's DEFAULT does."
	}
	return ""
}

func (b *Binder) operator(symbol string, args ...*expr.Expr) (*expr.Expr, error) {
	f, err := functions.ResolveOperator(symbol, kindsOf(args))
	if err != nil {
		return nil, err
	}
	return b.apply(f, args)
}

func (b *Binder) apply(f *functions.Resolved, args []*expr.Expr) (*expr.Expr, error) {
	if err := b.checkVolatility(f); err != nil {
		return nil, err
	}
	result := resultType(f.Result, args)
	args, err := b.arguments(args, f.ArgKind)
	return expr.Apply(f, args...).As(result), err
}

// valueFunctions says what each function that is written without parentheses calls, and what it then casts to.
var valueFunctions = map[pg.SQLValueFunctionOp]struct {
	name, calls string
	kind        types.Kind
}{
	pg.SQLValueFunctionOp_SVFOP_CURRENT_DATE:        {"current_date", "now", types.DateKind},
	pg.SQLValueFunctionOp_SVFOP_CURRENT_TIMESTAMP:   {"current_timestamp", "now", types.TimestamptzKind},
	pg.SQLValueFunctionOp_SVFOP_CURRENT_TIMESTAMP_N: {"current_timestamp", "now", types.TimestamptzKind},
	pg.SQLValueFunctionOp_SVFOP_LOCALTIMESTAMP:      {"localtimestamp", "now", types.TimestampKind},
	pg.SQLValueFunctionOp_SVFOP_LOCALTIMESTAMP_N:    {"localtimestamp", "now", types.TimestampKind},
	pg.SQLValueFunctionOp_SVFOP_LOCALTIME:           {"localtime", "now", types.TimeKind},
	pg.SQLValueFunctionOp_SVFOP_LOCALTIME_N:         {"localtime", "now", types.TimeKind},
	pg.SQLValueFunctionOp_SVFOP_CURRENT_TIME:        {"current_time", "now", types.TimetzKind},
	pg.SQLValueFunctionOp_SVFOP_CURRENT_TIME_N:      {"current_time", "now", types.TimetzKind},
	pg.SQLValueFunctionOp_SVFOP_CURRENT_ROLE:        {"current_role", "current_user", types.NameKind},
	pg.SQLValueFunctionOp_SVFOP_CURRENT_USER:        {"current_user", "current_user", types.NameKind},
	pg.SQLValueFunctionOp_SVFOP_USER:                {"user", "current_user", types.NameKind},
	pg.SQLValueFunctionOp_SVFOP_SESSION_USER:        {"session_user", "session_user", types.NameKind},
	pg.SQLValueFunctionOp_SVFOP_CURRENT_CATALOG:     {"current_catalog", "current_database", types.NameKind},
	pg.SQLValueFunctionOp_SVFOP_CURRENT_SCHEMA:      {"current_schema", "current_schema", types.NameKind},
}

func (s *site) valueFunction(f *pg.SQLValueFunction) (*expr.Expr, error) {
	meaning := valueFunctions[f.Op]
	to := meaning.kind.Type()
	e, err := s.function(meaning.calls)
	if err == nil && f.Typmod >= 0 {
		to, err = meaning.kind.WithModifiers([]int32{f.Typmod})
	}
	if err != nil {
		return nil, err
	}
	return s.coerce(e, to, kernel.Explicit)
}
