package bind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/sql/window"
)

// over is a window's PARTITION BY and ORDER BY.
type over struct {
	partition []target
	order     []orderItem
}

func (o over) equal(other over) bool {
	return slices.EqualFunc(o.partition, other.partition, func(a, b target) bool { return a.value.Equal(b.value) }) &&
		slices.EqualFunc(o.order, other.order, func(a, b orderItem) bool {
			return a.Order == b.Order && a.value.Equal(b.value)
		})
}

// The bits of the parser's frame options. Each that is about a frame's start is followed by its like for the end.
const (
	frameWritten            = 1 << 0
	frameRows               = 1 << 2
	frameGroups             = 1 << 3
	frameUnboundedPreceding = 1 << 5
	frameCurrentRow         = 1 << 9
	frameOffsetPreceding    = 1 << 11
	frameExcludeCurrent     = 1 << 15
	frameExcludeGroup       = 1 << 16
	frameExcludeTies        = 1 << 17
)

// checkWindowClause finds the mistakes in the WINDOW clause, whether or not a call uses them.
func (s *site) checkWindowClause() error {
	for i, n := range s.windows.definitions {
		def := n.GetWindowDef()
		if _, _, err := windowNamed(def.Name, s.windows.definitions[:i]); err == nil {
			return pgerr.New(pgerr.WindowingError, "window %q is already defined", def.Name).At(def.Location)
		}
		if _, _, err := s.over(def); err != nil {
			return err
		}
	}
	return nil
}

// windowNamed returns a definition and those before it, which are the ones that it can build on.
func windowNamed(name string, definitions []*pg.Node) (*pg.WindowDef, []*pg.Node, error) {
	i := slices.IndexFunc(definitions, func(n *pg.Node) bool { return n.GetWindowDef().Name == name })
	if i < 0 {
		return nil, nil, pgerr.New(pgerr.UndefinedObject, "window %q does not exist", name)
	}
	return definitions[i].GetWindowDef(), definitions[:i], nil
}

// inherited returns a window's PARTITION BY and ORDER BY, which it may have from those that it builds on.
func inherited(def *pg.WindowDef, earlier []*pg.Node) (partition, order []*pg.Node, err error) {
	for order = def.OrderClause; def.Refname != ""; {
		name, location := def.Refname, def.Location
		if len(def.PartitionClause) > 0 {
			err = pgerr.New(pgerr.WindowingError, "cannot override PARTITION BY clause of window %q", name)
		}
		var missing error
		switch def, earlier, missing = windowNamed(name, earlier); {
		case missing != nil || err != nil:
			err = cmp.Or(missing, err)
		case len(order) > 0 && len(def.OrderClause) > 0:
			err = pgerr.New(pgerr.WindowingError, "cannot override ORDER BY clause of window %q", name)
		case def.FrameOptions&frameWritten != 0:
			err = pgerr.New(pgerr.WindowingError, "cannot copy window %q because it has a frame clause", name)
		}
		if err != nil {
			return nil, nil, at(err, location)
		}
		order = slices.Concat(order, def.OrderClause)
	}
	return def.PartitionClause, order, nil
}

// over binds what follows OVER, or a definition in the WINDOW clause.
func (s *site) over(written *pg.WindowDef) (o over, frame *window.Frame, err error) {
	def, earlier := written, s.windows.definitions
	if written.Name != "" {
		if def, earlier, err = windowNamed(written.Name, earlier); err != nil {
			return o, nil, at(err, written.Location)
		}
	}
	partition, order, err := inherited(def, earlier)
	if err != nil {
		return o, nil, err
	}
	if len(partition)+len(order) > maxTargets {
		return o, nil, errTooManyTargets
	}
	keys := s.withinWindow("window definitions")
	o.partition, o.order = make([]target, len(partition)), make([]orderItem, len(order))
	for i, n := range order {
		if o.order[i].Order, err = sortOrder(n.GetSortBy()); err == nil {
			o.order[i].target, err = keys.sortExpr(n.GetSortBy().Node)
		}
		if err != nil {
			return o, nil, err
		}
	}
	for i, n := range partition {
		if o.partition[i], err = keys.sortExpr(n); err != nil {
			return o, nil, err
		}
	}
	frame, err = s.frame(def, o.order)
	return o, frame, at(err, def.Location)
}

