package engine

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Functions implements bind.Names.
func (n names) Functions(name *pg.RangeVar) (found []*catalog.Object, _ error) {
	schemas, err := n.schemasFor(name)
	for i, schema := range schemas {
		if !slices.Contains(schemas[:i], schema) {
			found = append(found, n.catalog.Functions(schema.ID, name.Relname)...)
		}
	}
	return found, err
}

func (x *execution) createFunction(stmt *pg.CreateFunctionStmt) (string, error) {
	tag := "CREATE FUNCTION"
	if _, location := bind.TextOption(stmt, parser.AggregateOption); location >= 0 {
		tag = "CREATE AGGREGATE"
	}
	f, err := x.newDefinition(tag, catalog.Function, bind.DottedName(stmt.Funcname, -1))
	if err != nil {
		return "", err
	}
	if err := x.planning(x.catalog, x.statement).FunctionHead(stmt, f); err != nil {
		return "", err
	}
	if err := x.loadCode(stmt, f); err != nil {
		return "", err
	}
	old := x.catalog.Namesake(f)
	switch {
	case old == nil:
		return tag, x.addFunction(stmt, f)
	case !stmt.Replace:
		return "", pgerr.New(pgerr.DuplicateFunction, "function %q already exists with same argument types", f.Name)
	}
	if err := keepsCallers(old, f); err != nil {
		return "", err.Hintf("Use DROP %s %s%s first.", old.Keyword(), old.Name, old.Routine.Signature())
	}
	f.ID = old.ID
	if err := x.planning(x.catalog, x.statement).FunctionBody(stmt, f); err != nil {
		return "", err
	}
	return tag, x.replace(old, f)
}

// addFunction lets the body see its own function, so that a call of it is known for the recursion that it is.
func (x *execution) addFunction(stmt *pg.CreateFunctionStmt, f *catalog.Object) error {
	declared, err := x.catalog.Apply(catalog.Change{Added: []*catalog.Object{new(*f)}})
	if err != nil {
		return err
	}
	if err := x.planning(declared, x.statement).FunctionBody(stmt, f); err != nil {
		return err
	}
	return x.add(f)
}

// keepsCallers refuses a replacement that some call of the old function would not suit.
func keepsCallers(old, f *catalog.Object) *pgerr.Error {
	if old.Routine.IsAggregate() != f.Routine.IsAggregate() {
		return pgerr.New(pgerr.WrongObjectType, "cannot change routine kind")
	}
	if old.Routine.Set != f.Routine.Set || !slices.Equal(old.Visible(), f.Visible()) {
		return pgerr.New(pgerr.InvalidFunctionDefinition, "cannot change return type of existing function")
	}
	for i, was := range old.Routine.Arguments {
		switch now := f.Routine.Arguments[i]; {
		case was.Name != "" && now.Name != was.Name:
			return pgerr.New(pgerr.InvalidFunctionDefinition, "cannot change name of input parameter %q", was.Name)
		case was.Optional && !now.Optional:
			return pgerr.New(pgerr.InvalidFunctionDefinition, "cannot remove parameter defaults from existing function")
		}
	}
	return nil
}

func (x *execution) dropFunctions(stmt *pg.DropStmt) (string, error) {
	var targets []*catalog.Object
	aggregates := stmt.RemoveType == pg.ObjectType_OBJECT_AGGREGATE
	for _, n := range stmt.Objects {
		f, err := x.functionToDrop(n.GetObjectWithArgs(), stmt.MissingOk)
		if err != nil {
			return "", err
		}
		switch {
		case f == nil:
		case aggregates && !f.Routine.IsAggregate():
			return "", pgerr.New(pgerr.WrongObjectType, "%s is not an aggregate", f)
		case !aggregates && f.Routine.IsAggregate():
			return "", pgerr.New(pgerr.WrongObjectType, "%q is an aggregate function", f.Name).
				Hintf("Use DROP AGGREGATE to drop aggregate functions.")
		default:
			targets = append(targets, f)
		}
	}
	tag, err := x.drop(catalog.Function, targets, stmt.Behavior == pg.DropBehavior_DROP_CASCADE)
	if aggregates {
		tag = "DROP AGGREGATE"
	}
	return tag, err
}

// functionToDrop returns nil if there is no such function and that is no error.
func (x *execution) functionToDrop(written *pg.ObjectWithArgs, ifExists bool) (*catalog.Object, error) {
	name := bind.DottedName(written.Objname, -1)
	overloads, err := x.Functions(name)
	if err != nil {
		return nil, err
	}
	signature, err := x.planning(x.catalog, x.statement).Signature(written.Objargs)
	if pgerr.Is(err, pgerr.UndefinedObject) {
		return nil, x.skipIf(ifExists, pgerr.From(err))
	}
	if err != nil {
		return nil, err
	}
	text := strings.TrimPrefix(name.Schemaname+"."+name.Relname, ".")
	missing := pgerr.New(pgerr.UndefinedFunction, "function %s%s does not exist", text, signature.Signature())
	switch {
	case !written.ArgsUnspecified:
	case len(overloads) > 0:
		signature = overloads[0].Routine
	case !ifExists:
		missing = pgerr.New(pgerr.UndefinedFunction, "could not find a function named %q", text)
	}
	differs := func(f *catalog.Object) bool { return f.Routine.Identity() != signature.Identity() }
	if written.ArgsUnspecified && slices.ContainsFunc(overloads, differs) {
		return nil, pgerr.New(pgerr.AmbiguousFunction, "function name %q is not unique", text).
			Hintf("Specify the argument list to select the function unambiguously.")
	}
	if overloads = slices.DeleteFunc(overloads, differs); len(overloads) == 0 {
		return nil, x.skipIf(ifExists, missing)
	}
	return overloads[0], nil
}
