package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/array"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// maxRowFields is PostgreSQL's limit on the entries of a row constructor.
const maxRowFields = 1664

// row binds ROW(...) or (a, b) as a value.
func (s *site) row(n *pg.RowExpr) (*expr.Expr, error) {
	fields, err := s.rowFields(n)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(fields))
	for i := range names {
		names[i] = array.FieldName(i)
	}
	return s.record(names, fields)
}

// rowFields binds the entries of a row constructor, leaving literals untyped.
func (s *site) rowFields(n *pg.RowExpr) (fields []*expr.Expr, _ error) {
	for _, arg := range n.Args {
		values, err := s.spread(arg)
		if err != nil {
			return nil, err
		}
		if fields = append(fields, values...); len(fields) > maxRowFields {
			return nil, pgerr.New(pgerr.TooManyColumns, "ROW expressions can have at most %d entries", maxRowFields)
		}
	}
	return fields, nil
}

// spread binds an entry of a list, where t.* and (r).* stand for all their fields.
func (s *site) spread(n *pg.Node) ([]*expr.Expr, error) {
	whole, starred := withoutStar(n)
	e, err := s.expr(whole)
	if err != nil || !starred {
		return []*expr.Expr{e}, err
	}
	fields, err := s.fieldsOf(e)
	return fields, at(err, locationOf(n))
}

// withoutStar returns the row value whose fields n stands for, or else n itself and false.
func withoutStar(n *pg.Node) (*pg.Node, bool) {
	path := n.GetAIndirection()
	if path == nil {
		return n, isStar(n.GetColumnRef())
	}
	last := len(path.Indirection) - 1
	if path.Indirection[last].GetAStar() == nil {
		return n, false
	}
	shorter := &pg.A_Indirection{Arg: path.Arg, Indirection: path.Indirection[:last]}
	return &pg.Node{Node: &pg.Node_AIndirection{AIndirection: shorter}}, true
}

// record returns a row value of named fields.
func (b *Binder) record(names []string, fields []*expr.Expr) (_ *expr.Expr, err error) {
	columns, fields := make([]types.Column, len(fields)), slices.Clone(fields)
	for i, field := range fields {
		if fields[i], err = b.settle(field); err != nil {
			return nil, err
		}
		columns[i] = types.Column{Name: names[i], Type: fields[i].Type}
	}
	if len(fields) == 0 {
		return expr.Literal(types.Record("")).As(types.RecordOf(nil)), nil
	}
	t, err := rowType(columns)
	if err != nil {
		return nil, err
	}
	return b.typedCall(t, "ROW", fields...)
}

// wholeRow binds a table's name as a value.
func (s *site) wholeRow(t table) (*expr.Expr, error) {
	if t.lone {
		return s.reference(t.columns[0], -1), nil
	}
	fields := make([]*expr.Expr, len(t.columns))
	for i, column := range t.columns {
		fields[i] = s.reference(column, -1)
	}
	row, err := s.record(namesOf(t.columns), fields)
	if err != nil || t.present == nil {
		return row, err
	}
	absent := expr.Test(expr.IsNull, s.reference(*t.present, -1))
	return expr.Choose(row.Type, absent, expr.Null(row.Type), row), nil
}

// resultType describes a function's result. If that holds rows, they are taken to be like those it was given.
func resultType(kind types.Kind, args []*expr.Expr) types.Type {
	t := kind.Type()
	if kind == types.RecordKind || kind == types.ArrayOf(types.RecordKind) {
		if i := slices.IndexFunc(args, func(arg *expr.Expr) bool { return arg.Type.Fields.Known() }); i >= 0 {
			t.Fields = args[i].Type.Fields
		}
	}
	return t
}

func (b *Binder) fieldNamed(row *expr.Expr, name string) (*expr.Expr, error) {
	if row.Type.Kind != types.RecordKind {
		return nil, pgerr.New(pgerr.WrongObjectType,
			"column notation .%s applied to type %s, which is not a composite type", name, row.Type.Kind)
	}
	columns := row.Type.Fields.Columns()
	position := slices.IndexFunc(columns, func(c types.Column) bool { return c.Name == name })
	if position < 0 {
		return nil, pgerr.New(pgerr.UndefinedColumn, "could not identify column %q in record data type", name)
	}
	return b.field(row, position, columns[position].Type)
}

func (b *Binder) fieldsOf(row *expr.Expr) (fields []*expr.Expr, _ error) {
	if row.Type.Kind != types.RecordKind {
		return nil, pgerr.New(pgerr.WrongObjectType, "type %s is not composite", row.Type.Kind)
	}
	if !row.Type.Fields.Known() {
		return nil, pgerr.New(pgerr.WrongObjectType, "record type has not been registered")
	}
	for position, column := range row.Type.Fields.Columns() {
		field, err := b.field(row, position, column.Type)
		if err != nil {
			return nil, err
		}
		fields = append(fields, field)
	}
	return fields, nil
}

func (b *Binder) field(row *expr.Expr, position int, t types.Type) (*expr.Expr, error) {
	if row.Calls("ROW") {
		return row.Args[position], nil
	}
	return b.typedCall(t, "FIELD", row, expr.Literal(int32(position)), expr.Null(t))
}