// frame binds a frame. For RANGE with an offset, it converts the sort key to the type in which that is measured.
func (s *site) frame(def *pg.WindowDef, order []orderItem) (_ *window.Frame, err error) {
	options := def.FrameOptions
	f := &window.Frame{Unit: window.Range, Start: frameBound(options), End: frameBound(options >> 1)}
	switch {
	case options&frameRows != 0:
		f.Unit = window.Rows
	case options&frameGroups != 0:
		if f.Unit = window.Groups; len(order) == 0 {
			return nil, pgerr.New(pgerr.WindowingError, "GROUPS mode requires an ORDER BY clause")
		}
	}
	switch {
	case options&frameExcludeCurrent != 0:
		f.Exclude = window.ExcludeCurrent
	case options&frameExcludeGroup != 0:
		f.Exclude = window.ExcludeGroup
	case options&frameExcludeTies != 0:
		f.Exclude = window.ExcludeTies
	}
	measured := f.Unit == window.Range && (def.StartOffset != nil || def.EndOffset != nil)
	if measured && len(order) != 1 {
		return nil, pgerr.New(pgerr.WindowingError,
			"RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column")
	}
	if f.Start.Offset, err = s.frameOffset(def.StartOffset, f.Unit, order); err == nil {
		f.End.Offset, err = s.frameOffset(def.EndOffset, f.Unit, order)
	}
	if err == nil && measured {
		kind, _, _ := window.OffsetKind(order[0].value.Type.Kind)
		order[0].value, err = s.coerce(order[0].value, kind.Type(), kernel.Implicit)
	}
	return f, err
}

func frameBound(options int32) window.Bound {
	switch {
	case options&(frameUnboundedPreceding|frameOffsetPreceding) != 0:
		return window.Bound{Side: window.Preceding}
	case options&frameCurrentRow != 0:
		return window.Bound{Side: window.Current}
	}
	return window.Bound{Side: window.Following}
}

func (s *site) frameOffset(n *pg.Node, unit window.Unit, order []orderItem) (*expr.Expr, error) {
	if n == nil {
		return nil, nil
	}
	clause := strings.ToUpper(string(unit))
	offset, err := s.in(s.scope, "window "+clause).expr(n)
	switch {
	case err != nil:
	case offset.Contains(func(e *expr.Expr) bool { return e.Op == expr.Column && s.scope.has(e.Index) }):
		err = pgerr.New(pgerr.InvalidColumnReference, "argument of %s must not contain variables", clause)
	case !isFixed(offset):
		err = pgerr.Unsupported("a frame offset that is volatile, or that reads a subquery or an outer query,")
	case unit == window.Range:
		offset, err = s.rangeOffset(offset, order[0].value.Type.Kind)
	default:
		offset, err = s.bigintArgument(offset, clause)
	}
	return offset, at(err, locationOf(n))
}

func (s *site) rangeOffset(offset *expr.Expr, column types.Kind) (*expr.Expr, error) {
	const refused = "RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s"
	_, kind, ok := window.OffsetKind(column)
	if !ok {
		return nil, pgerr.New(pgerr.FeatureNotSupported, refused, column)
	}
	if !convertsImplicitly(offset.Type.Kind, kind) {
		return nil, pgerr.New(pgerr.FeatureNotSupported, refused+" and offset type %s", column, offset.Type.Kind).
			Hintf("Cast the offset value to an appropriate type.")
	}
	return s.coerce(offset, kind.Type(), kernel.Implicit)
}
