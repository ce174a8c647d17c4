package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// overload is a user's function that could take the arguments of a call, were their types right.
type overload struct {
	*catalog.Object
	// places and kinds say, for each argument as written, which of the function's it is.
	places []int
	kinds  []types.Kind
}

// resolveDefined returns the invocation of a user's function that a call is. It returns nil if the call is
// of a built-in, with the arguments if it had to bind them to tell.
func (s *site) resolveDefined(call *pg.FuncCall) (*invocation, []*expr.Expr, error) {
	if call == nil || call.AggStar || call.AggWithinGroup || call.FuncVariadic {
		return nil, nil, nil
	}
	name := DottedName(call.Funcname, call.Location)
	defined, err := s.names.Functions(name)
	if onlyForAggregates(call) && !slices.ContainsFunc(defined, isAggregate) {
		return nil, nil, nil
	}
	if err != nil || defined == nil && (name.Schemaname == "" || name.Schemaname == "pg_catalog" || isOwnFunction(call)) {
		return nil, nil, err
	}
	args, labels, err := s.labelledArguments(call.Args)
	if err != nil {
		return nil, nil, err
	}
	overloads := overloadsFor(defined, labels)
	wanted := make([][]types.Kind, len(overloads))
	for i, o := range overloads {
		wanted[i] = o.kinds
	}
	builtIns := name.Schemaname == "" && strings.Join(labels, "") == ""
	chosen, err := functions.ChooseDefined(strings.Join(words(call.Funcname), "."), wanted, builtIns, kindsOf(args))
	switch {
	case err != nil:
		return nil, nil, err
	case chosen == functions.BuiltIn:
		// The caller may bind the arguments again, which nesting would multiply.
		return nil, args, s.inlining.spend()
	}
	invoked, err := s.invoke(overloads[chosen], args)
	return invoked, nil, err
}

// DottedName returns a function's name in the form that a relation's has.
func DottedName(nodes []*pg.Node, location int32) *pg.RangeVar {
	parts := append([]string{""}, words(nodes)...)
	last := len(parts) - 1
	return &pg.RangeVar{
		Catalogname: strings.Join(parts[1:max(last-1, 1)], "."), Schemaname: parts[last-1], Relname: parts[last],
		Location: location,
	}
}

// labelledArguments binds arguments, and returns the name before => in each that has one.
func (s *site) labelledArguments(written []*pg.Node) ([]*expr.Expr, []string, error) {
	values, labels := slices.Clone(written), make([]string, len(written))
	for i, n := range written {
		switch labelled := n.GetNamedArgExpr(); {
		case labelled == nil && i > 0 && labels[i-1] != "":
			return nil, nil, pgerr.New(pgerr.SyntaxError, "positional argument cannot follow named argument").
				At(locationOf(n))
		case labelled == nil:
		case slices.Contains(labels, labelled.Name):
			return nil, nil, pgerr.New(pgerr.SyntaxError, "argument name %q used more than once", labelled.Name).
				At(labelled.Location)
		default:
			values[i], labels[i] = labelled.Arg, labelled.Name
		}
	}
	args, err := s.exprs(values)
	return args, labels, err
}

// overloadsFor returns the functions that fit a call's arguments and that no earlier schema hides.
func overloadsFor(defined []*catalog.Object, labels []string) (overloads []overload) {
	for _, f := range defined {
		o, fits := fit(f, labels)
		hides := func(earlier overload) bool { return earlier.Parent != f.Parent && slices.Equal(earlier.kinds, o.kinds) }
		if fits && !slices.ContainsFunc(overloads, hides) {
			overloads = append(overloads, o)
		}
	}
	return overloads
}

func fit(f *catalog.Object, labels []string) (overload, bool) {
	o, arguments := overload{Object: f}, f.Routine.Arguments
	for place, label := range labels {
		if label != "" {
			place = argumentNamed(f, label)
		}
		if place < 0 || place >= len(arguments) || slices.Contains(o.places, place) {
			return o, false
		}
		o.places, o.kinds = append(o.places, place), append(o.kinds, arguments[place].Kind)
	}
	for place, argument := range arguments {
		if !argument.Optional && !slices.Contains(o.places, place) {
			return o, false
		}
	}
	return o, true
}

func (b *Binder) invoke(o overload, args []*expr.Expr) (_ *invocation, err error) {
	if err := b.allow(o.Object, catalog.Execute); err != nil {
		return nil, err
	}
	b.use(o.Object)
	call := &invocation{function: o.Object, given: make([]*expr.Expr, len(o.Routine.Arguments))}
	for i, place := range o.places {
		if call.given[place], err = b.coerce(args[i], o.kinds[i].Type(), kernel.Implicit); err != nil {
			return nil, err
		}
	}
	return call, nil
}
