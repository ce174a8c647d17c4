package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// maxCopiedNodes is the size of an argument that is cheaper to compute twice than to pass to a subquery.
const maxCopiedNodes = 16

// invocation is one call of a user's function.
type invocation struct {
	function *catalog.Object
	// firstName is what the function's own text calls it, whatever it has been renamed.
	firstName string
	// given holds the caller's value for each argument, or nil where the default applies.
	given []*expr.Expr
	// seen holds what the body reads for each: the value itself if that is free to repeat, or else one of
	// standIns, which are to be computed as values.
	seen     []*expr.Expr
	standIns []logical.Column
	values   []*expr.Expr
}

// argument returns the argument that a name, which may be qualified by the function's, refers to, or nil.
func (call *invocation) argument(qualifier []string, name string) *expr.Expr {
	if call == nil || len(qualifier) > 0 && !slices.Equal(qualifier, []string{call.firstName}) {
		return nil
	}
	return call.numbered(argumentNamed(call.function, name) + 1)
}

// numbered returns the argument $number, or nil.
func (call *invocation) numbered(number int) *expr.Expr {
	if call == nil || number < 1 || number > len(call.seen) {
		return nil
	}
	return call.seen[number-1]
}

// pass binds the defaults that a call needs, and decides what the body will read for each argument.
func (b *Binder) pass(stmt *pg.CreateFunctionStmt, call *invocation) (err error) {
	for i, value := range call.given {
		argument := call.function.Routine.Arguments[i]
		if value == nil {
			if value, err = b.defaultArgument(stmt.Parameters[i].GetFunctionParameter().Defexpr, argument.Kind); err != nil {
				return err
			}
		}
		if !value.IsLeaf() && (value.ReadsRow() || !isSmall(value)) {
			standIn := b.ids.New(cmp.Or(argument.Name, "argument"), argument.Kind.Type())
			call.standIns, call.values, value = append(call.standIns, standIn), append(call.values, value), standIn.Ref()
		}
		call.seen = append(call.seen, value)
	}
	return nil
}

func (b *Binder) defaultArgument(written *pg.Node, kind types.Kind) (*expr.Expr, error) {
	value, err := b.standalone(scope{}, "DEFAULT expressions").expr(written)
	if err != nil {
		return nil, err
	}
	converted, err := b.coerce(value, kind.Type(), kernel.Assignment)
	if pgerr.Is(err, pgerr.CannotCoerce) {
		err = pgerr.New(pgerr.DatatypeMismatch, "argument of DEFAULT must be type %s, not type %s", kind, value.Type.Kind)
	}
	return converted, at(err, locationOf(written))
}

func isSmall(e *expr.Expr) bool {
	nodes := 0
	return !e.Contains(func(*expr.Expr) bool {
		nodes++
		return nodes > maxCopiedNodes
	})
}

func (b *Binder) inline(call *invocation) (d draft, _ error) {
	err := b.reopen(call.function, func(stmt any) (err error) {
		d, err = b.body(stmt.(*pg.CreateFunctionStmt), call)
		return err
	})
	return d, err
}

// required returns the conditions under which the body runs at all.
func (call *invocation) required() (conditions []*expr.Expr) {
	for _, value := range call.seen {
		if call.function.Routine.Strict {
			conditions = append(conditions, expr.Test(expr.Not, expr.Test(expr.IsNull, value)))
		}
	}
	return conditions
}

// definedCall binds a call whose name users have given to a function. It returns nil for any other.
func (s *site) definedCall(written *pg.FuncCall) (*expr.Expr, error) {
	call, args, err := s.resolveDefined(written)
	switch name := words(written.Funcname)[0]; {
	case err != nil:
		return nil, err
	case call == nil && (args == nil || onlyForAggregates(written)):
		return nil, nil
	case call == nil && (functions.IsAggregate(name) || functions.IsSet(name)):
		return nil, nil
	case call == nil:
		return s.function(name, args...)
	case isAggregate(call.function):
		return s.externalAggregate(call, written)
	case onlyForAggregates(written):
		return nil, notAggregate(call.function.Name)
	case call.function.Routine.Set:
		return nil, pgerr.Unsupported("calling the set-returning %s anywhere but alone in FROM", call.function).
			Hintf("Call it in FROM, where it can read the items before it.")
	}
	value, err := s.scalarCall(call)
	if err == nil && s.alone && value.HasSubquery() {
		err = pgerr.Unsupported("a function that runs as a subquery, in %s,", s.clause)
	}
	return value, err
}

