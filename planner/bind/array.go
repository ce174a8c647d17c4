package bind

import (
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/catalogtype"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// array binds ARRAY[...], whose items take their common type.
func (s *site) array(n *pg.A_ArrayExpr) (*expr.Expr, error) {
	if len(n.Elements) == 0 {
		return nil, pgerr.New(pgerr.IndeterminateDatatype, "cannot determine type of empty array").
			Hintf("Explicitly cast to the desired type, for example ARRAY[]::integer[].")
	}
	items, err := s.exprs(n.Elements)
	if err != nil {
		return nil, err
	}
	items, common, err := s.unify("ARRAY", items)
	if err != nil {
		return nil, err
	}
	return s.typedCall(common.Array(), "ARRAY", items...)
}

// castArray binds ARRAY[...] under a cast. Each item is cast by itself, so they need no common type.
func (s *site) castArray(n *pg.A_ArrayExpr, to types.Type) (_ *expr.Expr, err error) {
	if len(n.Elements) == 0 {
		return s.coerce(s.untypedLiteral("{}", n.Location), to, kernel.Explicit)
	}
	items := make([]*expr.Expr, len(n.Elements))
	itemType, _ := to.Element()
	for i, item := range n.Elements {
		if nested := item.GetAArrayExpr(); nested != nil {
			items[i], err = s.castArray(nested, to)
		} else {
			items[i], err = s.expr(item)
		}
		if err != nil {
			return nil, err
		}
		if items[i].Type.Kind.IsArray() {
			itemType = to
		}
	}
	for i, item := range items {
		if items[i], err = s.coerce(item, itemType, kernel.Explicit); err != nil {
			return nil, at(err, locationOf(n.Elements[i]))
		}
	}
	return s.typedCall(to, "ARRAY", items...)
}

// typedCall calls a function whose result is known to have a modifier or fields.
func (b *Binder) typedCall(result types.Type, name string, args ...*expr.Expr) (*expr.Expr, error) {
	e, err := b.function(name, args...)
	if err != nil {
		return nil, err
	}
	return e.As(result), nil
}

// indirection binds subscripts and field selections. Subscripts that follow each other are one operation.
func (s *site) indirection(n *pg.A_Indirection) (*expr.Expr, error) {
	e, err := s.expr(n.Arg)
	for steps := n.Indirection; len(steps) > 0 && err == nil; {
		var subscripts []*pg.A_Indices
		for ; len(steps) > 0 && steps[0].GetAIndices() != nil; steps = steps[1:] {
			subscripts = append(subscripts, steps[0].GetAIndices())
		}
		switch {
		case subscripts != nil:
			e, err = s.subscripted(e, subscripts)
		case steps[0].GetAStar() != nil:
			err = pgerr.New(pgerr.FeatureNotSupported, `row expansion via "*" is not supported here`)
		default:
			e, err = s.fieldNamed(e, steps[0].GetString_().Sval)
			steps = steps[1:]
		}
	}
	return e, at(err, locationOf(n.Arg))
}

func (s *site) subscripted(e *expr.Expr, subscripts []*pg.A_Indices) (*expr.Expr, error) {
	if e.Type.Kind.IsVector() {
		e = castTo(e, e.Type.Kind.Unvectored())
	}
	element, isArray := e.Type.Element()
	sliced := slices.ContainsFunc(subscripts, (*pg.A_Indices).GetIsSlice)
	switch {
	case e.Type.Kind == types.JSONBKind && sliced:
		return nil, pgerr.New(pgerr.DatatypeMismatch, "jsonb subscript does not support slices")
	case e.Type.Kind == types.JSONBKind:
		return s.jsonPath(e, subscripts)
	case e.Type.Kind == types.NameKind && !sliced && len(subscripts) == 1:
		position, err := s.arraySubscript(subscripts[0].Uidx, 0)
		if err != nil {
			return nil, err
		}
		return s.function(catalogtype.NameByte, e, position)
	case !isArray:
		return nil, pgerr.New(pgerr.DatatypeMismatch,
			"cannot subscript type %s because it does not support subscripting", e.Type.Kind)
	case len(subscripts) > types.MaxRank:
		return nil, types.RankError(len(subscripts))
	}
	args := []*expr.Expr{e}
	for _, subscript := range subscripts {
		bounds, err := s.bounds(subscript, sliced)
		if err != nil {
			return nil, err
		}
		args = append(args, bounds...)
	}
	if sliced {
		return s.typedCall(e.Type, "SLICE", args...)
	}
	return s.typedCall(element, "SUBSCRIPT", args...)
}

// bounds binds a subscript or, in a slice, a lower and an upper bound. There a lone subscript n means 1:n.
func (s *site) bounds(subscript *pg.A_Indices, sliced bool) ([]*expr.Expr, error) {
	upper, err := s.arraySubscript(subscript.Uidx, math.MaxInt32)
	if err != nil || !sliced {
		return []*expr.Expr{upper}, err
	}
	omitted := int32(1)
	if subscript.IsSlice {
		omitted = math.MinInt32
	}
	lower, err := s.arraySubscript(subscript.Lidx, omitted)
	return []*expr.Expr{lower, upper}, err
}

func (s *site) arraySubscript(n *pg.Node, omitted int32) (*expr.Expr, error) {
	if n == nil {
		return expr.Literal(omitted), nil
	}
	e, err := s.expr(n)
	if err == nil {
		e, err = s.coerce(e, types.Int4.Type(), kernel.Assignment)
		if pgerr.Is(err, pgerr.CannotCoerce) {
			err = pgerr.New(pgerr.DatatypeMismatch, "array subscript must have type integer").At(locationOf(n))
		}
	}
	return e, err
}

func (s *site) jsonPath(document *expr.Expr, subscripts []*pg.A_Indices) (*expr.Expr, error) {
	args := []*expr.Expr{document}
	for _, subscript := range subscripts {
		step, err := s.expr(subscript.Uidx)
		if err != nil {
			return nil, err
		}
		if kind := step.Type.Kind; kind != types.Unknown && kind != types.Int2 && kind != types.Int4 &&
			kind.Category() != types.Text.Category() {
			return nil, pgerr.New(pgerr.DatatypeMismatch, "subscript type %s is not supported", kind).
				Hintf("jsonb subscript must be coercible to either integer or text.").At(locationOf(subscript.Uidx))
		}
		if step, err = s.coerce(step, types.Text.Type(), kernel.Explicit); err != nil {
			return nil, err
		}
		args = append(args, step)
	}
	return s.function("jsonb_extract_path", args...)
}

// overArray binds value op ANY (array) or value op ALL (array). A test of membership in constants becomes IN, which
// the planner can turn into lookups.
func (b *Binder) overArray(symbol string, q functions.Quantifier, value, array *expr.Expr) (*expr.Expr, error) {
	f, err := functions.ResolveQuantified(symbol, q, value.Type.Kind, array.Type.Kind)
	if err != nil {
		return nil, err
	}
	e, err := b.apply(f, []*expr.Expr{value, array})
	if err != nil || !f.TestsMembership {
		return e, err
	}
	members := b.constantElements(e.Args[1])
	if members == nil {
		return e, nil
	}
	in := expr.Test(expr.In, append(e.Args[:1:1], members...)...)
	if q == functions.ForAll {
		return not(in, nil)
	}
	return in, nil
}

// constantElements returns the elements of an array that is the same every time, or else nil.
func (b *Binder) constantElements(array *expr.Expr) (elements []*expr.Expr) {
	if array.ReadsRow() {
		return nil
	}
	values, ok := b.constants([]*expr.Expr{array})
	if !ok || values[0].IsNullConstant() {
		return nil
	}
	t, _ := array.Type.Element()
	for element := range types.Array(values[0].Vector().StringAt(0)).Elements() {
		column := batch.NewBuilder(t.Kind, 1)
		column.AppendDatum(element)
		elements = append(elements, expr.ConstantOf(column.Finish(), t))
	}
	return elements
}