// everyField binds IS NULL, or else IS NOT NULL, for a row value. They are not each other's opposites.
func (b *Binder) everyField(row *expr.Expr, null bool) (*expr.Expr, error) {
	if !row.Calls("ROW") {
		return b.function("EVERY_FIELD", row, expr.Literal(null))
	}
	tests := make([]*expr.Expr, len(row.Args))
	for i, field := range row.Args {
		tests[i] = isNull(field, null)
	}
	return joined(expr.And, tests), nil
}

// joined returns the AND or the OR of any number of conditions.
func joined(op expr.Op, conditions []*expr.Expr) *expr.Expr {
	switch len(conditions) {
	case 0:
		return expr.Literal(op == expr.And)
	case 1:
		return conditions[0]
	}
	return expr.Test(op, conditions...)
}

// fieldwise lists the operations that rowOperation binds.
var fieldwise = []pg.A_Expr_Kind{
	pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_IN,
	pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_BETWEEN_SYM,
}

// rowOperation binds an operation whose operands are all row constructors. It goes field by field, so that a
// NULL can make the answer unknown, which it does not between row values.
func (s *site) rowOperation(kind pg.A_Expr_Kind, symbol string, operands []*pg.Node) (_ *expr.Expr, err error) {
	rows := make([][]*expr.Expr, len(operands))
	for i, operand := range operands {
		if rows[i], err = s.rowFields(operand.GetRowExpr()); err != nil {
			return nil, err
		}
		if len(rows[i]) != len(rows[0]) {
			return nil, pgerr.New(pgerr.SyntaxError, "unequal number of entries in row expressions")
		}
	}
	compare := func(symbol string, other int) (*expr.Expr, error) { return s.compareRows(symbol, rows[0], rows[other]) }
	switch kind {
	case pg.A_Expr_Kind_AEXPR_DISTINCT:
		return join(expr.Or, len(rows[0]), func(i int) (*expr.Expr, error) { return s.distinctFrom(rows[0][i], rows[1][i]) })
	case pg.A_Expr_Kind_AEXPR_IN:
		return join(expr.Or, len(rows)-1, func(i int) (*expr.Expr, error) { return compare("=", i+1) })
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_BETWEEN_SYM:
		return inRange(compare, kind == pg.A_Expr_Kind_AEXPR_BETWEEN_SYM)
	}
	return compare(symbol, 1)
}

// join returns the AND or the OR of n conditions, which it binds in turn.
func join(op expr.Op, n int, condition func(i int) (*expr.Expr, error)) (_ *expr.Expr, err error) {
	conditions := make([]*expr.Expr, n)
	for i := range conditions {
		if conditions[i], err = condition(i); err != nil {
			return nil, err
		}
	}
	return joined(op, conditions), nil
}

// rowSubquery compares a row constructor with the only row of a query.
func (s *site) rowSubquery(symbol string, left *pg.RowExpr, link *pg.SubLink) (*expr.Expr, error) {
	fields, err := s.rowFields(left)
	if err != nil {
		return nil, err
	}
	r, err := s.innerQuery(link)
	switch {
	case err != nil:
		return nil, err
	case len(fields) < len(r.columns):
		return nil, pgerr.New(pgerr.SyntaxError, "subquery has too many columns")
	case len(fields) > len(r.columns):
		return nil, pgerr.New(pgerr.SyntaxError, "subquery has too few columns")
	}
	row, err := s.record(namesOf(r.columns), logical.Refs(r.columns))
	if err != nil {
		return nil, err
	}
	packed := logical.Extend(r.node, s.ids)
	r.columns = []logical.Column{packed.Add("row", row)}
	r.node = packed.Node()
	return once(s.scalar(r), func(row *expr.Expr) (*expr.Expr, error) {
		others, err := s.fieldsOf(row)
		if err != nil {
			return nil, err
		}
		return s.compareRows(symbol, fields, others)
	})
}

// compareRows compares two lists of fields of the same length, as a comparison of row constructors does.
func (b *Binder) compareRows(symbol string, left, right []*expr.Expr) (*expr.Expr, error) {
	pair := func(i int) (*expr.Expr, error) { return b.operator(symbol, left[i], right[i]) }
	switch {
	case len(left) == 0:
		return nil, pgerr.New(pgerr.FeatureNotSupported, "cannot compare rows of zero length")
	case len(left) == 1:
		return pair(0)
	case symbol == "=":
		return join(expr.And, len(left), pair)
	case symbol == "<>":
		return join(expr.Or, len(left), pair)
	case slices.Contains([]string{"<", "<=", ">", ">="}, symbol):
		return b.orderRows(symbol, left, right)
	}
	return nil, pgerr.New(pgerr.FeatureNotSupported,
		"could not determine interpretation of row comparison operator %s", symbol)
}

// orderRows binds (a, b) < (x, y) as a <= x AND (a < x OR b < y), whose first part can bound a scan.
func (b *Binder) orderRows(symbol string, left, right []*expr.Expr) (*expr.Expr, error) {
	strict := strings.TrimSuffix(symbol, "=")
	decided, err := b.operator(strict, left[0], right[0])
	if err != nil {
		return nil, err
	}
	possible, err := b.operator(strict+"=", left[0], right[0])
	if err != nil {
		return nil, err
	}
	rest, err := b.compareRows(symbol, left[1:], right[1:])
	return expr.Test(expr.And, possible, expr.Test(expr.Or, decided, rest)), err
}
