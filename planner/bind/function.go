package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// maxArguments is PostgreSQL's limit.
const maxArguments = 100

func invalidFunction(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.InvalidFunctionDefinition, format, args...)
}

// FunctionHead gives a function the arguments and result that CREATE FUNCTION declares.
func (b *Binder) FunctionHead(stmt *pg.CreateFunctionStmt, f *catalog.Object) error {
	if stmt.IsProcedure {
		return pgerr.Unsupported("CREATE PROCEDURE")
	}
	f.Routine = &catalog.Routine{Set: stmt.ReturnType.GetSetof()}
	if err := functionOptions(stmt, f.Routine); err != nil {
		return err
	}
	for _, n := range stmt.Parameters {
		if err := b.addParameter(f, n.GetFunctionParameter()); err != nil {
			return err
		}
	}
	switch {
	case stmt.ReturnType == nil:
		return invalidFunction("function result type must be specified")
	case len(f.Columns) == 0:
		kind, err := b.declaredKind(stmt.ReturnType)
		if err != nil {
			return err
		}
		f.Columns = []catalog.Column{{Column: types.Column{Type: kind.Type()}}}
	}
	if parser.IsExternal(stmt) {
		return externalHead(stmt, f)
	}
	return refuseOptions(stmt, "sql", parser.Base64Option, parser.LinkOption, parser.AggregateOption)
}

func functionOptions(stmt *pg.CreateFunctionStmt, routine *catalog.Routine) error {
	for _, n := range stmt.Options {
		option := n.GetDefElem()
		if optionNamed(stmt, option.Defname) != option {
			return pgerr.New(pgerr.SyntaxError, "conflicting or redundant options").At(option.Location)
		}
		switch option.Defname {
		case "language":
			if language := option.Arg.GetString_().GetSval(); language != "sql" && !parser.IsExternal(stmt) {
				return pgerr.Unsupported("the language %q", language).At(option.Location).
					Hintf("Write the function in LANGUAGE sql or wasm.")
			}
		case "strict":
			routine.Strict = option.Arg.GetBoolean().GetBoolval()
		case "security":
			routine.Definer = option.Arg.GetBoolean().GetBoolval()
		case "as", "volatility", "parallel", "cost", "rows", "leakproof":
			// The planner sees the body itself.
		case parser.AggregateOption, parser.EntryOption, parser.Base64Option, parser.LinkOption, parser.WithOption:
			// These are read once the types are known.
		default:
			return pgerr.Unsupported("a function with %s", strings.ToUpper(option.Defname)).At(option.Location)
		}
	}
	if stmt.SqlBody == nil && optionNamed(stmt, "language") == nil {
		return invalidFunction("no language specified")
	}
	return nil
}

func optionNamed(stmt *pg.CreateFunctionStmt, name string) *pg.DefElem {
	for _, n := range stmt.Options {
		if option := n.GetDefElem(); option.Defname == name {
			return option
		}
	}
	return nil
}

func (b *Binder) addParameter(f *catalog.Object, p *pg.FunctionParameter) error {
	kind, err := b.declaredKind(p.ArgType)
	if err != nil {
		return err
	}
	earlier, isColumn := f.Routine.Arguments, p.Mode == pg.FunctionParameterMode_FUNC_PARAM_TABLE
	switch {
	case isColumn && slices.Contains(f.ColumnNames(), p.Name), !isColumn && argumentNamed(f, p.Name) >= 0:
		return invalidFunction("parameter name %q used more than once", p.Name)
	case isColumn:
		return addColumn(f, catalog.Column{Column: types.Column{Name: p.Name, Type: kind.Type()}})
	case p.Mode != pg.FunctionParameterMode_FUNC_PARAM_IN && p.Mode != pg.FunctionParameterMode_FUNC_PARAM_DEFAULT:
		return pgerr.Unsupported("an OUT, INOUT or VARIADIC parameter").At(p.ArgType.Location).
			Hintf("Return several values with RETURNS TABLE, and take several as an array.")
	case len(earlier) == maxArguments:
		return pgerr.New(pgerr.TooManyArguments, "functions cannot have more than %d arguments", maxArguments)
	case p.Defexpr == nil && len(earlier) > 0 && earlier[len(earlier)-1].Optional:
		return invalidFunction("input parameters after one with a default value must also have defaults")
	}
	f.Routine.Arguments = append(earlier, catalog.Argument{Name: p.Name, Kind: kind, Optional: p.Defexpr != nil})
	return nil
}

func argumentNamed(f *catalog.Object, name string) int {
	return slices.IndexFunc(f.Routine.Arguments, func(a catalog.Argument) bool { return name != "" && a.Name == name })
}

// declaredKind returns the type of an argument or result, whose modifier PostgreSQL disregards.
func (b *Binder) declaredKind(n *pg.TypeName) (types.Kind, error) {
	name := words(n.Names)[len(n.Names)-1]
	if slices.Contains(pseudoTypes, name) {
		return types.Unknown, pgerr.Unsupported("a function that takes or returns %s", name).At(n.Location)
	}
	t, err := b.declaredType(&pg.TypeName{
		Names: n.Names, ArrayBounds: n.ArrayBounds, PctType: n.PctType, Location: n.Location,
	})
	return t.Kind, err
}

var pseudoTypes = []string{
	"anyarray", "anycompatible", "anycompatiblearray", "anyelement", "anyenum", "anynonarray", "record", "trigger",
	"unknown", "void",
}

