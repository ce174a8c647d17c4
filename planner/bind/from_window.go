package bind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/timegrid"
	"github.com/millrace-db/millrace/sql/types"
)

// windowing is the signature of a function in FROM that puts the rows of a relation into windows of time.
type windowing struct {
	// usage names the arguments after the relation and its time. Those that must be given are required many.
	usage              string
	required, optional int
	label              func(w *windowedRows, args []*pg.Node) (logical.Labeller, error)
}

func windowingNamed(name string) (windowing, bool) {
	w, ok := map[string]windowing{
		"tumble":       {"size [, offset]", 1, 1, (*windowedRows).tumble},
		"hop":          {"slide, size [, offset]", 2, 1, (*windowedRows).hop},
		"session":      {"gap [, key ...]", 1, maxColumns, (*windowedRows).session},
		"count_window": {"n [, key ...]", 1, maxColumns, (*windowedRows).countWindow},
	}[name]
	return w, ok
}

// windowedRows is the relation that a windowing function is given.
type windowedRows struct {
	*site
	extended *logical.Extension
	time     logical.Column
}

// windowItem binds TUMBLE, HOP, SESSION or COUNT_WINDOW, and reports whether the item is one of them.
func (s *site) windowItem(item *pg.RangeFunction, call *pg.FuncCall) (_ input, windows bool, _ error) {
	if len(call.GetFuncname()) != 1 {
		return input{}, false, nil
	}
	name := words(call.Funcname)[0]
	f, ok := windowingNamed(name)
	if defined, err := s.names.Functions(&pg.RangeVar{Relname: name}); !ok || len(defined) > 0 || err != nil {
		return input{}, false, err
	}
	if extra := len(call.Args) - 2 - f.required; extra < 0 || extra > f.optional {
		return input{}, true, pgerr.New(pgerr.UndefinedFunction, "wrong number of arguments for %s", strings.ToUpper(name)).
			At(call.Location).Hintf("Write %s(relation, time_column, %s).", strings.ToUpper(name), f.usage)
	}
	if item.Ordinality || call.AggDistinct || call.AggOrder != nil || call.FuncVariadic {
		return input{}, true, pgerr.Unsupported("DISTINCT, ORDER BY, VARIADIC or ORDINALITY with a window").At(call.Location)
	}
	in, err := s.labelled(f, call.Args)
	if err != nil {
		return input{}, true, at(err, call.Location)
	}
	in, err = aliased(in.node, table{name: cmp.Or(in.tables[0].name, name), columns: in.columns}, item.Alias)
	return in, true, err
}

func (s *site) labelled(f windowing, args []*pg.Node) (input, error) {
	in, err := s.relationArgument(args[0])
	if err != nil {
		return in, at(err, locationOf(args[0]))
	}
	w := &windowedRows{site: s.standalone(in.scope, "the arguments of a window"), extended: logical.Extend(in.node, s.ids)}
	if w.time, err = w.timeColumn(args[1]); err != nil {
		return in, at(err, locationOf(args[1]))
	}
	node, err := f.label(w, args[2:])
	if err != nil {
		return in, err
	}
	// Longer windows can be cut from shorter ones, whose labels they then replace.
	isReplaced := func(c logical.Column) bool { return named(node.Labels(), c.Name) != nil }
	in.node, in.columns = node, append(slices.DeleteFunc(slices.Clone(in.columns), isReplaced), node.Labels()...)
	return in, nil
}

// relationArgument binds a name, a subquery or a function that stands for a relation.
func (s *site) relationArgument(n *pg.Node) (input, error) {
	switch ref, link := n.GetColumnRef(), n.GetSubLink(); {
	case ref != nil && !isStar(ref) && len(ref.Fields) <= 3:
		name := RelationName(ref.Fields)
		name.Location = ref.Location
		return s.namedRelation(name)
	case link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK:
		defer s.enclose()()
		r, err := s.typedQuery(link.Subselect.GetSelectStmt())
		return input{r.node, scopeOf(table{columns: r.columns})}, err
	case n.GetFuncCall() != nil:
		return s.functionItem(&pg.RangeFunction{Functions: []*pg.Node{pg.MakeListNode([]*pg.Node{n, {}})}})
	}
	return input{}, pgerr.New(pgerr.SyntaxError, "the first argument of a window must be a relation").
		Hintf("Give its name with no quotes, or a query in parentheses.")
}

