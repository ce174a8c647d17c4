package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// input is a bound FROM clause, or an item of one.
type input struct {
	node logical.Node
	scope
}

func (b *Binder) from(items []*pg.Node) (input, error) {
	all := input{node: &logical.Values{Rows: [][]*expr.Expr{{}}}}
	for i, item := range items {
		next, err := b.fromItem(item)
		if err == nil && i > 0 {
			next, err = product(all, next)
		}
		if err != nil {
			return all, at(err, locationOf(item))
		}
		all = next
	}
	return all, nil
}

func product(left, right input) (input, error) {
	names, err := left.beside(right.scope)
	return input{&logical.Join{Left: left.node, Right: right.node}, names}, err
}

func (b *Binder) fromItem(item *pg.Node) (input, error) {
	switch n := item.Node.(type) {
	case *pg.Node_RangeVar:
		return b.namedRelation(n.RangeVar)
	case *pg.Node_RangeSubselect:
		if n.RangeSubselect.Lateral {
			return input{}, pgerr.Unsupported("LATERAL")
		}
		r, err := b.typedQuery(n.RangeSubselect.Subquery.GetSelectStmt())
		if err != nil {
			return input{}, err
		}
		return aliased(r.node, table{columns: r.columns}, n.RangeSubselect.Alias)
	case *pg.Node_JoinExpr:
		return b.join(n.JoinExpr)
	case *pg.Node_RangeFunction:
		call := n.RangeFunction.Functions[0].GetList().GetItems()[0]
		return input{}, pgerr.Unsupported("a function in FROM").At(locationOf(call))
	}
	return input{}, pgerr.Unsupported("this kind of FROM item")
}

func aliased(node logical.Node, t table, alias *pg.Alias) (_ input, err error) {
	if alias != nil {
		t.schema, t.name = "", alias.Aliasname
		t.columns, err = renamed(t.columns, t.name, words(alias.Colnames))
	}
	return input{node, scopeOf(t)}, err
}

func (b *Binder) namedRelation(name *pg.RangeVar) (input, error) {
	if definition := b.ctes.find(name); definition != nil {
		r, err := b.expand(definition)
		if err != nil {
			return input{}, err
		}
		return aliased(r.node, table{name: name.Relname, columns: r.columns}, name.Alias)
	}
	object, schema, err := b.names.Relation(name)
	switch {
	case err != nil:
	case object.Kind == catalog.Sink:
		err = pgerr.New(pgerr.WrongObjectType, "%q is a sink, which cannot be read", object.Name)
	case object.Kind == catalog.System && b.standing != "":
		err = pgerr.Unsupported("a %s over the system relation %s", b.standing, object.Name)
	default:
		return b.scan(object, schema, name.Alias)
	}
	return input{}, at(err, name.Location)
}

func (b *Binder) scan(object *catalog.Object, schema string, alias *pg.Alias) (input, error) {
	scan, t := &logical.Scan{Relation: object}, table{schema: schema, name: object.Name}
	for i, c := range object.Columns {
		column := b.ids.New(c.Name, c.Type)
		scan.Output, scan.Ordinals = append(scan.Output, column), append(scan.Ordinals, i)
		if !c.Hidden {
			t.columns = append(t.columns, column)
		}
		if object.KeyName != "" && slices.Contains(object.Layout.Key, i) {
			t.primaryKey = append(t.primaryKey, column.ID)
		}
	}
	return aliased(scan, t, alias)
}

func (b *Binder) join(j *pg.JoinExpr) (input, error) {
	left, err := b.fromItem(j.Larg)
	if err != nil {
		return left, err
	}
	if j.Jointype != pg.JoinType_JOIN_INNER {
		return input{}, pgerr.Unsupported("an outer join").At(locationOf(j.Rarg))
	}
	right, err := b.fromItem(j.Rarg)
	if err != nil {
		return right, err
	}
	joined, err := product(left, right)
	switch {
	case err != nil:
	case j.Quals != nil:
		joined.node, err = b.where(joined, j.Quals, "JOIN/ON")
	case j.IsNatural:
		common := slices.DeleteFunc(
			namesOf(left.columns),
			func(name string) bool { return named(right.columns, name) == nil },
		)
		err = b.using(&joined, left.columns, right.columns, common)
	default:
		err = b.using(&joined, left.columns, right.columns, words(j.UsingClause))
	}
	if err != nil {
		return joined, at(err, locationOf(j.Rarg))
	}
	if j.JoinUsingAlias != nil {
		joined.tables = append(
			joined.tables,
			table{name: j.JoinUsingAlias.Aliasname, columns: joined.columns[:len(j.UsingClause)]},
		)
	}
	if j.Alias != nil {
		return aliased(joined.node, table{columns: joined.columns}, j.Alias)
	}
	return joined, nil
}

// using equates the named columns of both sides, and shows each once, before all the others.
func (b *Binder) using(joined *input, left, right []logical.Column, names []string) error {
	var conditions, values []*expr.Expr
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return pgerr.New(pgerr.DuplicateColumn, "column name %q appears more than once in USING clause", name)
		}
		pair, err := usingPair(left, right, name)
		if err != nil {
			return err
		}
		unified, common, err := b.unify("JOIN/USING", pair)
		if err != nil {
			return err
		}
		equal, err := b.operator("=", unified...)
		if err != nil {
			return err
		}
		// The sides may print differently, as 2.5 and 2.50 do. PostgreSQL shows the first that needs no cast.
		shown := max(0, slices.IndexFunc(pair, func(e *expr.Expr) bool { return e.Type == common }))
		conditions, values = append(conditions, equal), append(values, relabel(unified[shown], common))
	}
	merged := logical.Extend(logical.Where(joined.node, conditions...), b.ids)
	columns := make([]logical.Column, len(names))
	for i, name := range names {
		columns[i] = merged.Column(name, values[i])
		columns[i].Name, columns[i].Type = name, values[i].Type
	}
	others := slices.DeleteFunc(joined.columns, func(c logical.Column) bool { return slices.Contains(names, c.Name) })
	joined.node, joined.columns = merged.Node(), append(columns, others...)
	return nil
}

func usingPair(left, right []logical.Column, name string) (pair []*expr.Expr, err error) {
	for i, columns := range [][]logical.Column{left, right} {
		switch found, side := named(columns, name), [...]string{"left", "right"}[i]; len(found) {
		case 0:
			return nil, pgerr.New(
				pgerr.UndefinedColumn,
				"column %q specified in USING clause does not exist in %s table",
				name,
				side,
			)
		case 1:
			pair = append(pair, found[0].Ref())
		default:
			return nil, pgerr.New(pgerr.AmbiguousColumn, "common column name %q appears more than once in %s table", name, side)
		}
	}
	return pair, nil
}

// where returns the input's plan filtered by a condition, which may be nil.
func (b *Binder) where(in input, condition *pg.Node, clause string) (logical.Node, error) {
	if condition == nil {
		return in.node, nil
	}
	e, err := b.in(in.scope, clause).condition(condition, clause)
	return logical.Where(in.node, e), err
}