// Signature returns the argument types that DROP FUNCTION gives.
func (b *Binder) Signature(argumentTypes []*pg.Node) (*catalog.Routine, error) {
	var routine catalog.Routine
	for _, n := range argumentTypes {
		kind, err := b.declaredKind(n.GetTypeName())
		if err != nil {
			return nil, err
		}
		routine.Arguments = append(routine.Arguments, catalog.Argument{Kind: kind})
	}
	return &routine, nil
}

// FunctionBody checks the defaults and body of a function that has its head, and gives it its uses.
func (b *Binder) FunctionBody(stmt *pg.CreateFunctionStmt, f *catalog.Object) error {
	b.Unchecked = true
	b.AcceptParameters, b.inlining.open = false, []*catalog.Object{f}
	_, err := b.body(stmt, trialCall(f))
	f.Uses, f.Inlined = b.inlining.uses, b.inlining.named()
	return err
}

// CheckFunction fails if the defaults or body of a stored function can no longer be bound.
func (b *Binder) CheckFunction(f *catalog.Object) error {
	return b.reopen(f, func(stmt any) error {
		_, err := b.body(stmt.(*pg.CreateFunctionStmt), trialCall(f))
		return err
	})
}

// trialCall uses every default, and gives NULL for the other arguments.
func trialCall(f *catalog.Object) *invocation {
	call := &invocation{function: f, given: make([]*expr.Expr, len(f.Routine.Arguments))}
	for i, argument := range f.Routine.Arguments {
		if !argument.Optional {
			call.given[i] = expr.Null(argument.Kind.Type())
		}
	}
	return call
}

// body binds a function's query for one call, with the columns converted to the declared types.
func (b *Binder) body(stmt *pg.CreateFunctionStmt, call *invocation) (draft, error) {
	if err := b.pass(stmt, call); err != nil || call.function.Routine.Code != nil {
		return draft{}, err
	}
	b.inlining.call, call.firstName = call, RelationName(stmt.Funcname).Relname
	query, err := bodyOf(stmt)
	var d draft
	if err == nil {
		d, err = b.query(query)
	}
	if err == nil {
		err = b.returned(d.targets, call.function)
	}
	if quoted := optionNamed(stmt, "as"); err != nil && quoted != nil {
		err = at(inside(call.function, err), quoted.Location)
	}
	return d, err
}

func bodyOf(stmt *pg.CreateFunctionStmt) (*pg.SelectStmt, error) {
	var queries []*pg.SelectStmt
	switch quoted := optionNamed(stmt, "as").GetArg().GetList().GetItems(); {
	case quoted == nil && stmt.SqlBody == nil:
		return nil, invalidFunction("no function body specified")
	case quoted != nil && stmt.SqlBody != nil:
		return nil, invalidFunction("duplicate function body specified")
	case len(quoted) > 1:
		return nil, invalidFunction(`only one AS item needed for language "sql"`)
	case quoted != nil:
		statements, err := parser.Parse(words(quoted)[0])
		if err != nil {
			return nil, err
		}
		for _, statement := range statements {
			query, _ := statement.Node.(*pg.SelectStmt)
			queries = append(queries, query)
		}
	case stmt.SqlBody.GetList() == nil:
		queries = append(queries, queryOf(stmt.SqlBody))
	default:
		for _, n := range stmt.SqlBody.GetList().Items[0].GetList().GetItems() {
			queries = append(queries, queryOf(n))
		}
	}
	if len(queries) != 1 || queries[0] == nil {
		return nil, pgerr.Unsupported("a function whose body is anything but one SELECT")
	}
	return queries[0], nil
}

// queryOf returns a SELECT, or the one that RETURN stands for, or nil.
func queryOf(n *pg.Node) *pg.SelectStmt {
	if value := n.GetReturnStmt().GetReturnval(); value != nil {
		return &pg.SelectStmt{TargetList: []*pg.Node{pg.MakeResTargetNodeWithVal(value, locationOf(value))}}
	}
	return n.GetSelectStmt()
}

// returned converts the select list of a body to its function's result.
func (b *Binder) returned(targets []target, f *catalog.Object) error {
	single := len(f.Columns) == 1
	mismatch := invalidFunction("return type mismatch in function declared to return record")
	if single {
		mismatch = invalidFunction("return type mismatch in function declared to return %s", f.Columns[0].Type)
	}
	switch {
	case single && len(targets) != 1:
		return mismatch.Detailf("Final statement must return exactly one column.")
	case len(targets) > len(f.Columns):
		return mismatch.Detailf("Final statement returns too many columns.")
	case len(targets) < len(f.Columns):
		return mismatch.Detailf("Final statement returns too few columns.")
	}
	for i, c := range f.Columns {
		value, err := b.settle(targets[i].value)
		if err != nil {
			return err
		}
		switch targets[i].value, err = b.coerce(value, c.Type, kernel.Assignment); {
		case pgerr.Is(err, pgerr.CannotCoerce) && single:
			return mismatch.Detailf("Actual return type is %s.", value.Type.Kind)
		case pgerr.Is(err, pgerr.CannotCoerce):
			return mismatch.Detailf("Final statement returns %s instead of %s at column %d.", value.Type.Kind, c.Type, i+1)
		case err != nil:
			return err
		case targets[i].value.Type != c.Type:
			targets[i].value = relabel(targets[i].value, c.Type)
		}
	}
	return nil
}