func (w *windowedRows) timeColumn(n *pg.Node) (logical.Column, error) {
	e, err := w.expr(n)
	if err == nil && e.Type.Kind == types.DateKind {
		e, err = w.coerce(e, types.TimestampKind.Type(), kernel.Implicit)
	}
	if err != nil {
		return logical.Column{}, err
	}
	if !logical.IsTime(e.Type.Kind) {
		return logical.Column{}, pgerr.New(pgerr.DatatypeMismatch,
			"the time of a window must be a timestamp, timestamptz or date, not %s", e.Type).
			Hintf("Name the column with no quotes. to_timestamp() converts a count of seconds.")
	}
	name, _ := defaultName(n)
	return w.extended.Column(name, e), nil
}

func (w *windowedRows) tumble(args []*pg.Node) (logical.Labeller, error) {
	return w.hop(slices.Concat(args[:1], args))
}

func (w *windowedRows) hop(args []*pg.Node) (_ logical.Labeller, err error) {
	var lengths [3]types.Interval
	for i, arg := range args {
		if lengths[i], err = constantArgument[types.Interval](w.Binder, arg); err != nil {
			return nil, err
		}
	}
	hop := &logical.Hop{Time: w.time, Grid: timegrid.Grid{Slide: lengths[0], Size: lengths[1], Offset: lengths[2]}}
	hop.Input, hop.Start, hop.End = w.extended.Node(), w.edge("window_start"), w.edge("window_end")
	return hop, at(hop.Grid.Check(), locationOf(args[0]))
}

func (w *windowedRows) edge(name string) logical.Column {
	return w.ids.New(name, w.time.Type.Kind.Type())
}

func (w *windowedRows) session(args []*pg.Node) (logical.Labeller, error) {
	gap, err := constantArgument[types.Interval](w.Binder, args[0])
	if err == nil && gap.Months != 0 {
		err = pgerr.Unsupported("a gap of months").Hintf("Months differ in length. Give it in days.")
	}
	if err = cmp.Or(err, timegrid.CheckLength("gap", gap)); err != nil {
		return nil, at(err, locationOf(args[0]))
	}
	keys, err := w.keys(args[1:])
	return &logical.Session{
		Input: w.extended.Node(), Time: w.time, Keys: keys, Gap: timegrid.Micros(gap),
		Start: w.edge("window_start"), End: w.edge("window_end"),
	}, err
}

func (w *windowedRows) countWindow(args []*pg.Node) (logical.Labeller, error) {
	size, err := constantArgument[int64](w.Binder, args[0])
	if err == nil && size < 1 {
		err = pgerr.New(pgerr.InvalidParameterValue, "a count window must have at least one row").At(locationOf(args[0]))
	}
	if err != nil {
		return nil, err
	}
	keys, err := w.keys(args[1:])
	number := w.ids.New("window_number", types.Int8.Type())
	return &logical.CountWindow{Input: w.extended.Node(), Time: w.time, Keys: keys, Size: size, Number: number}, err
}

func (w *windowedRows) keys(args []*pg.Node) (keys []logical.Column, _ error) {
	for _, n := range args {
		e, err := w.expr(n)
		if err == nil && !e.ReadsRow() {
			err = pgerr.New(pgerr.SyntaxError, "the key of a window must read a column").Hintf("Name it with no quotes.")
		}
		if err == nil {
			err = checkComparable("equality", e)
		}
		if err != nil {
			return nil, at(err, locationOf(n))
		}
		name, _ := defaultName(n)
		if key := w.extended.Column(name, e); logical.IndexOf(keys, key.ID) < 0 {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// constantArgument evaluates an argument that the plan depends on.
func constantArgument[T types.Fixed](b *Binder, n *pg.Node) (value T, _ error) {
	kind := types.KindFor[T]()
	e, err := b.standalone(scope{}, "the length of a window").expr(n)
	if err == nil && !convertsImplicitly(e.Type.Kind, kind) {
		err = pgerr.New(pgerr.DatatypeMismatch, "the length of this window must be of type %s, not %s", kind, e.Type)
	}
	if err == nil {
		e, err = b.coerce(e, kind.Type(), kernel.Implicit)
	}
	if err != nil {
		return value, at(err, locationOf(n))
	}
	if !e.IsFixed() {
		return value, pgerr.Unsupported("a window whose length is not a constant").At(locationOf(n))
	}
	v, err := expr.Scalar(&expr.Env{Env: kernel.Env{Zone: b.zone}}, e)
	if err == nil && v.IsNull(0) {
		err = pgerr.New(pgerr.NullValueNotAllowed, "the length of a window must not be null")
	}
	if err != nil {
		return value, at(err, locationOf(n))
	}
	return batch.Fixed[T](v)[0], nil
}