func (b *Binder) scalarCall(call *invocation) (*expr.Expr, error) {
	if call.function.Routine.Code != nil {
		return b.externalScalar(call)
	}
	if len(b.subqueries) > maxSubqueries {
		return nil, errTooManySubqueries
	}
	d, err := b.inline(call)
	if err != nil {
		return nil, err
	}
	value := d.targets[0].value
	if !logical.IsUnit(d.node) {
		first := &logical.Sort{Input: d.node, Limit: expr.Literal(int64(1))}
		if sorted, ok := d.node.(*logical.Sort); ok {
			first.Keys = sorted.Keys
		}
		value = b.valueOver(first, value)
	}
	if required := call.required(); required != nil {
		arms := []*expr.Expr{expr.Test(expr.And, required...), value, expr.Null(value.Type)}
		value = &expr.Expr{Op: expr.Case, Type: value.Type, Args: arms}
	}
	if substituted := call.substitute(value); substituted != nil {
		return substituted, nil
	}
	// A subquery takes each of its parameters once.
	return call.substitute(b.valueOver(logical.Unit(), value)), nil
}

// valueOver returns the scalar subquery that computes a value from a row.
func (b *Binder) valueOver(row logical.Node, value *expr.Expr) *expr.Expr {
	project := &logical.Project{Input: row, Exprs: []*expr.Expr{value}}
	project.Output = []logical.Column{b.ids.New("result", value.Type)}
	return b.scalar(relation{project, project.Output})
}

// substitute puts the arguments in place of their stand-ins. It returns nil if that would repeat one that is
// volatile or large, which happens where another Let would hide it.
func (call *invocation) substitute(body *expr.Expr) *expr.Expr {
	for i, standIn := range call.standIns {
		value := call.values[i]
		replaced := func(by *expr.Expr) *expr.Expr {
			return body.ReplaceColumns(func(id int) *expr.Expr {
				if id != standIn.ID {
					return nil
				}
				return by
			})
		}
		hides := func(e *expr.Expr) bool { return e.Op == expr.Let && reads(e.Args[1], standIn) > 0 }
		switch {
		case reads(body, standIn) <= 1:
			body = replaced(value)
		case !body.Contains(hides):
			bound := &expr.Expr{Op: expr.Bound, Type: value.Type}
			body = &expr.Expr{Op: expr.Let, Type: body.Type, Args: []*expr.Expr{value, replaced(bound)}}
		case isSmall(value) && !isVolatile(value) && !value.HasSubquery():
			body = replaced(value)
		default:
			return nil
		}
	}
	return body
}

func reads(e *expr.Expr, column logical.Column) (count int) {
	e.EachColumn(func(id int) {
		if id == column.ID {
			count++
		}
	})
	return count
}

// definedItem binds an item of FROM that is a call of a user's function, and reports whether it is one.
func (s *site) definedItem(item *pg.RangeFunction, written *pg.FuncCall) (_ input, defined bool, _ error) {
	call, _, err := s.resolveDefined(written)
	if err != nil || call == nil || isAggregate(call.function) || onlyForAggregates(written) {
		return input{}, false, at(err, written.GetLocation())
	}
	if item.Ordinality {
		return input{}, true, pgerr.Unsupported("WITH ORDINALITY after a user-defined function").At(written.Location)
	}
	r, err := s.rowsOf(call)
	if err != nil {
		return input{}, true, at(err, written.Location)
	}
	t := table{name: RelationName(written.Funcname).Relname, columns: slices.Clone(r.columns)}
	for i, c := range call.function.Columns {
		t.columns[i].Name = cmp.Or(c.Name, item.Alias.GetAliasname(), t.name)
	}
	in, err := aliased(r.node, t, item.Alias)
	return in, true, err
}

// rowsOf returns a call as a subquery, which is lateral to a row of its arguments.
func (b *Binder) rowsOf(call *invocation) (relation, error) {
	if !call.function.Routine.Set {
		value, err := b.scalarCall(call)
		if err != nil {
			return relation{}, err
		}
		return b.project(draft{logical.Unit(), []target{{call.function.Name, value, -1}}})
	}
	if call.function.Routine.Code != nil {
		return b.externalRows(call)
	}
	d, err := b.inline(call)
	if err != nil {
		return relation{}, err
	}
	d.node = logical.Where(d.node, call.required()...)
	r, err := b.project(d)
	if call.standIns != nil {
		arguments := &logical.Project{Input: logical.Unit(), Output: call.standIns, Exprs: call.values}
		r.node = &logical.Join{Left: arguments, Right: r.node}
	}
	return r, err
}
