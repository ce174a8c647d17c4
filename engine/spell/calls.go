package spell

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func isBuiltIn(name string) bool {
	return functions.IsAggregate(name) || functions.IsSet(name) ||
		slices.ContainsFunc(functions.All(), func(f kernel.Func) bool { return f.Name == name })
}

// windowLabels has the columns that each function adds which puts a relation's rows into windows.
var windowLabels = map[string][]string{
	"tumble": {"window_start", "window_end"}, "hop": {"window_start", "window_end"},
	"session": {"window_start", "window_end"}, "count_window": {"window_number"},
}

// windowed returns the innermost of some nested calls that make windows, or nil if a call is of another function.
func (r *revision) windowed(call *pg.FuncCall) *pg.FuncCall {
	if len(call.GetFuncname()) != 1 || windowLabels[lastWord(call.Funcname)] == nil || len(call.Args) == 0 ||
		r.callees(call) != nil {
		return nil
	}
	if inner := r.windowed(call.Args[0].GetFuncCall()); inner != nil {
		return inner
	}
	return call
}

// callees returns the users' functions that a call can be of, going by all but the types of its arguments.
func (r *revision) callees(call *pg.FuncCall) (found []*catalog.Object) {
	aggregates := call.Over != nil || call.AggStar || call.AggDistinct || call.AggFilter != nil || call.AggOrder != nil
	for _, use := range r.used(bind.DottedName(call.Funcname, call.Location), catalog.Function) {
		if f := r.Catalog.Object(use.ID); takes(f, len(call.Args)) && (!aggregates || f.Routine.IsAggregate()) {
			found = append(found, f)
		}
	}
	return found
}

func takes(f *catalog.Object, count int) bool {
	arguments := f.Routine.Arguments
	return count == len(arguments) || count < len(arguments) && arguments[count].Optional
}

// hasRival reports whether a name finds a function today that a call did not pass over when it was written.
func (r *revision) hasRival(call *pg.FuncCall, schemas []*catalog.Object, name string) bool {
	written, searched := bind.DottedName(call.Funcname, -1), r.definition.Path
	if written.Schemaname != "" {
		searched = []string{written.Schemaname}
	}
	for _, schema := range schemas {
		for _, f := range r.Catalog.Functions(schema.ID, name) {
			wasThere := f.ID < r.definition.ID && slices.Contains(searched, schema.Name) && firstName(f) == written.Relname
			if takes(f, len(call.Args)) && !wasThere && !r.definition.Mentions(f.ID) && f.ID != r.definition.ID {
				return true
			}
		}
	}
	return false
}

// firstName returns the name that a function was created with.
func firstName(f *catalog.Object) string {
	stmt, err := parse(f)
	if err != nil {
		return ""
	}
	return lastWord(stmt.(*pg.CreateFunctionStmt).Funcname)
}

func (r *revision) path() []*catalog.Object {
	return r.schemas(r.Catalog.Object(r.definition.Parent).Parent)
}

func (r *revision) reviseCall(call *pg.FuncCall) {
	name, callees := bind.DottedName(call.Funcname, call.Location), r.callees(call)
	if callees == nil {
		switch casts := r.used(name, catalog.Type); {
		case len(casts) > 0 && !isBuiltIn(name.Relname):
			r.rename(call, name, r.Catalog.Object(casts[0].ID))
		case name.Schemaname == "" && r.hasRival(call, r.path(), name.Relname) && isBuiltIn(name.Relname):
			r.Insert(call.Location, "pg_catalog.")
		}
		return
	}
	if !slices.ContainsFunc(callees, func(f *catalog.Object) bool { return !r.stands(name, f) }) {
		return
	}
	isElsewhere := func(f *catalog.Object) bool { return f.Name != callees[0].Name || f.Parent != callees[0].Parent }
	isAlike := func(other *pg.FuncCall) bool { return other != call && slices.Contains(r.callees(other), callees[0]) }
	if slices.ContainsFunc(callees, isElsewhere) ||
		name.Schemaname == "" && isBuiltIn(name.Relname) && slices.ContainsFunc(r.calls, isAlike) {
		r.err = pgerr.Unsupported("printing %s, whose calls of %s are of overloads that no one name finds now,", r.definition,
			name.Relname).Hintf("Set search_path as it was, or give the overloads one name and schema again.")
		return
	}
	r.rename(call, name, callees[0])
}

// pinArguments casts the arguments of a call that a newer overload could take away.
func (r *revision) pinArguments(call *pg.FuncCall) {
	callees := r.callees(call)
	if len(callees) != 1 || isBuiltIn(lastWord(call.Funcname)) {
		return
	}
	f := callees[0]
	if !r.hasRival(call, append(r.path(), r.Catalog.Object(f.Parent)), f.Name) {
		return
	}
	spans, _ := r.List(call.Location)
	if call.AggDistinct {
		spans[0].Start = r.Rest(r.After(spans[0].Start, "DISTINCT")).Start
	}
	if last := len(call.Args) - 1; call.AggOrder != nil {
		spans[last] = r.Until(spans[last].Start, "ORDER BY")
	}
	for i, arg := range call.Args {
		span, argument := spans[i], f.Routine.Arguments[i]
		if named := arg.GetNamedArgExpr(); named != nil {
			place := slices.IndexFunc(f.Routine.Arguments, func(a catalog.Argument) bool { return a.Name == named.Name })
			span.Start, argument, arg = r.Rest(r.After(span.Start, "=>", ":=")).Start, f.Routine.Arguments[place], named.Arg
		}
		if cast := arg.GetTypeCast(); cast == nil || !r.isKind(cast.TypeName, argument) {
			r.Insert(span.Start, "CAST(")
			r.Insert(span.End, " AS "+r.Type(argument.Kind.Type())+")")
		}
	}
}

func (r *revision) isKind(written *pg.TypeName, argument catalog.Argument) bool {
	element, isArray := argument.Kind.Element()
	if uses := r.used(bind.DottedName(written.Names, -1), catalog.Type); len(uses) > 0 {
		return element.IsDefined() && element.TypeID() == uses[0].ID
	}
	return lastWord(written.Names) == element.Name() && isArray == (written.ArrayBounds != nil)
}
