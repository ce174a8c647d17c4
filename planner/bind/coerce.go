package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// untypedLiteral returns a quoted literal. Until it has a type, its Index holds its location, for the
// error that reading it as that type may raise.
func (b *Binder) untypedLiteral(text string, location int32) *expr.Expr {
	literal := expr.Literal(text)
	literal.Type, literal.Index = types.Unknown.Type(), int(location)
	return literal
}

// settle makes an expression text if nothing has given it a type.
func (b *Binder) settle(e *expr.Expr) (*expr.Expr, error) {
	if e.Type.Kind != types.Unknown {
		return e, nil
	}
	if e.Op == expr.Parameter && b.Parameters[e.Index] != types.Unknown {
		return b.typedParameter(e), nil
	}
	return b.coerce(e, types.Text.Type(), kernel.Implicit)
}

// coerce converts an expression to a type, by a cast that the context allows.
func (b *Binder) coerce(e *expr.Expr, to types.Type, context kernel.Context) (_ *expr.Expr, err error) {
	if e.Type.Kind == types.Unknown {
		if e, err = b.giveType(e, to); err != nil {
			return nil, err
		}
	}
	switch from := e.Type.Kind; {
	case from == to.Kind:
	case to.Kind == types.OIDKind && oidUnder(e) != nil && !b.keepingRegs:
		e = oidUnder(e)
	case (from.IsString() || from == types.NameKind) && to.Kind.IsString(),
		e.IsNullConstant() && canCast(from, to.Kind, context):
		e = relabel(e, to.Kind.Type())
	default:
		cast, ok := functions.ResolveCast(from, to.Kind, context)
		if !ok {
			return nil, pgerr.New(pgerr.CannotCoerce, "cannot cast type %s to %s", from, to.Kind)
		}
		if err := b.checkRegInput(to.Kind); err != nil {
			return nil, err
		}
		e = expr.Apply(cast, e)
		e.Type = to.Kind.Type()
	}
	if !to.Limited || e.Type == to {
		return e, nil
	}
	fit, _ := functions.ResolveCast(to.Kind, to.Kind, context) // every kind with a modifier has one
	return expr.Apply(fit, e).As(to), nil
}

// relabel gives e another type with the same values. An operation keeps its own type underneath: a cast
// finds its modifier there, and GROUP BY recognizes its keys by it.
func relabel(e *expr.Expr, to types.Type) *expr.Expr {
	if e.IsLeaf() {
		return e.As(to)
	}
	return &expr.Expr{Op: expr.Relabel, Type: to, Args: []*expr.Expr{e}}
}

func canCast(from, to types.Kind, context kernel.Context) bool {
	_, ok := functions.ResolveCast(from, to, context)
	return ok
}

// giveType types a literal, NULL or parameter. A parameter keeps the first type that it is given.
func (b *Binder) giveType(e *expr.Expr, to types.Type) (*expr.Expr, error) {
	if to.Kind != types.IntervalKind {
		// Only an interval's modifier changes how text is read. The others apply afterwards.
		to = to.Kind.Type()
	}
	switch {
	case e.Op == expr.Parameter:
		if b.Parameters[e.Index] == types.Unknown {
			b.Parameters[e.Index] = to.Kind
		}
		return b.typedParameter(e), nil
	case e.IsNullConstant():
		return expr.Null(to), nil
	case holdsRegs(to.Kind):
		literal, err := b.regLiteral(e.Vector().StringAt(0), to.Kind)
		return literal, at(err, int32(e.Index))
	}
	value := batch.NewBuilder(to.Kind, 1)
	if err := functions.TextParser(to, b.zone, b.names)(value, e.Vector().StringAt(0)); err != nil {
		return nil, at(err, int32(e.Index))
	}
	return expr.ConstantOf(value.Finish(), to), nil
}

// arguments converts the arguments of a call to the kinds that its overload declares.
func (b *Binder) arguments(args []*expr.Expr, declared func(int) types.Kind) ([]*expr.Expr, error) {
	converted := make([]*expr.Expr, len(args))
	for i, arg := range args {
		var err error
		if kind := declared(i); kind == kernel.Any {
			converted[i], err = b.settle(arg)
		} else {
			converted[i], err = b.coerce(arg, kind.Type(), kernel.Implicit)
		}
		if err != nil {
			return nil, err
		}
	}
	return converted, nil
}

func (s *site) cast(c *pg.TypeCast) (*expr.Expr, error) {
	to, err := s.declaredType(c.TypeName)
	if err != nil {
		return nil, err
	}
	if items := c.Arg.GetAArrayExpr(); items != nil && to.Kind.IsArray() {
		return s.castArray(items, to)
	}
	e, err := s.expr(c.Arg)
	if err != nil {
		return nil, err
	}
	if e, err = s.coerce(e, to, kernel.Explicit); err != nil || e.Type == to || e.Type.Fields.Known() {
		return e, err
	}
	return relabel(e, to), nil
}

// absentTypes are PostgreSQL's types that users may well write, and should not be told do not exist.
var absentTypes = []string{
	"bit", "cidr", "macaddr", "money", "point", "serial", "serial2", "serial4", "serial8", "smallserial", "bigserial",
	"tsvector", "varbit", "xml",
}

// typeNamed returns a built-in type.
func typeNamed(n *pg.TypeName) (types.Type, error) {
	name, err := builtinName(n.Names, n.Location)
	if err != nil {
		return types.Type{}, err
	}
	kind, ok := types.KindNamed(name)
	if err := refuse(n.Location,
		refusal{n.Setof || n.PctType, "SETOF or %TYPE"},
		refusal{!ok && slices.Contains(absentTypes, name), "the type " + name},
	); err != nil {
		return types.Type{}, err
	}
	if !ok {
		return types.Type{}, pgerr.New(pgerr.UndefinedObject, "type %q does not exist", name).At(n.Location)
	}
	if len(n.ArrayBounds) > 0 {
		kind = types.ArrayOf(kind)
	}
	modifiers := make([]int32, len(n.Typmods))
	for i, modifier := range n.Typmods {
		if modifier.GetAConst().GetIval() == nil {
			return types.Type{}, pgerr.New(pgerr.SyntaxError, "type modifiers must be simple constants").At(n.Location)
		}
		modifiers[i] = modifier.GetAConst().GetIval().Ival
	}
	t, err := kind.WithModifiers(modifiers)
	return t, at(err, n.Location)
}
