package bind

import (
	"cmp"
	"math"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// orderItem is an item of ORDER BY.
type orderItem struct {
	target
	batch.Order
	// selected is set once DISTINCT has found the item in its select list.
	selected bool
}

func (s *site) orderBy(clause []*pg.Node, targets []target) ([]orderItem, error) {
	if len(clause) > maxTargets {
		return nil, errTooManyTargets
	}
	items := make([]orderItem, len(clause))
	for i, n := range clause {
		by := n.GetSortBy()
		order, err := sortOrder(by)
		if err != nil {
			return nil, err
		}
		t, err := s.targetOrExpr(by.Node, targets, "ORDER BY")
		if err == nil {
			err = at(checkComparable("ordering", t.value), t.location)
		}
		if err != nil {
			return nil, err
		}
		items[i] = orderItem{target: t, Order: order}
	}
	return items, nil
}

func sortOrder(by *pg.SortBy) (batch.Order, error) {
	using := strings.Join(words(by.UseOp), ".")
	if using != "" && using != "<" && using != ">" {
		return batch.Order{}, pgerr.Unsupported("ORDER BY ... USING %s", using).At(by.Location)
	}
	descending := by.SortbyDir == pg.SortByDir_SORTBY_DESC || using == ">"
	nullsFirst := by.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST ||
		descending && by.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST
	return batch.Order{Descending: descending, NullsFirst: nullsFirst}, nil
}

// checkComparable refuses json, which SQL can neither sort nor compare.
func checkComparable(purpose string, values ...*expr.Expr) error {
	for _, value := range values {
		if kind, _ := value.Type.Kind.Element(); kind == types.JSONKind {
			return pgerr.New(pgerr.UndefinedFunction, "could not identify an %s operator for type %s", purpose, value.Type.Kind).
				Hintf("Cast it to jsonb.")
		}
	}
	return nil
}

// targetOrExpr binds an item of ORDER BY or GROUP BY, which may give an output column's name or number.
func (s *site) targetOrExpr(n *pg.Node, targets []target, clause string) (target, error) {
	location := locationOf(n)
	i, err := pickTarget(n, targets, clause)
	if err != nil {
		return target{}, at(err, location)
	}
	if i >= 0 {
		targets[i].value, err = s.settle(targets[i].value)
		return target{targets[i].name, targets[i].value, location}, at(err, location)
	}
	return s.sortExpr(n)
}

// sortExpr binds an expression that rows are sorted or grouped by.
func (s *site) sortExpr(n *pg.Node) (target, error) {
	location := locationOf(n)
	value, err := s.expr(n)
	if err == nil {
		value, err = s.settle(value)
	}
	name, _ := defaultName(n)
	return target{name, value, location}, at(err, location)
}

// pickTarget returns the output column that n names or numbers, or −1.
func pickTarget(n *pg.Node, targets []target, clause string) (int, error) {
	if constant := n.GetAConst(); constant != nil {
		if constant.GetIval() == nil {
			return -1, pgerr.New(pgerr.SyntaxError, "non-integer constant in %s", clause)
		}
		number := int(constant.GetIval().Ival)
		if number < 1 || number > len(targets) {
			return -1, pgerr.New(pgerr.InvalidColumnReference, "%s position %d is not in select list", clause, number)
		}
		return number - 1, nil
	}
	name, ok := bareName(n)
	first := slices.IndexFunc(targets, func(t target) bool { return ok && t.name == name })
	if first >= 0 &&
		slices.ContainsFunc(targets, func(t target) bool { return t.name == name && !t.value.Equal(targets[first].value) }) {
		return -1, pgerr.New(pgerr.AmbiguousColumn, "%s %q is ambiguous", clause, name)
	}
	return first, nil
}

// sorted applies ORDER BY, LIMIT and OFFSET.
func (b *Binder) sorted(d draft, order []orderItem, stmt *pg.SelectStmt) (_ draft, err error) {
	sort := &logical.Sort{WithTies: stmt.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES}
	if sort.Limit, err = b.rowCount(stmt.LimitCount, "LIMIT"); err != nil {
		return d, err
	}
	if sort.Offset, err = b.rowCount(stmt.LimitOffset, "OFFSET"); err != nil {
		return d, err
	}
	if len(order) == 0 && !sort.Cuts() {
		return d, nil
	}
	// The rest of the select list is computed after the sort, and so only for the rows that it keeps.
	keys := logical.Extend(d.node, b.ids)
	for _, item := range order {
		sort.Keys = append(sort.Keys, logical.SortKey{Column: d.compute(keys, item.target), Order: item.Order})
	}
	sort.Input, d.node = keys.Node(), sort
	ordered := !sort.WithTies
	if logical.HasExpr(sort, (*expr.Expr).ReadsRow) {
		if d.node, err = b.countedOff(sort); err != nil {
			return d, err
		}
		ordered = false
	}
	// A subquery becomes a join, which keeps no order.
	nested := logical.Extend(d.node, b.ids)
	for _, t := range d.targets {
		if t.value.HasSubquery() {
			d.compute(nested, t)
			ordered = false
		}
	}
	if d.node = nested.Node(); !ordered && len(order) > 0 {
		d.node = &logical.Sort{Input: d.node, Keys: sort.Keys}
	}
	return d, nil
}

// compute adds a column for a key, and has the select list read it rather than compute it again.
func (d draft) compute(keys *logical.Extension, key target) logical.Column {
	column := keys.Column(key.name, key.value)
	for i, t := range d.targets {
		if t.value.Equal(key.value) {
			d.targets[i].value = column.Ref().As(t.value.Type)
		}
	}
	return column
}

// countedOff applies a LIMIT or OFFSET that is not the same for all, such as a subquery, by numbering the rows.
func (b *Binder) countedOff(sort *logical.Sort) (logical.Node, error) {
	if sort.WithTies || logical.HasExpr(sort, func(e *expr.Expr) bool { return e.Volatility() == kernel.Volatile }) {
		return nil, pgerr.Unsupported("a volatile LIMIT or OFFSET, or WITH TIES after one that varies,")
	}
	number := b.ids.New("row_number", types.Int8.Type())
	orElse := func(e *expr.Expr, absent int64) *expr.Expr {
		return &expr.Expr{
			Op:   expr.Coalesce,
			Type: number.Type,
			Args: []*expr.Expr{cmp.Or(e, expr.Null(number.Type)), expr.Literal(absent)},
		}
	}
	place, err := b.operator("-", number.Ref(), orElse(sort.Offset, 0))
	if err != nil {
		return nil, err
	}
	kept, err := b.between([]*expr.Expr{place, expr.Literal(int64(1)), orElse(sort.Limit, math.MaxInt64)}, false)
	numbered := &logical.Window{
		Input: sort.Input,
		Order: sort.Keys,
		Calls: []logical.WindowCall{{Output: number, Name: "row_number"}},
	}
	return logical.Where(numbered, kept), err
}

func (b *Binder) rowCount(n *pg.Node, clause string) (*expr.Expr, error) {
	if n == nil {
		return nil, nil
	}
	count, err := b.in(scope{}, clause).expr(n)
	if err != nil {
		return nil, err
	}
	converted, err := b.bigintArgument(count, clause)
	if err != nil || converted.IsNullConstant() {
		return nil, at(err, locationOf(n))
	}
	return converted, nil
}

func (b *Binder) bigintArgument(e *expr.Expr, clause string) (*expr.Expr, error) {
	converted, err := b.coerce(e, types.Int8.Type(), kernel.Assignment)
	if pgerr.Is(err, pgerr.CannotCoerce) {
		err = pgerr.New(pgerr.DatatypeMismatch, "argument of %s must be type bigint, not type %s", clause, e.Type.Kind)
	}
	return converted, err
}
